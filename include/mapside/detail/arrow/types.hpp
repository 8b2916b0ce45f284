// Which Arrow types a C++ type can be read from, and which it is written as.
#pragma once

#include <charconv>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <ratio>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include "../cells/kinds.hpp"
#include "../meta/time_types.hpp"
#include "abi.hpp"

namespace mapside::detail::arrow {

// The letter of a time unit in a format string, or 0 if Arrow has no such unit.
template <class Duration, class Period = typename Duration::period>
inline constexpr char unit_of =
    !std::signed_integral<typename Duration::rep> || sizeof(typename Duration::rep) != 8 ? '\0'
    : std::same_as<Period, std::ratio<1>>                                                ? 's'
    : std::same_as<Period, std::milli>                                                   ? 'm'
    : std::same_as<Period, std::micro>                                                   ? 'u'
    : std::same_as<Period, std::nano>                                                    ? 'n'
                                                                                         : '\0';

// The cells that Arrow has a type for.
template <class T>
concept Leaf = cell::Value<T> && (!Ticks<T> || cell::Date<T> || unit_of<T> != '\0');

template <Leaf T>
std::string format_of() {
  if constexpr (std::same_as<T, bool>) {
    return "b";
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? "f" : "g";
  } else if constexpr (std::integral<T>) {
    return {(std::is_signed_v<T> ? "-cs-i---l" : "-CS-I---L")[sizeof(T)]};
  } else if constexpr (is_decimal<T>) {
    return "d:19," + std::to_string(decimal_scale<T>);  // A 64-bit integer has up to 19 digits.
  } else if constexpr (cell::Text<T>) {
    return "u";
  } else if constexpr (cell::Bytes<T>) {
    return "z";
  } else if constexpr (cell::Date<T>) {
    return "tdD";
  } else if constexpr (cell::Duration<T>) {
    return {'t', 'D', unit_of<T>};
  } else {
    return std::string{'t', 's', unit_of<typename T::duration>} + (cell::UtcTime<T> ? ":UTC" : ":");
  }
}

// A format's name in Arrow's libraries, for messages.
MAPSIDE_COLD inline std::string name_of(std::string_view format) {
  constexpr std::pair<std::string_view, std::string_view> prefixes[] = {{"n", "null"},
                                                                        {"b", "bool"},
                                                                        {"c", "int8"},
                                                                        {"C", "uint8"},
                                                                        {"s", "int16"},
                                                                        {"S", "uint16"},
                                                                        {"i", "int32"},
                                                                        {"I", "uint32"},
                                                                        {"l", "int64"},
                                                                        {"L", "uint64"},
                                                                        {"e", "float16"},
                                                                        {"f", "float32"},
                                                                        {"g", "float64"},
                                                                        {"u", "utf8"},
                                                                        {"U", "large_utf8"},
                                                                        {"vu", "utf8_view"},
                                                                        {"z", "binary"},
                                                                        {"Z", "large_binary"},
                                                                        {"vz", "binary_view"},
                                                                        {"w:", "fixed_size_binary"},
                                                                        {"d:", "decimal"},
                                                                        {"tdD", "date32"},
                                                                        {"tdm", "date64"},
                                                                        {"tt", "time of day"},
                                                                        {"tss", "timestamp[s]"},
                                                                        {"tsm", "timestamp[ms]"},
                                                                        {"tsu", "timestamp[us]"},
                                                                        {"tsn", "timestamp[ns]"},
                                                                        {"tDs", "duration[s]"},
                                                                        {"tDm", "duration[ms]"},
                                                                        {"tDu", "duration[us]"},
                                                                        {"tDn", "duration[ns]"},
                                                                        {"ti", "interval"},
                                                                        {"+l", "list"},
                                                                        {"+L", "large_list"},
                                                                        {"+s", "struct"},
                                                                        {"+m", "map"}};
  std::string_view name = "another type";
  for (const auto& [prefix, known] : prefixes) {
    if (format.starts_with(prefix)) name = known;
  }
  return std::string(name).append(" (format \"").append(format).append("\")");
}

// How an array keeps its values.
struct Storage {
  enum Kind : char {
    nothing = 'n',  // Every value is null.
    bits = 'b',
    int8 = 'c',
    uint8 = 'C',
    int16 = 's',
    uint16 = 'S',
    int32 = 'i',
    uint32 = 'I',
    int64 = 'l',
    uint64 = 'L',
    float16 = 'e',
    float32 = 'f',
    float64 = 'g',
    day_milliseconds = 'd',
    decimal = 'D',
    offsets32 = 'u',
    offsets64 = 'U',
    views = 'v',
    fixed_bytes = 'w'
  };

