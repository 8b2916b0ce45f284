// read_layout: reads as much of a file as it takes to know its Layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "format.hpp"
#include "head.hpp"
#include "layout.hpp"
#include "named_header.hpp"
#include "request.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

inline constexpr std::size_t sample_rows = 32;

// As in Oslo;1,5.
inline bool has_decimal_commas(std::string_view row) noexcept {
  for (std::size_t at = row.find(','); at != Head::none; at = row.find(',', at + 1)) {
    if (at == 0 || at + 1 == row.size() || !is_digit(row[at - 1]) || !is_digit(row[at + 1]))
      return false;
  }
  return row.find_first_of(";\t") != Head::none;
}

// With no names to go by, the separator is the one that gives the first rows one width, and of two
// that do, the one that leaves no quote in the middle of a field.
inline Layout find_separator(Head& head, const CsvFormat& format, std::size_t last_field) {
  Layout layout{.syntax = head.syntax(head.separators[0]), .first_row = head.start};
  std::tuple<bool, std::size_t, bool> best{};
  bool tied = false;
  for (const char separator : head.separators) {
    const Syntax syntax = head.syntax(separator);
    std::vector<std::size_t> widths;
    bool decimals = separator == ',' && head.separators.size() > 1;
    bool tidy = true;
    const std::size_t rows =
        head.each_row(head.start, separator, sample_rows, [&](const SplitRow& row) {
          decimals = decimals && has_decimal_commas(row.text);
          if (row.flawed == row.none && row.width > 1) widths.push_back(row.width);
          for (const std::string_view field : row.fields)
            tidy = tidy && (field.find(syntax.quote) == Head::none || syntax.is_quote(field[0]));
          return true;
        });
    if (widths.empty() || decimals ||
        (last_field == 0 && !format.short_rows && 2 * widths.size() <= rows))
      continue;
    const auto rows_fitting = [&](std::size_t width) {
      return static_cast<std::size_t>(std::ranges::count_if(widths, [&](std::size_t each) {
        return format.short_rows ? each <= width : each == width;
      }));
    };
    const std::size_t width = *std::ranges::max_element(widths, {}, rows_fitting);
    const std::tuple merit(width > last_field, sample_rows + rows_fitting(width) - rows, tidy);
    if (merit < best) continue;
    tied = merit == best;
    best = merit;
    layout = {.syntax = syntax, .width = width, .first_row = head.start};
  }
  if (tied) {
    head.fail(head.start, "",
              "more than one of , ; tab and | may part the fields: set CsvFormat::separator");
  }
  return layout;
}

inline Layout find_positions(Head& head, const Request& request) {
  const std::size_t last = *std::ranges::max_element(request.columns.positions);
  Layout layout = find_separator(head, request.format, last);
  const char separator = layout.syntax.separator;
  std::size_t offset = head.start;
  const std::size_t rows = head.each_row(head.start, separator, 1, [&](const SplitRow& row) {
    offset = head.offset_of(row);
    if (request.format.header) layout = with_header(head, row, separator, request.format);
    return true;
  });
  if (rows == 0) {
    head.fail(offset, "",
              "the first row is too long, or has a quote that is not closed: if quotes are text, "
              "set CsvFormat::quote to 0");
  }
  if (last >= layout.width) {
    head.fail(
        offset, std::to_string(last),
        "there is no such column: the positions are 0 to " + std::to_string(layout.width - 1));
  }
  layout.fields = request.columns.positions;
  return layout;
}

// The header and the rows may differ by a separator at the end, if the first row and most of those
// after it do.
inline void settle_width(Head& head, const CsvFormat& format, Layout& layout) {
  std::size_t same = 0;
  std::size_t more = 0;
  std::size_t fewer = 0;
  head.each_row(layout.first_row, layout.syntax.separator, sample_rows, [&](const SplitRow& row) {
    if (row.width == layout.width) ++same;
    if (row.width == layout.width + 1 && row.last.empty()) ++more;
    if (row.width == layout.width - 1) ++fewer;
    return more + fewer != 0 || same == 0;
  });
  const bool may_drop = !format.short_rows && layout.header.back().empty() &&
                        std::ranges::count(layout.fields, layout.width - 1) == 0;
  if (may_drop && fewer > same) {
    --layout.width;
  } else if (more > same) {
    ++layout.width;
    layout.trailing = true;
  }
}

inline Layout find_layout(Head& head, const Request& request) {
  const CsvFormat& format = request.format;
  head.read_preamble();
  head.counts_separators = request.columns.all_optional && !format.header;
  if (head.has_only(head.counts_separators ? " " : " " + head.separators) &&
      (head.is_whole_file() || !format.header)) {
    Layout layout{.syntax = head.syntax(head.separators[0]),
                  .fields = request.columns.positions,
                  .first_row = head.counts_separators ? head.start : head.size()};
    layout.fields.resize(request.columns.positions.size() + request.columns.names.size());
    layout.width = *std::ranges::max_element(layout.fields) + 1;
    return layout;
  }
  Layout layout = request.columns.names.empty() ? find_positions(head, request)
                                                : NamedHeader(head, request).find();
  if (format.header) settle_width(head, format, layout);
  return layout;
}

// read_more(n) appends up to n bytes to `text`, and returns false at the end of the file.
inline Layout read_layout(const std::string& path, const Request& request, std::string& text,
                          FunctionRef<bool(std::size_t)> read_more) {
  for (;;) {
    const bool ended = !read_more(larger(text.size(), 16 * kibibyte));
    const std::string whole = ended ? text + '\n' : "";
    Head head(path, request, ended ? std::string_view(whole) : text, ended);
    try {
      Layout layout = find_layout(head, request);
      layout.doubled_returns = head.doubles_returns();
      layout.first_row = smaller(layout.first_row, text.size());
      if (!head.wants_more) return layout;
    } catch (const RowError&) {
      if (!head.wants_more) throw;
    }
  }
}

inline Layout read_layout(const ListedFile& listed, const File& file, const Request& request) {
  std::string head;
  return read_layout(listed.path, request, head, [&](std::size_t most) {
    const std::size_t size = head.size();
    head.resize(size + most);
    head.resize(size + listed.read(file, size, &head[size], most));
    return head.size() != size;
  });
}

}  // namespace mapside::detail::csv
