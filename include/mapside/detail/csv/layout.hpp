// Layout: what the first rows of a file say about the rest.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "format.hpp"
#include "guard.hpp"
#include "head.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

struct Layout {
  [[nodiscard]] std::string name_of(std::size_t field) const {
    return field < header.size() && !header[field].empty() ? header[field] : std::to_string(field);
  }

  // Whether a byte that follows a CR belongs to the same line ending.
  [[nodiscard]] bool continues_ending(char byte) const noexcept {
    return byte == '\n' || (byte == '\r' && doubled_returns);
  }

  Syntax syntax = {};
  std::size_t width = 1;         // Every row has this many fields.
  bool trailing = false;         // The last is beyond the header's, and must be empty.
  bool doubled_returns = false;  // Lines end in CR CR LF.
  std::vector<std::string> header = {};
  std::vector<std::size_t> fields = {};  // For each column that was asked for.
  std::size_t first_row = 0;             // Its offset.
};

inline Layout with_header(const Head& head, const SplitRow& row, char separator,
                          const CsvFormat& format) {
  Layout layout{.syntax = head.syntax(separator),
                .width = row.width,
                .first_row = head.offset_of(row) + row.text.size() + 1};
  for (const std::string_view field : row.fields) {
    std::string& name = layout.header.emplace_back(field);
    if (!field.empty() && layout.syntax.is_quote(field[0]) && row.flawed == row.none)
      name.resize(undouble(field.substr(1, field.size() - 2), format.quote, name.data()));
    if (!format.verbatim) name.resize(unguard(name, name.data()));
  }
  return layout;
}

}  // namespace mapside::detail::csv
