// CsvFormat, which csv.hpp includes.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "../cells/spelled_times.hpp"
#include "../decode/row_error.hpp"

namespace mapside {

using CsvError = RowError;

struct CsvFormat {
  char separator = 0;  // 0: reading finds it among , ; tab and |, and writing uses a comma.
  bool header = true;
  // Where these two are not set, the start of each column decides.
  char decimal = 0;                       // A point or a comma. The other may group thousands.
  DateOrder dates = DateOrder::unstated;  // For 03/04/2024 and 03.04.2024.
  std::vector<std::string> nulls = {};    // Beside the empty field. Writing uses the first.
  OnBadRow on_bad_row = {};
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
