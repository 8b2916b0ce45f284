// MapAccess: all that the engine may do to an AppendOnlyMap beyond its public members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../append_only_map.hpp"
#include "../base/attributes.hpp"

namespace mapside::detail {

struct MapAccess {
  // For its sizes, and the entry in a slot.
  template <class Map>
  using SlotsOf = typename Map::Table;

  // For searching by a known hash, and for prefetching. Growth and the null key's arrival make a
  // copy of it stale.
  template <class Map>
  static const auto& index(const Map& map) noexcept {
    return map.table_.index();
  }

  template <class Map>
  static std::uint64_t salt(const Map& map) noexcept {
    return map.salt_.value;
  }

  // The key must be absent, `hash` must be the map's for it, and there must be room.
  template <class Map, class K, class V>
  MAPSIDE_ALWAYS_INLINE static auto& insert_absent(Map& map, std::uint64_t hash, K&& key,
                                                   V&& value) {
    const bool is_null = detail::is_null_key<typename Map::key_type>(key);
    return Map::Table::entry_in(
        *map.table_.emplace(hash, is_null, std::forward<K>(key), std::forward<V>(value)));
  }

  // The same, at a position that the index has given.
  template <class Map, class K, class V>
  MAPSIDE_ALWAYS_INLINE static auto& insert_at(Map& map, std::size_t position, std::uint64_t hash,
                                               K&& key, V&& value) {
    return Map::Table::entry_in(
        *map.table_.emplace_at(position, hash, std::forward<K>(key), std::forward<V>(value)));
  }

  // Replaces a map whose entries have been moved out.
  template <class Map>
  static void replace(Map& drained, Map& next) noexcept {
    std::swap(drained.table_.allocator(), next.table_.allocator());
    drained.table_.swap_storage(next.table_);
  }
};

}  // namespace mapside::detail
