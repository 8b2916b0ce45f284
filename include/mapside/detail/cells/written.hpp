// The rows that a writer is given: a range's elements, or the records of any other input.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../engine/reading.hpp"
#include "../input/record_checks.hpp"
#include "flatten.hpp"
#include "kinds.hpp"

namespace mapside::detail::cell {

// A cell, or a std::vector of such.
struct Plain {
  template <class T>
  static constexpr bool holds = Value<T> || requires {
    requires is_instance<T, std::vector>;
    requires ColumnsOf<typename T::value_type>::template all<Plain>;
  };
};

// Something with the cells of a Wanted. A view or a proxy is converted only if it must be.
template <class Wanted, class Given>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) with_cells_of(const Given& given) {
  if constexpr (std::same_as<Given, Wanted> ||
                (ColumnsOf<Given>::template all<Plain> &&
                 Whole<const Given&, Wanted, Loss::borrows> &&
                 std::same_as<Owned<Given>, Owned<Wanted>> && !UserView<Given>)) {
    return (given);
  } else {
    return detail::own<Wanted>(given);
  }
}

// Row is the type whose columns the rows have. taker(add) is a function of the source's keys
// and values, which calls add(row).
template <class In>
struct Written {
  using Key = KeyOf<In>;
  using Value = Owned<typename InputTraits<In>::Value>;
  using Row = std::pair<Key, Value>;

  static auto source(In& input, const ReadTerms& terms) {
    return detail::source_of<In, Key, Ignored>(input, terms);
  }

  template <class Add>
  static auto taker(Add add) {
    return [add](const auto& key, const auto& value) {
      add(std::forward_as_tuple(cell::with_cells_of<Key>(key), cell::with_cells_of<Value>(value)));
    };
  }
};

struct WholeElement {
  MAPSIDE_ALWAYS_INLINE static const auto& key(const auto& element) noexcept { return element; }
  MAPSIDE_ALWAYS_INLINE static Ignored value(const auto& /*element*/) noexcept { return {}; }
};

template <std::ranges::input_range In>
struct Written<In> {
  using Row = std::ranges::range_value_t<In>;

  static auto source(In& input, const ReadTerms& terms) {
    return RangeSource(detail::elements_of(input, terms), RecordFeed<WholeElement>{});
  }

  template <class Add>
  static auto taker(Add add) {
    return
        [add](const auto& element, Ignored /*value*/) { add(cell::with_cells_of<Row>(element)); };
  }
};

template <class In>
concept Writable = std::ranges::input_range<In> || is_adaptor<std::remove_cvref_t<In>>;

}  // namespace mapside::detail::cell
