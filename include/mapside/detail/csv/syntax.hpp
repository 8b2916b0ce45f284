// The syntax of a row, one byte at a time. marks.hpp has the same for 64 bytes at once.
//
// CR and LF each end a row, so CRLF ends a row and an empty one. A quote opens a field only as its
// first byte, spaces aside, and is text elsewhere. In a quoted field, two quotes are one and a lone
// one closes. A comment is a row with no fields, in which quotes mean nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../base/sizes.hpp"
#include "../cells/text.hpp"

namespace mapside::detail::csv {

inline constexpr std::string_view usual_separators = ",;\t|";

struct Syntax {
  [[nodiscard]] constexpr bool is_quote(char byte) const noexcept {
    return byte == quote && quote != 0;
  }

  char separator = ',';
  char quote = '"';  // Each of these two is 0 if there is none.
  char comment = 0;
};

constexpr bool is_newline(char byte) noexcept { return byte == '\n' || byte == '\r'; }

// Excel takes such a first line for an instruction, and so does from_csv.
constexpr bool names_separator(std::string_view line) noexcept {
  return equal_ignoring_case(line.substr(0, 4), "sep=");
}

// Copies what was between a field's quotes, with each pair of quotes as one. Returns the length.
inline std::size_t undouble(std::string_view inner, char quote, char* out) noexcept {
  std::size_t length = 0;
  for (std::size_t at = 0; at < inner.size(); at += inner[at] == quote ? 2U : 1U)
    out[length++] = inner[at];
  return length;
}

// One row, taken apart.
struct SplitRow {
  static constexpr std::size_t none = std::string_view::npos;

  // Splits the row at the start of `rest`, and keeps at most `most` fields. Returns false if `rest`
  // ends first, in which case the unfinished field is the last.
  bool split(std::string_view rest, Syntax syntax, std::size_t most = unbounded) {
    fields.clear();
    width = 0;
    flawed = none;
    if (syntax.comment != 0 && rest.starts_with(syntax.comment)) {
      last = text = rest.substr(0, rest.find_first_of("\r\n"));
      return text.size() != rest.size();
    }
    const auto is_quote_at = [&](std::size_t at) {
      return at < rest.size() && syntax.is_quote(rest[at]);
    };
    for (std::size_t begin = 0, at = 0;; begin = ++at) {
      while (at < rest.size() && is_space(rest[at]) && rest[at] != syntax.separator) ++at;
      const bool quoted = is_quote_at(at);
      if (quoted) begin = at;
      while (is_quote_at(at)) at = smaller(rest.find(syntax.quote, at + 1), rest.size() - 1) + 1;
      const std::size_t closed = at;
      while (at < rest.size() && rest[at] != syntax.separator && !is_newline(rest[at])) ++at;

      const bool sound = quoted && trimmed(rest.substr(closed, at - closed)).empty();
      if (quoted && !sound && flawed == none) flawed = width;
      last = rest.substr(begin, (sound ? closed : at) - begin);
      if (++width <= most) fields.push_back(last);
      if (at == rest.size() || rest[at] != syntax.separator) {
        text = rest.substr(0, at);
        return at != rest.size();
      }
    }
  }

  [[nodiscard]] bool is_comment() const noexcept { return width == 0; }
  [[nodiscard]] bool is_separators() const noexcept {
    return width > 1 && text.size() + 1 == width;
  }
  [[nodiscard]] bool is_spaces() const noexcept {
    return width == 1 && text.find_first_not_of(' ') == none;
  }

  std::string_view text;                 // Without the line break.
  std::vector<std::string_view> fields;  // With their quotes, but not the spaces around those.
  std::string_view last;
  std::size_t width = 0;
  std::size_t flawed = none;  // The first field that has text after its closing quote.
};

}  // namespace mapside::detail::csv
