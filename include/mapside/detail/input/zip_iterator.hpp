// ZipIterator: one position in several columns.
//
// Random-access columns keep their first iterator and share one index, so that a step is one
// addition however many columns there are. Other columns move their own iterators.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../os/prefetch.hpp"

namespace mapside::detail {

template <class T>
concept FitsRegisters = std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> &&
                        !std::is_array_v<T> && sizeof(T) <= 16;

// How a row holds a column's element. A small one is loaded, which also resolves a proxy such as
// that of std::vector<bool>. Any other is referred to, as an rvalue if the column may be consumed.
template <class Iterator, bool Moves, class Reference = std::iter_reference_t<Iterator>>
using Cell = std::conditional_t<
    FitsRegisters<std::iter_value_t<Iterator>>, std::iter_value_t<Iterator>,
    std::conditional_t<!std::is_lvalue_reference_v<Reference>, Reference,
                       std::conditional_t<Moves, std::remove_reference_t<Reference>&&,
                                          const std::remove_reference_t<Reference>&>>>;

template <class Iterator>
concept CheapColumn = std::is_reference_v<std::iter_reference_t<Iterator>> ||
                      requires { requires Iterator::mapside_cheap_to_read; };

// Row is a std::pair or std::tuple with a Cell for each iterator.
template <class Row, class... Iterators>
class ZipIterator {
  static constexpr bool jumps = (std::random_access_iterator<Iterators> && ...);
  using Indices = std::index_sequence_for<Iterators...>;

 public:
  using value_type = Row;
  using reference = Row;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;  // A row is not a reference.
  using iterator_concept =
      std::conditional_t<jumps, std::random_access_iterator_tag, std::forward_iterator_tag>;

  static constexpr bool mapside_cheap_to_read = (CheapColumn<Iterators> && ...);

  ZipIterator() = default;

  // Positions compare by index alone, so an end is any iterators with the length as its index.
  explicit ZipIterator(std::ptrdiff_t index, Iterators... columns)
      : columns_(std::move(columns)...), index_(index) {}

  MAPSIDE_ALWAYS_INLINE Row operator*() const { return row(Indices{}); }

  MAPSIDE_ALWAYS_INLINE ZipIterator& operator++() {
    ++index_;
    if constexpr (!jumps) std::apply([](auto&... column) { (++column, ...); }, columns_);
    return *this;
  }
  MAPSIDE_ALWAYS_INLINE void mapside_prefetch(std::ptrdiff_t offset) const
    requires jumps
  {
    prefetch_each(index_ + offset, Indices{});
  }

  ZipIterator operator++(int) {
    ZipIterator before = *this;
    ++*this;
    return before;
  }

  ZipIterator& operator+=(std::ptrdiff_t steps) noexcept
    requires jumps
  {
    index_ += steps;
    return *this;
  }
  ZipIterator& operator-=(std::ptrdiff_t steps) noexcept
    requires jumps
  {
    return *this += -steps;
  }
  ZipIterator& operator--() noexcept
    requires jumps
  {
    return *this -= 1;
  }
  ZipIterator operator--(int)
    requires jumps
  {
    return std::exchange(*this, *this - 1);
  }
  MAPSIDE_ALWAYS_INLINE Row operator[](std::ptrdiff_t steps) const
    requires jumps
  {
    return *(*this + steps);
  }
  friend ZipIterator operator+(ZipIterator at, std::ptrdiff_t steps)
    requires jumps
  {
    return at += steps;
  }
  friend ZipIterator operator+(std::ptrdiff_t steps, ZipIterator at)
    requires jumps
  {
    return at += steps;
  }
  friend ZipIterator operator-(ZipIterator at, std::ptrdiff_t steps)
    requires jumps
  {
    return at -= steps;
  }

  friend std::ptrdiff_t operator-(const ZipIterator& a, const ZipIterator& b) noexcept {
    return a.index_ - b.index_;
  }
  friend bool operator==(const ZipIterator& a, const ZipIterator& b) noexcept {
    return a.index_ == b.index_;
  }
  friend std::strong_ordering operator<=>(const ZipIterator& a, const ZipIterator& b) noexcept {
    return a.index_ <=> b.index_;
  }

 private:
  template <std::size_t... I>
  MAPSIDE_ALWAYS_INLINE void prefetch_each(std::ptrdiff_t index,
                                           std::index_sequence<I...> /*columns*/) const {
    (detail::prefetch_input(std::get<I>(columns_), index), ...);
  }

  template <class Iterator>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE decltype(auto) element(const Iterator& column) const {
    if constexpr (jumps) {
      return column[static_cast<std::iter_difference_t<Iterator>>(index_)];
    } else {
      return *column;
    }
  }

  template <std::size_t... I>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Row row(std::index_sequence<I...> /*columns*/) const {
    return Row(static_cast<std::tuple_element_t<I, Row>>(element(std::get<I>(columns_)))...);
  }

  std::tuple<Iterators...> columns_;
  std::ptrdiff_t index_ = 0;
};

}  // namespace mapside::detail
