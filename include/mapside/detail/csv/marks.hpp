// Finding where fields and rows end, 64 bytes at a time. Bit i of a mask stands for byte i.
//
// Every function here may read up to `padding` bytes past the end of its text.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../io/line_splitter.hpp"
#include "../keys/hash.hpp"
#include "syntax.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace mapside::detail::csv {

inline constexpr std::size_t padding = 64;

// In each of these, find gives the mask of the bytes that equal any of `wanted`. lowest gives the
// index of a mask's first bit, or anything if it has none, without a branch. Bit i of parities is
// the parity of bits 0 to i.
struct WordSearch {
  static unsigned lowest(std::uint64_t mask) noexcept {
    return static_cast<unsigned>(std::countr_zero(mask | std::uint64_t{1} << 63));
  }

  static std::uint64_t parities(std::uint64_t bits) noexcept {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
  }

  static std::uint64_t find(const char* block, char wanted, char other) noexcept {
    return find(block, wanted) | find(block, other);
  }

  static std::uint64_t find(const char* block, char wanted) noexcept {
    constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
    constexpr std::uint64_t lows = 0x7f * ones;
    std::uint64_t found = 0;
    for (unsigned at = 0; at < 64; at += 8) {
      const std::uint64_t differs =
          load_little_endian<std::uint64_t>(block + at) ^ ones * static_cast<unsigned char>(wanted);
      const std::uint64_t equal = ~(((differs & lows) + lows) | differs | lows);
      found |= ((equal >> 7) * 0x0102'0408'1020'4080 >> 56) << at;
    }
    return found;
  }
};

#if defined(__SSE2__) || defined(_M_X64)
struct BaseSearch : WordSearch {
  static std::uint64_t find(const char* block, std::same_as<char> auto... wanted) noexcept {
    const auto part = [&](unsigned at) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
      const int found =
          (::_mm_movemask_epi8(::_mm_cmpeq_epi8(bytes, ::_mm_set1_epi8(wanted))) | ...);
      return std::uint64_t{static_cast<unsigned>(found)} << at;
    };
    return part(0) | part(16) | part(32) | part(48);
  }
};
#else
using BaseSearch = WordSearch;
#endif

// Chosen at run time. MinGW does not align the stack for these registers.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define MAPSIDE_AVX2 gnu::target("avx2,bmi,bmi2,popcnt,pclmul")
struct Avx2Search {
  // Spelled with builtins, because <immintrin.h> is slow to compile.
  template <std::same_as<char>... Wanted>
  [[MAPSIDE_AVX2]] static std::uint64_t find(const char* block, Wanted... wanted) noexcept {
    using Bytes [[gnu::vector_size(32)]] = char;
    Bytes low;
    Bytes high;
    std::memcpy(&low, block, 32);
    std::memcpy(&high, block + 32, 32);
    const auto first =
        static_cast<unsigned>(__builtin_ia32_pmovmskb256(Bytes(((low == wanted) | ...))));
    const auto second =
        static_cast<unsigned>(__builtin_ia32_pmovmskb256(Bytes(((high == wanted) | ...))));
    return std::uint64_t{second} << 32 | first;
  }

  [[MAPSIDE_AVX2]] static unsigned lowest(std::uint64_t mask) noexcept {
    return static_cast<unsigned>(__builtin_ia32_tzcnt_u64(mask));
  }

  [[MAPSIDE_AVX2]] static std::uint64_t parities(std::uint64_t bits) noexcept {
    using Words [[gnu::vector_size(16)]] = long long;
    const Words product =
        __builtin_ia32_pclmulqdq128(Words{static_cast<long long>(bits)}, Words{-1}, 0);
    return static_cast<std::uint64_t>(product[0]);
  }

  static bool available() noexcept {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
           __builtin_cpu_supports("pclmul");
  }
};
#endif

constexpr std::uint64_t first_bits(std::size_t count) noexcept {
  return ~std::uint64_t{0} >> (64 - count);
}

// Quicker than two comparisons.
inline constexpr auto are_spaces = [] {
  std::array<bool, 256> table{};
  table[' '] = table['\t'] = true;
  return table;
}();

// Follows the syntax through consecutive blocks, from the start of a row.
struct Marker {
  struct Marks {
    std::uint64_t field_ends;
    std::uint64_t row_ends;  // Of a run of line breaks, only the first ends a row or a field.
    std::uint64_t line_breaks;
  };

