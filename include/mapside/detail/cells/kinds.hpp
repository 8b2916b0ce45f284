// The kinds of value that one cell of a table can hold, in any format. A format says only which of
// them it cannot carry.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail::cell {

template <class T>
concept Text = std::same_as<T, std::string_view> ||
               (is_string<T> && std::same_as<typename T::value_type, char>);
template <class T>
concept Bytes = std::same_as<T, std::vector<std::byte>>;

template <class T>
concept Character = std::same_as<T, char> || std::same_as<T, wchar_t> || std::same_as<T, char8_t> ||
                    std::same_as<T, char16_t> || std::same_as<T, char32_t>;
template <class T>
concept Integer = std::integral<T> && sizeof(T) <= 8 && !std::same_as<T, bool> && !Character<T>;
// A character is written as its code.
template <class T>
concept Number = Integer<T> || Character<T> || std::same_as<T, float> || std::same_as<T, double>;

// An integer counts it, in whole seconds or whole nanoseconds.
template <class T>
concept Duration =
    is_instance<T, std::chrono::duration> && std::integral<typename T::rep> &&
    (T::period::den == 1 || (T::period::num == 1 && 1'000'000'000 % T::period::den == 0));
template <class T>
concept UtcTime =
    std::same_as<T, std::chrono::sys_time<typename T::duration>> && Duration<typename T::duration>;
template <class T>
concept LocalTime = std::same_as<T, std::chrono::local_time<typename T::duration>> &&
                    Duration<typename T::duration>;
// Two of these are times too, so ask this first.
template <class T>
concept Date = std::same_as<T, std::chrono::year_month_day> ||
               std::same_as<T, std::chrono::sys_days> || std::same_as<T, std::chrono::local_days>;

template <class T>
concept Month = std::same_as<T, std::chrono::year_month>;
// What a date or time in text can be read as. One without a zone is taken for UTC.
template <class T>
concept Calendar = UtcTime<T> || Month<T> || (Date<T> && !LocalTime<T>);

template <class T>
concept Value = std::same_as<T, bool> || Number<T> || is_decimal<T> || Text<T> || Bytes<T> ||
                Month<T> || Date<T> || Duration<T> || UtcTime<T> || LocalTime<T>;

template <class T>
struct ValueType : std::type_identity<T> {};
template <Optional T>
struct ValueType<T> : std::type_identity<typename T::value_type> {};

// What a cell that is read as a T holds, unless it is null.
template <class T>
using ValueOf = typename ValueType<T>::type;

// Where the value of a cell goes, which is then not null.
template <class T>
MAPSIDE_ALWAYS_INLINE inline ValueOf<T>& value_in(T& cell) {
  if constexpr (Optional<T>) {
    return cell.emplace();
  } else {
    return cell;
  }
}

}  // namespace mapside::detail::cell
