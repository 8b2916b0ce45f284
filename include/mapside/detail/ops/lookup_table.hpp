// LookupTable: the small input of a join, held whole, with each key's values side by side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../../append_only_map.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/dense_range.hpp"

namespace mapside::detail {

template <class K, class V>
class LookupTable : Pinned {
 public:
  LookupTable(Array<std::pair<K, V>> records, std::uint64_t seed, std::pmr::memory_resource* memory)
      : runs_(records.size(), KeyHash<K>(seed), {}, Allocator(memory)),
        values_(records.size(), memory) {
    if (records.size() >= ~std::uint32_t{0})
      fail<std::length_error>("mapside: a broadcast table holds at most {} rows",
                              {~std::uint32_t{0} - 1});
    // The map was sized for all records, so its entries stay where they are.
    Array<Run*> run_of(records.size());
    for (auto& record : records) ++run_of.emplace_back(&runs_[std::move(record.first)])->count;
    std::uint32_t end = 0;
    for (auto& entry : runs_) entry.second.first = end += entry.second.count;
    auto order = Array<std::uint32_t>::zeroed(records.size());
    for (std::size_t i = records.size(); i-- != 0;)
      order[--run_of[i]->first] = static_cast<std::uint32_t>(i);
    for (const std::uint32_t index : order) values_.emplace_back(std::move(records[index].second));
    if constexpr (DenseKey<K>) index_directly(memory);
  }

  // In input order.
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::span<const V> values_of(const Q& key) const {
    Run run;
    if (cells_.size() == 0) {
      if (const auto found = runs_.find(key); found != runs_.end()) run = found->second;
    } else if constexpr (DenseKey<K>) {
      if (std::size_t cell = 0; range_.locate(detail::as_stored<K>(key), cell)) run = cells_[cell];
    }
    return {values_.begin() + run.first, run.count};
  }

 private:
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  using Allocator = PageAllocator<std::pair<const K, Run>>;

  void index_directly(std::pmr::memory_resource* memory) {
    Array<const std::pair<const K, Run>*> entries(runs_.size());
    for (const auto& entry : runs_) entries.emplace_back(&entry);
    range_.learn(entries);
    if (runs_.empty() || range_.cells() > 2 * runs_.size() + 1024) return;
    cells_ = Array<Run>::zeroed(range_.cells(), memory);
    for (const auto& [key, run] : runs_) {
      std::size_t cell = 0;
      range_.locate(key, cell);
      cells_[cell] = run;
    }
  }

  AppendOnlyMap<K, Run, KeyHash<K>, KeyEqual<K>, Allocator> runs_;
  Array<V> values_;
  std::conditional_t<DenseKey<K>, DenseRange<K>, Ignored> range_;
  Array<Run> cells_;
};

}  // namespace mapside::detail
