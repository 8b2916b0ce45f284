// RowIndex: finds the first of some rows that has a key. The rows lie elsewhere, and it holds only
// their numbers: 5 bytes a slot. It shows no order, so its salt is always a secret.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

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
    return find(hash_(key), key, key_of);
  }

  // Returns the first row with this row's key.
  template <class KeyOf>
  std::uint32_t add(std::uint32_t row, const KeyOf& key_of) {
    const auto& key = key_of(row);
    const std::uint64_t hash = hash_(key);
    if (const std::uint32_t first = find(hash, key, key_of); first != no_row) return first;
    const std::size_t position = tags_.vacancy(hash);
    tags_.tags[position] = static_cast<std::uint8_t>(repeated_tag(hash));
    return rows_[position] = row;
  }

 private:
  template <class Q, class KeyOf>
  MAPSIDE_ALWAYS_INLINE std::uint32_t find(std::uint64_t hash, const Q& key,
                                           const KeyOf& key_of) const {
    const std::size_t found = tags_.search(hash, [&](std::size_t position) {
      // Runs while the tags are still on their way, if the branch predicts a hit.
      detail::prefetch(rows_.begin() + tags_.home(hash));
      return KeyEqual<K>{}(key_of(rows_[position]), key);
    });
    return found == unbounded ? no_row : rows_[found];
  }

  Array<std::uint32_t> rows_;
  Array<std::byte> bytes_;
  Tags tags_;
  KeyHash<K> hash_;
};

}  // namespace mapside::detail
