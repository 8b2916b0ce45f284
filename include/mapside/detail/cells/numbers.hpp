// Numbers from text: quickly if they are short and plain, and otherwise in every accepted spelling.
#pragma once

#include <bit>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>

#include "../base/attributes.hpp"
#include "kinds.hpp"
#include "text.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace mapside::detail {

// What is read from digits.
template <class T>
concept Numeral = cell::Integer<T> || std::floating_point<T> || is_decimal<T>;

// What a cell of text can be read as. Bytes and durations have no spelling.
template <class T>
concept HasSpelling = cell::Text<T> || Numeral<T> || std::same_as<T, bool> || cell::Calendar<T>;

// An array, since it is known by its address, which a literal has anew in each source file.
inline constexpr char no_number[] = "is not a number";

// What the quick paths may take for granted about a column.
struct NumberStyle {
  char point;
  unsigned doubtful_scales;  // Bit n is set if they must leave a number with n digits after it.
};

inline constexpr std::size_t short_chars = 16;

struct ShortNumber {
  std::uint64_t digits = 0;
  unsigned scale = 0;
};

// Reads from 1 to short_chars bytes that are digits, with at most one `point` if it is Pointed.
template <bool Pointed>
bool read_digits_singly(std::string_view text, char point, ShortNumber& out) noexcept {
  out = {};
  bool pointed = false;
  for (const char byte : text) {
    if (is_digit(byte)) {
      out.digits = 10 * out.digits + static_cast<unsigned>(byte - '0');
      out.scale += pointed ? 1U : 0U;
    } else if (Pointed && byte == point && !pointed && text.size() != 1) {
      pointed = true;
    } else {
      return false;
    }
  }
  return true;
}

// The same without a branch on the text. The short_chars bytes before its end must be readable.
template <bool Pointed>
MAPSIDE_ALWAYS_INLINE inline bool read_digits(std::string_view text, char point,
                                              ShortNumber& out) noexcept {
#if defined(__SSE2__) || defined(_M_X64)
  alignas(32) static constexpr std::int64_t ramp[] = {0, 0, -1, -1};
  const auto load = [](const char* bytes) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  };
  const auto last = [&](std::size_t count) {
    return load(reinterpret_cast<const char*>(ramp) + count);
  };
  const __m128i bytes = load(text.data() + text.size() - short_chars);
  __m128i digits = ::_mm_and_si128(_mm_sub_epi8(bytes, _mm_set1_epi8('0')), last(text.size()));
  bool lone_point = false;
  if constexpr (Pointed) {
    const auto points = static_cast<unsigned>(
        _mm_movemask_epi8(_mm_cmpeq_epi8(digits, _mm_set1_epi8(static_cast<char>(point - '0')))));
    // The digits before the point move up into its place. With no point, all 16 are after it.
    const auto after = static_cast<unsigned>(std::countl_zero(points << 16 | 0x8000));
    digits = ::_mm_or_si128(::_mm_and_si128(last(after), digits),
                            ::_mm_andnot_si128(last(after), _mm_slli_si128(digits, 1)));
    out.scale = after % 16;
    lone_point = after + text.size() == 1;
  }
  const __m128i fours =
      _mm_add_epi32(_mm_madd_epi16(::_mm_and_si128(digits, _mm_set1_epi16(0xff)),
                                   _mm_set1_epi32(10 << 16 | 1000)),
                    _mm_madd_epi16(_mm_srli_epi16(digits, 8), _mm_set1_epi32(1 << 16 | 100)));
  const __m128i eights =
      _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
  std::uint64_t halves = 0;
  _mm_storel_epi64(reinterpret_cast<__m128i*>(&halves), eights);
  out.digits = (halves & 0xffff'ffff) * 100'000'000 + (halves >> 32);
  return _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(127 - 9))) == 0 && !lone_point;
#else
  return detail::read_digits_singly<Pointed>(text, point, out);
#endif
}

template <class T>
struct PowersOfTen {
  constexpr PowersOfTen() {
    for (int i = 0; i <= max_decimal_scale; ++i) of[i] = static_cast<T>(power_of_ten(i));
  }
  T of[max_decimal_scale + 1]{};
};
template <class T>
inline constexpr PowersOfTen<T> powers_of_ten;

