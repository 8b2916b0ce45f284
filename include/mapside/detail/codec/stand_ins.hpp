// In the saved form, a value whose layout differs between platforms has a stand-in that does not.
//
//   StandIn<T>::of(value)        the stand-in, made of types of fixed width
//   StandIn<T>::value(stand_in)  the value again; throws DecodeError if a T cannot hold it
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../decimal.hpp"
#include "../base/errors.hpp"
#include "../meta/time_types.hpp"
#include "../meta/type_name.hpp"
#include "channels.hpp"
#include "plain_types.hpp"

namespace mapside::detail {

template <class T>
struct StandIn {};

template <class T>
concept HasStandIn = requires(const T& value) { StandIn<T>::of(value); };

template <class T>
using StandInOf = decltype(StandIn<T>::of(std::declval<const T&>()));

[[noreturn]] inline void fail_to_fit() {
  fail<DecodeError>("mapside: a saved number does not fit in its type on this platform");
}

template <class T>
struct Widened {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;

  static Wide of(T value) noexcept { return value; }
  static T value(Wide wide) {
    if (static_cast<T>(wide) != wide) fail_to_fit();
    return static_cast<T>(wide);
  }
};

template <Long T>
  requires(sizeof(T) < 8)
struct StandIn<T> : Widened<T> {};

template <class T>
  requires std::is_enum_v<T>
struct StandIn<T> {
  static auto of(T value) noexcept { return static_cast<std::underlying_type_t<T>>(value); }
  static T value(std::underlying_type_t<T> number) noexcept { return static_cast<T>(number); }
};

template <int Scale>
struct StandIn<Decimal<Scale>> {
  static std::int64_t of(Decimal<Scale> number) noexcept { return number.units; }
  static Decimal<Scale> value(std::int64_t units) noexcept { return {.units = units}; }
};

// (flags, e, high, low) stands for (high / 2^64 + low / 2^128) * 2^e.
template <std::same_as<long double> T>
struct StandIn<T> {
  using Parts = std::tuple<std::uint8_t, std::int32_t, std::uint64_t, std::uint64_t>;
  enum Flag : std::uint8_t { negative = 1, infinite = 2, not_a_number = 4 };

  static Parts of(T value) {
    const int flags = (std::signbit(value) ? negative : 0) | (std::isinf(value) ? infinite : 0) |
                      (std::isnan(value) ? not_a_number : 0);
    int exponent = 0;
    const T scaled =
        std::isfinite(value) ? std::ldexp(std::frexp(std::fabs(value), &exponent), 64) : 0;
    const T high = std::floor(scaled);
    return {static_cast<std::uint8_t>(flags), exponent, static_cast<std::uint64_t>(high),
            static_cast<std::uint64_t>(std::ldexp(scaled - high, 64))};
  }

  static T value(const Parts& parts) {
    const auto [flags, exponent, high, low] = parts;
    const T fraction =
        std::ldexp(static_cast<T>(high), -64) + std::ldexp(static_cast<T>(low), -128);
    const T magnitude = (flags & not_a_number) != 0 ? std::numeric_limits<T>::quiet_NaN()
                        : (flags & infinite) != 0   ? std::numeric_limits<T>::infinity()
                                                    : std::ldexp(fraction, exponent);
    const T number = std::copysign(magnitude, (flags & negative) != 0 ? T{-1} : T{1});
    if (of(number) != parts) fail_to_fit();
    return number;
  }
};

// Standard libraries disagree on the width of std::chrono::minutes, days and others.
template <ClockSpan T>
struct StandIn<T> {
  using Rep = typename T::rep;
  static constexpr bool widens = std::is_integral_v<Rep> && sizeof(Rep) < 8;

  static auto of(const T& span) {
    if constexpr (widens) {
      return Widened<Rep>::of(span.count());
    } else {
      return span.count();
    }
  }
  static T value(const auto& ticks) {
    if constexpr (widens) {
      return T(Widened<Rep>::value(ticks));
    } else {
      return T(ticks);
    }
  }
};

template <ClockReading T>
struct StandIn<T> {
  static auto of(const T& point) { return point.time_since_epoch(); }
  static T value(const typename T::duration& span) { return T(span); }
};

template <CalendarDate T>
  requires(detail::outer_namespace<T>() == "std")
struct StandIn<T> {
  static auto of(const T& date) {
    if constexpr (CalendarField<T>) {
      return static_cast<std::int16_t>(detail::date_number(date));
    } else {
      return std::tuple_cat(year_of(date), month_of(date), day_of(date));
    }
  }

  template <class Stored>
  static T value(const Stored& stored) {
    if constexpr (CalendarField<T>) {
      return T(
          static_cast<std::conditional_t<std::is_constructible_v<int, T>, int, unsigned>>(stored));
    } else {
      return std::make_from_tuple<T>(stored);
    }
  }

 private:
  // Each gives the arguments, if any, that T's constructor takes for that part of a date.
  static auto year_of([[maybe_unused]] const T& date) {
    if constexpr (requires { date.year(); }) {
      return std::tuple(date.year());
    } else {
      return std::tuple();
    }
  }

  static auto month_of([[maybe_unused]] const T& date) {
    if constexpr (requires { date.month_day_last(); }) {
      return std::tuple(date.month_day_last());
    } else if constexpr (requires { date.month(); }) {
      return std::tuple(date.month());
    } else {
      return std::tuple();
    }
  }

  static auto day_of([[maybe_unused]] const T& date) {
    if constexpr (requires { date.day(); } && !requires { date.month_day_last(); }) {
      return std::tuple(date.day());
    } else if constexpr (requires { date.weekday_indexed(); }) {
      return std::tuple(date.weekday_indexed());
    } else if constexpr (requires { date.weekday_last(); }) {
      return std::tuple(date.weekday_last());
    } else if constexpr (requires { date.index(); }) {
      return std::tuple(date.weekday(), static_cast<std::uint8_t>(date.index()));
    } else if constexpr (requires { date.weekday(); }) {
      return std::tuple(date.weekday());
    } else {
      return std::tuple();
    }
  }
};

template <class T>
  requires requires(const T& number) { number.imag(); } && (detail::is_standard<T>("complex"))
struct StandIn<T> {
  static auto of(const T& number) { return std::tuple(number.real(), number.imag()); }
  static T value(const auto& parts) { return std::make_from_tuple<T>(parts); }
};

template <class T>
  requires requires(const T& bits) { bits.to_ullong(); } && (detail::is_standard<T>("bitset"))
struct StandIn<T> {
  using Bits = std::array<bool, T().size()>;

  static Bits of(const T& bits) {
    Bits each{};
    for (std::size_t i = 0; i < each.size(); ++i) each[i] = bits[i];
    return each;
  }
  static T value(const Bits& each) {
    T bits;
    for (std::size_t i = 0; i < each.size(); ++i) bits[i] = each[i];
    return bits;
  }
};

}  // namespace mapside::detail
