// Found: the std::vector that lookup returns. An unnamed one gives out values, where a plain vector
// would give references that end with the statement.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../keep/owned.hpp"

namespace mapside::detail {

template <class T>
class Found : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::Base;
  Found(Base values) noexcept : Base(std::move(values)) {}

  decltype(auto) operator[](std::size_t index) & { return Base::operator[](index); }
  decltype(auto) operator[](std::size_t index) const& { return Base::operator[](index); }
  T operator[](std::size_t index) && { return std::move(Base::operator[](index)); }
  decltype(auto) at(std::size_t index) & { return Base::at(index); }
  decltype(auto) at(std::size_t index) const& { return Base::at(index); }
  T at(std::size_t index) && { return std::move(Base::at(index)); }
  [[nodiscard]] decltype(auto) front() & { return Base::front(); }
  [[nodiscard]] decltype(auto) front() const& { return Base::front(); }
  [[nodiscard]] T front() && { return std::move(Base::front()); }
  [[nodiscard]] decltype(auto) back() & { return Base::back(); }
  [[nodiscard]] decltype(auto) back() const& { return Base::back(); }
  [[nodiscard]] T back() && { return std::move(Base::back()); }
};

template <class T>
struct OwnedType<Found<T>> : OwnedType<std::vector<T>> {};

}  // namespace mapside::detail
