// Inputs that are stored column by column: columns and zip.
//
// Both refer to an lvalue range and own an rvalue one, and copy neither. Both are sized ranges,
// with random access if every column has it. Their rows are read-only: a row holds a small,
// trivially copyable element by value and any other by reference.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "detail/base/errors.hpp"
#include "detail/input/input_traits.hpp"
#include "detail/input/zip_iterator.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {
namespace detail {

template <class Range>
struct HeldColumn {
  explicit HeldColumn(Range&& column) : range(std::move(column)) {}
  [[nodiscard]] Range& get() noexcept { return range; }
  [[nodiscard]] const Range& get() const noexcept { return range; }

  Range range;
};

template <class Range>
struct HeldColumn<Range&> {
  explicit HeldColumn(Range& column) noexcept : range(detail::address_of(column)) {}
  [[nodiscard]] Range& get() const noexcept { return *range; }

  Range* range;
};

// What an operation stores for a column's element: a row of references becomes one of values.
template <class Range>
struct ColumnValue : std::type_identity<std::ranges::range_value_t<Range>> {};
template <class Range>
  requires requires { typename Range::mapside_stored_row; }
struct ColumnValue<Range> : std::type_identity<typename Range::mapside_stored_row> {};

// Each of Ranges is an lvalue reference, or a type that this object owns.
template <template <class...> class Row, class... Ranges>
class Zipped {
  using Indices = std::index_sequence_for<Ranges...>;

 public:
  using mapside_stored_row = Row<typename ColumnValue<std::remove_cvref_t<Ranges>>::type...>;

  explicit Zipped(std::size_t size, Ranges&&... ranges)
      : columns_(HeldColumn<Ranges>(std::forward<Ranges>(ranges))...), size_(size) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] auto begin() { return position<Row, false>(*this, 0, Indices{}); }
  [[nodiscard]] auto end() { return position<Row, false>(*this, size_, Indices{}); }
  [[nodiscard]] auto begin() const
    requires(std::ranges::forward_range<const Ranges> && ...)
  {
    return position<Row, false>(*this, 0, Indices{});
  }
  [[nodiscard]] auto end() const
    requires(std::ranges::forward_range<const Ranges> && ...)
  {
    return position<Row, false>(*this, size_, Indices{});
  }

  [[nodiscard]] auto operator[](std::size_t index) const
    requires(std::ranges::random_access_range<const Ranges> && ...)
  {
    return begin()[static_cast<std::ptrdiff_t>(index)];
  }

  // Like begin(), but the elements of the containers that this object owns come as rvalues.
  // Only a tuple passes an rvalue reference on.
  [[nodiscard]] auto mapside_consume() { return position<std::tuple, true>(*this, 0, Indices{}); }

 private:
  template <bool Moves, class Range, class Column>
  static auto first_of(Column& column) {
    if constexpr (Moves && requires(Range& owned) {
                    requires !std::is_reference_v<Range>;
                    owned.mapside_consume();
                  }) {
      return column.mapside_consume();
    } else {
      return std::ranges::begin(column);
    }
  }

  template <template <class...> class As, bool Moves, class Self, std::size_t... I>
  static auto position(Self& self, std::size_t index, std::index_sequence<I...> /*columns*/) {
    return [index]<class... Iterators>(Iterators... firsts) {
      using Cells = As<Cell<Iterators, (Moves && OwningRvalue<Ranges>)>...>;
      return ZipIterator<Cells, Iterators...>(static_cast<std::ptrdiff_t>(index),
                                              std::move(firsts)...);
    }(first_of<Moves, Ranges>(std::get<I>(self.columns_).get())...);
  }

  std::tuple<HeldColumn<Ranges>...> columns_;
  std::size_t size_;
};

// A row holds a copy of a column's element, or a reference to one.
template <class Column>
concept RowViewsStay = stays<Column> == Stays::elements ||
                       (!std::is_reference_v<Cell<std::ranges::iterator_t<Column>, false>> &&
                        (stays<Column> == Stays::views || !HoldsView<ElementIn<Column>>));