// Stores a whole number, or a Decimal's units, if it fits.
template <class T>
MAPSIDE_ALWAYS_INLINE inline bool store_whole(std::uint64_t magnitude, bool negative,
                                              T& out) noexcept {
  if constexpr (is_decimal<T>) {
    return detail::store_whole(magnitude, negative, out.units);
  } else {
    constexpr auto most = static_cast<std::uint64_t>((std::numeric_limits<T>::max)());
    const std::uint64_t sign = negative ? 1 : 0;
    out = static_cast<T>((magnitude ^ (0 - sign)) + sign);
    return magnitude <= (std::is_signed_v<T> ? most + sign : negative ? 0 : most);
  }
}

// False unless the number, of at most `chars` digits, is plainly a T.
template <Numeral T>
MAPSIDE_ALWAYS_INLINE inline bool store_short(ShortNumber number,
                                              [[maybe_unused]] std::size_t chars, bool negative,
                                              T& out) noexcept {
  if constexpr (cell::Integer<T>) {
    return number.scale == 0 && detail::store_whole(number.digits, negative, out);
  } else if constexpr (is_decimal<T>) {
    constexpr unsigned scale = decimal_scale<T>;
    if (number.scale > scale || chars + scale - number.scale > 18) return false;
    return detail::store_whole(
        number.digits * powers_of_ten<std::uint64_t>.of[scale - number.scale], negative, out);
  } else {
    // The quotient of two exact numbers is correctly rounded, unless it is computed more widely.
    constexpr bool single = std::same_as<T, float>;
    if (FLT_EVAL_METHOD != 0 || number.digits >> (single ? 24 : 53) != 0 ||
        (single && number.scale > 10))
      return false;
    static constexpr T signs[] = {1, -1};
    out = static_cast<T>(static_cast<std::int64_t>(number.digits)) /
          (signs[negative ? 1 : 0] * powers_of_ten<T>.of[number.scale]);
    return true;
  }
}

