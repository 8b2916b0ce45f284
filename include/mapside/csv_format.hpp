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
  char decimal = 0;  // 0: a point or, where that has one reading, a comma. The other may group.
  DateOrder dates = DateOrder::unstated;  // For 03/04/2024 and 03.04.2024.
  std::vector<std::string> nulls = {};    // Beside the empty field. Writing uses the first.
  // If set, it is told of each bad row, which is then skipped. Calls come one at a time, from any
  // worker and in any order.
  std::function<void(const CsvError&)> on_bad_row = {};
  bool verbatim = false;  // Writing: do not guard text that a spreadsheet would run as a formula.
};

namespace detail {

inline void check_csv_format(const CsvFormat& format) {
  if (format.separator == '"' || format.separator == '\n' || format.separator == '\r')
    throw std::invalid_argument("mapside: CsvFormat::separator cannot be a quote or a line break");
  if (format.decimal != 0 && format.decimal != '.' && format.decimal != ',')
    throw std::invalid_argument("mapside: CsvFormat::decimal must be '.', ',' or 0");
}

}  // namespace detail
}  // namespace mapside
