// Whether a user has given an operator to a type that the library would otherwise take apart or
// treat as a number: an enum, or a pair, tuple, array, vector or optional of the user's types.
#pragma once

#include <type_traits>

#include "../base/shapes.hpp"

namespace mapside::detail {

// Calling an operator by its name leaves out the built-in ones, and an operand that only converts
// leaves out the standard library's, which are templates. The user's own remain.
template <class T>
struct ConvertsTo {
  operator const T&() const noexcept { return *value; }
  const T* value;
};

// An operator that takes this too takes anything, and so is not one for T.
template <class T>
struct Beside {};

template <class T>
concept StandardShape = Optional<T> || Product<T> || Sequence<T>;

template <class T>
concept DeclaresEqual = (StandardShape<T> || std::is_enum_v<T>) && requires(ConvertsTo<T> a) {
  operator==(a, a);
} && !requires(Beside<T> a) { operator==(a, a); };

// But for optional, the standard shapes have only operator<=>, so any operator< is a user's.
template <class T>
concept OverloadsLess =
    StandardShape<T> && !requires(Beside<T> a) { operator<(a, a); } &&
    (requires(ConvertsTo<T> a) { operator<(a, a); } ||
     requires(ConvertsTo<T> a) { operator<=>(a, a); } ||
     (!Optional<T> && requires(const T& a) { operator<(a, a); }));

}  // namespace mapside::detail
