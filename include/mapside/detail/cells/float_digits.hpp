// print_float: the fewest digits that read back to the same bits. A whole number gets a zero after
// its point, so that no reader takes its column for integers.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace mapside::detail {

// The room that print_float needs. It may write past the end that it returns.
inline constexpr std::size_t float_chars = 48;

#if defined(__SIZEOF_INT128__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define MAPSIDE_PRINTS_USUAL_DOUBLES

// One digit in each byte, the first in the lowest.
constexpr std::uint64_t eight_digits(std::uint64_t number) noexcept {
  const std::uint64_t fours = number / 10000 | number % 10000 << 32;
  const std::uint64_t hundreds = (fours * 10486 >> 20) & 0x7f'0000'007f;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (pairs * 103 >> 10) & 0x000f'000f'000f'000f;
  return tens | (pairs - 10 * tens) << 8;
}

// The digits of std::to_chars, several times as fast, for a size from 1e-5 to 1e15 that is no power
// of two. There 128 bits are exact, and the next double is equally far on both sides.
inline char* print_usual_double(char* out, double size, char point) noexcept {
  static constexpr auto fives = [] {
    struct {
      std::uint64_t of[22] = {1};
    } powers;
    for (std::size_t i = 1; i < 22; ++i) powers.of[i] = 5 * powers.of[i - 1];
    return powers;
  }();
  // The size is mantissa / 2^halvings. Times 10^places, doubles are 1 to 10 apart, so of the whole
  // numbers that read back as this one, at most one ends in 0. Failing that, the nearest is best.
  const auto bits = std::bit_cast<std::uint64_t>(size);
  const std::uint64_t mantissa = bits << 12 >> 12 | std::uint64_t{1} << 52;
  const auto halvings = static_cast<unsigned>(1075 - (bits >> 52));
  const unsigned places = (halvings * 78913 >> 18) + 1;
  const unsigned shift = (halvings - places + 1) % 64;
  const std::uint64_t half_gap = fives.of[places];
  const __uint128_t scaled = __uint128_t{mantissa << 1} * half_gap;
  const auto below = static_cast<std::uint64_t>(scaled >> shift);
  const std::uint64_t part = static_cast<std::uint64_t>(scaled) & ((std::uint64_t{1} << shift) - 1);
  const std::uint64_t rounder = (below + ((part + half_gap) >> shift)) / 10 * 10;
  const bool reads_back =
      static_cast<std::int64_t>(((rounder - below) << shift) + half_gap - part) > 0;
  const std::uint64_t nearest =
      below + ((part + (below & 1) + (std::uint64_t{1} << (shift - 1)) - 1) >> shift);
  const std::uint64_t digits = reads_back ? rounder : nearest;

  // There are 16 or 17 digits, and these are the last of 24.
  const std::uint64_t top = digits / 10'000'000'000'000'000;
  const std::uint64_t middle = eight_digits(digits / 100'000'000 - top * 100'000'000);
  const std::uint64_t bottom = eight_digits(digits % 100'000'000);
  constexpr std::uint64_t zeros = 0x3030'3030'3030'3030;
  const std::uint64_t words[6] = {zeros | top << 56, zeros | middle, zeros | bottom};
  const auto* const text = reinterpret_cast<const char*>(words);
  const auto used = static_cast<unsigned>(bottom != 0 ? 24 - std::countl_zero(bottom) / 8
                                                      : 16 - std::countl_zero(middle) / 8);
  const unsigned fraction = 24 - places;
  const unsigned first = (std::min)(8 - (top != 0 ? 1U : 0U), fraction - 1);
  std::memcpy(out, text + first, 16);
  out += fraction - first;
  *out = point;
  std::memcpy(out + 1, text + fraction, 24);
  return out + (used > fraction ? 1 + used - fraction : 2);
}
#endif

// Only the extremes get an exponent.
template <std::floating_point T>
char* print_float(char* out, T value, char point) noexcept {
  const auto size = static_cast<double>(std::abs(value));
  const bool usual = size >= 1e-5 && size < 1e15;
#ifdef MAPSIDE_PRINTS_USUAL_DOUBLES
  if (std::same_as<T, double> && usual && std::bit_cast<std::uint64_t>(size) << 12 != 0) {
    *out = '-';
    return detail::print_usual_double(out + (value < 0 ? 1 : 0), size, point);
  }
#endif
  // Not every reader knows the nan of std::to_chars.
  if (std::isnan(value))
    return std::signbit(value) ? std::copy_n("-NaN", 4, out) : std::copy_n("NaN", 3, out);
  const bool fixed = usual || size == 0;
  char* end = std::to_chars(out, out + float_chars, value,
                            fixed ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  if (fixed && std::find(out, end, '.') == end) end = std::copy_n(".0", 2, end);
  if (point != '.') std::replace(out, end, '.', point);
  return end;
}

}  // namespace mapside::detail
