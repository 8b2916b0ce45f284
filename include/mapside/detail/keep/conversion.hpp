// The one conversion of a user's value to the type that keeps it. losses.hpp says at compile time
// what it may lose. Whatever it is allowed to try, it does exactly, or throws std::range_error.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <ratio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "losses.hpp"
#include "owned.hpp"

namespace mapside::detail {

template <Numeric To, Numeric From>
constexpr bool number_fits(From number) noexcept {
  using Wanted = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<From> && Wanted::is_integer) {
    constexpr To half = (Wanted::max)() / 2 + 1;
    const From limit = static_cast<From>(half) * 2;
    if (!(number >= static_cast<From>((Wanted::min)()) && number < limit)) return false;
  }
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number.
  const auto kept = static_cast<To>(number);
  if constexpr (std::is_floating_point_v<From>) {
    return static_cast<From>(kept) == number || number != number;
  } else if constexpr (std::is_floating_point_v<To>) {
    return detail::number_fits<From>(kept) && static_cast<From>(kept) == number;
  } else {
    return static_cast<From>(kept) == number && (kept > To{}) == (number > From{});
  }
}

// A finer tick multiplies the count.
template <Ticks To, Ticks From>
constexpr bool ticks_fit(From time) noexcept {
  using Count = typename To::rep;
  using Factor = std::ratio_divide<typename From::period, typename To::period>;
  if (!detail::number_fits<Count>(detail::ticks_of(time))) return false;
  const auto count = static_cast<Count>(detail::ticks_of(time));
  if constexpr (std::is_floating_point_v<Count>) {
    return true;
  } else {
    if (!detail::number_fits<Count>(Factor::num)) return count == 0;
    constexpr auto factor = static_cast<Count>(Factor::num);
    return count <= (std::numeric_limits<Count>::max)() / factor &&
           count >= (std::numeric_limits<Count>::min)() / factor;
  }
}

struct AnyTicks {
  template <class T>
  static constexpr bool holds = Ticks<T>;
};

// Whether some Target is exactly `value`.
template <class Target, class T>
MAPSIDE_ALWAYS_INLINE inline bool fits([[maybe_unused]] const T& value) {
  using To = std::remove_cv_t<Target>;
  if constexpr (std::same_as<T, To> || !Whole<const T&, To, Loss::fraction> ||
                (Whole<const T&, To, Loss::borrows> && !detail::any_part<AnyTicks, T>())) {
    return true;
  } else if constexpr (Numeric<T> && Numeric<To>) {
    return detail::number_fits<To>(value);
  } else if constexpr (Ticks<T> && Ticks<To>) {
    return detail::ticks_fit<To>(value);
  } else if constexpr (Optional<T> && Optional<To>) {
    return !value || detail::fits<typename To::value_type>(*value);
  } else if constexpr (Optional<T>) {
    return value && detail::fits<To>(*value);
  } else if constexpr (Optional<To>) {
    return detail::fits<typename To::value_type>(value);
  } else if constexpr (FixedSize<T> && FixedSize<To>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::fits<std::tuple_element_t<I, To>>(std::get<I>(value)) && ...);
    }(indices_of<To>);
  } else if constexpr (Sequence<T> && Sequence<To>) {
    for (const auto& element : value) {
      if (!detail::fits<typename To::value_type>(element)) return false;
    }
    return true;
  } else {
    return true;
  }
}

template <class T>
[[noreturn]] MAPSIDE_COLD void fail_to_keep([[maybe_unused]] const T value) {
  std::string given = "a time or a null";
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(long long))
    given = std::to_string(value);
  throw std::range_error("mapside: " + given +
                         " does not fit in the type that was named for it: name a wider type, or "
                         "cast the value yourself");
}

inline std::string_view view_of_c_string(const char* text) {
  if (text == nullptr) {
    fail<std::invalid_argument>(
        "mapside: a const char* is null; use std::optional<std::string_view> for text that may "
        "be absent");
  }
  return text;
}

// Copies, moves or converts `value` into a Target.
template <class Target, class T>
Target own(T&& value) {
  using Source = std::remove_cvref_t<T>;
  if constexpr (std::same_as<Source, Target>) {
    static_assert(std::is_constructible_v<Target, T>,
                  "a move-only key or value cannot be copied from the input: pass the container "
                  "with std::move");
    return std::forward<T>(value);
  } else if constexpr ((Numeric<Source> && Numeric<Target>) || (Ticks<Source> && Ticks<Target>)) {
    if (!detail::fits<Target>(value)) [[unlikely]]
      detail::fail_to_keep(value);
    return static_cast<Target>(value);
  } else if constexpr (CString<T> &&
                       (is_string<Target> || std::same_as<Target, std::string_view>)) {
    return Target(detail::view_of_c_string(value));
  } else if constexpr (Optional<Source> && Optional<Target>) {
    if (!value) return std::nullopt;
    return Target(std::in_place, detail::own<typename Target::value_type>(*std::forward<T>(value)));
  } else if constexpr (FixedSize<Source> && FixedSize<Target>) {
    static_assert(std::tuple_size_v<Source> == std::tuple_size_v<Target>);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Target{detail::own<std::remove_cv_t<std::tuple_element_t<I, Target>>>(
          // NOLINTNEXTLINE(bugprone-use-after-move): each element is forwarded once.
          std::get<I>(std::forward<T>(value)))...};
    }(indices_of<Target>);
  } else if constexpr (Sequence<Source> && is_instance<Target, std::vector>) {
    Target result;
    result.reserve(value.size());
    for (const typename Source::value_type& element : value)
      result.push_back(detail::own<typename Target::value_type>(element));
    return result;
  } else if constexpr (Optional<Source> &&
                       (std::same_as<Target, bool> || !std::is_constructible_v<Target, T>)) {
    if (!value) detail::fail_to_keep(std::nullopt);
    return detail::own<Target>(*std::forward<T>(value));
  } else if constexpr (Optional<Target> && !std::same_as<Source, std::nullopt_t>) {
    return Target(std::in_place, detail::own<typename Target::value_type>(std::forward<T>(value)));
  } else {
    return static_cast<Target>(std::forward<T>(value));
  }
}

// `value` as a Target, which may be the very object. An lvalue stays one, and becomes const.
template <class Target, class T>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) converted(T&& value) {
  if constexpr (!std::same_as<std::remove_cvref_t<T>, Target>) {
    return detail::own<Target>(std::forward<T>(value));
  } else if constexpr (std::is_lvalue_reference_v<T>) {
    return std::as_const(value);
  } else {
    return std::forward<T>(value);
  }
}

}  // namespace mapside::detail
