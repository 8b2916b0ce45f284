// The apostrophe that keeps a spreadsheet from running text as a formula, and its removal.
//
// A spreadsheet that expects another separator starts a cell within a field, so a guard may go
// after any usual separator or line break. Text that already has apostrophes there gets one more,
// so that removal is the exact inverse.
//
// In '-b', the first apostrophe pairs with a later one, and is a quotation mark. It is left alone,
// and so the guard of -b' is two apostrophes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "syntax.hpp"

namespace mapside::detail::csv {

inline constexpr char guard_mark = '\'';
inline constexpr std::string_view cell_breaks = ",;\t\r\n";
// OWASP's list for CSV injection. The full-width signs are in UTF-8.
inline constexpr std::string_view formula_signs[] = {
    "=", "+", "-", "@", "\xef\xbc\x9d", "\xef\xbc\x8b", "\xef\xbc\x8d", "\xef\xbc\xa0"};
inline constexpr std::string_view formula_controls("\t\r\n\0", 4);

// Whether a cell may start at `at`, and would be run but for any guards that it has.
inline bool could_run(std::string_view text, std::size_t at) noexcept {
  constexpr std::size_t none = std::string_view::npos;
  if (at != 0 && cell_breaks.find(text[at - 1]) == none) return false;
  const std::size_t first = text.find_first_not_of(at == 0 ? "' " : "'\"", at);
  if (first == none) return false;
  std::string_view cell = text.substr(first);
  if (at == 0 && (formula_controls.find(cell[0]) != none || names_separator(cell))) return true;

  bool has_sign = false;
  for (const std::string_view sign : formula_signs) has_sign = has_sign || cell.starts_with(sign);
  if (!has_sign) return false;
  if (at != 0) {
    const char ends[] = {text[at - 1], '\r', '\n'};
    cell = cell.substr(0, cell.find_first_of({ends, sizeof ends}));
  }
  // Signs alone and a negative number are no formula.
  return cell.size() != 1 && cell.find_first_not_of("+-/ '") != none &&
         (cell[0] != '-' || cell.find_first_not_of("0123456789.", 1) != none);
}

inline std::size_t marks_at(std::string_view text, std::size_t at) noexcept {
  return text.find_first_not_of(guard_mark, at) - at;
}

// Whether the apostrophes in the rest of the cell are odd in number.
inline bool has_closing_mark(std::string_view text, std::size_t at) noexcept {
  const std::string_view rest = text.substr(at + marks_at(text, at));
  return std::ranges::count(rest.substr(0, rest.find_first_of(cell_breaks)), guard_mark) % 2 == 1;
}

// Quotes are enough to keep the file's own separator from starting a cell.
inline void guard(std::string_view text, char separator, std::string& out) {
  out.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((at == 0 || text[at - 1] != separator || text[at] == guard_mark) && could_run(text, at)) {
      const std::size_t marks = marks_at(text, at);
      out.append(marks < 2 && has_closing_mark(text, at) ? 2 - 2 * marks : 1, guard_mark);
    }
    out += text[at];
  }
}

// Returns the length. `out` may be the text itself, since writing stays behind reading and so
// leaves the byte before `at` as it was.
inline std::size_t unguard(std::string_view text, char* out) noexcept {
  std::size_t length = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == guard_mark && could_run(text, at)) {
      const std::size_t marks = marks_at(text, at);
      at += marks < 3 && has_closing_mark(text, at) ? 2 * marks - 2 : 1;
    }
    out[length++] = text[at];
  }
  return length;
}

}  // namespace mapside::detail::csv
