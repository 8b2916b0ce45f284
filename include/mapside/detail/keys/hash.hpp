// The built-in hash functions: the same values on every compiler and instruction set.
//
// Who reads which bits of a key's 64-bit hash:
//   0-7    the table's tag        28-51  the table's group        52-63  the lane
// Partitions and spill levels each rehash with their own salt, so none of them correlate.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../base/attributes.hpp"

namespace mapside::detail {

struct WideProduct {
  std::uint64_t low;
  std::uint64_t high;
};

constexpr WideProduct multiply_by_halves(std::uint64_t a, std::uint64_t b) noexcept {
  constexpr std::uint64_t half = 0xffffffff;
  const std::uint64_t first_cross = (a >> 32) * (b & half) + (((a & half) * (b & half)) >> 32);
  const std::uint64_t second_cross = (a & half) * (b >> 32) + (first_cross & half);
  return {a * b, (a >> 32) * (b >> 32) + (first_cross >> 32) + (second_cross >> 32)};
}

constexpr WideProduct multiply_wide(std::uint64_t a, std::uint64_t b) noexcept {
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
  // In a busy loop, GCC passes a 128-bit product through the stack.
  if (!std::is_constant_evaluated()) {
    std::uint64_t high = 0;
    __asm__("mul %2" : "+a"(a), "=d"(high) : "r"(b) : "cc");
    return {a, high};
  }
#endif
#ifdef __SIZEOF_INT128__
  const auto product = static_cast<__uint128_t>(a) * b;
  return {static_cast<std::uint64_t>(product), static_cast<std::uint64_t>(product >> 64)};
#else
  return multiply_by_halves(a, b);
#endif
}

constexpr std::uint64_t fold(std::uint64_t a, std::uint64_t b) noexcept {
  const WideProduct product = multiply_wide(a, b);
  return product.low ^ product.high;
}

inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
inline constexpr std::uint64_t root_three = 0xbb67ae8584caa73b;

// One fold leaves some strides of integers clustered; the second multiply spreads them.
constexpr std::uint64_t hash_word(std::uint64_t word, std::uint64_t salt) noexcept {
  return fold(word ^ salt, golden_ratio) * root_three;
}

// Users pick seeds such as 0 or 1; a salt has no such pattern.
constexpr std::uint64_t salt_of(std::uint64_t seed) noexcept { return hash_word(seed, root_three); }

inline constexpr std::uint64_t default_salt = salt_of(0);

// The salt for a composite key's next element, from the hash of those before it. Elements are
// combined with their salt by xor, so a salt must not be a value that KeyHash hands out.
constexpr std::uint64_t next_salt(std::uint64_t hash) noexcept {
  return std::rotl(hash * golden_ratio, 29) ^ root_three;
}

// An index below `count` that is independent of the hash's own bits, and of other `purpose`s.
constexpr std::size_t pick(std::uint64_t hash, std::uint64_t purpose, std::size_t count) noexcept {
  return static_cast<std::size_t>(multiply_wide(hash_word(hash, salt_of(~purpose)), count).high);
}

template <class Word>
std::uint64_t load_little_endian(const char* bytes) noexcept {
  Word word = 0;
  if constexpr (std::endian::native == std::endian::little) {
    std::memcpy(&word, bytes, sizeof word);
  } else {
    for (std::size_t i = 0; i < sizeof word; ++i) {
      word |= static_cast<Word>(Word{static_cast<unsigned char>(bytes[i])} << (8 * i));
    }
  }
  return word;
}

// Up to 16 bytes. With their number, the words say what they all are.
struct Words {
  std::uint64_t front = 0;
  std::uint64_t back = 0;
};

MAPSIDE_ALWAYS_INLINE inline Words words_of(const char* bytes, std::size_t size) noexcept {
  constexpr auto load1 = load_little_endian<std::uint8_t>;
  constexpr auto load4 = load_little_endian<std::uint32_t>;
  const char* const end = bytes + size;
  if (size >= 4) {
    // Four overlapping loads cover 4 to 16 bytes with no further branch on the size.
    const std::size_t inset = size / 8 * 4;
    return {load4(bytes) << 32 | load4(bytes + inset),
            load4(end - 4) << 32 | load4(end - 4 - inset)};
  }
  if (size == 0) return {};
  return {load1(bytes) << 16 | load1(bytes + size / 2) << 8 | load1(end - 1)};
}

inline void unpack_words(Words words, std::size_t size, char* bytes) noexcept {
  const auto store4 = [&](std::size_t at, std::uint64_t word) {
    // Reading a word as little-endian is its own inverse.
    auto half = static_cast<std::uint32_t>(word);
    half = static_cast<std::uint32_t>(
        load_little_endian<std::uint32_t>(reinterpret_cast<const char*>(&half)));
    std::memcpy(bytes + at, &half, sizeof half);
  };
  if (size >= 4) {
    const std::size_t inset = size / 8 * 4;
    store4(0, words.front >> 32);
    store4(inset, words.front);
    store4(size - 4, words.back >> 32);
    store4(size - 4 - inset, words.back);
  } else if (size != 0) {
    bytes[0] = static_cast<char>(words.front >> 16);
    bytes[size / 2] = static_cast<char>(words.front >> 8);
    bytes[size - 1] = static_cast<char>(words.front);
  }
}

// The last step of hash_bytes. For a short text, `state` is the salt.
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_words(Words words, std::size_t size,
                                                      std::uint64_t salt,
                                                      std::uint64_t state) noexcept {
  return hash_word(fold(words.front ^ (salt * golden_ratio), words.back ^ state), size);
}

// Both factors of every fold depend on the salt, so a collision for one seed is none for another.
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_bytes(const char* bytes, std::size_t size,
                                                      std::uint64_t salt) noexcept {
  if (size <= 16) return hash_words(words_of(bytes, size), size, salt, salt);
  constexpr auto load8 = load_little_endian<std::uint64_t>;
  const char* const end = bytes + size;
  std::uint64_t state = salt;
  do {
    state = fold(load8(bytes) ^ (salt * golden_ratio), load8(bytes + 8) ^ state);
    bytes += 16;
  } while (end - bytes > 16);
  return hash_words({load8(end - 16), load8(end - 8)}, size, salt, state);
}

// Branches on the size exactly as hash_bytes does, so the second branch is always predicted.
MAPSIDE_ALWAYS_INLINE inline bool equal_bytes(const char* a, const char* b,
                                              std::size_t size) noexcept {
  const auto differ4 = [&](std::size_t at) {
    return load_little_endian<std::uint32_t>(a + at) ^ load_little_endian<std::uint32_t>(b + at);
  };
  const auto differ8 = [&](std::size_t at) {
    return load_little_endian<std::uint64_t>(a + at) ^ load_little_endian<std::uint64_t>(b + at);
  };
  if (size > 16) {
    if (size > 32) return std::memcmp(a, b, size) == 0;
    return (differ8(0) | differ8(8) | differ8(size - 16) | differ8(size - 8)) == 0;
  }
  if (size >= 4) {
    const std::size_t inset = size / 8 * 4;
    return (differ4(0) | differ4(inset) | differ4(size - 4) | differ4(size - 4 - inset)) == 0;
  }
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

}  // namespace mapside::detail
