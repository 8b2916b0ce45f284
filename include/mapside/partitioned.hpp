// Partitioned: the result of an operation in memory.
//
// A random-access range of pair<const K, C>, partition by partition; of bare keys if C is void.
// Values may be changed in place. Moving the result keeps its iterators valid.
// result_members.hpp has the members that it shares with Streamed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <stdexcept>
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

  // As in std::unordered_map. Of a key that repeats, they give the first row. The first question
  // builds an index, which any number of threads may then ask.
  template <detail::LookupFor<K> Q = detail::Braced<K>>
  [[nodiscard]] bool contains(const Q& key) const {
    return first_row(key) != detail::no_row;
  }

  template <detail::LookupFor<K> Q = detail::Braced<K>>
  [[nodiscard]] iterator find(const Q& key) {
    return iterator_at<iterator>(first_row(key));
  }
  template <detail::LookupFor<K> Q = detail::Braced<K>>
  [[nodiscard]] const_iterator find(const Q& key) const {
    return iterator_at<const_iterator>(first_row(key));
  }

  // Throws std::out_of_range if there is no such key. An rvalue gives its value, and not a
  // reference that would end with it.
  template <detail::LookupFor<K> Q = detail::Braced<K>>
    requires(!std::is_void_v<C>)
  [[nodiscard]] auto& at(const Q& key) & {
    return row_at(key).second;
  }
  template <detail::LookupFor<K> Q = detail::Braced<K>>
    requires(!std::is_void_v<C>)
  [[nodiscard]] const auto& at(const Q& key) const& {
    return row_at(key).second;
  }
  template <detail::LookupFor<K> Q = detail::Braced<K>>
    requires(!std::is_void_v<C>)
  [[nodiscard]] auto at(const Q& key) && {
    return C(detail::move_if<!detail::Copyable<C>>(row_at(key).second));
  }

  // A view into this result. On an rvalue, the view takes the result over.
  [[nodiscard]] auto partition(std::size_t index) & { return view_of<iterator>(index); }
  [[nodiscard]] auto partition(std::size_t index) const& { return view_of<const_iterator>(index); }
  [[nodiscard]] auto partition(std::size_t index) && {
    return detail::OwnedPartition<Partitioned>(std::move(*this), index);
  }

 private:
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint32_t first_row(const Q& key) const {
    if constexpr (detail::check_key<K>()) {
      if (this->size() >= detail::no_row)
        detail::fail<std::length_error>(
            "mapside: at, contains and find take results of under 2^32 - 1 rows: use lookup");
      if (detail::fits<K>(detail::unbraced(key)))
        return this->index().first(detail::lookup_form<K>(detail::unbraced(key)));
    }
    return detail::no_row;
  }

  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Row& row_at(const Q& key) const {
    const std::uint32_t row = first_row(key);
    if (row == detail::no_row)
      detail::fail<std::out_of_range>(
          "mapside: the result has no such key: ask contains or find first");
    return this->index()[row];
  }

  template <class Iterator>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Iterator iterator_at(std::uint32_t row) const {
    if (row == detail::no_row) return {this->parts_.rows, this->size()};
    return {this->parts_.rows, this->index().piece_of(row), row};
  }

  template <class Iterator>
  [[nodiscard]] std::ranges::subrange<Iterator> view_of(std::size_t index) const {
    const auto [first, last] = this->bounds_of(index);
    return {Iterator(this->parts_.rows, first), Iterator(this->parts_.rows, last)};
  }
};

}  // namespace mapside
