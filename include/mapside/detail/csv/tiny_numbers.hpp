// Numbers of up to eight characters, four at a time, where there is AVX2.
//
// Reading one number is a long chain of dependent steps, so this is several times as fast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "../cells/numbers.hpp"
#include "../keys/hash.hpp"
#include "marks.hpp"

#ifdef MAPSIDE_AVX2
namespace mapside::detail::csv {

inline constexpr std::size_t tiny_chars = 8;

struct TinyNumber {
  std::uint32_t digits;
  std::uint16_t scale;
  std::uint8_t unused;
  bool negative;
};

// Reads at most `count` fields of the form -12.5, and returns how many. It stops before any four
// among which one has another form.
[[MAPSIDE_AVX2]] inline std::size_t read_tiny_numbers(FieldCursor at, std::size_t count,
                                                      NumberStyle style, TinyNumber* out) noexcept {
  using Words [[gnu::vector_size(32)]] = std::uint64_t;
  using Counts [[gnu::vector_size(32)]] = std::int64_t;
  using Shorts [[gnu::vector_size(32)]] = short;
  using Bytes [[gnu::vector_size(32)]] = char;
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  const auto next = [&] {
    const std::string_view field = at.field();
    at.skip(1);
    return field;
  };
  const auto word = [](std::string_view field) {
    return load_little_endian<std::uint64_t>(field.data());
  };

  std::size_t done = 0;
  for (; done + 4 <= count; done += 4) {
    const std::string_view fields[] = {next(), next(), next(), next()};
    const Words text{word(fields[0]), word(fields[1]), word(fields[2]), word(fields[3])};
    const Words size{fields[0].size(), fields[1].size(), fields[2].size(), fields[3].size()};

    // A comparison gives -1 where it holds. The sign becomes a leading zero.
    const auto negative = Words((text & 0xff) == '-');
    Words digits = ((text ^ '0' * ones) & ~(negative >> 56)) << ((64 - 8 * size) & 63);
    // The digits before the point move up into its place.
    const auto points = Words(Bytes(digits) == static_cast<char>(style.point ^ '0'));
    const auto pointed = Words(points != 0);
    const Words moved = (((points - 1) & ~points) << 8 | 0xff) & pointed;
    digits = (digits << 8 & moved) | (digits & ~moved);
    const auto scale = Words(__builtin_ia32_psadbw256(Bytes(pointed & ~moved & ones), Bytes{}));

    const auto wrong = Words((Counts(size) > 8) | (Counts(size + negative + pointed) < 1)) |
                       ((Words{} + style.doubtful_scales) >> scale << 63);
    if (__builtin_ia32_pmovmskb256(Bytes(wrong | digits | (digits + 0x76 * ones))) != 0) break;

    const Shorts pairs =
        __builtin_ia32_pmaddubsw256(Bytes(digits), Bytes(Shorts{} + (1 << 8 | 10)));
    const auto fours =
        Words(__builtin_ia32_pmaddwd256(pairs, Shorts(Words{} + 0x1'0064'0001'0064)));
    const auto eights = Words(__builtin_ia32_pmaddwd256(Shorts(fours | fours >> 16),
                                                        Shorts(Words{} + (1 << 16 | 10000))));
    const Words numbers = eights | scale << 32 | (negative & 1) << 56;
    std::memcpy(out + done, &numbers, sizeof numbers);
  }
  return done;
}

}  // namespace mapside::detail::csv
#endif
