// TableSalt: what an AppendOnlyMap mixes into its hashes. A crowded table moves to another.
//
// The first move follows from the keys, so the order stays repeatable. Keys that defeat it as well
// were chosen to, and the second move is to a secret.
#pragma once

#include <cstdint>
#include <ctime>

#include "../base/attributes.hpp"
#include "../keys/hash.hpp"

namespace mapside::detail {

// From the clocks, and from where the system has put this program, its stack and its heap.
MAPSIDE_UNTYPED std::uint64_t secret_salt(const void* on_heap) noexcept {
  std::uint64_t salt = salt_of(static_cast<std::uint64_t>(std::time(nullptr)));
  salt = hash_word(static_cast<std::uint64_t>(std::clock()), salt);
  const void* const addresses[] = {&golden_ratio, &salt, on_heap};
  for (const void* const address : addresses)
    salt = hash_word(reinterpret_cast<std::uintptr_t>(address), next_salt(salt));
  return salt;
}

struct TableSalt {
  // `crowded` is the hash that met the crowd.
  [[nodiscard]] TableSalt moved(std::uint64_t crowded, std::uint64_t secret) const noexcept {
    if (moves_left == 2) return {hash_word(crowded, value), 1};
    return {secret, 0};
  }

  std::uint64_t value = default_salt;
  std::uint8_t moves_left = 2;
};

}  // namespace mapside::detail
