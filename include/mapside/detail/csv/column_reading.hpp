// ColumnReading: reads any spelling of a value, in the one way that its column is to be read.
//
// 1.234 and 03/04/2024 have two readings. The format decides between them or, failing that, the
// first field with only one among the rows at the start of the file. That is looked for when a
// field first needs it, so a column of plain integers or ISO dates costs nothing.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../decimal.hpp"
#include "../cells/numbers.hpp"
#include "../cells/spelled_times.hpp"
#include "format.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

// What some fields show about their column.
struct Evidence {
  [[nodiscard]] bool decides() const noexcept {
    return decimal != 0 || dates != DateOrder::unstated;
  }

  char decimal = 0;
  DateOrder dates = DateOrder::unstated;
};

using Examine = Evidence (*)(std::string_view field, const CsvFormat& format);

inline bool is_listed_null(std::string_view text, const CsvFormat& format) noexcept {
  for (const std::string& spelling : format.nulls) {
    if (text == spelling) return true;
  }
  return false;
}

// For a field that is not text.
inline bool is_null(std::string_view field, const CsvFormat& format) noexcept {
  const std::string_view text = trimmed(field);
  if (is_listed_null(text, format) || is_listed_null(field, format)) return true;
  return text.size() <= 4 &&
         (text.empty() || text == "\\N" || equal_ignoring_case(text, "NA") ||
          equal_ignoring_case(text, "N/A") || equal_ignoring_case(text, "#N/A") ||
          equal_ignoring_case(text, "NULL"));
}

class ColumnReading {
 public:
  // search(examine) gives the first evidence that decides, or none.
  ColumnReading(const CsvFormat& its_format, char separator,
                std::function<Evidence(Examine)> search)
      : format(its_format), semicolons_(separator == ';'), search_(std::move(search)) {}

  [[nodiscard]] NumberStyle number_style() const noexcept {
    if (format.decimal != 0) return {format.decimal, 0};
    if (!found_) return {'.', ~1U};
    if (found_->decimal != 0) return {found_->decimal, 0};
    return {'.', semicolons_ ? 1U << 3 : 0};
  }

  // In each of these, `text` is trimmed and not empty.
  static Problem read(std::string_view text, bool& out) noexcept {
    const auto is_any = [&](auto... words) {
      return (detail::equal_ignoring_case(text, words) || ...);
    };
    out = is_any("1", "true", "t", "yes", "y");
    return out || is_any("0", "false", "f", "no", "n") ? nullptr : "is not true or false";
  }

  template <Numeral T>
  Problem read(std::string_view text, T& out) {
    if (format.decimal == 0 && !found_ && text.find_first_of(".,") != std::string_view::npos) {
      found_ = search_([](std::string_view field, const CsvFormat& /*format*/) {
        return Evidence{.decimal = decimal_shown_by(field)};
      });
    }
    // With no evidence the mark is a point, unless that would be a guess.
    const bool assumed = format.decimal == 0 && found_ && found_->decimal == 0;
    const bool is_whole = !std::floating_point<T> && decimal_scale<T> == 0;
    if (assumed && Spelling::has_two_readings(text) &&
        (is_whole || semicolons_ || text[text.size() - 4] == ',')) {
      return "has two readings, since its mark may be a decimal one or group thousands: set "
             "CsvFormat::decimal to '.' or ','";
    }
    const Problem problem = detail::read_number(text, number_style().point, out);
    if (problem != no_number || decimal_shown_by(text) == 0) return problem;
    if (format.decimal != 0) return "is not a number with the mark that CsvFormat::decimal gives";
    return assumed
               ? "needs a decimal comma, which the start of its column does not show: set "
                 "CsvFormat::decimal to ','"
               : "contradicts an earlier field of its column, which has the other decimal mark: "
                 "mend the file, or set CsvFormat::decimal to the right one";
  }

  template <cell::Calendar T>
  Problem read(std::string_view text, T& out) {
    SpelledMoment moment;
    const Problem problem = cell::Month<T> && moment.read_month(text)
                                ? moment.choose(DateOrder::unstated)
                                : read_moment(text, moment = {});
    return problem != nullptr ? problem : moment.store(out);
  }

  const CsvFormat& format;

 private:
  Problem read_moment(std::string_view text, SpelledMoment& moment) {
    if (const Problem problem = moment.read(text, format.first_year)) return problem;
    if (format.dates != DateOrder::unstated || !moment.needs_order())
      return moment.choose(format.dates);
    if (!found_) {
      found_ = search_([](std::string_view field, const CsvFormat& its_format) {
        SpelledMoment other;
        return other.read(field, its_format.first_year) == nullptr
                   ? Evidence{.dates = other.order_shown()}
                   : Evidence{};
      });
    }
    const DateOrder shown = moment.order_shown();
    if (found_->dates == DateOrder::unstated) {
      return shown == DateOrder::unstated
                 ? "has two readings: set CsvFormat::dates to DateOrder::day_first or month_first"
                 : "has an order of day and month that the start of its column does not show: set "
                   "CsvFormat::dates";
    }
    if (shown == DateOrder::unstated || shown == found_->dates) return moment.choose(found_->dates);
    return "contradicts an earlier field of its column, which has the other order of day and "
           "month: mend the file, or set CsvFormat::dates to the right one";
  }

  bool semicolons_;  // They are usual where a comma is the decimal mark.
  std::function<Evidence(Examine)> search_;
  std::optional<Evidence> found_;
};

}  // namespace mapside::detail::csv
