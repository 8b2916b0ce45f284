// Dates and times from text in the extended form of ISO 8601. spelled_times.hpp has the others.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "../base/attributes.hpp"
#include "../keys/hash.hpp"
#include "kinds.hpp"
#include "numbers.hpp"
#include "text.hpp"

namespace mapside::detail {

inline std::chrono::year_month_day date_of(unsigned year, unsigned month, unsigned day) noexcept {
  return {std::chrono::year(static_cast<int>(year)), std::chrono::month(month),
          std::chrono::day(day)};
}

// Eight bytes that must be like `shape`, in which each 0 stands for any digit.
class Pattern {
 public:
  MAPSIDE_ALWAYS_INLINE Pattern(const char* text, const char* shape) noexcept
      : digits_(load_little_endian<std::uint64_t>(text) ^
                load_little_endian<std::uint64_t>(shape)) {
    // A hyphen and a colon have bit 3, and must not differ at all.
    const std::uint64_t marks = load_little_endian<std::uint64_t>(shape) >> 3 & ones;
    excess_ = digits_ | (digits_ + 0x76 * ones + 9 * marks);
  }

  [[nodiscard]] bool fits() const noexcept { return (excess_ & 0x80 * ones) == 0; }
  [[nodiscard]] unsigned pair_at(unsigned byte) const noexcept {
    return static_cast<unsigned>(digits_ * (10 << 8 | 1) >> 8 * (byte + 1) & 0xff);
  }

 private:
  static constexpr std::uint64_t ones = 0x0101'0101'0101'0101;

  std::uint64_t digits_;
  std::uint64_t excess_;
};

// False for whatever is not a date that exists, written as 2024-03-04.
template <cell::Date T>
MAPSIDE_ALWAYS_INLINE inline bool read_plain_date(std::string_view text, T& out) noexcept {
  if (text.size() != 10) return false;
  const Pattern front(text.data(), "0000-00-");
  const Pattern back(text.data() + 2, "00-00-00");
  const auto date =
      date_of(100 * front.pair_at(0) + back.pair_at(0), back.pair_at(3), back.pair_at(6));
  if (!front.fits() || !back.fits() || !date.ok()) return false;
  out = date;
  return true;
}

// A date, perhaps with a time of day and an offset from UTC.
class Moment {
 public:
  // False for whatever does not start as 2024-03-04T17:30:05 does, or has a problem.
  MAPSIDE_ALWAYS_INLINE bool read_plain(std::string_view text) noexcept {
    std::chrono::sys_days day;
    if (text.size() < 19 || !detail::read_plain_date(text.substr(0, 10), day)) return false;
    const Pattern time(text.data() + 11, "00:00:00");
    if (!time.fits() || (text[10] != 'T' && text[10] != ' ') || time.pair_at(0) > 23 ||
        time.pair_at(3) > 59 || time.pair_at(6) > 59)
      return false;
    seconds_ = std::int64_t{86400} * day.time_since_epoch().count() +
               (3600 * time.pair_at(0) + 60 * time.pair_at(3) + time.pair_at(6));
    rest_ = text.substr(19);
    return rest_.empty() || (read_fraction() && read_offset() && rest_.empty() && !too_precise_);
  }

  template <class T>
  Problem store(T& out) const noexcept {
    if constexpr (std::same_as<T, std::chrono::year_month_day>) {
      std::chrono::sys_days day;
      const Problem problem = store(day);
      out = day;
      return problem;
    } else if constexpr (cell::Month<T>) {
      std::chrono::year_month_day date{};
      const Problem problem = store(date);
      out = date.year() / date.month();
      return date.day() == std::chrono::day(1) ? problem : too_precise;
    } else {
      constexpr std::int64_t span = T::period::num;
      constexpr std::int64_t rate = T::period::den;
      constexpr std::int64_t tick_nanoseconds = 1'000'000'000 / rate;
      if (seconds_ % span != 0 || nanoseconds_ % tick_nanoseconds != 0) return too_precise;
      const auto part = static_cast<std::uint64_t>(nanoseconds_ / tick_nanoseconds);
      const std::uint64_t whole = detail::magnitude_of(seconds_ / span);
      constexpr auto ticks = static_cast<std::uint64_t>(rate);
      typename T::rep count{};
      if (whole >= UINT64_MAX / ticks ||
          !detail::store_whole(seconds_ < 0 ? whole * ticks - part : whole * ticks + part,
                               seconds_ < 0, count))
        return "is out of the range of its type";
      out = T(typename T::duration(count));
      return nullptr;
    }
  }

 protected:
  static constexpr Problem too_precise = "is more precise than its type, and would be rounded";

  struct Digits {
    unsigned value = 0;
    std::size_t count = 0;
  };

  Digits take_digits(std::size_t most) noexcept {
    Digits digits;
    for (; digits.count < smaller(most, rest_.size()) && is_digit(rest_[digits.count]);
         ++digits.count)
      digits.value = 10 * digits.value + static_cast<unsigned>(rest_[digits.count] - '0');
    rest_.remove_prefix(digits.count);
    return digits;
  }

  bool take(char wanted) noexcept {
    const bool found = rest_.starts_with(wanted);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  // Adds `unit` seconds for each of a two-digit number below `limit`.
  bool take_part(unsigned limit, std::int64_t unit) noexcept {
    const Digits digits = take_digits(2);
    seconds_ += unit * digits.value;
    return digits.count == 2 && digits.value < limit;
  }

  // True also if there is none.
  bool read_fraction() noexcept { return (!take('.') && !take(',')) || read_fraction_digits(); }

  bool read_fraction_digits() noexcept {
    const Digits fraction = take_digits(9);
    nanoseconds_ = fraction.value * powers_of_ten<std::int64_t>.of[9 - fraction.count];
    for (Digits more; (more = take_digits(1)).count != 0;) too_precise_ |= more.value != 0;
    return fraction.count != 0;
  }

  // True also if there is none.
  bool read_offset() noexcept {
    if (take('Z') || take('z')) return true;
    const std::int64_t sign = take('+') ? -1 : take('-') ? 1 : 0;
    if (sign == 0) return true;
    if (!take_part(24, sign * 3600)) return false;
    return !(take(':') || (!rest_.empty() && is_digit(rest_[0]))) || take_part(60, sign * 60);
  }

  std::string_view rest_;
  std::int64_t seconds_ = 0;  // Since 1970, in UTC.
  std::int64_t nanoseconds_ = 0;
  bool too_precise_ = false;
};

}  // namespace mapside::detail
