// TimeFormat: times from text, by a pattern. The header of each format includes this one, but
// mapside.hpp does not.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "detail/cells/kinds.hpp"
#include "detail/cells/spelled_times.hpp"
#include "detail/cells/text.hpp"

namespace mapside {
namespace detail {

// Call read, then store.
class PatternedMoment : public SpelledMoment {
 public:
  static constexpr std::string_view letters = "YymdbjaHIMSpfzZs%";

  // The pattern has only the letters above.
  Problem read(std::string_view text, std::string_view pattern, int first_year) noexcept {
    rest_ = trimmed(text);
    year_.value = 1970;
    month_ = day_ = 1;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const bool fits = pattern[at] == '%'   ? take_field(pattern, ++at, first_year)
                        : pattern[at] == ' ' ? take_spaces()
                                             : take_word(pattern.substr(at, 1));
      if (!fits) return mismatch;
    }
    if (!rest_.empty()) return mismatch;
    if (too_precise_) return too_precise;
    if (day_of_year_ != 0) {
      const std::chrono::year_month_day date(std::chrono::sys_days(date_of(year_.value, 1, 1)) +
                                             std::chrono::days(day_of_year_ - 1));
      month_ = date.year() == std::chrono::year(static_cast<int>(year_.value))
                   ? unsigned{date.month()}
                   : 0;
      day_ = unsigned{date.day()};
    }
    return choose(DateOrder::unstated);
  }

 private:
  static constexpr Problem mismatch = "does not match";

  // With no mark between two numbers, each needs all its digits.
  bool take_field(std::string_view pattern, std::size_t at, int first_year) noexcept {
    const auto is_number_at = [&](std::size_t percent) {
      return percent < pattern.size() && pattern[percent] == '%' &&
             std::string_view("YymdjHIMSf").find(pattern[percent + 1]) != std::string_view::npos;
    };
    const bool packed = is_number_at(at + 1) || is_number_at(at - 3);
    const auto number = [&](unsigned& out, std::size_t width, unsigned least, unsigned most) {
      const Digits digits = take_digits(width);
      out = digits.value;
      return digits.count >= (packed || width == 4 ? width : 1) && least <= out && out <= most;
    };
    unsigned part = 0;
    const auto clock = [&](unsigned least, unsigned most, unsigned cycle, std::int64_t unit) {
      const bool fits = number(part, 2, least, most);
      seconds_ += unit * (part % cycle);
      return fits;
    };
    switch (pattern[at]) {
      case 'Y':
        return number(year_.value, 4, 0, 9999);
      case 'y':
        year_ = take_digits(2);
        return year_.count == 2 && add_century(first_year);
      case 'm':
        return number(month_, 2, 1, 12);
      case 'd':
        take(' ');
        return number(day_, 2, 1, 31);
      case 'j':
        return number(day_of_year_, 3, 1, 366);
      case 'b':
        return (month_ = take_name(months)) != 0;
      case 'a':
        return (weekday_ = take_name(weekdays)) != 0;
      case 'H':
        return clock(0, 23, 24, 3600);
      case 'I':
        return clock(1, 12, 12, 3600);
      case 'M':
        return clock(0, 59, 60, 60);
      case 'S':
        return clock(0, 59, 60, 1) &&
               (pattern.find("%f") != std::string_view::npos || take_fraction_if_any());
      case 'f':
        return read_fraction_digits();
      case 'p':
        return take_word("am") || (take_word("pm") && (seconds_ += 43200, true));
      case 's':
        return take_epoch_seconds();
      case '%':
        return take('%');
      default:
        return take_zone();
    }
  }

  bool take_fraction_if_any() noexcept {
    return !rest_.starts_with('.') || leading_digits(rest_.substr(1)) == 0 || read_fraction();
  }

  bool take_zone() noexcept {
    const std::size_t before = rest_.size();
    static_cast<void>(take_word("UTC") || take_word("GMT"));
    return read_offset() && rest_.size() != before;
  }

