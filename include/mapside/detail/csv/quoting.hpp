// Quoting: what a cell needs so that it is read back as itself, and no spreadsheet runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../cells/numbers.hpp"
#include "../io/text_formats.hpp"
#include "column_reading.hpp"
#include "format.hpp"
#include "guard.hpp"
#include "syntax.hpp"

namespace mapside::detail::csv {

// The cells that it returns last until the next call.
class Quoting {
 public:
  Quoting(const CsvFormat& format, std::size_t columns)
      : format_(format),
        separator_(format.separator == 0 ? ',' : format.separator),
        alone_(columns == 1) {
    for (const char byte : {separator_, '\n', '\r'}) add_kind(byte, needs_quotes | needs_review);
    // Zeros pass for UTF-16 unless they are quoted, and stand for "none" in the format.
    for (const char byte : {format.quote, format.comment, '\0'})
      add_kind(byte, needs_quotes | needs_review);
    // With no names in a row to go by, a reader could take any of these for the separator.
    if (format.separator == 0 && (!format.header || alone_)) {
      for (const char byte : usual_separators) add_kind(byte, needs_quotes | needs_review);
    }
    for (const char byte : cell_breaks) add_kind(byte, needs_review);
    for (const std::string_view sign : formula_signs) add_kind(sign[0], leads_to_review);
    for (const char byte : {guard_mark, ' ', '\\'}) add_kind(byte, leads_to_review);

    reviews_values_ = !format.nulls.empty() || (separator_ == ';' && format.decimal == 0) ||
                      has_special("0123456789+-.:TZaefilnrstuN") ||
                      (format.decimal == ',' && has_special(","));
    if (!format.nulls.empty() && has_special(format.nulls[0]))
      fail<std::invalid_argument>("mapside: to_csv cannot write a null that would need quotes");
  }

  [[nodiscard]] char separator() const noexcept { return separator_; }
  // False if no number, time or bool needs anything.
  [[nodiscard]] bool reviews_values() const noexcept { return reviews_values_; }

  void leave_start() noexcept {
    at_start_ = false;
    reviews_texts_ = !format_.nulls.empty();
  }

  // Returns whether the copy will do as a cell.
  MAPSIDE_ALWAYS_INLINE bool copy_if_plain(std::string_view text, char* out) const noexcept {
    unsigned kinds = 0;
    for (const char byte : text) {
      kinds |= kind_of(byte);
      *out++ = byte;
    }
    return !text.empty() && !reviews_texts_ &&
           ((kinds & needs_review) | (kind_of(text[0]) & leads_to_review)) == 0;
  }

  // A reader that goes by position has only the look of the header to tell the separator by.
  std::string_view of_name(std::string_view name) {
    return of_text(name, false,
                   format_.separator == 0 && name.find_first_of(usual_separators) != name.npos);
  }

  MAPSIDE_NOINLINE std::string_view of_text(std::string_view text, bool nullable,
                                            bool wants_quotes = false) {
    const bool first = at_start_;
    leave_start();
    if (!format_.verbatim) {
      guard(text, separator_, guarded_);
      // Quotes back up a guard within the text.
      wants_quotes = wants_quotes || !guarded_.ends_with(text);
      text = guarded_;
    }
    // Quotes do not hide this line from a reader.
    const bool instructs = first && names_separator(text);
    if (instructs && alone_ && text.size() == 5)
      throw std::range_error("mapside: to_csv cannot start a verbatim file with " + shown(text));
    // The last is the end of the data to PostgreSQL.
    wants_quotes = wants_quotes || text.empty() || text == "\\.";
    const bool needs =
        has_special(text) || instructs || (nullable && text.empty()) ||
        is_listed_null(text, format_) || (alone_ && text.find_first_not_of(' ') == text.npos) ||
        (first && (text.starts_with(byte_order_mark) || why_not_text(text) != nullptr));
    return needs || (wants_quotes && format_.quote != 0) ? quoted(text) : text;
  }

  MAPSIDE_NOINLINE std::string_view of_value(std::string_view text) {
    if (is_listed_null(text, format_))
      throw std::range_error("mapside: to_csv met " + shown(text) +
                             ", which is a spelling of null");
    guarded_ = text;
    // Among semicolons, 1.234 has two readings and 1.2340 has one.
    if (separator_ == ';' && format_.decimal == 0 && Spelling::has_two_readings(text))
      guarded_ += '0';
    return has_special(guarded_) ? quoted(guarded_) : guarded_;
  }

  [[noreturn]] MAPSIDE_COLD static void refuse(const std::string& what) {
    throw std::range_error("mapside: to_csv met " + what +
                           ", which cannot be read back unless CsvFormat::quote is set");
  }

 private:
  static constexpr unsigned needs_quotes = 1;
  static constexpr unsigned needs_review = 2;
  static constexpr unsigned leads_to_review = 4;  // As a text's first byte.

  [[nodiscard]] unsigned kind_of(char byte) const noexcept {
    return kinds_[static_cast<unsigned char>(byte)];
  }
  void add_kind(char byte, unsigned kind) noexcept {
    kinds_[static_cast<unsigned char>(byte)] = static_cast<std::uint8_t>(kind_of(byte) | kind);
  }

  [[nodiscard]] bool has_special(std::string_view text) const noexcept {
    unsigned kinds = 0;
    for (const char byte : text) kinds |= kind_of(byte);
    return (kinds & needs_quotes) != 0;
  }

  std::string_view quoted(std::string_view text) {
    const char quote = format_.quote;
    if (quote == 0) refuse(shown(text));
    quoted_ = quote;
    for (std::size_t at = 0; (at = text.find(quote)) != text.npos; text.remove_prefix(at + 1))
      quoted_.append(text.substr(0, at + 1)) += quote;
    return quoted_.append(text) += quote;
  }

  const CsvFormat& format_;
  char separator_;
  bool alone_;  // There is one column.
  bool at_start_ = true;
  bool reviews_texts_ = true;
  bool reviews_values_;
  std::uint8_t kinds_[256] = {};
  std::string guarded_;
  std::string quoted_;
};

}  // namespace mapside::detail::csv