// False for whatever is not a short and plain T. The byte at `text` is readable even
// if it is empty.
template <Numeral T>
MAPSIDE_ALWAYS_INLINE inline bool read_short_number(std::string_view text, NumberStyle style,
                                                    T& out) noexcept {
  const auto [point, doubtful_scales] = style;
  const bool negative = *text.data() == '-';
  const char* const first = text.data() + (negative ? 1 : 0);
  const std::size_t size = text.size() - (negative ? 1 : 0);
  ShortNumber number;
  if (size - 1 < short_chars) {
    return detail::read_digits<!cell::Integer<T>>({first, size}, point, number) &&
           (doubtful_scales >> number.scale & 1) == 0 &&
           detail::store_short(number, size, negative, out);
  }
  if constexpr (cell::Integer<T>) {
    ShortNumber top;
    return size - 1 < 19 && detail::read_digits<false>({first, size - short_chars}, point, top) &&
           detail::read_digits<false>({first + size - short_chars, short_chars}, point, number) &&
           detail::store_whole(top.digits * 10'000'000'000'000'000 + number.digits, negative, out);
  } else {
    return false;
  }
}

// A number as digits, with no zero at either end, times a power of ten.
class Spelling {
 public:
  // The other of a point and a comma may group thousands.
  Problem read(std::string_view text, char point) {
    negative_ = take_sign(text);
    const std::size_t letter = text.find_first_of("eE");
    if (letter != none && !read_exponent(text.substr(letter + 1))) return no_number;
    text = text.substr(0, letter);
    // Either mark at the end of digits gives the same number.
    if (leading_digits(text) + 1 == text.size() && is_mark(text.back())) text.remove_suffix(1);

    const std::string_view whole = text.substr(0, text.find(point));
    const std::string_view fraction = text.substr(smaller(whole.size() + 1, text.size()));
    if (!(all_digits(whole) || (letter == none && is_grouped(whole))) || !all_digits(fraction) ||
        whole.size() + fraction.size() == 0)
      return no_number;

    for (const char byte : text) {
      if (is_digit(byte) && (byte != '0' || !digits_.empty())) digits_ += byte;
    }
    exponent_ -= static_cast<std::int64_t>(fraction.size());
    for (; digits_.ends_with('0'); ++exponent_) digits_.pop_back();
    return nullptr;
  }

  template <class T>
  Problem store(T& out) const {
    if constexpr (std::floating_point<T>) {
      // With no decimal mark, the locale has no say.
      const std::string text = (negative_ ? "-0" : "0") + digits_ + 'e' + std::to_string(exponent_);
      if constexpr (std::same_as<T, float>) out = std::strtof(text.c_str(), nullptr);
      if constexpr (std::same_as<T, double>) out = std::strtod(text.c_str(), nullptr);
      if constexpr (std::same_as<T, long double>) out = std::strtold(text.c_str(), nullptr);
      return std::isinf(out) || (out == 0 && !digits_.empty()) ? out_of_range : nullptr;
    } else {
      const std::int64_t zeros = digits_.empty() ? 0 : exponent_ + decimal_scale<T>;
      if (zeros < 0)
        return is_decimal<T> ? "has more digits after the point than its Decimal holds"
                             : "is not a whole number";
      if (zeros > 20) return out_of_range;
      const std::string text = '0' + digits_ + std::string(static_cast<std::size_t>(zeros), '0');
      std::uint64_t magnitude = 0;
      const auto result = std::from_chars(text.data(), text.data() + text.size(), magnitude);
      return result.ec == std::errc() && detail::store_whole(magnitude, negative_, out)
                 ? nullptr
                 : out_of_range;
    }
  }

  static bool is_mark(char byte) noexcept { return byte == '.' || byte == ','; }

  // As 1,234 and 1.234 have.
  static bool has_two_readings(std::string_view text) noexcept {
    take_sign(text);
    return text.size() >= 5 && text.size() <= 7 && is_mark(text[text.size() - 4]) &&
           is_grouped(text);
  }

  static bool take_sign(std::string_view& text) noexcept {
    // The second is the minus sign of UTF-8.
    for (const std::string_view sign : {"-", "\xe2\x88\x92", "+"}) {
      if (!text.starts_with(sign)) continue;
      text.remove_prefix(sign.size());
      return sign != "+";
    }
    return false;
  }

 private:
  static constexpr std::size_t none = std::string_view::npos;
  static constexpr Problem out_of_range = "is out of the range of its type";

  static bool all_digits(std::string_view text) noexcept {
    return leading_digits(text) == text.size();
  }

  // One to three digits, and then groups of three, each after the same mark.
  static bool is_grouped(std::string_view text) noexcept {
    const std::size_t lead = leading_digits(text);
    if (lead == 0 || lead > 3 || text[0] == '0' || lead == text.size()) return false;
    // The last two are the no-break spaces of UTF-8.
    for (const std::string_view mark : {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf"}) {
      std::string_view rest = text.substr(lead);
      while (rest.starts_with(mark) && leading_digits(rest.substr(mark.size())) == 3)
        rest.remove_prefix(mark.size() + 3);
      if (rest.empty()) return true;
    }
    return false;
  }

  bool read_exponent(std::string_view text) noexcept {
    const bool negative = take_sign(text);
    if (text.empty() || !all_digits(text)) return false;
    // It stops growing far beyond what any number of digits could offset.
    for (const char digit : text) {
      if (exponent_ < 1'000'000'000) exponent_ = 10 * exponent_ + (digit - '0');
    }
    if (negative) exponent_ = -exponent_;
    return true;
  }

  bool negative_ = false;
  std::string digits_;
  std::int64_t exponent_ = 0;
};

// A plain number with a point. Not every library reads floats this way.
template <class T>
bool read_long_number([[maybe_unused]] std::string_view text, [[maybe_unused]] T& out) noexcept {
  if constexpr (requires { std::from_chars(text.data(), text.data(), out); }) {
    if (!is_digit(text.back())) return false;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), out);
    return error == std::errc() && end == text.data() + text.size();
  } else {
    return false;
  }
}

// `text` is trimmed, and not empty.
template <Numeral T>
Problem read_number(std::string_view text, char point, T& out) {
  if (detail::read_short_number(text, {point, 0}, out) ||
      (point == '.' && detail::read_long_number(text, out)))
    return nullptr;
  if constexpr (std::floating_point<T>) {
    std::string_view word = text;
    const T sign = Spelling::take_sign(word) ? -1 : 1;
    const bool nan = equal_ignoring_case(word, "nan");
    if (nan || equal_ignoring_case(word, "inf") || equal_ignoring_case(word, "infinity")) {
      using Limits = std::numeric_limits<T>;
      out = std::copysign(nan ? Limits::quiet_NaN() : Limits::infinity(), sign);
      return nullptr;
    }
  }
  Spelling spelling;
  const Problem problem = spelling.read(text, point);
  return problem != nullptr ? problem : spelling.store(out);
}

// The only decimal mark with which `text` is a number, or 0.
inline char decimal_shown_by(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos || Spelling::has_two_readings(text))
    return 0;
  const bool point = Spelling().read(text, '.') == nullptr;
  const bool comma = Spelling().read(text, ',') == nullptr;
  return point == comma ? '\0' : point ? '.' : ',';
}

}  // namespace mapside::detail
