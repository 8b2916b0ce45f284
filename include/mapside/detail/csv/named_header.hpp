// NamedHeader: finds the first row that has every name, under any separator.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../cells/numbers.hpp"
#include "head.hpp"
#include "layout.hpp"
#include "request.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

class NamedHeader {
 public:
  NamedHeader(Head& head, const Request& request) noexcept
      : head_(head), format_(request.format), names_(request.columns.names) {}

  Layout find() && {
    search();
    for (const std::string& name : names_) {
      const std::vector<std::size_t> fields = cell::columns_named(layout_.header, name);
      if (fields.size() == 1) {
        layout_.fields.push_back(fields[0]);
        continue;
      }
      std::string problem = fields.empty()
                                ? "no header in the first 100 rows and 1 MiB has this name"
                                : "the header has this name more than once";
      for (std::size_t i = 0; i < smaller(layout_.header.size(), 200); ++i)
        problem += (i == 0 ? "; the columns are " : ", ") + shown(layout_.header[i]);
      head_.fail(offset_ == Head::none ? head_.start : offset_, name, problem);
    }
    // One word proves little: it may be a value below the true header, or a title above it.
    if (std::ranges::count(layout_.fields, layout_.fields[0]) == std::ssize(names_)) {
      refuse_value();
      refuse_title();
    }
    return std::move(layout_);
  }

 private:
  static constexpr std::size_t most_rows = 100;

  // Leaves the best row that there is.
  void search() {
    const std::size_t all = 2 * names_.size();
    std::size_t best = 0;  // Two for each name, and one for looking like a table.
    const bool wanted_more = head_.wants_more;
    for (const char separator : head_.separators) {
      head_.each_row(head_.start, separator, most_rows, [&](const SplitRow& row) {
        Layout next = with_header(head_, row, separator, format_);
        if (next.first_row > Head::header_bytes) return false;
        std::size_t merit = 0;
        for (const std::string& name : names_)
          merit += cell::columns_named(next.header, name).empty() ? 0U : 2U;
        if (merit != all && row.width > 1 && !row.fields[1].empty()) ++merit;
        // Unless tabs part the row, one beside a name passes for a space.
        const std::size_t offset = head_.offset_of(row);
        const bool parted = offset == offset_ && layout_.width == 1 && row.width > 1;
        if (merit > best || (merit == best && (offset < offset_ || parted))) {
          layout_ = std::move(next);
          offset_ = offset;
          best = merit;
        }
        return best != all || offset < offset_;
      });
    }
    // No row that is still to come can be an earlier one.
    if (best == all) head_.wants_more = wanted_more;
  }

  // The first counts even if it is empty, as above a column of row names.
  static std::size_t filled_cells(const SplitRow& row) noexcept {
    std::size_t count = 1;
    for (std::size_t i = 1; i < row.fields.size(); ++i)
      count += trimmed(row.fields[i]).empty() ? 0U : 1U;
    return count;
  }

  SplitRow header_under(char separator) {
    SplitRow header;
    head_.each_row(offset_, separator, 1, [&](const SplitRow& row) {
      header = row;
      return true;
    });
    return header;
  }

  static bool is_number(std::string_view field) {
    return Spelling().read(trimmed(field), '.') == nullptr;
  }

  // A row above it is as much like a header.
  void refuse_value() {
    if (offset_ == head_.start) return;
    for (const char separator : head_.separators) {
      const SplitRow header = header_under(separator);
      if (header.width <= 1 && separator != layout_.syntax.separator) continue;
      const bool has_number = std::ranges::any_of(header.fields, is_number);
      head_.each_row(head_.start, separator, most_rows, [&](const SplitRow& row) {
        if (head_.offset_of(row) >= offset_) return false;
        const std::size_t filled = filled_cells(row);
        // R writes no name for the first column.
        const bool as_wide = row.width > 1 && header.width - row.width <= 1;
        if (!(filled >= filled_cells(header) ||
              (as_wide && (has_number || 3 * filled > 2 * row.width))))
          return true;
        head_.fail(head_.offset_of(row), names_[0],
                   "the header may be this row, " + shown(row.text) +
                       ", which lacks the name, or a later one that has it: check the name, name a "
                       "second column, or set CsvFormat::comment to skip a title");
      });
    }
  }

  // A row below it has the name among others where it is alone, or spells it better.
  void refuse_title() {
    const std::string& name = names_[0];
    const std::string& found = layout_.header[layout_.fields[0]];
    const bool alone = filled_cells(header_under(layout_.syntax.separator)) == 1;
    if (!alone && found == name) return;
    for (const char separator :
         alone ? head_.separators : std::string(1, layout_.syntax.separator)) {
      head_.each_row(layout_.first_row, separator, most_rows, [&](const SplitRow& row) {
        const Layout later = with_header(head_, row, separator, format_);
        for (const std::size_t field : cell::columns_named(later.header, name)) {
          if (alone ? filled_cells(row) > 1
                    : field != layout_.fields[0] && later.header[field] == name) {
            head_.fail(offset_, name,
                       "the header may be this row, with " + shown(found) +
                           ", or a later one that has the name too: name a second column");
          }
        }
        return true;
      });
    }
  }

  Head& head_;
  const CsvFormat& format_;
  const std::vector<std::string>& names_;
  Layout layout_;
  std::size_t offset_ = Head::none;  // Of the header.
};

}  // namespace mapside::detail::csv
