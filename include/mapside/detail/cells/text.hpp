// Small questions about the text of a cell, and how it is shown in a message.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../base/sizes.hpp"

namespace mapside::detail {

// What is wrong with a field, as it follows the field in a message. Null if nothing is.
using Problem = const char*;

constexpr bool is_space(char byte) noexcept { return byte == ' ' || byte == '\t'; }
constexpr bool is_digit(char byte) noexcept { return byte >= '0' && byte <= '9'; }

constexpr std::string_view trimmed(std::string_view text) noexcept {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept {
  const auto lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte; };
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (lower(a[i]) != lower(b[i])) return false;
  }
  return true;
}

constexpr std::size_t leading_digits(std::string_view text) noexcept {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return count;
}

// The start of a field in quotes, fit for a message.
inline std::string shown(std::string_view field) {
  std::size_t length = smaller(field.size(), 80);
  while (length > 76 && length < field.size() && (field[length] & 0xc0) == 0x80) --length;
  std::string text = "'";
  for (const char byte : field.substr(0, length))
    text += (static_cast<unsigned char>(byte) < ' ' && byte != '\t') || byte == '\x7f' ? '?' : byte;
  return text + (length < field.size() ? "...'" : "'");
}

}  // namespace mapside::detail
