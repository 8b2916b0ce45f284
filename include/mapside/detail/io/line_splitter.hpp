// Cutting text into lines, which end in LF or CRLF or at the end of the text.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "../base/attributes.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace mapside::detail {

MAPSIDE_ALWAYS_INLINE inline std::string_view without_return(const char* first,
                                                             std::size_t length) noexcept {
  return {first, length != 0 && first[length - 1] == '\r' ? length - 1 : length};
}

// Removes the first line from `text`, which is not empty, and returns it without its ending.
inline std::string_view take_line(std::string_view& text) noexcept {
  const char* const first = text.data();
  const auto* const newline = static_cast<const char*>(std::memchr(first, '\n', text.size()));
  const auto length = newline == nullptr ? text.size() : static_cast<std::size_t>(newline - first);
  text.remove_prefix(newline == nullptr ? length : length + 1);
  return without_return(first, length);
}

// Compilers vectorise a loop of fixed length at any level of optimisation.
inline std::size_t count_feeds(std::string_view text) noexcept {
  constexpr std::size_t stride = 128;
  std::size_t count = 0;
  for (; text.size() >= stride; text.remove_prefix(stride)) {
    unsigned char found = 0;
    for (std::size_t i = 0; i < stride; ++i)
      found = static_cast<unsigned char>(found + (text.data()[i] == '\n' ? 1 : 0));
    count += found;
  }
  for (const char byte : text) count += byte == '\n' ? 1U : 0U;
  return count;
}

// Removes up to Capacity lines from `text`, which is not empty, and returns how many.
template <std::size_t Capacity>
std::size_t take_lines(std::string_view& text, std::string_view (&lines)[Capacity]) noexcept {
  std::size_t count = 0;
#if defined(__SSE2__) || defined(_M_X64)
  // For short lines, a call of memchr each costs as much as parsing them. This marks the newlines
  // of 64 bytes at once, and collects them several at a time so that few branches depend on them.
  constexpr std::size_t stride = 64;
  constexpr std::size_t burst = 6;
  static_assert(Capacity > stride + burst);
  const char* const bytes = text.data();
  const bool are_short =
      std::memchr(bytes, '\n', text.size() < 2 * stride ? 0 : 2 * stride) != nullptr;
  std::size_t ends[Capacity];
  for (std::size_t at = 0;
       are_short && at + stride <= text.size() && count + stride + burst <= Capacity;
       at += stride) {
    const auto newlines_at = [&](std::size_t offset) {
      const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at + offset));
      const int found = _mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8('\n')));
      return std::uint64_t{static_cast<unsigned>(found)} << offset;
    };
    std::uint64_t newlines = newlines_at(0) | newlines_at(16) | newlines_at(32) | newlines_at(48);
    do {
      for (std::size_t step = 0; step < burst; ++step) {
        ends[count] =
            at + static_cast<unsigned>(std::countr_zero(newlines | std::uint64_t{1} << 63));
        count += newlines != 0 ? 1U : 0U;
        newlines &= newlines - 1;
      }
    } while (newlines != 0);
  }
  std::size_t start = 0;
  for (std::size_t i = 0; i < count; ++i) {
    lines[i] = detail::without_return(bytes + start, ends[i] - start);
    start = ends[i] + 1;
  }
  text.remove_prefix(start);
  if (count != 0) return count;
#endif
  while (count < Capacity && !text.empty()) lines[count++] = take_line(text);
  return count;
}

}  // namespace mapside::detail
