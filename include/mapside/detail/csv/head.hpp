// Head: the bytes that have been read of a file's start, as rows under any separator.
//
// It notes whether anything has looked past its end. An answer counts only if nothing has, so none
// depends on how fast a pipe delivers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../base/sizes.hpp"
#include "../io/text_formats.hpp"
#include "../meta/function_ref.hpp"
#include "format.hpp"
#include "marks.hpp"
#include "request.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

class Head {
 public:
  static constexpr std::size_t none = std::string_view::npos;
  static constexpr std::size_t header_bytes = mebibyte;

  // If the file has `ended`, the text ends with a line break.
  Head(const std::string& path, const Request& request, std::string_view text, bool ended)
      : path_(path),
        format_(request.format),
        text_(text.substr(0, header_bytes + request.sizes.longest())),
        ended_(ended && text_.size() == text.size()),
        complete_(ended || text_.size() < text.size()) {}

  // Refuses what is not text, and skips a byte order mark and Excel's line that names the
  // separator.
  void read_preamble() {
    if (text_.size() < longest_signature && text_.find('\n') == none) note_end();
    if (const char* const problem = why_not_text(text_))
      fail(0, "", std::string("the file ") + problem);

    std::erase(separators, format_.quote);
    std::erase(separators, format_.comment);
    start = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    const std::size_t end = text_.find_first_of("\r\n");
    if (end == none) note_end();
    std::string_view line = text_.substr(start, end - start);
    if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
    if (end != none && line.size() >= 5 && names_separator(line) && line[4] != format_.quote &&
        line.find_first_not_of(line[4], 4) == none) {
      separators.assign(1, line[4]);
      start = end + 1;
    }
    if (format_.separator != 0) separators.assign(1, format_.separator);
  }

  [[nodiscard]] Syntax syntax(char separator) const noexcept {
    return {separator, format_.quote, format_.comment};
  }

  // Whether it has only comments, line breaks, and bytes among `blanks`.
  bool has_only(const std::string& blanks) {
    for (std::size_t at = start; (at = text_.find_first_not_of(blanks + "\r\n", at)) != none;
         at = text_.find_first_of("\r\n", at)) {
      if (format_.comment == 0 || text_[at] != format_.comment) return false;
    }
    note_end();
    return true;
  }

  // Calls use(row) for up to `most` rows that are not blank, until it returns false. Only the first
  // may start beyond header_bytes. Returns how many it met.
  std::size_t each_row(std::size_t at, char separator, std::size_t most,
                       FunctionRef<bool(const SplitRow&)> use) {
    std::size_t count = 0;
    for (SplitRow row; count < most && (count == 0 || at < header_bytes);
         at += row.text.size() + 1) {
      if (!row.split(text_.substr(at), syntax(separator), header_bytes)) {
        note_end();
        break;
      }
      if (row.is_comment() || row.is_spaces() || (row.is_separators() && !counts_separators))
        continue;
      ++count;
      if (!use(row)) break;
    }
    return count;
  }

  // Whether the first line ends in CR CR LF, as where a program and Windows have each added a CR.
  bool doubles_returns() {
    const std::string_view own = text_.substr(0, text_.size() - (ended_ ? 1 : 0));
    const std::string_view ending = own.substr(smaller(own.find_first_of("\r\n"), own.size()), 3);
    if (ending.size() < 3 && ending.find_first_not_of('\r') == none) note_end();
    return ending == "\r\r\n";
  }

  [[nodiscard]] std::size_t offset_of(const SplitRow& row) const noexcept {
    return static_cast<std::size_t>(row.text.data() - text_.data());
  }
  [[nodiscard]] std::size_t size() const noexcept { return text_.size(); }
  [[nodiscard]] bool is_whole_file() const noexcept { return ended_; }

  [[noreturn]] void fail(std::size_t offset, const std::string& column,
                         const std::string& problem) const {
    LineCounter lines;
    lines.add(text_.substr(0, offset));
    throw RowError(path_, lines.line, column, problem);
  }

  std::size_t start = 0;                     // Past the preamble.
  std::string separators{usual_separators};  // Those that may be the file's.
  bool counts_separators = false;            // Whether a row of them alone is one.
  bool wants_more = false;

 private:
  void note_end() noexcept { wants_more = !complete_; }

  const std::string& path_;
  const CsvFormat& format_;
  std::string_view text_;
  bool ended_;
  bool complete_;
};

}  // namespace mapside::detail::csv
