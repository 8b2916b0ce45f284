// Partitioned: the result of an operation in memory.
//
// A random-access range of pair<const K, C>, partition by partition; of bare keys if C is void.
// Values may be changed in place. Moving the result keeps its iterators valid.
// result_members.hpp has the members that it shares with Streamed.
#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>

#include "detail/engine/memory_backend.hpp"
#include "detail/result/owned_partition.hpp"
#include "detail/result/result_members.hpp"
#include "detail/result/row_iterator.hpp"

namespace mapside {

template <class K, class C, class P = HashPartitioner>
class Partitioned : public detail::Result<K, C, P, detail::MemoryBackend> {
  using Base = detail::Result<K, C, P, detail::MemoryBackend>;
  using Row = detail::RowOf<K, C>;

 public:
  using const_iterator = detail::RowIterator<const Row>;
  using iterator = detail::RowIterator<std::conditional_t<std::is_void_v<C>, const Row, Row>>;

  using Base::Base;

  Partitioned(const Partitioned& other)
    requires std::is_copy_constructible_v<Row>
      : Partitioned(other.filter([](const Row& /*row*/) { return true; })) {
    this->parts_.stats = other.stats();
  }

  Partitioned& operator=(const Partitioned& other)
    requires std::is_copy_constructible_v<Row>
  {
    if (this != &other) *this = Partitioned(other);
    return *this;
  }

  Partitioned(Partitioned&&) = default;
  Partitioned& operator=(Partitioned&&) = default;
  ~Partitioned() = default;

  [[nodiscard]] iterator begin() noexcept { return {this->parts_.rows, 0}; }
  [[nodiscard]] const_iterator begin() const noexcept { return {this->parts_.rows, 0}; }
  [[nodiscard]] iterator end() noexcept { return {this->parts_.rows, this->size()}; }
  [[nodiscard]] const_iterator end() const noexcept { return {this->parts_.rows, this->size()}; }

  // A view into this result. On an rvalue, the view takes the result over.
  [[nodiscard]] auto partition(std::size_t index) & { return view_of<iterator>(index); }
  [[nodiscard]] auto partition(std::size_t index) const& { return view_of<const_iterator>(index); }
  [[nodiscard]] auto partition(std::size_t index) && {
    return detail::OwnedPartition<Partitioned>(std::move(*this), index);
  }

 private:
  template <class Iterator>
  [[nodiscard]] std::ranges::subrange<Iterator> view_of(std::size_t index) const {
    const auto [first, last] = this->bounds_of(index);
    return {Iterator(this->parts_.rows, first), Iterator(this->parts_.rows, last)};
  }
};

}  // namespace mapside
