// Arrow values that are not stored as the type asked for. Each converts exactly, or is a BadValue.
// A decimal alone is rounded, to the nearest float, as its digits in a text would be.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "../base/attributes.hpp"
#include "../cells/float_digits.hpp"
#include "../cells/numbers.hpp"
#include "../keep/conversion.hpp"
#include "abi.hpp"
#include "types.hpp"

namespace mapside::detail::arrow {

template <class T>
[[noreturn]] MAPSIDE_COLD void refuse_value(std::string_view column, const std::string& value,
                                            Problem problem = nullptr) {
  throw BadValue(column, "has " + value + ", which does not fit the type asked for, " +
                             arrow::name_of_type<T>() +
                             (problem == nullptr ? "" : std::string(": it ") + problem));
}

// A decimal of any width, as digits and an exponent.
inline std::string spelling_of_decimal(const Storage& storage, const void* values, std::size_t at) {
  const std::size_t count = storage.width / 4;
  const auto word = [&](std::size_t significance) {
    constexpr bool little = std::endian::native == std::endian::little;
    return load<std::uint32_t>(values,
                               at * count + (little ? significance : count - 1 - significance));
  };
  const bool negative = word(count - 1) >> 31 != 0;
  std::uint32_t words[8] = {};  // Of the magnitude, lowest first.
  std::uint64_t carry = negative ? 1 : 0;
  for (std::size_t i = 0; i < count; ++i, carry >>= 32) {
    carry += negative ? ~word(i) : word(i);
    words[i] = static_cast<std::uint32_t>(carry);
  }
  std::string digits;
  for (std::size_t length = count; length != 0;) {
    std::uint64_t rest = 0;
    for (std::size_t i = length; i-- > 0; rest %= 10) {
      rest = rest << 32 | words[i];
      words[i] = static_cast<std::uint32_t>(rest / 10);
    }
    digits.insert(digits.begin(), static_cast<char>('0' + rest));
    while (length != 0 && words[length - 1] == 0) --length;
  }
  return (negative ? "-" : "") + digits + 'e' + std::to_string(-storage.scale);
}

template <class T>
MAPSIDE_NOINLINE T from_spelling(const std::string& text, std::string_view column) {
  Spelling spelling;
  T number{};
  Problem problem = spelling.read(text, '.');
  if (problem == nullptr) problem = spelling.store(number);
  if (problem != nullptr) arrow::refuse_value<T>(column, text, problem);
  return number;
}

// units / 10^scale, if that is plainly a T.
template <Numeral T>
MAPSIDE_ALWAYS_INLINE inline bool from_units(std::int64_t units, int scale, T& out) noexcept {
  if (scale < 0 || scale > max_decimal_scale) return false;
  ShortNumber number{detail::magnitude_of(units), static_cast<unsigned>(scale)};
  if constexpr (!std::floating_point<T>) {
    if (scale == decimal_scale<T>) return detail::store_whole(number.digits, units < 0, out);
    for (; number.scale > unsigned{decimal_scale<T>} && number.digits % 10 == 0; --number.scale)
      number.digits /= 10;
  }
  const std::size_t digits = number.digits < 1'000'000'000         ? 9
                             : number.digits < 100'000'000'000'000 ? 14
                                                                   : 19;
  return detail::store_short(number, digits, units < 0, out);
}

// A character is read as its code.
template <class T>
using NumeralFor = typename std::conditional_t<
    !cell::Character<T>, std::type_identity<T>,
    std::conditional_t<std::is_signed_v<T>, std::make_signed<T>, std::make_unsigned<T>>>::type;

template <class T>
MAPSIDE_ALWAYS_INLINE inline T from_decimal(const Storage& storage, const void* values,
                                            std::size_t at, std::string_view column) {
  std::int64_t units = 0;
  bool small = storage.width <= 8;
  if (storage.width == 16) {
    const auto halves = arrow::load<Decimal128>(values, at);
    small = halves == as_decimal128(units = halves[low_half]);
  } else if (small) {
    units = storage.width == 8 ? load<std::int64_t>(values, at) : load<std::int32_t>(values, at);
  }
  NumeralFor<T> number{};
  if (!small || !arrow::from_units(units, storage.scale, number)) [[unlikely]]
    number = arrow::from_spelling<NumeralFor<T>>(spelling_of_decimal(storage, values, at), column);
  return static_cast<T>(number);
}

template <class From>
MAPSIDE_COLD std::string spelling_of_number(From number) {
  if constexpr (std::integral<From>) {
    return std::to_string(number);
  } else {
    char text[float_chars];
    return {text, detail::print_float(text, number, '.')};
  }
}

// A float is the Decimal that its shortest digits spell.
template <class T, class From>
MAPSIDE_ALWAYS_INLINE inline T from_number(From number, std::string_view column) {
  if constexpr (is_decimal<T>) {
    if constexpr (std::integral<From>) {
      if (T exact; std::in_range<std::int64_t>(number) &&
                   arrow::from_units(static_cast<std::int64_t>(number), 0, exact))
        return exact;
    }
    return arrow::from_spelling<T>(arrow::spelling_of_number(number), column);
  } else {
    if constexpr (std::integral<From> && std::floating_point<T>) {
      if (std::cmp_less(number, 1 << 24) && std::cmp_greater(number, -(1 << 24)))
        return static_cast<T>(static_cast<int>(number));
    }
    if constexpr (!Whole<From, T>) {
      if (!detail::number_fits<T>(number)) [[unlikely]]
        arrow::refuse_value<T>(column, arrow::spelling_of_number(number));
    }
    return static_cast<T>(number);
  }
}

// Counts of one tick as a T.
template <class T>
class Retimer {
  static constexpr bool has_ticks = Ticks<T>;
  using Time = std::conditional_t<has_ticks, T, std::chrono::sys_days>;

