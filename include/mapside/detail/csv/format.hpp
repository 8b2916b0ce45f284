// CsvFormat and CsvError, which csv.hpp includes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace mapside {

// A row or header that cannot be read. what() has the path, line, column and field.
class CsvError : public std::runtime_error {
 public:
  CsvError(std::string path, std::uint64_t line, std::string column, const std::string& problem)
      : std::runtime_error("mapside: '" + path + "', line " + std::to_string(line) +
                           (column.empty() ? "" : ", column '" + column + "'") + ": " + problem),
        where_(std::make_shared<const Where>(Where{std::move(path), line, std::move(column)})) {}

  [[nodiscard]] const std::string& path() const noexcept { return where_->path; }
  // The line on which the row starts, from 1.
  [[nodiscard]] std::uint64_t line() const noexcept { return where_->line; }
  // Its name in the header, or else its position from 0. Empty if the fault is in no one column.
  [[nodiscard]] const std::string& column() const noexcept { return where_->column; }

 private:
  struct Where {
    std::string path;
    std::uint64_t line;
    std::string column;
  };

  std::shared_ptr<const Where> where_;  // Shared, so that copying cannot throw.
};

enum class DateOrder : std::uint8_t { unstated, day_first, month_first };

struct CsvFormat {
  char separator = 0;  // 0: reading finds it among , ; tab and |, and writing uses a comma.
  bool header = true;
  // Where these two are not set, the start of each column decides.
  char decimal = 0;                       // A point or a comma. The other may group thousands.
  DateOrder dates = DateOrder::unstated;  // For 03/04/2024 and 03.04.2024.
  std::vector<std::string> nulls = {};    // Beside the empty field. Writing uses the first.
  // If set, it is told of each bad row, which is then skipped. Calls come one at a time, from any
  // worker and in any order.
  std::function<void(const CsvError&)> on_bad_row = {};
  // Writing does not guard text that a spreadsheet would run, and reading removes no guard.
  bool verbatim = false;
  char quote = '"';         // 0: there is none.
  char comment = 0;         // A line that starts with it is skipped.
  bool short_rows = false;  // The fields that a row lacks are empty.
  int first_year = 0;       // The earliest that two digits may mean. 0: they are refused.
};

namespace detail {

inline void check_csv_format(const CsvFormat& format) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(std::string("mapside: CsvFormat::") + rule);
  };
  std::string taken = "\r\n";
  const auto take = [&](char mark) {
    return mark == 0 || (taken += mark).find(mark) + 1 == taken.size();
  };
  require(take(format.quote) && format.quote != ' ', "quote cannot be a space or a line break");
  require(take(format.separator == 0 ? ',' : format.separator),
          "separator cannot be a quote or a line break");
  require(take(format.comment), "comment cannot be the separator, the quote or a line break");
  require(format.decimal == 0 || format.decimal == '.' || format.decimal == ',',
          "decimal must be '.', ',' or 0");
  require(format.first_year == 0 || (format.first_year >= 100 && format.first_year <= 9900),
          "first_year must be a year from 100 to 9900, such as 1970");
}

}  // namespace detail
}  // namespace mapside