  bool take_epoch_seconds() noexcept {
    const Digits high = take_digits(6);
    const Digits low = take_digits(6);
    seconds_ += high.value * powers_of_ten<std::int64_t>.of[low.count] + low.value;
    return high.count != 0 && take_fraction_if_any();
  }

  unsigned day_of_year_ = 0;
};

}  // namespace detail

// Reads times that are spelled as a pattern of strptime's says, in English, and in UTC unless they
// have an offset. docs/files.md lists the letters.
class TimeFormat {
 public:
  // `first_year` is the earliest that %y may mean. Throws std::invalid_argument for a pattern that
  // leaves the time in doubt.
  explicit TimeFormat(std::string_view pattern, int first_year = 0)
      : given_(pattern), first_year_(first_year) {
    std::string fields;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '%') {
        if (pattern[at] != ' ' || !pattern_.ends_with(' ')) pattern_ += pattern[at];
        continue;
      }
      const std::string_view letter = pattern.substr(++at, 1);
      for (const char each : spelled_out(letter)) {
        if (each == ':' || each == '-' || each == '/') {
          pattern_ += each;
          continue;
        }
        require(each == '%' || fields.find(each) == std::string::npos, "has a part twice");
        (pattern_ += '%') += each;
        fields += each;
      }
    }
    pattern_ = std::string(detail::trimmed(pattern_));
    const auto count = [&](std::string_view any) {
      std::size_t found = 0;
      for (const char letter : any) found += fields.find(letter) == std::string::npos ? 0U : 1U;
      return found;
    };
    require(count("Yys") == 1, "needs one year, as %Y or %y, or else %s");
    require(count("y") == 0 || (first_year >= 100 && first_year <= 9900),
            "has %y, so it needs the earliest year that two digits may mean, such as 1970, as its "
            "second argument");
    require(count("s") == 0 || count("mdbjaHIMSpzZf") == 0, "has other parts beside %s");
    require(count("mbj") <= 1 && count("dj") <= 1 && count("HI") <= 1 && count("zZ") <= 1,
            "has a part twice");
    require(count("I") == count("p"), "needs both %I and %p, or neither");
    require(count("d") <= count("mb") && count("HI") <= count("dj") && count("M") <= count("HI") &&
                count("S") <= count("M") && count("f") <= count("S"),
            "skips a part: %m is the month, and %M the minute");
  }

  // T is a sys_time, sys_days, year_month_day or year_month. Throws std::invalid_argument if the
  // text does not match, or if T would round it.
  template <detail::cell::Calendar T>
  [[nodiscard]] T as(std::string_view text) const {
    detail::PatternedMoment moment;
    T time{};
    detail::Problem problem = moment.read(text, pattern_, first_year_);
    if (problem == nullptr) problem = moment.store(time);
    if (problem == nullptr) return time;
    throw std::invalid_argument("mapside: the time " + detail::shown(text) + ", read as '" +
                                given_ + "', " + problem);
  }

  [[nodiscard]] std::chrono::sys_seconds operator()(std::string_view text) const {
    return as<std::chrono::sys_seconds>(text);
  }

 private:
  // The letters that one stands for, and the marks between them.
  [[nodiscard]] std::string_view spelled_out(std::string_view letter) const {
    static constexpr std::pair<std::string_view, std::string_view> others[] = {
        {"F", "Y-m-d"}, {"T", "H:M:S"}, {"R", "H:M"}, {"D", "m/d/y"},
        {"e", "d"},     {"B", "b"},     {"h", "b"},   {"A", "a"}};
    for (const auto& [other, meaning] : others) {
      if (letter == other) return meaning;
    }
    require(
        !letter.empty() && detail::PatternedMoment::letters.find(letter) != std::string_view::npos,
        "has the unknown part %" + std::string(letter));
    return letter;
  }

  void require(bool holds, const std::string& fault) const {
    if (!holds) throw std::invalid_argument("mapside: the TimeFormat '" + given_ + "' " + fault);
  }

  std::string given_;
  std::string pattern_;
  int first_year_;
};

}  // namespace mapside
