// from_json_lines: files with one JSON value in each line. This header needs simdjson (in CMake,
// mapside::json), and is not part of mapside.hpp.
#pragma once

#include <initializer_list>
#include <utility>

#include "decimal.hpp"
#include "detail/json/text.hpp"

namespace mapside {

// Some fields of each line, as from_csv gives some columns. A name has dots between its steps, or
// is a JSON Pointer if it starts with a slash. A missing field is null.
//
// Reading throws RowError for the first bad row, and otherwise as lines does.
template <class... Ts, detail::FileNames Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Fields>
[[nodiscard]] auto from_json_lines(Paths&& paths, JsonFormat format, const Fields&... fields) {
  namespace cell = detail::cell;
  using Row = cell::RowOf<detail::TypeList<Ts...>, Fields...>;
  constexpr bool named = (cell::ByName<Fields> && ...);
  static_assert(
      named, "from_json_lines takes its fields by name: for a position in an array, write \"/0\"");
  constexpr cell::Fit fit = cell::fit_of<detail::json::Cells, Fields...>(typename Row::Members{});
  static_assert(
      fit != cell::Fit::unreadable,
      "from_json_lines reads the types that from_csv does: for others, use mapside::parsed");
  if constexpr (named && fit == cell::Fit::fits) {
    return detail::json::Rows<typename Row::type>(
        {detail::list_files(paths), std::move(format),
         cell::select(typename Row::Members{}, fields...)});
  }
}

template <class... Ts, detail::FileNames Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Fields>
[[nodiscard]] auto from_json_lines(Paths&& paths, const Fields&... fields) {
  return mapside::from_json_lines<Ts...>(paths, JsonFormat{}, fields...);
}

}  // namespace mapside
