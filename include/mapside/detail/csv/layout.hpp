// Layout: what the first rows of a file say about the rest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../csv_format.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../input/file_slices.hpp"
#include "marks.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

// Tests make these tiny.
struct Sizes {
  std::size_t block = file_block_bytes;
  std::size_t read = 128 * kibibyte;
  std::size_t first_look = 2 * kibibyte;  // Back from a cut.
  std::size_t row = 16 * mebibyte;
};

// The arguments of from_csv.
struct Request {
  std::vector<std::string> paths;
  CsvFormat format;
  std::vector<std::string> names;
  std::vector<std::size_t> positions;  // If there are no names.
  Portion portion = {};
  Sizes sizes = {};
};

struct Layout {
  [[nodiscard]] std::string name_of(std::size_t field) const {
    return field < header.size() && !header[field].empty() ? header[field] : std::to_string(field);
  }

  char separator = ',';
  std::size_t width = 1;  // Every row has this many fields.
  bool trailing = false;  // The last is beyond the header's, and must be empty.
  std::vector<std::string> header = {};
  std::vector<std::size_t> fields = {};  // For each column that was asked for.
  std::size_t first_row = 0;             // Its offset.
};

// One attempt to find the layout in the bytes that have been read so far.
class LayoutFinder {
 public:
  static constexpr std::size_t header_rows = 100;
  static constexpr std::size_t header_bytes = mebibyte;
  static constexpr std::size_t sample_rows = 32;

  // If the file has `ended`, the head ends with a line break.
  LayoutFinder(const std::string& path, const Request& request, std::string_view head, bool ended)
      : path_(path), request_(request), head_(head), ended_(ended) {}

  // Nothing if that takes more bytes.
  std::optional<Layout> find() {
    refuse_other_formats();
    read_preamble();
    if (head_.find_first_not_of(" \r\n" + separators_, start_) == none && ended_)
      return Layout{
          .fields = std::vector<std::size_t>(request_.names.size() + request_.positions.size()),
          .first_row = head_.size()};
    std::optional<Layout> layout = request_.names.empty() ? by_position() : by_name();
    if (layout && request_.format.header && !settle_width(*layout)) return std::nullopt;
    return layout;
  }

 private:
  static constexpr std::size_t none = std::string_view::npos;

  [[noreturn]] void fail(std::size_t offset, const std::string& column,
                         const std::string& problem) const {
    const std::string padded = std::string(head_.substr(0, offset)).append(padding, ' ');
    LineCounter lines;
    lines.add({padded.data(), offset});
    throw CsvError(path_, lines.line, column, problem);
  }

  void refuse_other_formats() const {
    if (head_.starts_with("\x1f\x8b"))
      fail(0, "", "the file is compressed with gzip: unpack it, or pipe it in through zcat");
    if (head_.starts_with("PK\3\4"))
      fail(0, "", "the file is a zip archive or a workbook: unpack it, or save it as CSV");
    if (head_.starts_with("\xff\xfe") || head_.starts_with("\xfe\xff") ||
        (head_.size() >= 4 &&
         ((head_[0] == 0 && head_[2] == 0) || (head_[1] == 0 && head_[3] == 0))))
      fail(0, "", "the file is UTF-16 or binary: save it as UTF-8, or convert it with iconv");
  }

