// What precedes a block of encoded items, and its checksums.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../keys/hash.hpp"

namespace mapside::detail {

struct BlockHeader {
  [[nodiscard]] std::size_t count() const noexcept { return static_cast<std::size_t>(items); }

  // Bounds what decoding a block can allocate.
  static constexpr std::size_t max_items = 65536;

  std::uint64_t link = 0;  // On disk the previous block; on the wire the lane.
  std::uint64_t bytes = 0;
  std::uint64_t items = 0;
  std::uint64_t payload_checksum = 0;
  std::uint64_t header_checksum = 0;  // Of the fields above, so that `bytes` can be trusted.

  // Salted with the address, so that a block in the wrong place is noticed too.
  [[nodiscard]] std::uint64_t checksum(std::uint64_t address) const noexcept {
    return hash_bytes(reinterpret_cast<const char*>(this), offsetof(BlockHeader, header_checksum),
                      salt_of(address));
  }
};

// hash_bytes waits for each multiplication in turn; four chains of them run side by side.
inline std::uint64_t checksum_of(const char* bytes, std::size_t size) noexcept {
  constexpr auto load = load_little_endian<std::uint64_t>;
  std::array<std::uint64_t, 4> chains{salt_of(1), salt_of(2), salt_of(3), salt_of(4)};
  for (; size >= 64; size -= 64) {
    for (std::uint64_t& chain : chains) {
      // Adding keeps what came before, even if a factor is zero.
      chain += fold(load(bytes) ^ default_salt, load(bytes + 8) ^ chain);
      bytes += 16;
    }
  }
  std::uint64_t checksum = hash_bytes(bytes, size, default_salt);
  for (const std::uint64_t chain : chains) checksum = hash_word(chain, checksum);
  return checksum;
}

}  // namespace mapside::detail
