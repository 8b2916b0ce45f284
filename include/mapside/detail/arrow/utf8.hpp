// Arrow requires UTF-8 of text columns, of names and of error messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cells.hpp"

namespace mapside::detail::arrow {

// Refuses overlong forms, surrogates and whatever lies beyond U+10FFFF.
inline bool is_utf8(std::string_view text) noexcept {
  for (std::size_t at = 0; at < text.size();) {
    if (text.size() - at >= 8 &&
        (arrow::load<std::uint64_t>(text.data() + at, 0) & 0x8080'8080'8080'8080) == 0) {
      at += 8;
      continue;
    }
    const std::uint32_t lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    const std::size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc0 || lead > 0xf4 || text.size() - at < more) return false;
    std::uint32_t point = lead & 0x3fU >> more;
    for (const std::size_t end = at + more; at < end; ++at) {
      const std::uint32_t next = static_cast<unsigned char>(text[at]);
      if ((next & 0xc0) != 0x80) return false;
      point = point << 6 | (next & 0x3f);
    }
    constexpr std::uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return false;
  }
  return true;
}

// As many whole characters as fit before a terminating zero. A byte of no character becomes U+FFFD.
inline void copy_as_utf8(std::string_view text, std::span<char> out) noexcept {
  while (!text.empty()) {
    std::size_t size = 1;
    while (size <= 4 && !is_utf8(text.substr(0, size))) ++size;
    const std::string_view character = size <= 4 ? text.substr(0, size) : "\xef\xbf\xbd";
    if (character.size() >= out.size()) break;
    out = out.subspan(character.copy(out.data(), character.size()));
    text.remove_prefix(size <= 4 ? size : 1);
  }
  out[0] = '\0';
}

}  // namespace mapside::detail::arrow
