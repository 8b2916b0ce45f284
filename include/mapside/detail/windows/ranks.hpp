// Ranks and times as numbers that keep their order, and spans between them.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <ratio>
#include <stdexcept>
#include <type_traits>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../keys/key_order.hpp"
#include "../meta/time_types.hpp"
#include "../sort/reversed.hpp"
#include "../sort/sort_plan.hpp"

namespace mapside::detail {

// A count of Units, which are seconds if it IsTime.
template <class Count, class Unit = std::ratio<1>, bool IsTime = false>
struct Measure {
  using unit = Unit;
  static constexpr bool is_time = IsTime;
  static constexpr bool is_real = std::floating_point<Count>;

  Count count;
};

template <class T>
concept SmallArithmetic = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <SmallArithmetic T>
constexpr Measure<T> measure_of(T number) noexcept {
  return {number};
}
template <int Scale>
constexpr Measure<std::int64_t, std::ratio<1, power_of_ten(Scale)>> measure_of(
    Decimal<Scale> number) noexcept {
  return {number.units};
}
template <Ticks T>
  requires SmallArithmetic<typename T::rep>
constexpr Measure<typename T::rep, typename T::period, true> measure_of(const T& time) noexcept {
  return {detail::ticks_of(time)};
}

// A year_month or year_month_day, without <chrono>, which is slow to compile. Years start in March,
// so that a leap day comes last, and count from one that is before any date.
template <CalendarDate T>
  requires requires(const T& date) { date.year(); } &&
           (!requires(const T& date) { date.weekday(); })
constexpr auto measure_of(const T& date) noexcept {
  const std::int64_t months =
      12 * (detail::date_number(date.year()) + 40'000) + detail::date_number(date.month()) - 3;
  if constexpr (requires { date.day(); }) {
    const std::int64_t years = months / 12;
    return Measure<std::int64_t, std::ratio<86'400>, true>{
        365 * years + years / 4 - years / 100 + years / 400 + (153 * (months % 12) + 2) / 5 +
        detail::date_number(date.day())};
  } else {
    return Measure<std::int64_t, std::ratio<2'629'746>, true>{months};
  }
}

template <class T>
using MeasureOf = decltype(detail::measure_of(std::declval<const T&>()));

// What lies within the optionals of a T.
template <class T>
struct BareType : std::type_identity<T> {};
template <Optional T>
struct BareType<T> : BareType<typename T::value_type> {};
template <class T>
using Bare = typename BareType<T>::type;

// Unless it is null, it lies on a line.
template <class T>
concept Measured =
    requires { typename MeasureOf<Bare<T>>; } && !OverloadsLess<T> && !OverloadsLess<Bare<T>>;

template <class T>
inline constexpr bool has_number = Measured<T>;
template <class T>
inline constexpr bool has_number<Reversed<T>> = Measured<T>;

// Returns false for a null.
template <class T>
MAPSIDE_ALWAYS_INLINE inline bool number_of_rank(const T& rank, std::uint64_t& number) {
  if constexpr (is_instance<T, Reversed>) {
    const bool present = detail::number_of_rank(rank.value, number);
    number = ~number;
    return present;
  } else if constexpr (Optional<T>) {
    return !detail::is_null_key<T>(rank) && rank && detail::number_of_rank(*rank, number);
  } else {
    number = detail::ascending_number(detail::measure_of(rank).count);
    return !detail::is_null_key<T>(rank);
  }
}

template <class Span>
concept IsSpan = requires { typename MeasureOf<Span>; } && !requires { typename Span::clock; } &&
                 !CalendarDate<Span>;

template <IsSpan Span>
Span checked_span(Span span) {
  const auto count = detail::measure_of(span).count;
  if (count > decltype(count){} || count == decltype(count){}) return span;
  fail<std::invalid_argument>("mapside: a span or gap cannot be negative, or NaN");
}

template <class Rank, class Span>
consteval bool check_span() {
  constexpr bool measured = Measured<Rank>;
  static_assert(measured,
                "a span or gap needs ranks or times that are numbers of up to 64 bits, Decimals or "
                "std::chrono types, or optionals of these, and not reversed");
  if constexpr (measured) {
    constexpr bool alike = MeasureOf<Bare<Rank>>::is_time == MeasureOf<Span>::is_time;
    static_assert(
        alike,
        "a span or gap is a std::chrono::duration for std::chrono times, and a number for numbers");
    constexpr bool exact = !is_decimal<Bare<Rank>> || !MeasureOf<Span>::is_real;
    static_assert(
        exact, "a span or gap between Decimals is a Decimal or an integer: use mapside::rounded");
    return alike && exact;
  }
  return false;
}

// A span, for comparing the numbers of two ranks. Nothing overflows, since integers are only ever
// subtracted from greater ones.
template <class Rank>
class Reach {
  using Ruler = MeasureOf<Bare<Rank>>;

 public:
  template <class Span>
  explicit Reach(Span span) noexcept {
    using Factor = std::ratio_divide<typename MeasureOf<Span>::unit, typename Ruler::unit>;
    constexpr auto times = static_cast<std::uint64_t>(Factor::num);
    constexpr auto over = static_cast<std::uint64_t>(Factor::den);
    const auto count = detail::measure_of(span).count;
    if constexpr (Ruler::is_real || MeasureOf<Span>::is_real) {
      real_ = static_cast<double>(count) * static_cast<double>(times) / static_cast<double>(over);
      if (real_ < 0x1p64) steps_ = static_cast<std::uint64_t>(real_);
    } else {
      static_assert(over - 1 <= UINT64_MAX / times,
                    "give the span or gap in the unit of the ranks or times");
      const std::uint64_t whole = static_cast<std::uint64_t>(count) / over;
      const std::uint64_t rest = static_cast<std::uint64_t>(count) % over * times / over;
      if (whole <= (UINT64_MAX - rest) / times) steps_ = whole * times + rest;
    }
  }

  // SQL's RANGE: earlier >= later - span. NaN reaches only NaN.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool covers(std::uint64_t earlier,
                                                  std::uint64_t later) const noexcept {
    if constexpr (Ruler::is_real)
      return later == nan ? earlier == nan : !(real_of(earlier) < real_of(later) - real_);
    return later - earlier <= steps_;
  }

  // later - earlier <= span, or they tie, as two infinities or NaNs do.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool bridges(std::uint64_t earlier,
                                                   std::uint64_t later) const noexcept {
    if constexpr (Ruler::is_real)
      return earlier == later || real_of(later) - real_of(earlier) <= real_;
    return later - earlier <= steps_;
  }

 private:
  static constexpr std::uint64_t nan = UINT64_MAX;

  // The inverse of ascending_number.
  static double real_of(std::uint64_t number) noexcept {
    return std::bit_cast<double>(number >> 63 != 0 ? number << 1 >> 1 : ~number);
  }

  std::uint64_t steps_ = UINT64_MAX;
  double real_ = 0;
};

}  // namespace mapside::detail
