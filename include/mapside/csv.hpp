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
#include "detail/csv/rows.hpp"
#include "detail/csv/writer.hpp"
#include "detail/input/rank_share.hpp"
#include "detail/input/run_iterator.hpp"
#include "detail/io/path_names.hpp"
#include "detail/io/write_path.hpp"
#include "in_memory.hpp"

namespace mapside {

// What from_csv returns: an input range of Row, which an operation reads with all its workers. A
// std::string_view in a row lasts until the next row.
//
// It holds only the paths. Each operation, and each begin(), reads the files as they then are.
template <class Row>
class CsvRows {
  using Reader = detail::csv::Elements<Row>;
  using Iterator = detail::RunIterator<detail::ReaderRuns<Reader>, const Row&>;

 public:
  explicit CsvRows(detail::csv::Request request) noexcept : request_(std::move(request)) {}

  [[nodiscard]] Iterator begin() const {
    return Iterator(std::in_place, Reader(request_, {}, false));
  }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

  // For the library.
  [[nodiscard]] auto mapside_elements(const detail::ReadTerms& terms) const {
    return Reader(request_, terms, true);
  }
  [[nodiscard]] const auto& mapside_files() const noexcept { return request_.files; }
  [[nodiscard]] bool mapside_is_share() const noexcept { return request_.files.is_portion(); }
  [[nodiscard]] CsvRows mapside_portion(detail::Portion part) const {
    CsvRows result = *this;
    result.request_.files = request_.files.portion(part);
    return result;
  }

 private:
  detail::csv::Request request_;
};

namespace detail::csv {

template <class T>
concept Paths = PathLike<std::remove_cvref_t<T>> || PathRange<T>;
template <class T>
concept PathOrStream = PathLike<std::remove_cvref_t<T>> || std::convertible_to<T, std::ostream&>;
template <class T>
concept ColumnName = std::convertible_to<const T&, std::string_view>;
template <class T>
concept NameOrPosition = ColumnName<T> || cell::Integer<T>;

template <class... Columns, class... Cells>
consteval bool check_columns(TypeList<Cells...> /*cells*/) {
  constexpr bool readable = (Readable<Cells> && ...);
  static_assert(
      readable,
      "from_csv reads a column as bool, a number, Decimal, std::string_view, std::string, "
      "std::chrono::sys_days, year_month_day or sys_time, or a std::optional of one of "
      "these; or a row as one plain struct of them");
  constexpr bool counted = sizeof...(Cells) != 0 && sizeof...(Cells) == sizeof...(Columns);
  static_assert(
      counted || !readable,
      "from_csv needs one name or position for each type, or for each member of its struct");
  constexpr bool alike = (ColumnName<Columns> && ...) || (cell::Integer<Columns> && ...);
  static_assert(alike, "from_csv takes its columns all by name or all by position");
  return readable && counted && alike;
}

template <class Column>
void add_column(Request& request, const Column& column) {
  if constexpr (ColumnName<Column>) {
    if (!request.format.header)
      fail<std::invalid_argument>("mapside: with no header, from_csv takes columns by position");
    request.names.push_back(detail::own<std::string>(column));
  } else {
    if (!std::in_range<std::size_t>(column))
      fail<std::invalid_argument>("mapside: from_csv counts positions from 0");
    request.positions.push_back(static_cast<std::size_t>(column));
  }
}

template <class Row>
consteval bool check_printable() {
  constexpr bool printable = PrintableRow<Row> && cell::ColumnsOf<Row>::count != 0;
  static_assert(
      printable,
      "to_csv writes the types that from_csv reads, enums, durations, and optionals, pairs, "
      "tuples and plain structs of these: convert lists and others with map_values");
  return printable;
}

inline void check_writing(std::size_t names, std::size_t columns, const CsvFormat& format) {
  check_csv_format(format);
  if (names != columns && (format.header || names != 0))
    fail<std::invalid_argument>("mapside: to_csv got {} names, but the rows have {} columns",
                                {names, columns});
}

}  // namespace detail::csv

// Some columns of a file or pipe, or of a range of them, as rows of std::tuple<Ts...>. If Ts is one
// plain struct, the rows are of that, with a column for each member.
//
// Reading throws CsvError for a missing column or for the first bad row, and otherwise as lines
// does. The default Paths is for a braced list.
template <class... Ts, detail::csv::Paths Paths = std::initializer_list<detail::PathName>,
          detail::csv::NameOrPosition... Columns>
[[nodiscard]] auto from_csv(Paths&& paths, CsvFormat format, const Columns&... columns) {
  using Row = detail::csv::RowOf<Ts...>;
  if constexpr (detail::csv::check_columns<Columns...>(typename Row::Cells{})) {
    detail::check_csv_format(format);
    detail::csv::Request request{
        .files = detail::FileList(detail::path_names(paths)),
        .format = std::move(format),
        .all_optional = detail::csv::are_all_optional(typename Row::Cells{})};
    (detail::csv::add_column(request, columns), ...);
    return CsvRows<typename Row::type>(std::move(request));
  }
}

template <class... Ts, detail::csv::Paths Paths = std::initializer_list<detail::PathName>,
          detail::csv::NameOrPosition... Columns>
[[nodiscard]] auto from_csv(Paths&& paths, const Columns&... columns) {
  return mapside::from_csv<Ts...>(paths, CsvFormat{}, columns...);
}

// Writes the rows of a result, or of any other range, in their order. Pairs, tuples and plain
// structs become a column for each element, at any depth, and each column needs a name.
//
// A file is replaced all at once, or is left as it was. Throws std::system_error if it cannot be,
// and std::invalid_argument for one rank's share of a result. A stream is flushed, and throws
// std::ios_base::failure if that fails.
template <std::ranges::input_range Rows, detail::csv::PathOrStream To>
void to_csv(Rows&& rows, const std::vector<std::string>& names, To&& to,
            const CsvFormat& format = {}, const InMemory& place = {}) {
  using Row = std::ranges::range_value_t<Rows>;
  if constexpr (detail::csv::check_printable<Row>()) {
    detail::csv::check_writing(names.size(), detail::cell::ColumnsOf<Row>::count, format);
    const detail::Control control(place);
    detail::check_cancelled(place.cancel);
    if constexpr (std::convertible_to<To, std::ostream&>) {
      std::ostream& out = to;
      detail::csv::write_rows(rows, names, format, control, [&](std::string_view text) {
        if (!out.write(text.data(), static_cast<std::streamsize>(text.size())).flush())
          throw std::ios_base::failure("mapside: to_csv cannot write to its stream");
      });
    } else {
      detail::write_path(detail::PathName(to).text, [&](detail::Write write, bool replaces) {
        if (replaces) detail::refuse_rank_share(rows);
        detail::csv::write_rows(rows, names, format, control, write);
      });
    }
  }
}

// The place is a parameter of the template so that empty braces mean the format.
template <std::ranges::input_range Rows, detail::csv::PathOrStream To,
          std::same_as<InMemory> Where = InMemory>
void to_csv(Rows&& rows, const std::vector<std::string>& names, To&& to, const Where& place) {
  mapside::to_csv(rows, names, to, CsvFormat{}, place);
}

}  // namespace mapside
