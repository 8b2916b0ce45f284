// JsonFormat, and the Text (see decode/text_format.hpp) of JSON Lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../decode/file_rows.hpp"
#include "../decode/line_text.hpp"
#include "cells.hpp"
#include "paths.hpp"
#include "walker.hpp"

namespace mapside {

struct JsonFormat {
  OnBadRow on_bad_row = {};
};

namespace detail::json {

// A CheckStart. Each line of such a file would be a bad row, and on_bad_row would skip them all.
template <bool LinesAreArrays>
const char* why_not_json_lines(std::string_view start) {
  if (const char* const problem = why_not_text(start)) return problem;
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  const auto next_line = [&] {
    start.remove_prefix(smaller(start.find_first_not_of(" \t\r\n"), start.size()));
    const std::string_view text = start.substr(0, start.find_first_of("\r\n"));
    start.remove_prefix(text.size());
    return trimmed(text);
  };
  // One that is only cut short is followed by whole ones. What is at hand may end within a line.
  const auto next_goes_on = [&] {
    const std::string_view text = next_line();
    return text.find_first_of("\"]}") == 0 || (text.ends_with(',') && !start.empty());
  };
  const std::string_view line = next_line();
  if (line.starts_with('{') && !line.ends_with('}') && (next_goes_on() || next_goes_on()))
    return "has JSON that is spread over lines, and is not JSON Lines: convert it with jq -c .";
  if (!line.starts_with('[')) return nullptr;
  const std::string_view rest = trimmed(line.substr(1));
  if (!rest.empty() && (LinesAreArrays || rest.find_first_of("{[]\"") != 0)) return nullptr;
  return "is one JSON array, and not JSON Lines: convert it with jq -c '.[]'";
}

class Text : public LineText<> {
 public:
  struct Request {
    FileList<> files;
    JsonFormat format;
    cell::Selection columns;
    Paths paths{columns.names};
  };

  Text(const Request& request, const std::vector<FileStretch<>>& stretches, const ReadTerms& terms,
       bool steady)
      : LineText(request, stretches, terms, steady,
                 request.paths.root.next[0].index == unbounded ? why_not_json_lines<false>
                                                               : why_not_json_lines<true>,
                 true),
        request_(request) {}

  class Decoder {
   public:
    Decoder(const Text& text, const Part& part)
        : request_(text.request_), lines_(text, part), walker_(request_.paths) {}

    [[nodiscard]] bool is_done() const noexcept { return at_ == end_ && lines_.is_done(); }

    // Returns the rows so far before it reports an error.
    std::size_t next(const cell::Batch<Cells>& batch, ReportBadRow report) {
      if (at_ == end_) {
        at_ = 0;
        end_ = lines_.next(read_, report);
        if (end_ == 0) return 0;
      }
      const std::string_view last = read_.lines[end_ - 1];
      walker_.begin_batch(static_cast<std::size_t>(last.data() - read_.lines[at_].data()) +
                          last.size());
      std::size_t count = 0;
      for (; at_ != end_ && count < Cells::batch_rows; ++at_) {
        const std::string_view line = without_spaces(read_.lines[at_]);
        if (line.empty()) continue;
        if (const Walker::Fault* const fault =
                walker_.walk(line) ? convert(batch, count) : &walker_.fault()) {
          if (count != 0) break;
          report({lines_.path(),
                  lines_.number_of(at_),
                  fault->column == unbounded ? "" : request_.columns.names[fault->column],
                  fault->problem,
                  {.column = "field"}});
        } else {
          ++count;
        }
      }
      return count;
    }

   private:
    const Walker::Fault* convert(const cell::Batch<Cells>& batch, std::size_t row) {
      for (const auto& filler : batch) {
        const Value& value = walker_.value(request_.paths.ends[filler.asked]);
        if (const Problem problem = filler.convert(value, filler.target, row)) [[unlikely]] {
          const std::string what = value.kind == Value::missing  ? "it"
                                   : value.kind == Value::array  ? "an array"
                                   : value.kind == Value::object ? "an object"
                                                                 : shown(value.text);
          return &(fault_ = {what + ' ' + problem, filler.asked});
        }
      }
      return nullptr;
    }

    const Request& request_;
    LineText::Decoder lines_;
    LineBatch read_;
    std::size_t at_ = 0;
    std::size_t end_ = 0;
    Walker walker_;
    Walker::Fault fault_;
  };

 private:
  const Request& request_;
};

template <class Row>
using Rows = FileRows<TextFormat<Text>, cell::TypedRows<Cells, Row>>;

}  // namespace detail::json
}  // namespace mapside