  // `count` is from 1 to 64. Usual says that the syntax has a quote and no comments.
  template <class Search = BaseSearch, bool Usual = false>
  MAPSIDE_ALWAYS_INLINE Marks next(const char* block, std::size_t count) noexcept {
    const std::uint64_t valid = first_bits(count);
    const auto find = [&](auto... wanted) { return Search::find(block, wanted...) & valid; };
    const auto last_of = [&](std::uint64_t mask) { return mask >> (count - 1) & 1; };
    const bool has_comments = !Usual && syntax.comment != 0;
    std::uint64_t quotes = Usual || syntax.quote != 0 ? find(syntax.quote) : 0;
    std::uint64_t newlines = find('\n', '\r');
    std::uint64_t breaks = find(syntax.separator) | newlines;
    const std::uint64_t was_after_spaces = std::exchange(after_spaces, 0);
    // Adding a bit to the start of a run of bits clears the run, and sets the bit that follows it.
    const auto spaces = [&] { return find(' ', '\t') & ~breaks; };
    const auto past_spaces = [&] {
      return spaces() + (breaks << 1 | after_break | was_after_spaces);
    };

    if ((quotes | inside | after_close) != 0 || has_comments) {
      std::uint64_t comments = 0;
      const auto drop_comment = [&](std::uint64_t start) {
        const std::uint64_t later = newlines & (0 - start);
        const std::uint64_t line = lowest_bit(later) - start;
        quotes &= ~line;
        breaks &= ~line;
        comments &= ~start;
        in_comment = later == 0 ? 1 : 0;
        unusual = 1;
      };
      if (has_comments) {
        comments = find(syntax.comment) & (newlines << 1 | after_newline);
        if (in_comment != 0) drop_comment(1);
      }

      std::uint64_t within = 0;
      std::uint64_t follows_close = 0;
      // Quotes open and close by turns, up to a comment or one that would open within a field.
      for (std::uint64_t spaced = 0;;) {
        within = Search::parities(quotes) ^ (0 - inside);
        follows_close = (quotes & ~within) << 1 | after_close;
        const std::uint64_t odd =
            (quotes & within & ~(breaks << 1 | after_break | follows_close | spaced)) |
            (comments & ~within);
        if (odd == 0) [[likely]]
          break;
        if (const std::uint64_t first = lowest_bit(odd); (first & comments) != 0) {
          drop_comment(first);
        } else if ((first & past_spaces()) != 0) {
          spaced |= first;
          unusual = 1;
        } else {
          quotes ^= first;
        }
      }
      doubled |= follows_close & quotes;
      unusual |= follows_close & ~(quotes | breaks) & valid;
      inside = last_of(within);
      after_close = last_of(quotes & ~within);
      breaks &= ~within;
      newlines &= ~within;
    }
    if (are_spaces[static_cast<unsigned char>(block[count - 1])]) [[unlikely]]
      after_spaces = last_of(spaces() & ~past_spaces()) & ~inside;
    const std::uint64_t repeats = newlines & (newlines << 1 | after_newline);
    after_break = last_of(breaks);
    after_newline = last_of(newlines);
    return {breaks ^ repeats, newlines ^ repeats, newlines};
  }

  // Whether the two will mark whatever follows alike.
  [[nodiscard]] bool agrees_with(const Marker& other) const noexcept {
    return inside == other.inside && after_close == other.after_close &&
           after_break == other.after_break && after_newline == other.after_newline &&
           after_spaces == other.after_spaces && in_comment == other.in_comment;
  }

  static constexpr std::uint64_t lowest_bit(std::uint64_t bits) noexcept {
    return bits & (0 - bits);
  }

  Syntax syntax;
  // Each of these six is 0 or 1, and describes the last byte.
  std::uint64_t inside = 0;
  std::uint64_t after_close = 0;
  std::uint64_t after_break = 1;
  std::uint64_t after_newline = 1;
  std::uint64_t after_spaces = 0;  // They are all that its field has.
  std::uint64_t in_comment = 0;
  std::uint64_t doubled = 0;  // Not 0 once a field has had a pair of quotes,
  std::uint64_t unusual = 0;  // or anything outside its quotes, or there has been a comment.
};

// The offset of the last row end in `text`, or npos.
inline std::size_t last_row_end(std::string_view text, Marker& marker) noexcept {
  constexpr std::size_t none = std::string_view::npos;
  // Without quotes, only the last line matters.
  std::size_t first = 0;
  if (text.find(marker.syntax.quote) == none) {
    const std::size_t filled = text.find_last_not_of("\r\n", text.find_last_of("\r\n"));
    const std::size_t earlier = filled == none ? none : text.find_last_of("\r\n", filled);
    first = earlier == none ? 0 : earlier;
  }
  std::size_t last = none;
  for (std::size_t at = first; at < text.size(); at += 64) {
    const std::uint64_t ends =
        marker.next(text.data() + at, smaller(text.size() - at, 64)).row_ends;
    if (ends != 0) last = at + 63 - static_cast<std::size_t>(std::countl_zero(ends));
  }
  return last;
}

