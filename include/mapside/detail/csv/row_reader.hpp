// RowReader: converts the rows that start within a stretch of a Table, a batch at a time.
//
// A batch is indexed at once and converted column by column. If anything in it is out of the
// ordinary, its rows are taken one by one instead, and only then is an error made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../csv_format.hpp"
#include "../base/attributes.hpp"
#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "cells.hpp"
#include "marks.hpp"
#include "syntax.hpp"
#include "table.hpp"

namespace mapside::detail::csv {

// An array of batch_rows rows of some type, which a reader assigns to.
struct Batch {
  char* rows;
  std::size_t stride;
  std::vector<Column> columns;
};

struct TablePart {
  std::shared_ptr<Table> table;
  std::uint64_t begin;
  std::uint64_t end;
};

class RowReader : Pinned {
 public:
  RowReader(const TablePart& part, const Request& request)
      : request_(request),
        path_(part.table->file.path),
        layout_(part.table->layout),
        table_(*part.table, request.sizes),
        end_(part.end),
        loaded_(table_.first_row_in(part.begin, part.end)),
        ends_(layout_.width + batch_fields + FieldIndex::spare_fields) {}

  // Fills the batch and returns how many rows it has: none only at the end. Their views last until
  // the next call. on_bad_row(error) may throw, and otherwise the row is skipped.
  std::size_t next(const Batch& batch, FunctionRef<void(const CsvError&)> on_bad_row) {
    while (offset_of(at_) < end_) {
      if (at_ == filled_) load();
      std::size_t count = offset_of(at_) < singly_until_ ? 0 : convert_together(batch);
      if (count == 0) count = convert_singly(batch, on_bad_row);
      if (count != 0) return count;
    }
    return 0;
  }

 private:
  static constexpr std::size_t batch_fields = 2048;

  struct Fault {
    std::size_t field = 0;
    std::string problem = {};  // Empty if there is none.
  };

  [[nodiscard]] std::uint64_t offset_of(std::size_t at) const noexcept {
    return loaded_ - (filled_ - at);
  }

  // Keeps the unfinished row, and reads on. The file is followed by a line break.
  void load() {
    table_.publish_row_start(offset_of(at_));
    const std::size_t kept = filled_ - at_;
    // Past the end, little is read at first: most rows are short.
    const std::uint64_t ahead = (loaded_ < end_ ? end_ - loaded_ : 0) + request_.sizes.first_look;
    const std::uint64_t left = table_.size() - loaded_;
    std::size_t count =
        ahead < request_.sizes.read ? static_cast<std::size_t>(ahead) : request_.sizes.read;
    count = larger(count, smaller(kept, request_.sizes.row + 1 - kept));
    if (left < count) count = static_cast<std::size_t>(left);

    if (kept != 0) std::memmove(&text_[padding], &text_[at_], kept);
    if (const std::size_t needed = kept + count + 2 * padding + 1; text_.size() < needed)
      text_.resize(needed + kibibyte);
    table_.read(loaded_, &text_[padding + kept], count);
    if (count == left) text_[padding + kept + count++] = '\n';
    at_ = padding;
    filled_ = padding + kept + count;
    loaded_ += count;
  }

  [[nodiscard]] Fields fields_of(const std::uint32_t* before, std::size_t before_step,
                                 const std::uint32_t* ends, std::size_t count, bool doubled) {
    if (doubled && undoubled_.size() < text_.size()) undoubled_.resize(text_.size());
    return {{text_.data(), before, before_step, ends, layout_.width},
            count,
            doubled ? undoubled_.data() : nullptr,
            request_.format,
            {request_.format.decimal, layout_.separator}};
  }

  // Returns 0 if the rows must be taken singly.
  std::size_t convert_together(const Batch& batch) {
    const std::size_t width = layout_.width;
    std::size_t length = smaller(filled_ - at_, request_.sizes.row);
    if (const std::uint64_t left = end_ - offset_of(at_); left < length)
      length = static_cast<std::size_t>(left);
    FieldIndex index{layout_.separator, ends_.data(), width + batch_fields,
                     batch_rows - FieldIndex::spare_rows};
    index.build(text_.data(), static_cast<std::uint32_t>(at_),
                static_cast<std::uint32_t>(at_ + length));
    singly_until_ = offset_of(index.reached);
    if (index.rows == 0 || index.flawed || index.fields < index.rows * width) return 0;

    std::uint32_t before[batch_rows];
    if (!find_rows(index.rows, before)) return 0;

    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      const std::uint32_t* const ends = &ends_[layout_.fields[i]];
      const bool first = layout_.fields[i] == 0;
      const Fields fields =
          fields_of(first ? before : ends - 1, first ? 1 : width, ends, index.rows, index.doubled);
      const Column& column = batch.columns[i];
      if (column.convert(fields, batch.rows + column.offset, batch.stride) != nullptr) return 0;
    }
    at_ = ends_[index.rows * width - 1] + std::size_t{1};
    singly_until_ = 0;
    return index.rows;
  }