template <class Range, template <class...> class Row, class... Columns>
inline constexpr Stays stays<Range, Zipped<Row, Columns...>> =
    (RowViewsStay<ReadAs<Range, Columns>> && ...) ? Stays::views : Stays::nothing;

template <class Column>
using ColumnProvenance =
    Provenance<EndingOfPart<Column, true>,
               detail::arrival_of(std::is_lvalue_reference_v<
                                      Cell<std::ranges::iterator_t<Column>, OwningRvalue<Column>>>,
                                  stays<Column> == Stays::elements)>;

template <class In, template <class...> class Row, class KeyColumn, class ValueColumn>
struct InputTraits<In, Zipped<Row, KeyColumn, ValueColumn>> {
  using Key = typename ColumnValue<std::remove_cvref_t<KeyColumn>>::type;
  using Value = typename ColumnValue<std::remove_cvref_t<ValueColumn>>::type;

  using Keys = ColumnProvenance<ReadAs<In, KeyColumn>>;
  using Values = ColumnProvenance<ReadAs<In, ValueColumn>>;

  template <class K>
  static auto source(In& input, Checked proof) {
    auto records = records_of(input);
    return RangeSource(detail::elements_of(records, proof.terms),
                       RecordFeed<PairAccess<K, true>>{});
  }

 private:
  static auto records_of(In& input) {
    if constexpr (std::same_as<In, Zipped<Row, KeyColumn, ValueColumn>>) {
      return std::views::counted(input.mapside_consume(),
                                 static_cast<std::ptrdiff_t>(input.size()));
    } else {
      return std::ranges::subrange(input.begin(), input.end());
    }
  }
};

// `unequal` has a hole for the first length, another column's number and that column's length.
template <template <class...> class Row, class... Ranges>
auto zipped(const char* unequal, Ranges&&... ranges) {
  constexpr bool multi_pass = (std::ranges::forward_range<Ranges> && ...);
  static_assert(multi_pass,
                "a column must be a multi-pass range, since its length is checked first: copy a "
                "single-pass one into a std::vector");
  if constexpr (multi_pass) {
    const std::size_t sizes[] = {static_cast<std::size_t>(std::ranges::distance(ranges))...};
    for (std::size_t column = 1; column < sizeof...(Ranges); ++column) {
      if (sizes[column] != sizes[0])
        detail::fail<std::invalid_argument>(unequal, {sizes[0], column + 1, sizes[column]});
    }
    return Zipped<Row, Ranges...>(sizes[0], std::forward<Ranges>(ranges)...);
  }
}

}  // namespace detail

// The records (keys[i], values[i]). Throws std::invalid_argument if the lengths differ.
template <std::ranges::input_range Keys, std::ranges::input_range Values>
[[nodiscard]] auto columns(Keys&& keys, Values&& values) {
  return detail::zipped<std::pair>(
      "mapside: columns needs ranges of one length, but the keys have {} elements and range {}, "
      "the values, has {}",
      std::forward<Keys>(keys), std::forward<Values>(values));
}

// The tuples (first[i], rest[i]...): a column for columns(), or a range for keyed().
// Throws std::invalid_argument if the lengths differ.
template <std::ranges::input_range First, std::ranges::input_range... Rest>
[[nodiscard]] auto zip(First&& first, Rest&&... rest) {
  return detail::zipped<std::tuple>(
      "mapside: zip needs ranges of one length, but the first has {} elements and range {} has {}",
      std::forward<First>(first), std::forward<Rest>(rest)...);
}

}  // namespace mapside

namespace std::ranges {

template <template <class...> class Row, class... Ranges>
inline constexpr bool enable_view<mapside::detail::Zipped<Row, Ranges...>> =
    ((is_lvalue_reference_v<Ranges> || view<Ranges>) && ...);

template <template <class...> class Row, class... Ranges>
inline constexpr bool enable_borrowed_range<mapside::detail::Zipped<Row, Ranges...>> =
    (borrowed_range<Ranges> && ...);

}  // namespace std::ranges
