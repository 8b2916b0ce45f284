// Which Arrow types a C++ type can be read from, and which it is written as.
#pragma once

#include <charconv>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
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

// The coarsest of Arrow's units that counts a time exactly.
template <class T, std::intmax_t Rate = T::period::den>
using UnitOf = std::ratio<1, Rate == 1               ? 1
                             : 1000 % Rate == 0      ? 1000
                             : 1'000'000 % Rate == 0 ? 1'000'000
                                                     : 1'000'000'000>;

template <class T, std::intmax_t Rate = UnitOf<T>::den>
inline constexpr char unit_of = Rate == 1           ? 's'
                                : Rate == 1000      ? 'm'
                                : Rate == 1'000'000 ? 'u'
                                                    : 'n';

template <cell::Value T>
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
  } else if constexpr (cell::Date<T> || cell::Month<T>) {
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

template <cell::Value T>
MAPSIDE_COLD std::string name_of_type() {
  if constexpr (is_decimal<T>) return "Decimal<" + std::to_string(decimal_scale<T>) + '>';
  if constexpr (cell::Month<T> || cell::Date<T>) return cell::Month<T> ? "a month" : "a date";
  if constexpr (Ticks<T>) {
    if (T::period::num != 1) return "a time in steps of " + std::to_string(T::period::num) + " s";
  }
  const std::string name = arrow::name_of(arrow::format_of<T>());
  return name.substr(0, name.find(" ("));
}

// How an array keeps its values.
struct Storage {
  enum Kind : char {
    unknown = '?',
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
    decimal = 'D',
    offsets32 = 'u',
    offsets64 = 'U',
    views = 'v',
    fixed_bytes = 'w'
  };
  // A date is a local time. A timestamp with any zone counts from the UTC epoch.
  enum Meaning : char { other, number, bytes, utc_time, local_time, duration };

  // For any kind but `nothing`, to which some producers give a buffer.
  [[nodiscard]] bool has_buffers(std::int64_t count) const noexcept {
    return kind == views ? count >= 3 : count == (kind == offsets32 || kind == offsets64 ? 3 : 2);
  }

  // Whether some of its values may be Ts. Each is judged as it is read.
  template <cell::Value T>
  [[nodiscard]] bool may_hold() const noexcept {
    if (kind == nothing) return true;
    if constexpr (std::same_as<T, bool>) return kind == bits;
    if constexpr (cell::Number<T> || is_decimal<T>) return meaning == number;
    if constexpr (cell::Text<T> || cell::Bytes<T>) return meaning == bytes;
    if constexpr (cell::Duration<T>) return meaning == duration;
    return meaning == local_time || (meaning == utc_time && !cell::LocalTime<T>);
  }

  Kind kind = unknown;
  Meaning meaning = other;
  std::size_t width = 0;  // In bytes, of fixed_bytes and decimal.
  int scale = 0;          // Of decimal.
  std::int64_t tick = 0;  // In nanoseconds, of a time.
};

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

inline Storage storage_of(std::string_view format) {
  const auto take = [&](std::string_view before, auto& number) {
    if (!format.starts_with(before)) return false;
    const auto [end, error] =
        std::from_chars(format.data() + before.size(), format.data() + format.size(), number);
    format.remove_prefix(static_cast<std::size_t>(end - format.data()));
    return error == std::errc();
  };
  const auto time = [](Storage::Meaning meaning, char unit) {
    constexpr std::int64_t ticks[] = {1'000'000'000, 1'000'000, 1000, 1};
    const std::size_t index = std::string_view("smun").find(unit);
    return index < 4 ? Storage{Storage::int64, meaning, 0, 0, ticks[index]} : Storage{};
  };
  if (format == "n" || format == "b") return {static_cast<Storage::Kind>(format[0])};
  if (format.size() == 1 && format.find_first_of("cCsSiIlLefg") == 0)
    return {static_cast<Storage::Kind>(format[0]), Storage::number};
  if (format == "u" || format == "z") return {Storage::offsets32, Storage::bytes};
  if (format == "U" || format == "Z") return {Storage::offsets64, Storage::bytes};
  if (format == "vu" || format == "vz") return {Storage::views, Storage::bytes};
  if (format == "tdD") return {Storage::int32, Storage::local_time, 0, 0, 86'400'000'000'000};
  if (format == "tdm") return time(Storage::local_time, 'm');
  if (format.size() == 3 && format.starts_with("tD")) return time(Storage::duration, format[2]);
  if (format.size() >= 4 && format.starts_with("ts") && format[3] == ':')
    return time(format.size() == 4 ? Storage::local_time : Storage::utc_time, format[2]);
  if (std::uint32_t width = 0; take("w:", width))
    return format.empty() ? Storage{Storage::fixed_bytes, Storage::bytes, width} : Storage{};
  // "d:precision,scale", and then ",bits" unless there are 128.
  unsigned precision = 0;
  std::int8_t scale = 0;
  unsigned bits = 128;
  const bool known = take("d:", precision) && take(",", scale) &&
                     (format.empty() || take(",", bits)) && format.empty() &&
                     (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  return known ? Storage{Storage::decimal, Storage::number, bits / 8, scale} : Storage{};
}

}  // namespace mapside::detail::arrow
