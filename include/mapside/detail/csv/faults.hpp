// What is wrong with the shape of a row, and the option that may cure it.
#pragma once

#include <cstddef>
#include <string>

#include "../base/sizes.hpp"
#include "format.hpp"
#include "layout.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

struct Fault {
  std::size_t field = 0;
  std::string problem = {};  // Empty if there is none.
};

// `whole` is false for a row that the end of the file cut short.
inline Fault fault_of_syntax(const SplitRow& row, bool whole, const Layout& layout,
                             const CsvFormat& format) {
  constexpr const char* if_text = " If quotes are text in this file, set CsvFormat::quote to 0";
  if (!whole) {
    return {
        row.width - 1,
        shown(row.last) + " has a quote that is not closed before the end of the file." + if_text};
  }
  if (row.flawed < row.fields.size()) {
    return {row.flawed,
            shown(row.fields[row.flawed]) +
                " has text after its closing quote: is a quote missing, or not doubled?" + if_text};
  }
  const bool few = row.width < layout.width;
  const bool fits =
      few ? format.short_rows : row.width == layout.width && (!layout.trailing || row.last.empty());
  if (fits || row.is_separators()) return {};
  const std::size_t named = layout.width - (layout.trailing ? 1 : 0);
  return {smaller(row.width, named),
          "the row " + shown(row.text) + " has too " + (few ? "few" : "many") +
              " fields: " + std::to_string(row.width) + ", where the file has " +
              std::to_string(named) + (layout.trailing ? " and a separator at the end" : "") +
              (few ? ". If the missing ones are empty, set CsvFormat::short_rows"
                   : "; the first extra one is " + shown(row.fields[named]))};
}

// To follow any problem of the row.
inline std::string hint_of_comment(const SplitRow& row) {
  if (row.is_comment() ||
      !(row.text.starts_with('#') || row.text.starts_with('%') || row.text.starts_with("//")))
    return "";
  return ". If the line is a comment, set CsvFormat::comment to " + shown(row.text.substr(0, 1));
}

}  // namespace mapside::detail::csv
