// Matching 16 one-byte tags at once. Every variant gives the same mask from the same bytes,
// so a table can be shared between files built for different instruction sets.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../base/attributes.hpp"
#include "../keys/hash.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace mapside::detail {

inline constexpr std::size_t group_size = 16;

// A tag repeated in four bytes. Tag 0 marks an empty slot, so hash byte 0 borrows another;
// one load from this table replaces that test and half of the broadcast.
inline constexpr auto repeated_tags = [] {
  std::array<std::uint32_t, 256> tags{};
  for (std::uint32_t byte = 0; byte < 256; ++byte)
    tags[byte] = (byte == 0 ? 8 : byte) * 0x01010101U;
  return tags;
}();

inline std::uint32_t repeated_tag(std::uint64_t hash) noexcept {
  return repeated_tags[hash & 0xff];
}

// `mask` must not be 0.
MAPSIDE_ALWAYS_INLINE inline std::size_t lowest_bit(unsigned mask) noexcept {
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
  // GCC would add a sign extension.
  std::size_t index = 0;
  __asm__("rep bsf %k1, %k0" : "=r"(index) : "0"(mask) : "cc");
  return index;
#else
  return static_cast<unsigned>(std::countr_zero(mask));
#endif
}

inline unsigned match_tags_portably(const std::uint8_t* group, std::uint32_t repeated) noexcept {
  const auto match_eight = [&](const std::uint8_t* tags) {
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const std::uint64_t difference =
        load_little_endian<std::uint64_t>(reinterpret_cast<const char*>(tags)) ^
        (std::uint64_t{repeated} << 32 | repeated);
    const std::uint64_t zero_bytes =
        ~(((difference & low_bits) + low_bits) | difference | low_bits);
    return static_cast<unsigned>((zero_bytes * 0x0002040810204081) >> 56);
  };
  return match_eight(group) | match_eight(group + 8) << 8;
}

// Bit i is set where tag i equals the given one. `group` is aligned to 16 bytes.
MAPSIDE_ALWAYS_INLINE inline unsigned match_tags(const std::uint8_t* group,
                                                 std::uint32_t repeated) noexcept {
#if defined(__SSE2__) || defined(_M_X64)
  const __m128i tags = _mm_load_si128(reinterpret_cast<const __m128i*>(group));
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(repeated));
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(tags, wanted)));
#elif defined(__aarch64__)
  const uint8x16_t equal = vceqq_u8(vld1q_u8(group), vreinterpretq_u8_u32(vdupq_n_u32(repeated)));
  const uint8x16_t bits = vandq_u8(equal, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
  return unsigned{vaddv_u8(vget_low_u8(bits))} | unsigned{vaddv_u8(vget_high_u8(bits))} << 8;
#else
  return match_tags_portably(group, repeated);
#endif
}

}  // namespace mapside::detail
