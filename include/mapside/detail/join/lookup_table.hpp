// LookupTable: the small input of a join, held whole, with each key's values side by side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "../../append_only_map.hpp"
#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../engine/backend.hpp"
#include "../engine/dense_range.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// The positions of one key's values, which are in input order.
struct ValueRun {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// The part that does not depend on the values. Integers that fill their range index an array.
// Those spread more thinly are hashed, behind a bit for each number, which ends most misses.
template <class K>
class KeyIndex : Pinned {
 public:
  // A record's key, and the position of its value.
  using Entry = std::pair<K, std::uint32_t>;

  // Fills in the positions. Without `keeps_keys`, the entries' keys are moved from.
  MAPSIDE_NOINLINE KeyIndex(Array<Entry> records, bool keeps_keys, const Backend& backend)
      : entries(std::move(records)),
        hashed_(choose_arrays(backend) ? 0 : entries.size(), KeyHash<K>(backend.plain_layout.seed),
                {}, Allocator(backend.control.memory)) {
    if (entries.size() >= ~std::uint32_t{0})
      fail<std::length_error>("mapside: a broadcast table holds at most {} rows",
                              {~std::uint32_t{0} - 1});
    // The map was sized for all records, so its entries stay where they are.
    Array<ValueRun*> runs(entries.size(), backend.control.memory);
    for (Entry& entry : entries)
      entry.second = runs.emplace_back(&add(entry.first, keeps_keys))->count++;
    std::uint32_t end = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].second == 0) runs[i]->first = std::exchange(end, end + runs[i]->count);
      entries[i].second += runs[i]->first;
    }
  }

  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE ValueRun find(const Q& key) const {
    if constexpr (DenseKey<K>) {
      std::size_t cell = 0;
      const bool inside = range_.locate(detail::as_stored<K>(key), cell);
      if (cells_.size() != 0) return inside ? cells_[cell] : ValueRun{};
      if (bits_.size() != 0 && !(inside && (bits_[cell / 64] >> cell % 64 & 1) != 0)) return {};
    }
    const auto found = hashed_.find(key);
    return found == hashed_.end() ? ValueRun{} : found->second;
  }

  Array<Entry> entries;

 private:
  using Allocator = PageAllocator<std::pair<const K, ValueRun>>;

  // Returns whether the keys need no hashing.
  bool choose_arrays([[maybe_unused]] const Backend& backend) {
    if constexpr (DenseKey<K>) {
      if (entries.size() == 0) return false;
      range_.learn(std::views::iota(entries.begin(), entries.end()));
      if (range_.cells() <= 2 * entries.size() + 1024) {
        cells_ = Array<ValueRun>::zeroed(range_.cells(), backend.control.memory);
      } else if (range_.cells() != unbounded && backend.spill == nullptr &&
                 range_.cells() / 256 <= entries.size() + 1024) {
        bits_ = Array<std::uint64_t>::zeroed(range_.cells() / 64 + 1, backend.control.memory);
      }
    }
    return cells_.size() != 0;
  }

  ValueRun& add(K& key, bool keeps_key) {
    if constexpr (DenseKey<K>) {
      std::size_t cell = 0;
      range_.locate(key, cell);
      if (cells_.size() != 0) return cells_[cell];
      if (bits_.size() != 0) bits_[cell / 64] |= std::uint64_t{1} << cell % 64;
    }
    return keeps_key ? hashed_[std::as_const(key)] : hashed_[std::move(key)];
  }

  std::conditional_t<DenseKey<K>, DenseRange<K>, Ignored> range_;
  Array<ValueRun> cells_;
  Array<std::uint64_t> bits_;
  AppendOnlyMap<K, ValueRun, KeyHash<K>, KeyEqual<K>, Allocator> hashed_;
};

template <class K, class V>
class LookupTable : public KeyIndex<K> {
 public:
  MAPSIDE_NOINLINE LookupTable(Array<std::pair<K, V>> records, bool keeps_keys,
                               const Backend& backend)
      : KeyIndex<K>(take_keys(records, backend), keeps_keys, backend),
        values(records.size(), backend.control.memory) {
    auto order = Array<std::uint32_t>::zeroed(records.size(), backend.control.memory);
    for (std::uint32_t i = 0; i < records.size(); ++i) order[this->entries[i].second] = i;
    for (const std::uint32_t index : order) values.emplace_back(std::move(records[index].second));
  }

  MAPSIDE_NOINLINE ~LookupTable() = default;

  Array<V> values;

 private:
  static auto take_keys(Array<std::pair<K, V>>& records, const Backend& backend) {
    Array<typename KeyIndex<K>::Entry> keys(records.size(), backend.control.memory);
    for (auto& record : records) keys.emplace_back(std::move(record.first), std::uint32_t{0});
    return keys;
  }
};

}  // namespace mapside::detail
