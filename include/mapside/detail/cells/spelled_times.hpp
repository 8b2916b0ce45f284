// SpelledMoment: a date or time in any spelling that is accepted.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "text.hpp"
#include "times.hpp"

namespace mapside {

enum class DateOrder : std::uint8_t { unstated, day_first, month_first };

}  // namespace mapside

namespace mapside::detail {

// Call read, then choose, then store.
class SpelledMoment : public Moment {
 public:
  Problem read(std::string_view text, int first_year) noexcept {
    rest_ = text;
    const std::size_t digits = leading_digits(rest_);
    if (text.find_first_not_of("-0123456789.") == none && digits != 8 && digits != 14 &&
        text.find('-', 1) == none && text.find('.') == text.rfind('.')) {
      return "is a number, such as seconds since 1970, and not a date: read the column as a number";
    }
    if ((weekday_ = take_name(weekdays)) != 0) take_gap();
    if (!read_date() || !(rest_.empty() || has_clock_ || read_time())) return malformed;
    if (!rest_.empty()) {
      return has_clock_ && letters_ahead() != 0
                 ? "has a time zone that is not UTC or an offset such as +01:00"
                 : malformed;
    }
    if (year_.count == 2) {
      if (!add_century(first_year))
        return "needs a year of four digits, or CsvFormat::first_year to give its century";
    } else if (year_.count != 4) {
      return malformed;
    }
    if (!date_in(DateOrder::day_first).ok() && !date_in(DateOrder::month_first).ok())
      return no_date;
    return too_precise_ ? too_precise : nullptr;
  }

  // In place of read, for a month alone, as in 2024-03, 3/2024 or Mar 2024.
  bool read_month(std::string_view text) noexcept {
    rest_ = text;
    day_ = 1;
    if (leading_digits(rest_) == 4) year_ = take_digits(4);
    if (!take_month_name()) month_ = take_digits(2).value;
    take_gap();
    if (year_.count == 0) year_ = take_digits(4);
    return rest_.empty() && year_.count == 4 && date_in(DateOrder::unstated).ok();
  }

  [[nodiscard]] bool needs_order() const noexcept { return may_swap_ && day_ != month_; }

  // The only order in which the date exists, if any.
  [[nodiscard]] DateOrder order_shown() const noexcept {
    const bool day_first = date_in(DateOrder::day_first).ok();
    if (day_first == date_in(DateOrder::month_first).ok()) return DateOrder::unstated;
    return day_first ? DateOrder::day_first : DateOrder::month_first;
  }

  Problem choose(DateOrder order) noexcept {
    if (!date_in(order).ok()) return no_date;
    const std::chrono::sys_days date = date_in(order);
    seconds_ += std::int64_t{86400} * date.time_since_epoch().count();
    return weekday_ == 0 || weekday_ == std::chrono::weekday(date).iso_encoding()
               ? nullptr
               : "names another day of the week than its date has";
  }

 protected:
  static constexpr std::size_t none = std::string_view::npos;
  static constexpr Problem malformed =
      "is not a date or time such as 2024-03-04, Mar 4 2024 or 2024-03-04T17:30:00.5+01:00";
  static constexpr Problem no_date = "is a date that does not exist";
  static constexpr std::string_view months[] = {"January",   "February", "March",    "April",
                                                "May",       "June",     "July",     "August",
                                                "September", "October",  "November", "December"};
  static constexpr std::string_view weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                  "Friday", "Saturday", "Sunday"};

  [[nodiscard]] std::chrono::year_month_day date_in(DateOrder order) const noexcept {
    const bool swapped = may_swap_ && order == DateOrder::month_first;
    return date_of(year_.value, swapped ? day_ : month_, swapped ? month_ : day_);
  }

  bool add_century(int first_year) noexcept {
    const auto first = static_cast<unsigned>(first_year);
    year_.value = first + (year_.value + 100 - first % 100) % 100;
    return first != 0;
  }

  [[nodiscard]] std::size_t letters_ahead() const noexcept {
    std::size_t count = 0;
    while (count < rest_.size() && (rest_[count] | 0x20) >= 'a' && (rest_[count] | 0x20) <= 'z')
      ++count;
    return count;
  }

