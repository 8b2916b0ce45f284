// The types of <chrono>, recognised by their members: that header is slow to compile.
#pragma once

#include <concepts>
#include <type_traits>

namespace mapside::detail {

// A class derived from a duration or time point may compare differently. Its inherited static
// members return the base, which rules it out.
template <class T>
concept ClockSpan = requires(const T& span) {
  typename T::period;
  { span.count() } -> std::same_as<typename T::rep>;
  { T::zero() } -> std::same_as<T>;
};

template <class T>
concept ClockReading = requires(const T& point) {
  typename T::clock;
  { point.time_since_epoch() } -> ClockSpan;
  { (T::min)() } -> std::same_as<T>;
};

template <class T>
concept Ticks = (ClockSpan<T> || ClockReading<T>) && std::is_arithmetic_v<typename T::rep>;

template <Ticks T>
constexpr typename T::rep ticks_of(const T& time) {
  if constexpr (ClockSpan<T>) {
    return time.count();
  } else {
    return time.time_since_epoch().count();
  }
}

// year, month, day or weekday.
template <class T>
concept CalendarField = requires(T field) {
  { field.ok() } -> std::same_as<bool>;
  { ++field } -> std::same_as<T&>;
  { field - field } -> ClockSpan;
  requires requires { field.c_encoding(); } || std::is_constructible_v<int, T> ||
               std::is_constructible_v<unsigned, T>;
};

// Those, and year_month_day and the other combinations of them.
template <class T>
concept CalendarDate = CalendarField<T> || requires(const T& date) {
  { date.ok() } -> std::same_as<bool>;
  requires CalendarField<decltype(date.month())>;
} || requires(const T& date) {
  { date.ok() } -> std::same_as<bool>;
  requires CalendarField<decltype(date.weekday())>;
};

// A number that equal dates share. Each field has bits of its own, valid or not.
template <CalendarDate T>
constexpr long long date_number(const T& date) {
  if constexpr (requires { date.c_encoding(); }) {
    return date.c_encoding();
  } else if constexpr (CalendarField<T> && std::is_constructible_v<int, T>) {
    return static_cast<int>(date);
  } else if constexpr (CalendarField<T>) {
    return static_cast<unsigned>(date);
  } else {
    long long number = 0;
    const auto append = [&](const auto& field) {
      number = number * 65536 + detail::date_number(field);
    };
    if constexpr (requires { date.year(); }) append(date.year());
    if constexpr (requires { date.month(); }) append(date.month());
    if constexpr (requires { date.day(); }) {
      append(date.day());
    } else if constexpr (requires { date.weekday_indexed(); }) {
      append(date.weekday_indexed());
    } else if constexpr (requires { date.weekday_last(); }) {
      append(date.weekday_last());
    } else if constexpr (requires { date.weekday(); }) {
      append(date.weekday());
      if constexpr (requires { date.index(); }) number = number * 256 + date.index();
    }
    return number;
  }
}

}  // namespace mapside::detail
