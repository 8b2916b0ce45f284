// A result's rows in a container of the user's choice.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../base/errors.hpp"
#include "../keep/conversion.hpp"

namespace mapside::detail {

// Whether rows of these parts, a key and perhaps a value, become Elements whole.
template <class Element, Loss Borne, class... Parts>
consteval bool check_element() {
  if constexpr (sizeof...(Parts) == 1) {
    return converts_as_named<Parts..., Element, Borne>;
  } else if constexpr (FixedSize<Element>) {
    return converts_as_named<std::pair<Parts...>, Element, Borne>;
  } else {
    constexpr bool whole = requires {
      requires std::is_constructible_v<Element, Parts...> &&
                   !(Familiar<Element> && std::ranges::range<Element>);
      requires !detail::construction_loses<Element, Borne, Parts...>();
    };
    static_assert(whole,
                  "to<Container>() must make each element of a key and a value, with no narrowing "
                  "and no view of a row that ends: give it members of the row's own types");
    return whole;
  }
}

template <class Container, class... Parts>
void emplace_in(Container& container, Parts&&... parts) {
  if constexpr (requires { container.emplace_back(std::forward<Parts>(parts)...); }) {
    container.emplace_back(std::forward<Parts>(parts)...);
  } else if constexpr (requires { container.emplace(std::forward<Parts>(parts)...); }) {
    container.emplace(std::forward<Parts>(parts)...);
  } else {
    container.try_emplace(std::forward<Parts>(parts)...);
  }
}

// Throws std::invalid_argument if the container does not grow.
template <class Container, class Key, class... Value>
void add_row(Container& container, Key&& key, Value&&... value) {
  using Element = typename Container::value_type;
  const std::size_t before = container.size();
  if constexpr (sizeof...(Value) == 0) {
    container.insert(container.end(), detail::converted<Element>(std::forward<Key>(key)));
  } else if constexpr (Product<Element>) {
    detail::emplace_in(container,
                       detail::converted<std::remove_cv_t<std::tuple_element_t<0, Element>>>(
                           std::forward<Key>(key)),
                       detail::converted<std::remove_cv_t<std::tuple_element_t<1, Element>>>(
                           std::forward<Value>(value))...);
  } else {
    detail::emplace_in(container, std::forward<Key>(key), std::forward<Value>(value)...);
  }
  if (container.size() == before) {
    fail<std::invalid_argument>(
        "mapside: this container cannot hold every row, since two have equal keys: use "
        "to<std::multimap>() or to<std::vector>(), or reduce the rows first");
  }
}

}  // namespace mapside::detail
