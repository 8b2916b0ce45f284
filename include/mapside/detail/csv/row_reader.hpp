// RowReader: converts the rows that start within a stretch of a Table, a batch at a time.
//
// A batch is indexed at once and converted column by column. If anything in it is out of the
// ordinary, its rows are taken one by one instead, and only then is an error made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "cells.hpp"
#include "faults.hpp"
#include "find_layout.hpp"
#include "format.hpp"
#include "marks.hpp"
#include "syntax.hpp"
#include "table.hpp"

namespace mapside::detail::csv {

class RowReader : Pinned {
 public:
  // Gives the evidence for a column that was asked for.
  using Search = Evidence (*)(const TablePart&, const Request&, std::size_t column, Examine);

  // The part outlives this object.
  RowReader(const TablePart& part, const Request& request, Search search)
      : request_(request),
        listed_(part.table->file->listed),
        layout_(part.table->file->layout),
        keeps_empty_lines_(request.columns.all_optional && layout_.width == 1),
        table_(part, request.sizes),
        end_(part.end),
        loaded_(table_.first_row_in(part.begin, part.end)),
        ends_(layout_.width + batch_fields + FieldIndex::spare_fields) {
    if (keeps_empty_lines_ && loaded_ != 0) table_.read(loaded_ - 1, &text_[at_ - 1], 1);
    for (std::size_t column = 0; column < layout_.fields.size(); ++column) {
      readings_.emplace_back(
          request.format, layout_.syntax.separator, [this, &part, search, column](Examine examine) {
            return search({part.table, 0, 0, table_.file()}, request_, column, examine);
          });
    }
  }

  [[nodiscard]] bool is_done() const noexcept { return offset_of(at_) >= end_; }

  // See decode/pass.hpp.
  std::size_t next(const Batch& batch, ReportBadRow on_bad_row) {
    if (at_ == filled_) load();
    const std::size_t count = offset_of(at_) < singly_until_ ? 0 : convert_together(batch);
    return count != 0 ? count : convert_singly(batch, on_bad_row);
  }

 private:
  static constexpr std::size_t batch_fields = 2048;

  [[nodiscard]] std::uint64_t offset_of(std::size_t at) const noexcept {
    return loaded_ - (filled_ - at);
  }

  // Keeps the unfinished row and the byte before it, and reads on. A file that has grown is read
  // past its listed size, so a row that was half written then is not cut short. The end of the file
  // is followed by a line break.
  void load() {
    table_.publish_row_start(offset_of(at_));
    const std::size_t kept = filled_ - at_;
    // Past the end, little is read at first: most rows are short.
    const std::uint64_t ahead = (loaded_ < end_ ? end_ - loaded_ : 0) + request_.sizes.first_look;
    std::size_t wanted =
        ahead < request_.sizes.read ? static_cast<std::size_t>(ahead) : request_.sizes.read;
    wanted = larger(wanted, smaller(kept, request_.sizes.longest() + 1 - kept));

    std::memmove(&text_[padding - 1], &text_[at_ - 1], kept + 1);
    if (const std::size_t needed = kept + wanted + 2 * padding; text_.size() < needed)
      text_.resize(needed + kibibyte);
    std::size_t count = table_.read(loaded_, &text_[padding + kept], wanted);
    ended_ = count < wanted;
    if (ended_) text_[padding + kept + count++] = '\n';
    at_ = padding;
    filled_ = padding + kept + count;
    loaded_ += count;
  }

  // Room for copies of the fields in this text, if any may need one.
  char* room_to_unescape(std::string_view text, bool doubled) {
    if (!doubled && (request_.format.verbatim || text.find(guard_mark) == text.npos))
      return nullptr;
    if (unescaped_.size() < text_.size()) unescaped_.resize(text_.size());
    return unescaped_.data();
  }

  [[nodiscard]] FieldCursor cursor(const std::uint32_t* before, std::size_t before_step,
                                   const std::uint32_t* ends) const noexcept {
    const auto quote = static_cast<unsigned char>(layout_.syntax.quote);
    return {text_.data(), before, before_step, ends, layout_.width, quote == 0 ? 256U : quote};
  }

  // An empty line starts here, and not the rest of a line ending.
  [[nodiscard]] bool is_empty_line(std::size_t at) const noexcept {
    return text_[at - 1] != '\r' || !layout_.continues_ending(text_[at]);
  }

  // Returns 0 if the rows must be taken singly.
  std::size_t convert_together(const Batch& batch) {
    const std::size_t width = layout_.width;
    std::size_t length = smaller(filled_ - at_, request_.sizes.longest());
    if (const std::uint64_t left = end_ - offset_of(at_); left < length)
      length = static_cast<std::size_t>(left);
    FieldIndex index{layout_.syntax, ends_.data(), width + batch_fields,
                     batch_rows - FieldIndex::spare_rows};
    index.build(text_.data(), static_cast<std::uint32_t>(at_),
                static_cast<std::uint32_t>(at_ + length));
    singly_until_ = offset_of(index.reached);
    if (index.rows == 0 || index.unusual || index.fields < index.rows * width) return 0;

    std::uint32_t before[batch_rows];
    if (!find_rows(index.rows, before)) return 0;

    char* const room = room_to_unescape({&text_[at_], index.reached - at_}, index.doubled);
    for (const auto& column : batch) {
      const std::uint32_t* const ends = &ends_[layout_.fields[column.asked]];
      const bool first = ends == ends_.data();
      const Fields fields{cursor(first ? before : ends - 1, first ? 1 : width, ends), index.rows,
                          room, readings_[column.asked]};
      if (column.convert(fields, column.target) != nullptr) return 0;
    }
    at_ = ends_[index.rows * width - 1] + std::size_t{1};
    singly_until_ = 0;
    return index.rows;
  }

