// Whether a user has given an operator to a type that the library would otherwise take apart or
// treat as a number: an enum, or a pair, tuple, array, vector or optional of the user's types.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../meta/shapes.hpp"

namespace mapside::detail {

template <class T>
concept StandardShape = Optional<T> || Product<T> || Sequence<T>;

// No operator of the standard library's is a better match than these. So one that wins against
// them is the user's own, whether or not it is a template.
namespace rivals {

struct Rival {};

// clang-format off
template <class T> Rival operator==(const std::optional<T>&, const std::optional<T>&);
template <class T> Rival operator<(const std::optional<T>&, const std::optional<T>&);
template <class T> Rival operator<=>(const std::optional<T>&, const std::optional<T>&);
template <class A, class B> Rival operator==(const std::pair<A, B>&, const std::pair<A, B>&);
template <class A, class B> Rival operator<(const std::pair<A, B>&, const std::pair<A, B>&);
template <class A, class B> Rival operator<=>(const std::pair<A, B>&, const std::pair<A, B>&);
template <class... Ts> Rival operator==(const std::tuple<Ts...>&, const std::tuple<Ts...>&);
template <class... Ts> Rival operator<(const std::tuple<Ts...>&, const std::tuple<Ts...>&);
template <class... Ts> Rival operator<=>(const std::tuple<Ts...>&, const std::tuple<Ts...>&);
template <class T, class A> Rival operator==(const std::vector<T, A>&, const std::vector<T, A>&);
template <class T, class A> Rival operator<(const std::vector<T, A>&, const std::vector<T, A>&);
template <class T, class A> Rival operator<=>(const std::vector<T, A>&, const std::vector<T, A>&);
template <class T, std::size_t N> Rival operator==(const std::array<T, N>&, const std::array<T, N>&);
template <class T, std::size_t N> Rival operator<(const std::array<T, N>&, const std::array<T, N>&);
template <class T, std::size_t N> Rival operator<=>(const std::array<T, N>&, const std::array<T, N>&);
// clang-format on

// They are called by name, since in an expression GCC 11 would not see the rivals.
template <class T>
concept OwnEqual = requires(const T& a) { static_cast<bool>(operator==(a, a)); };
template <class T>
concept OwnLess = requires(const T& a) { static_cast<bool>(operator<(a, a)); } ||
                  requires(const T& a) { operator<=>(a, a) < 0; };

}  // namespace rivals

// Calling an operator by its name leaves out the built-in ones, and an operand that only converts
// leaves out templates, which may take any enum.
template <class T>
struct ConvertsTo {
  operator const T&() const noexcept { return *value; }
  const T* value;
};

// An operator that takes this too takes anything, and so is not one for T.
template <class T>
struct Beside {};

template <class T>
concept OverloadsEqual =
    (StandardShape<T> && rivals::OwnEqual<T>) ||
    (std::is_enum_v<T> && requires(ConvertsTo<T> a) { operator==(a, a); } &&
     !requires(Beside<T> a) { operator==(a, a); });

template <class T>
concept OverloadsLess = StandardShape<T> && rivals::OwnLess<T>;

}  // namespace mapside::detail