 public:
  Retimer(std::int64_t tick, std::string_view column) noexcept
      : times_(tick / std::gcd(tick, wanted)),
        over_(wanted / std::gcd(tick, wanted)),
        most_(INT64_MAX / times_),
        least_(INT64_MIN / times_),
        tick_(tick),
        column_(column) {}

  MAPSIDE_ALWAYS_INLINE T operator()(std::int64_t given) const {
    const std::int64_t whole = over_ == 1 ? given : given / over_;
    if (whole * over_ != given || whole > most_ || whole < least_ ||
        !detail::number_fits<typename Time::rep>(whole * times_)) [[unlikely]]
      refuse(given);
    const auto count = static_cast<typename Time::rep>(whole * times_);
    if constexpr (cell::Duration<T>) {
      return T(count);
    } else if constexpr (has_ticks) {
      return T(typename T::duration(count));
    } else {
      // A year has 16 bits.
      if (count < -12'687'428 || count > 11'248'737) refuse(given);
      const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::days{count}));
      if constexpr (cell::Month<T>) {
        if (date.day() != std::chrono::day(1)) refuse(given);
        return date.year() / date.month();
      } else {
        return date;
      }
    }
  }

 private:
  static constexpr std::int64_t wanted = 1'000'000'000 * Time::period::num / Time::period::den;

  [[noreturn]] MAPSIDE_COLD void refuse(std::int64_t count) const {
    const char* const unit = tick_ == 1               ? " ns"
                             : tick_ == 1000          ? " us"
                             : tick_ == 1'000'000     ? " ms"
                             : tick_ == 1'000'000'000 ? " s"
                                                      : " days";
    arrow::refuse_value<T>(column_, std::to_string(count) + unit);
  }

  std::int64_t times_;
  std::int64_t over_;
  std::int64_t most_;
  std::int64_t least_;
  std::int64_t tick_;
  std::string_view column_;
};

}  // namespace mapside::detail::arrow
