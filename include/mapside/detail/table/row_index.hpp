// RowIndex: finds the first of some rows that has a key. The rows lie elsewhere, and it holds only
// their numbers: 5 bytes a slot. It shows no order, so its salt is always a secret.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "../../key_traits.hpp"
#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../os/prefetch.hpp"
#include "table_salt.hpp"
#include "tags.hpp"

namespace mapside::detail {

inline constexpr std::uint32_t no_row = ~std::uint32_t{0};

// key_of(row) gives a row's K, or a view of one.
template <class K>
class RowIndex {
 public:
  RowIndex() = default;

  // With room for so many keys.
  RowIndex(std::size_t keys, std::pmr::memory_resource* memory)
      : rows_(Tags::capacity_for(keys), memory),
        bytes_(Tags::bytes_for(rows_.capacity()) + group_size, memory),
        tags_{reinterpret_cast<std::uint8_t*>(align_up(bytes_.begin(), group_size)),
              rows_.capacity() - group_size},
        hash_(Salt{secret_salt(rows_.begin())}) {
    std::memset(bytes_.begin(), 0, bytes_.capacity());
  }

  template <class Q, class KeyOf>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint32_t find(const Q& key, const KeyOf& key_of) const {
    const std::size_t position = search(hash_(key), key, key_of);
    return position == unbounded ? no_row : rows_[position];
  }

  // Returns the first row with this row's key.
  template <class KeyOf>
  std::uint32_t add(std::uint32_t row, const KeyOf& key_of) {
    return slot_for(row, key_of);
  }

  // Makes the row its key's first. Returns the one that was, or no_row.
  template <class KeyOf>
  std::uint32_t replace(std::uint32_t row, const KeyOf& key_of) {
    const std::uint32_t earlier = std::exchange(slot_for(row, key_of), row);
    return earlier == row ? no_row : earlier;
  }

 private:
  // If the key is new, the slot is given this row.
  template <class KeyOf>
  MAPSIDE_ALWAYS_INLINE std::uint32_t& slot_for(std::uint32_t row, const KeyOf& key_of) {
    const auto& key = key_of(row);
    const std::uint64_t hash = hash_(key);
    if (const std::size_t found = search(hash, key, key_of); found != unbounded)
      return rows_[found];
    const std::size_t position = tags_.vacancy(hash);
    tags_.tags[position] = static_cast<std::uint8_t>(repeated_tag(hash));
    return rows_[position] = row;
  }

  template <class Q, class KeyOf>
  MAPSIDE_ALWAYS_INLINE std::size_t search(std::uint64_t hash, const Q& key,
                                           const KeyOf& key_of) const {
    return tags_.search(hash, [&](std::size_t position) {
      // Runs while the tags are still on their way, if the branch predicts a hit.
      detail::prefetch(rows_.begin() + tags_.home(hash));
      return KeyEqual<K>{}(key_of(rows_[position]), key);
    });
  }

  Array<std::uint32_t> rows_;
  Array<std::byte> bytes_;
  Tags tags_;
  KeyHash<K> hash_;
};

}  // namespace mapside::detail