// Counts LF, CRLF and CR through consecutive texts, which need no padding.
struct LineCounter {
  void add(std::string_view text) {
    if (after_return == 0 && text.find('\r') == std::string_view::npos) {
      line += count_feeds(text);
      return;
    }
    char tail[64] = {};
    for (std::size_t at = 0; at < text.size(); at += 64) {
      const std::size_t count = smaller(text.size() - at, 64);
      if (count != 64) text.copy(tail, count, at);
      const char* const block = count == 64 ? &text[at] : tail;
      const std::uint64_t returns = BaseSearch::find(block, '\r');
      const std::uint64_t feeds = BaseSearch::find(block, '\n');
      const std::uint64_t ends = returns | (feeds & ~(returns << 1 | after_return));
      line += static_cast<unsigned>(std::popcount(ends & first_bits(count)));
      after_return = returns >> (count - 1) & 1;
    }
  }

  std::uint64_t line = 1;
  std::uint64_t after_return = 0;
};

// The ends of the fields in a stretch of text that starts with a row.
struct FieldIndex {
  // How far `fields` and `rows` may pass their limits, with what is written beyond them.
  static constexpr std::size_t spare_fields = 80;
  static constexpr std::size_t spare_rows = 32;

  // Stops at `end`, or when either limit is reached. Offsets count from `text`.
  void build(const char* text, std::uint32_t begin, std::uint32_t end) noexcept {
#ifdef MAPSIDE_AVX2
    if (syntax.quote != 0 && syntax.comment == 0 && Avx2Search::available())
      return build_with_avx2(text, begin, end);
#endif
    build_with<BaseSearch>(text, begin, end);
  }

  template <class Search, bool Usual = false>
  void build_with(const char* text, std::uint32_t at, std::uint32_t end) noexcept {
    Marker marker{syntax};
    std::uint32_t* out = ends;
    std::size_t row_count = 0;
    const auto collect = [&](Marker::Marks marks) {
      row_count += static_cast<unsigned>(std::popcount(marks.row_ends));
      // Writing a fixed number, needed or not, keeps branches from depending on the text.
      std::uint64_t left = marks.field_ends;
      std::uint32_t* burst = out;
      out += std::popcount(left);
      const auto write = [&](auto... slot) {
        ((burst[slot] = at + Search::lowest(left), left &= left - 1), ...);
        burst += sizeof...(slot);
      };
      write(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
      while (left != 0) write(0, 1, 2, 3, 4, 5);
    };
    const std::uint32_t* const full = ends + most_fields;
    const auto has_room = [&, most = most_rows] { return out < full && row_count < most; };
    for (; end - at >= 64 && has_room(); at += 64)
      collect(marker.next<Search, Usual>(text + at, 64));
    if (at != end && has_room()) {
      collect(marker.next<Search, Usual>(text + at, end - at));
      at = end;
    }
    fields = static_cast<std::size_t>(out - ends);
    rows = row_count;
    reached = at;
    doubled = marker.doubled != 0;
    unusual = marker.unusual != 0;
  }

#ifdef MAPSIDE_AVX2
  [[MAPSIDE_AVX2, gnu::flatten]] void build_with_avx2(const char* text, std::uint32_t begin,
                                                      std::uint32_t end) noexcept {
    build_with<Avx2Search, true>(text, begin, end);
  }
#endif

  Syntax syntax;
  std::uint32_t* ends;
  std::size_t most_fields;
  std::size_t most_rows;

  std::size_t fields = 0;
  std::size_t rows = 0;
  std::uint32_t reached = 0;
  bool doubled = false;
  bool unusual = false;
};

// The most rows that are indexed and converted at once.
inline constexpr std::size_t batch_rows = 256 + FieldIndex::spare_rows;

// A field that lies between two offsets of `text`, which has `padding` on both sides, and the way
// to the same field of the next row.
struct FieldCursor {
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool is_quoted() const noexcept {
    return static_cast<unsigned char>(text[*before + std::size_t{1}]) == quote;
  }

  // Without its quotes.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::string_view field() const noexcept {
    const char* const first = text + *before + 1;
    const std::size_t size = std::size_t{*end} - *before - 1;
    return is_quoted() ? std::string_view(first + 1, size - 2) : std::string_view(first, size);
  }

  MAPSIDE_ALWAYS_INLINE void skip(std::size_t rows) noexcept {
    before += rows * before_step;
    end += rows * end_step;
  }

  const char* text;
  const std::uint32_t* before;
  std::size_t before_step;
  const std::uint32_t* end;
  std::size_t end_step;
  unsigned quote = '"';  // Above 255 if there is none.
};

}  // namespace mapside::detail::csv
