// How a row becomes cells, for every writer. Pairs, tuples and plain structs give a column for each
// part, at any depth. An optional makes its columns nullable, and an enum or a part of a date is
// its number. Whatever else there is makes one cell, which a format may refuse.
#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"

namespace mapside::detail::cell {

template <class T, bool Nullable>
struct Column {
  using type = T;
  static constexpr bool nullable = Nullable;
};

template <class... Each>
struct Columns {
  template <class... Later>
  constexpr Columns<Each..., Later...> operator+(Columns<Later...> /*later*/) const noexcept {
    return {};
  }

  // Calls visit(Column) for each, in order.
  template <class Visit>
  MAPSIDE_ALWAYS_INLINE static void for_each([[maybe_unused]] const Visit& visit) {
    (visit(Each{}), ...);
  }

  static constexpr std::size_t count = sizeof...(Each);
  // Whether Test::holds<T> for the type of each.
  template <class Test>
  static constexpr bool all = (Test::template holds<typename Each::type> && ...);
};

template <class T>
concept Record = !std::ranges::input_range<const T> && TieableStruct<T>;

// Monday is 1, and Sunday 7.
template <class T>
  requires std::is_enum_v<T> || CalendarField<T>
constexpr auto number_of(T value) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (requires { value.iso_encoding(); }) {
    return static_cast<int>(value.iso_encoding());
  } else {
    return static_cast<int>(detail::date_number(value));
  }
}

template <class T>
concept Numbered = requires(const T& value) { cell::number_of(value); };

template <class Qualified, bool Nullable = false, class T = std::remove_cvref_t<Qualified>>
consteval auto columns_of() {
  if constexpr (Optional<T>) {
    return cell::columns_of<typename T::value_type, true>();
  } else if constexpr (Product<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (Columns<>{} + ... + cell::columns_of<std::tuple_element_t<I, T>, Nullable>());
    }(indices_of<T>);
  } else if constexpr (Record<T>) {
    return cell::columns_of<decltype(detail::tie_members(std::declval<const T&>())), Nullable>();
  } else if constexpr (Numbered<T>) {
    return Columns<Column<decltype(cell::number_of(std::declval<T>())), Nullable>>{};
  } else {
    return Columns<Column<T, Nullable>>{};
  }
}

template <class Row>
using ColumnsOf = decltype(cell::columns_of<Row>());

// For each of the row's columns in order, calls sink.add(value, nullable) or sink.add_null<T>().
template <bool Nullable = false, class T, class Sink>
MAPSIDE_ALWAYS_INLINE inline void flatten(const T& row, Sink& sink);

template <bool Nullable, class T, class Sink, std::size_t... I>
MAPSIDE_ALWAYS_INLINE inline void flatten_parts([[maybe_unused]] const T& parts,
                                                [[maybe_unused]] Sink& sink,
                                                std::index_sequence<I...> /*indices*/) {
  (cell::flatten<Nullable>(std::get<I>(parts), sink), ...);
}

template <bool Nullable, class T, class Sink>
MAPSIDE_ALWAYS_INLINE inline void flatten(const T& row, Sink& sink) {
  if constexpr (Optional<T>) {
    if (row) return cell::flatten<true>(*row, sink);
    ColumnsOf<T>::for_each([&]<class C>(C) { sink.template add_null<typename C::type>(); });
  } else if constexpr (Product<T>) {
    cell::flatten_parts<Nullable>(row, sink, indices_of<T>);
  } else if constexpr (Record<T>) {
    cell::flatten<Nullable>(detail::tie_members(row), sink);
  } else if constexpr (Numbered<T>) {
    sink.add(cell::number_of(row), Nullable);
  } else {
    sink.add(row, Nullable);
  }
}

}  // namespace mapside::detail::cell
