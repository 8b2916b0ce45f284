// XXH64, the checksum of saved files. It is a published function, and so independent of the hashes
// of the tables, which may change.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace mapside::detail {

static_assert(std::endian::native == std::endian::little,
              "saved results need a little-endian machine");

template <class Word>
Word word_at(const char* bytes) noexcept {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline std::uint64_t xxh64(std::string_view bytes, std::uint64_t seed) noexcept {
  constexpr std::uint64_t p1 = 0x9e3779b185ebca87;
  constexpr std::uint64_t p2 = 0xc2b2ae3d27d4eb4f;
  constexpr std::uint64_t p3 = 0x165667b19e3779f9;
  constexpr std::uint64_t p4 = 0x85ebca77c2b2ae63;
  constexpr std::uint64_t p5 = 0x27d4eb2f165667c5;
  const auto absorb = [](std::uint64_t lane, std::uint64_t word) {
    return std::rotl(lane + word * p2, 31) * p1;
  };
  const char* at = bytes.data();
  const char* const end = at + bytes.size();

  std::uint64_t hash = seed + p5;
  if (bytes.size() >= 32) {
    std::uint64_t a = seed + p1 + p2;
    std::uint64_t b = seed + p2;
    std::uint64_t c = seed;
    std::uint64_t d = seed - p1;
    for (; end - at >= 32; at += 32) {
      a = absorb(a, word_at<std::uint64_t>(at));
      b = absorb(b, word_at<std::uint64_t>(at + 8));
      c = absorb(c, word_at<std::uint64_t>(at + 16));
      d = absorb(d, word_at<std::uint64_t>(at + 24));
    }
    hash = std::rotl(a, 1) + std::rotl(b, 7) + std::rotl(c, 12) + std::rotl(d, 18);
    for (const std::uint64_t lane : std::array{a, b, c, d})
      hash = (hash ^ absorb(0, lane)) * p1 + p4;
  }
  hash += bytes.size();
  for (; end - at >= 8; at += 8)
    hash = std::rotl(hash ^ absorb(0, word_at<std::uint64_t>(at)), 27) * p1 + p4;
  for (; end - at >= 4; at += 4)
    hash = std::rotl(hash ^ (word_at<std::uint32_t>(at) * p1), 23) * p2 + p3;
  for (; at != end; ++at) hash = std::rotl(hash ^ (word_at<std::uint8_t>(at) * p5), 11) * p1;

  hash = (hash ^ (hash >> 33)) * p2;
  hash = (hash ^ (hash >> 29)) * p3;
  return hash ^ (hash >> 32);
}

}  // namespace mapside::detail