  // For any kind but `nothing`, to which some producers give a buffer.
  [[nodiscard]] bool has_buffers(std::int64_t count) const noexcept {
    return kind == views ? count >= 3 : count == (kind == offsets32 || kind == offsets64 ? 3 : 2);
  }

  Kind kind = nothing;
  std::size_t width = 0;  // In bytes, of fixed_bytes and decimal.
  int scale = 0;          // Of decimal.
};

// Whether every From is exactly a To.
template <class From, class To>
concept Widens =
    cell::Number<To> && std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits &&
    (std::is_unsigned_v<From> || std::is_signed_v<To>) &&
    (std::integral<From> || std::floating_point<To>);

// Calls use(a zero of the kind's type). Returns false for a kind that is not an integer.
template <class Use>
bool with_integer_type(char kind, const Use& use) {
  const auto offer = [&](Storage::Kind offered, auto zero) {
    if (kind == offered) use(zero);
    return kind == offered;
  };
  return offer(Storage::int32, std::int32_t{}) || offer(Storage::int64, std::int64_t{}) ||
         offer(Storage::uint32, std::uint32_t{}) || offer(Storage::uint64, std::uint64_t{}) ||
         offer(Storage::int16, std::int16_t{}) || offer(Storage::uint16, std::uint16_t{}) ||
         offer(Storage::int8, std::int8_t{}) || offer(Storage::uint8, std::uint8_t{});
}

inline std::optional<Storage> storage_of_bytes(std::string_view format) {
  if (format == "u" || format == "z") return Storage{Storage::offsets32};
  if (format == "U" || format == "Z") return Storage{Storage::offsets64};
  if (format == "vu" || format == "vz") return Storage{Storage::views};
  if (!format.starts_with("w:") || format.size() == 2 || format.size() > 11) return std::nullopt;
  Storage fixed{Storage::fixed_bytes};
  for (const char digit : format.substr(2)) {
    if (digit < '0' || digit > '9') return std::nullopt;
    fixed.width = 10 * fixed.width + static_cast<std::size_t>(digit - '0');
  }
  return fixed;
}

// The format is "d:precision,scale", and then ",bits" unless there are 128.
inline std::optional<Storage> storage_of_decimal(std::string_view format) {
  const auto take = [&](std::string_view before, auto& number) {
    if (!format.starts_with(before)) return false;
    const auto [end, error] =
        std::from_chars(format.data() + before.size(), format.data() + format.size(), number);
    format.remove_prefix(static_cast<std::size_t>(end - format.data()));
    return error == std::errc();
  };
  unsigned precision = 0;
  std::int8_t scale = 0;
  unsigned bits = 128;
  const bool known = take("d:", precision) && take(",", scale) &&
                     (format.empty() || take(",", bits)) && format.empty() &&
                     (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  return known ? std::optional(Storage{Storage::decimal, bits / 8, scale}) : std::nullopt;
}

// The storage of `format`, if a T holds each of its values without loss and in the same unit. Dates
// and decimals are checked one by one, as they are read.
template <Leaf T>
std::optional<Storage> storage_for(std::string_view format) {
  const auto only_if = [](bool fits, char kind) {
    return fits ? std::optional(Storage{static_cast<Storage::Kind>(kind)}) : std::nullopt;
  };
  if (format == "n") return Storage{};
  if constexpr (cell::Number<T>) {
    if (format.size() != 1) return std::nullopt;
    bool fits = (Widens<float, T> && (format == "e" || format == "f")) ||
                (Widens<double, T> && format == "g");
    arrow::with_integer_type(format[0], [&]<class From>(From) { fits = Widens<From, T>; });
    return only_if(fits, format[0]);
  } else if constexpr (is_decimal<T>) {
    return arrow::storage_of_decimal(format);
  } else if constexpr (cell::Text<T> || cell::Bytes<T>) {
    return arrow::storage_of_bytes(format);
  } else if constexpr (cell::Date<T>) {
    return format == "tdm" ? Storage{Storage::day_milliseconds}
                           : only_if(format == "tdD", Storage::int32);
  } else if constexpr (cell::UtcTime<T>) {
    // A timestamp with any zone counts from the UTC epoch, and one without is taken to.
    return only_if(format.starts_with(std::string_view(arrow::format_of<T>()).substr(0, 4)) ||
                       (format == "tdm" && unit_of<typename T::duration> == 'm'),
                   Storage::int64);
  } else {
    return only_if(format == arrow::format_of<T>(),
                   std::same_as<T, bool> ? Storage::bits : Storage::int64);
  }
}

}  // namespace mapside::detail::arrow
