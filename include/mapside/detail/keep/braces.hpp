// Braced<T>: the type of a parameter that gets a braced list for a T.
//
// The constructors of pair, tuple and optional narrow their arguments in silence, where braces
// would not. So a list for one of these is given to a stand-in, which checks each part.
#pragma once

#include <initializer_list>
#include <iterator>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "conversion.hpp"

namespace mapside::detail {

template <class T>
struct Spelled;

template <class T>
inline constexpr bool narrows_in_braces = Product<T> || Optional<T>;
template <class T>
inline constexpr bool narrows_in_braces<std::vector<T>> = narrows_in_braces<T>;

template <class T>
using Braced = std::conditional_t<narrows_in_braces<T>, Spelled<T>, T>;

template <class T>
using BracedPart = std::conditional_t<Numeric<T>, Spelled<T>, Braced<T>>;

template <class T>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) unbraced(T&& given) noexcept {
  if constexpr (is_instance<std::remove_cvref_t<T>, Spelled>) {
    return (std::forward<T>(given).value);
  } else {
    return std::forward<T>(given);
  }
}

template <class T>
using Unbraced = decltype(detail::unbraced(std::declval<T>()));

template <class T>
struct Spelled {
  Spelled() : value() {}

  template <class Given>
    requires(!is_instance<std::remove_cvref_t<Given>, Spelled> && Related<Given, T>)
  Spelled(Given&& given) : value(detail::own<T>(std::forward<Given>(given))) {
    static_cast<void>(converts_whole<Given, T, Loss::range>);
  }

  template <Optional Held = T>
  Spelled(Braced<typename Held::value_type>&& held) : value(detail::unbraced(std::move(held))) {}

  T value;
};

template <class T>
struct Spelled<std::vector<T>> {
  Spelled() = default;
  Spelled(std::initializer_list<Spelled<T>> elements) {
    value.reserve(elements.size());
    for (const Spelled<T>& element : elements) value.push_back(element.value);
  }
  Spelled(std::vector<T> given) noexcept : value(std::move(given)) {}
  template <std::input_iterator Iterator>
  Spelled(Iterator first, Iterator last) : value(first, last) {
    static_cast<void>(converts_whole<std::iter_reference_t<Iterator>, T>);
  }

  std::vector<T> value;
};

template <template <class...> class Tuple, class... Parts>
  requires Product<Tuple<Parts...>> && (sizeof...(Parts) != 0)
struct Spelled<Tuple<Parts...>> {
  Spelled() : value() {}
  Spelled(BracedPart<Parts>... parts)
      : value(detail::unbraced(std::forward<BracedPart<Parts>>(parts))...) {}

  template <FixedSize Given>
  Spelled(Given given) : value(detail::own<Tuple<Parts...>>(std::move(given))) {
    static_cast<void>(converts_whole<Given, Tuple<Parts...>, Loss::range>);
  }

  Tuple<Parts...> value;
};

}  // namespace mapside::detail