  bool take_word(std::string_view word) noexcept {
    const bool found = equal_ignoring_case(rest_.substr(0, word.size()), word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  // Three letters of it are enough. Returns its number from 1, or 0.
  unsigned take_name(std::span<const std::string_view> names) noexcept {
    const std::size_t letters = letters_ahead();
    for (unsigned index = 0; letters >= 3 && index < names.size(); ++index) {
      if (letters <= names[index].size() && take_word(names[index].substr(0, letters)))
        return index + 1;
    }
    return 0;
  }

  // The last two are the no-break spaces of UTF-8.
  bool take_spaces() noexcept {
    const std::size_t before = rest_.size();
    while (take(' ') || take_word("\xc2\xa0") || take_word("\xe2\x80\xaf")) continue;
    return rest_.size() != before;
  }

  void take_gap() noexcept {
    while (take_spaces() || take('-') || take('/') || take('.') || take(',')) continue;
  }

  bool take_day() noexcept {
    const Digits day = take_digits(3);
    day_ = day.value;
    static_cast<void>(take_word("st") || take_word("nd") || take_word("rd") || take_word("th"));
    return day.count == 1 || day.count == 2;
  }

  bool take_month_name() noexcept {
    take_gap();
    month_ = take_name(months);
    take_gap();
    return month_ != 0;
  }

  bool read_date() noexcept {
    const std::size_t digits = leading_digits(rest_);
    if (digits == 8 || digits == 14) {
      year_ = take_digits(4);
      month_ = take_digits(2).value;
      day_ = take_digits(2).value;
      return digits == 8 || read_clock();
    }
    const std::string_view start = rest_;
    if (read_numbers()) return true;
    rest_ = start;
    may_swap_ = false;
    if (digits == 4) {
      year_ = take_digits(4);
      return take_month_name() && take_day();
    }
    if (!(digits == 0 ? take_month_name() && take_day() : take_day() && take_month_name()))
      return false;
    take_gap();
    // In Wed Jan 5 17:30:00 2000, the year comes last.
    if (digits == 0 && rest_.substr(leading_digits(rest_)).starts_with(':') &&
        leading_digits(rest_) <= 2 && !read_clock())
      return false;
    year_ = take_digits(5);
    return true;
  }

  // As in 2024-3-4 or 4.3.2024.
  bool read_numbers() noexcept {
    const Digits first = take_digits(4);
    const char mark = take('-') ? '-' : take('/') ? '/' : take('.') ? '.' : '\0';
    const Digits second = take_digits(2);
    if (mark == '\0' || first.count % 3 == 0 || second.count == 0 || !take(mark)) return false;
    may_swap_ = first.count != 4;
    const Digits third = take_digits(may_swap_ ? 4 : 2);
    year_ = may_swap_ ? third : first;
    month_ = second.value;
    day_ = may_swap_ ? first.value : third.value;
    return third.count != 0;
  }

  bool read_time() noexcept {
    if (take('T') || take('t') || take(':')) return read_clock();
    take(',');
    if (!take_spaces()) return false;
    take_word("at ");
    return read_clock();
  }

  // As in 17:30:05.25+01:00, 173005Z or 5:30 PM.
  bool read_clock() noexcept {
    has_clock_ = true;
    const std::size_t digits = leading_digits(rest_);
    const bool basic = digits == 4 || digits == 6;
    if (!basic && digits != 1 && digits != 2) return false;
    unsigned hour = take_digits(2).value;
    const bool has_minutes = basic || take(':');
    if (has_minutes && !take_part(60, 60)) return false;
    if ((basic ? digits == 6 : take(':')) && !(take_part(60, 1) && read_fraction())) return false;

    take_spaces();
    if (const bool late = take_word("pm") || take_word("p.m.");
        late || take_word("am") || take_word("a.m.")) {
      if (hour == 0 || hour > 12) return false;
      hour = hour % 12 + (late ? 12 : 0);
    } else if (!has_minutes || hour > 23) {
      return false;
    }
    seconds_ += std::int64_t{3600} * hour;

    take_spaces();
    static_cast<void>(take_word("UTC") || take_word("GMT"));
    if (!read_offset()) return false;
    take_spaces();
    return true;
  }

  Digits year_;
  unsigned month_ = 0;
  unsigned day_ = 0;
  unsigned weekday_ = 0;
  bool may_swap_ = false;  // The day and the month.
  bool has_clock_ = false;
};

}  // namespace mapside::detail