  // Notes the offset before each indexed row. If every width-th field ends a row, and there are no
  // other row ends, all rows have the width.
  MAPSIDE_NOINLINE bool find_rows(std::size_t rows, std::uint32_t* before) const noexcept {
    const char* const text = text_.data();
    const char separator = layout_.separator;
    const std::size_t width = layout_.width;
    const std::uint32_t* const ends = ends_.data();
    std::size_t previous = at_ - 1;
    for (std::size_t row = 0, last = width - 1; row < rows; ++row, last += width) {
      // One comparison rules out most bytes.
      while (static_cast<unsigned char>(text[previous + 1]) <= '\r' &&
             is_newline(text[previous + 1]))
        ++previous;
      const std::size_t end = ends[last];
      const bool blank = end - previous <= width;
      if (text[end] == separator || blank) return false;
      before[row] = static_cast<std::uint32_t>(std::exchange(previous, end));
    }
    for (std::size_t last = width - 1; layout_.trailing && last < rows * width; last += width) {
      if (ends[last - 1] + 1 != ends[last]) return false;
    }
    return true;
  }

  // Returns the rows so far before it loads text or reports an error.
  std::size_t convert_singly(const Batch& batch, FunctionRef<void(const CsvError&)> on_bad_row) {
    std::size_t count = 0;
    while (count < batch_rows && offset_of(at_) < singly_until_ && offset_of(at_) < end_) {
      const std::string_view rest(&text_[at_], filled_ - at_);
      const bool whole = row_.split(rest, layout_.separator, layout_.width + 1);
      // The line break that was added to the file is no part of an unfinished row.
      const bool at_end = loaded_ > table_.size();
      const bool too_long = row_.text.size() - (!whole && at_end ? 1 : 0) > request_.sizes.row;
      if (count != 0 && (!whole || too_long)) break;
      if (too_long) {
        throw error({row_.width - 1, shown(row_.last) + " is in a row of more than " +
                                         std::to_string(request_.sizes.row / mebibyte) +
                                         " MiB: is a quote not closed?"});
      }
      if (!whole && !at_end) {
        load();
        continue;
      }
      if (!row_.is_blank(layout_.width == 1)) {
        const Fault fault = convert_row(batch, count, whole);
        if (fault.problem.empty()) {
          ++count;
        } else if (count != 0) {
          break;
        } else {
          on_bad_row(error(fault));
        }
      }
      at_ += row_.text.size() + (whole ? 1 : 0);
    }
    return count;
  }

  Fault convert_row(const Batch& batch, std::size_t slot, bool whole) {
    if (!whole) {
      return {row_.width - 1,
              shown(row_.last) + " has a quote that is not closed before the end of the file"};
    }
    if (row_.flawed < row_.fields.size()) {
      return {row_.flawed,
              shown(row_.fields[row_.flawed]) +
                  " has text after its closing quote: is a quote missing, or not doubled?"};
    }
    const std::size_t named = layout_.width - (layout_.trailing ? 1 : 0);
    if (row_.width != layout_.width || (layout_.trailing && !row_.last.empty())) {
      const bool few = row_.width < layout_.width;
      return {smaller(row_.width, named),
              "the row " + shown(row_.text) + " has too " + (few ? "few" : "many") +
                  " fields: " + std::to_string(row_.width) + ", where the file has " +
                  std::to_string(named) + (layout_.trailing ? " and a separator at the end" : "") +
                  (few ? "" : "; the first extra one is " + shown(row_.fields[named]))};
    }
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      const std::string_view field = row_.fields[layout_.fields[i]];
      const auto before = static_cast<std::uint32_t>(field.data() - 1 - text_.data());
      const auto end = static_cast<std::uint32_t>(before + 1 + field.size());
      const Column& column = batch.columns[i];
      if (const Problem problem =
              column.convert(fields_of(&before, 0, &end, 1, field.starts_with('"')),
                             batch.rows + slot * batch.stride + column.offset, 0))
        return {layout_.fields[i], shown(field) + ' ' + problem};
    }
    return {};
  }

  CsvError error(const Fault& fault) {
    return {path_, table_.line_at(offset_of(at_)), layout_.name_of(fault.field), fault.problem};
  }

  const Request& request_;
  const std::string& path_;
  const Layout& layout_;
  OpenTable table_;
  std::uint64_t end_;
  std::uint64_t loaded_;  // The offset in the table of text_[filled_].
  std::uint64_t singly_until_ = 0;
  std::string text_;
  std::size_t at_ = padding;  // The start of the next row.
  std::size_t filled_ = padding;
  std::string undoubled_;
  std::vector<std::uint32_t> ends_;
  SplitRow row_;
};

}  // namespace mapside::detail::csv