  // Notes the offset before each indexed row. If every width-th field ends a row, and there are no
  // other row ends, all rows have the width.
  MAPSIDE_NOINLINE bool find_rows(std::size_t rows, std::uint32_t* before) const noexcept {
    const char* const text = text_.data();
    const char separator = layout_.syntax.separator;
    const bool keeps_empty_lines = keeps_empty_lines_;
    const std::size_t width = layout_.width;
    const std::size_t blank_length = request_.columns.all_optional ? 0 : width;
    const std::uint32_t* const ends = ends_.data();
    std::size_t previous = at_ - 1;
    for (std::size_t row = 0, last = width - 1; row < rows; ++row, last += width) {
      // One comparison rules out most bytes.
      while (static_cast<unsigned char>(text[previous + 1]) <= '\r' &&
             is_newline(text[previous + 1])) [[unlikely]] {
        ++previous;
        if (keeps_empty_lines && is_empty_line(previous)) return false;
      }
      const std::size_t end = ends[last];
      if (text[end] == separator || end - previous <= blank_length) return false;
      before[row] = static_cast<std::uint32_t>(std::exchange(previous, end));
    }
    for (std::size_t last = width - 1; layout_.trailing && last < rows * width; last += width) {
      if (ends[last - 1] + 1 != ends[last]) return false;
    }
    return true;
  }

  // Returns the rows so far before it loads text or reports an error.
  std::size_t convert_singly(const Batch& batch, ReportBadRow on_bad_row) {
    std::size_t count = 0;
    while (count < batch_rows && offset_of(at_) < singly_until_ && offset_of(at_) < end_) {
      const std::string_view rest(&text_[at_], filled_ - at_);
      const bool whole = row_.split(rest, layout_.syntax, layout_.width + 1);
      // The line break that was added to the file is no part of an unfinished row.
      const bool too_long =
          row_.text.size() - (!whole && ended_ ? 1 : 0) > request_.sizes.longest();
      if (count != 0 && (!whole || too_long)) break;
      if (too_long) refuse_long_row();
      if (!whole && !ended_) {
        load();
        continue;
      }
      if (has_row()) {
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

  // Spaces alone are a field only where rows have just one.
  [[nodiscard]] bool has_row() const noexcept {
    if (row_.text.empty()) return keeps_empty_lines_ && is_empty_line(at_);
    if (row_.is_separators()) return request_.columns.all_optional;
    return !row_.is_comment() && (layout_.width == 1 || !row_.is_spaces());
  }

  Fault convert_row(const Batch& batch, std::size_t slot, bool whole) {
    if (Fault fault = fault_of_syntax(row_, whole, layout_, request_.format);
        !fault.problem.empty())
      return fault;
    for (const auto& column : batch) {
      const std::size_t index = layout_.fields[column.asked];
      const std::string_view field =
          index < row_.width ? row_.fields[index] : row_.text.substr(row_.text.size());
      const auto before = static_cast<std::uint32_t>(field.data() - 1 - text_.data());
      const auto end = static_cast<std::uint32_t>(before + 1 + field.size());
      const FieldCursor at = cursor(&before, 0, &end);
      const Fields fields{at, 1, room_to_unescape(field, at.is_quoted()), readings_[column.asked]};
      if (const Problem problem = column.convert(fields, column.target.from(slot)))
        return {index, shown(field) + ' ' + problem};
    }
    return {};
  }

  [[noreturn]] void refuse_long_row() {
    const Sizes& sizes = request_.sizes;
    throw error({larger(row_.width, 1) - 1,
                 shown(row_.last) + " is in a row of more than " +
                     in_binary_units(sizes.longest()) +
                     (sizes.held < sizes.row ? cure_for_long_record : ": is a quote not closed?")});
  }

  RowError error(const Fault& fault) {
    if (!named_)
      named_ = table_.file() == nullptr ? layout_ : read_layout(listed_, *table_.file(), request_);
    return {listed_.path, table_.line_at(offset_of(at_)), named_->name_of(fault.field),
            fault.problem + hint_of_comment(row_)};
  }

  const Request& request_;
  const ListedFile& listed_;
  const Layout& layout_;
  std::optional<Layout> named_;  // With its header, which a file's does not keep.
  bool keeps_empty_lines_;
  OpenTable table_;
  std::uint64_t end_;
  std::uint64_t loaded_;  // The offset in the table of text_[filled_].
  std::uint64_t singly_until_ = 0;
  bool ended_ = false;
  std::string text_ = std::string(padding, '\0');
  std::size_t at_ = padding;  // The start of the next row.
  std::size_t filled_ = padding;
  std::string unescaped_;
  std::vector<std::uint32_t> ends_;
  std::vector<ColumnReading> readings_;
  SplitRow row_;
};

}  // namespace mapside::detail::csv