  // A byte order mark, and Excel's line that names the separator.
  void read_preamble() {
    start_ = head_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    std::string_view line = head_.substr(start_, head_.find_first_of("\r\n") - start_);
    const std::size_t length = line.size();
    if (length == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
    if (line.size() >= 5 && equal_ignoring_case(line.substr(0, 4), "sep=") && line[4] != '"' &&
        line.find_first_not_of(line[4], 4) == none) {
      separators_.assign(1, line[4]);
      start_ += length;
    }
    if (request_.format.separator != 0) separators_.assign(1, request_.format.separator);
  }

  // Calls use(row) for up to `most` whole rows that are not blank, until it returns false. Returns
  // how many it met.
  std::size_t each_row(std::size_t at, char separator, std::size_t most,
                       FunctionRef<bool(const SplitRow&)> use) const {
    std::size_t count = 0;
    for (SplitRow row; count < most && row.split(head_.substr(at), separator, header_bytes);
         at += row.text.size() + 1) {
      if (!row.is_blank() && (++count, !use(row))) break;
    }
    return count;
  }

  [[nodiscard]] std::size_t offset_of(std::string_view part) const noexcept {
    return static_cast<std::size_t>(part.data() - head_.data());
  }

  // Whether a row that is still unfinished is a bad one, which is for the reader to report.
  [[nodiscard]] bool has_enough() const noexcept {
    return ended_ || head_.size() > header_bytes + request_.sizes.row;
  }

  [[nodiscard]] Layout with_header(const SplitRow& row, char separator) const {
    Layout layout{.separator = separator,
                  .width = row.width,
                  .first_row = offset_of(row.text) + row.text.size() + 1};
    for (const std::string_view field : row.fields) {
      std::string& name = layout.header.emplace_back(field);
      if (field.size() > 1 && field.front() == '"' && field.back() == '"' && row.flawed == none)
        name.resize(undouble(field.substr(1, field.size() - 2), name.data()));
    }
    return layout;
  }

  // The fields that have exactly this name, or failing that nearly.
  static std::vector<std::size_t> fields_named(const Layout& layout, std::string_view name) {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> near;
    for (std::size_t i = 0; i < layout.header.size(); ++i) {
      if (layout.header[i] == name) exact.push_back(i);
      if (equal_ignoring_case(trimmed(layout.header[i]), trimmed(name))) near.push_back(i);
    }
    return exact.empty() ? near : exact;
  }

  // The header is the first row that has every name, under any separator.
  std::optional<Layout> by_name() const {
    struct Candidate {
      Layout layout;
      std::size_t offset = none;
      std::size_t merit = 0;  // Two for each name, and one for looking like a table.
    } best;
    const std::size_t all = 2 * request_.names.size();
    bool searched_all = true;
    for (const char separator : separators_) {
      const std::size_t rows = each_row(start_, separator, header_rows, [&](const SplitRow& row) {
        Candidate next{with_header(row, separator), offset_of(row.text)};
        if (next.layout.first_row > header_bytes) return false;
        for (const std::string& name : request_.names)
          next.merit += fields_named(next.layout, name).empty() ? 0U : 2U;
        if (next.merit != all && row.width > 1 && !row.fields[1].empty()) ++next.merit;
        // Unless tabs part the row, one beside a name passes for a space. So the wider split wins.
        const bool wider = next.offset == best.offset && row.width > best.layout.width;
        if (next.merit > best.merit ||
            (next.merit == best.merit && (next.offset < best.offset || wider)))
          best = std::move(next);
        return best.merit != all || offset_of(row.text) < best.offset;
      });
      searched_all = searched_all && rows == header_rows;
    }
    if (best.merit != all && !searched_all && !ended_ && head_.size() < header_bytes)
      return std::nullopt;

    for (const std::string& name : request_.names) {
      const std::vector<std::size_t> fields = fields_named(best.layout, name);
      if (fields.size() == 1) {
        best.layout.fields.push_back(fields[0]);
        continue;
      }
      std::string problem = fields.empty()
                                ? "no header in the first 100 rows and 1 MiB has this name"
                                : "the header has this name more than once";
      for (std::size_t i = 0; i < smaller(best.layout.header.size(), 200); ++i)
        problem += (i == 0 ? "; the columns are " : ", ") + shown(best.layout.header[i]);
      fail(best.offset == none ? start_ : best.offset, name, problem);
    }
    if (request_.names.size() == 1) refuse_title(best.layout, best.offset);
    return std::move(best.layout);
  }

  // A lone name that matches only nearly may be a word in a title above the true header.
  void refuse_title(const Layout& layout, std::size_t offset) const {
    const std::string& name = request_.names[0];
    const std::string& near = layout.header[layout.fields[0]];
    if (near == name) return;
    each_row(layout.first_row, layout.separator, header_rows, [&](const SplitRow& row) {
      const std::vector<std::string> cells = with_header(row, layout.separator).header;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i == layout.fields[0] || cells[i] != name) continue;
        fail(offset, name,
             "the header may be this row, with " + shown(near) +
                 ", or a later one with the exact name: spell the name as here, or name a second "
                 "column");
      }
      return true;
    });
  }

  // As in Oslo;1,5.
  static bool has_decimal_commas(std::string_view row) noexcept {
    for (std::size_t at = row.find(','); at != none; at = row.find(',', at + 1)) {
      if (at == 0 || at + 1 == row.size() || !is_digit(row[at - 1]) || !is_digit(row[at + 1]))
        return false;
    }
    return row.find_first_of(";\t") != none;
  }

  // With no names to go by, the separator is the one that gives the first rows one width.
  std::optional<Layout> by_position() const {
    const std::size_t last =
        *std::max_element(request_.positions.begin(), request_.positions.end());
    Layout layout{.separator = separators_[0], .first_row = start_};
    std::pair<bool, std::size_t> best_merit{};
    bool tied = false;
    for (const char separator : separators_) {
      std::vector<std::size_t> widths;
      bool decimals = separator == ',' && separators_.size() > 1;
      const std::size_t rows = each_row(start_, separator, sample_rows, [&](const SplitRow& row) {
        decimals = decimals && has_decimal_commas(row.text);
        if (row.flawed == none && row.width > 1) widths.push_back(row.width);
        return true;
      });
      if (rows == 0 && !has_enough()) return std::nullopt;
      std::size_t width = 0;
      std::size_t fits = 0;
      for (const std::size_t each : widths) {
        const auto count = static_cast<std::size_t>(std::count(widths.begin(), widths.end(), each));
        if (count > fits) width = each;
        fits = larger(fits, count);
      }
      if (fits == 0 || decimals || (last == 0 && 2 * widths.size() <= rows)) continue;
      const std::pair merit(width > last, sample_rows + fits - rows);
      if (merit < best_merit) continue;
      tied = merit == best_merit;
      best_merit = merit;
      layout = {.separator = separator, .width = width, .first_row = start_};
    }
    if (tied)
      fail(start_, "",
           "more than one of , ; tab and | may part the fields: set CsvFormat::separator");

    std::size_t offset = start_;
    const std::size_t rows = each_row(start_, layout.separator, 1, [&](const SplitRow& row) {
      offset = offset_of(row.text);
      if (request_.format.header) layout = with_header(row, layout.separator);
      return true;
    });
    if (rows == 0) fail(offset, "", "the first row has a quote that is not closed, or is too long");
    if (last >= layout.width) {
      fail(offset, std::to_string(last),
           "there is no such column: the positions are 0 to " + std::to_string(layout.width - 1));
    }
    layout.fields = request_.positions;
    return layout;
  }

  // The header and the rows may differ by a separator at the end, if most of the first rows do.
  bool settle_width(Layout& layout) const {
    std::size_t same = 0;
    std::size_t more = 0;
    std::size_t fewer = 0;
    const std::size_t rows =
        each_row(layout.first_row, layout.separator, sample_rows, [&](const SplitRow& row) {
          if (row.width == layout.width) ++same;
          if (row.width == layout.width + 1 && row.last.empty()) ++more;
          if (row.width == layout.width - 1) ++fewer;
          return true;
        });
    const bool may_drop =
        layout.header.back().empty() &&
        std::count(layout.fields.begin(), layout.fields.end(), layout.width - 1) == 0;
    if (may_drop && fewer > same) {
      --layout.width;
    } else if (more > same) {
      ++layout.width;
      layout.trailing = true;
    }
    return rows != 0 || has_enough();
  }

  const std::string& path_;
  const Request& request_;
  std::string_view head_;
  bool ended_;
  std::size_t start_ = 0;
  std::string separators_ = ",;\t|";
};

// read_more(n) appends up to n bytes to `head`, and returns false at the end of the file.
inline Layout read_layout(const std::string& path, const Request& request, std::string& head,
                          FunctionRef<bool(std::size_t)> read_more) {
  for (;;) {
    const bool ended = !read_more(larger(head.size(), 16 * kibibyte));
    if (ended) head += '\n';
    if (std::optional<Layout> layout = LayoutFinder(path, request, head, ended).find())
      return std::move(*layout);
  }
}

}  // namespace mapside::detail::csv
