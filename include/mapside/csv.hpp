// from_csv and to_csv: delimited text in and out. This header is not part of mapside.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ostream>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "decimal.hpp"
#include "detail/csv/format.hpp"
#include "detail/csv/text.hpp"
#include "detail/csv/writer.hpp"
#include "detail/input/rank_share.hpp"
#include "detail/io/path_names.hpp"
#include "detail/io/write_path.hpp"
#include "in_memory.hpp"

namespace mapside {

namespace detail::csv {

template <class T>
concept Destination =
    PathLike<std::remove_cvref_t<T>> || std::same_as<std::remove_cvref_t<T>, TextPath> ||
    std::convertible_to<T, std::ostream&>;

template <class Row>
consteval bool check_printable() {
  constexpr bool printable =
      cell::ColumnsOf<Row>::template all<cell::Plain> && cell::ColumnsOf<Row>::count != 0;
  static_assert(
      printable,
      "to_csv writes the types that from_csv reads, enums, durations, and optionals, pairs, "
      "tuples, plain structs and std::vectors of these: convert groups and others with map_values");
  return printable;
}

template <class Row>
void check_names(std::size_t names, const CsvFormat& format) {
  constexpr std::size_t columns = cell::ColumnsOf<Row>::count;
  if (Spreads<Row> && names == 0)
    fail<std::invalid_argument>(
        "mapside: to_csv needs a name for each item of a vector, even with no header");
  if (!Spreads<Row> && names != columns && (format.header || names != 0))
    fail<std::invalid_argument>("mapside: to_csv got {} names, but the rows have {} columns",
                                {names, columns});
}

template <class To>
TextPath text_path(const To& to) {
  if constexpr (PathLike<To>) {
    return {PathName(to).text};
  } else {
    return to;
  }
}

}  // namespace detail::csv

// Some columns of a file or pipe, or of a range of them, as an input range of std::tuple<Ts...>. If
// Ts is one plain struct, the rows are of that, with a column for each member. A column is a name,
// a position or a `parsed`; a std::vector<T> takes a std::vector of names or positions.
//
// Reading throws RowError for a missing column or for the first bad row, and otherwise as lines
// does. The default Paths is for a braced list.
template <class... Ts, detail::FileNames Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Columns>
[[nodiscard]] auto from_csv(Paths&& paths, CsvFormat format, const Columns&... columns) {
  namespace cell = detail::cell;
  using Row = cell::RowOf<detail::TypeList<Ts...>, Columns...>;
  constexpr cell::Fit fit = cell::fit_of<detail::csv::Cells, Columns...>(typename Row::Members{});
  static_assert(
      fit != cell::Fit::unreadable,
      "from_csv reads a column as bool, a number, Decimal, std::string_view, std::string, "
      "std::chrono::sys_days, year_month_day, year_month or sys_time, or a std::optional of one of "
      "these; or a row as one plain struct of them. For other types, use mapside::parsed");
  if constexpr (fit == cell::Fit::fits) {
    detail::check_csv_format(format);
    if (!format.header && (cell::ByName<Columns> && ...))
      detail::fail<std::invalid_argument>(
          "mapside: with no header, from_csv takes columns by position");
    return detail::csv::Rows<typename Row::type>(
        {detail::list_files(paths), std::move(format),
         cell::select(typename Row::Members{}, columns...)});
  }
}

template <class... Ts, detail::FileNames Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Columns>
[[nodiscard]] auto from_csv(Paths&& paths, const Columns&... columns) {
  return mapside::from_csv<Ts...>(paths, CsvFormat{}, columns...);
}

// Writes the rows of a result, or of any other range or input, in their order. Pairs, tuples, plain
// structs and vectors become a column for each element, at any depth, and each column needs a name.
//
// A file is replaced all at once, or is left as it was. Throws std::system_error if it cannot be,
// and std::invalid_argument for one rank's share of a result. A stream is flushed, and throws
// std::ios_base::failure if that fails.
template <detail::cell::Writable Rows, detail::csv::Destination To>
void to_csv(Rows&& rows, const std::vector<std::string>& names, To&& to,
            const CsvFormat& format = {}, const InMemory& place = {}) {
  using Row = typename detail::cell::Written<Rows>::Row;
  if constexpr (detail::csv::check_printable<Row>()) {
    detail::check_csv_format(format);
    detail::csv::check_names<Row>(names.size(), format);
    const detail::Control control(place);
    detail::check_cancelled(place.cancel);
    if constexpr (std::convertible_to<To, std::ostream&>) {
      std::ostream& out = to;
      detail::csv::write_rows<Rows>(rows, names, format, control, [&](std::string_view text) {
        if (!out.write(text.data(), static_cast<std::streamsize>(text.size())).flush())
          throw std::ios_base::failure("mapside: to_csv cannot write to its stream");
      });
    } else {
      detail::write_text(detail::csv::text_path(to), [&](detail::Write write, bool replaces) {
        if (replaces) detail::refuse_rank_share(rows);
        detail::csv::write_rows<Rows>(rows, names, format, control, write);
      });
    }
  }
}

// The place is a parameter of the template so that empty braces mean the format.
template <detail::cell::Writable Rows, detail::csv::Destination To,
          std::same_as<InMemory> Where = InMemory>
void to_csv(Rows&& rows, const std::vector<std::string>& names, To&& to, const Where& place) {
  mapside::to_csv(std::forward<Rows>(rows), names, to, CsvFormat{}, place);
}

}  // namespace mapside
