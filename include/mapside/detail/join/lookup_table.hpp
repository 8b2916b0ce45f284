// LookupTable: the small input of a join, held whole, with each key's records side by side.
//
// Integers that fill their range index an array. Those spread more thinly are hashed, behind a bit
// for each number, which ends most misses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../engine/backend.hpp"
#include "../engine/dense_range.hpp"
#include "../meta/traits.hpp"
#include "../table/row_index.hpp"
#include "../workers/crew.hpp"

namespace mapside::detail {

template <class K, class V>
class LookupTable : Pinned {
 public:
  // as_read needs `keeps_order`.
  MAPSIDE_NOINLINE LookupTable(Array<std::pair<K, V>> held, bool keeps_order,
                               const Backend& backend)
      : records(std::move(held)), memory_(backend.control.memory) {
    if (records.size() >= no_row)
      fail<std::length_error>("mapside: a broadcast table holds at most {} rows", {no_row - 1});
    detail::run_alone(backend.control, Progress::Phase::reduce, records.size(), [&](Pace& pace) {
      make_room(records.size(), backend);
      const std::size_t keys = find_firsts(pace);
      if (keys == records.size()) return;
      group_by_first(keeps_order, pace);
      make_room(keys, backend);
      for (std::uint32_t row = 0; row < records.size(); ++row, pace.step(0)) ++counts_[add(row)];
    });
  }

  MAPSIDE_NOINLINE ~LookupTable() = default;

  // The key's first record, or no_row.
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint32_t find(const Q& key) const {
    if constexpr (DenseKey<K>) {
      std::size_t cell = 0;
      const bool inside = range_.locate(detail::as_stored<K>(key), cell);
      if (cells_.size() != 0) return inside ? cells_[cell] - 1 : no_row;
      if (bits_.size() != 0 && !(inside && (bits_[cell / 64] >> cell % 64 & 1) != 0)) return no_row;
    }
    return hashed_.find(detail::lookup_form<K>(key), key_of());
  }

  // How many records have the key of this first one.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t count(std::uint32_t first) const noexcept {
    return counts_.size() == 0 ? 1 : counts_[first];
  }

  // The record that was at this place in the input.
  [[nodiscard]] std::pair<K, V>& as_read(std::size_t row) const noexcept {
    return records[positions_.size() == 0 ? row : positions_[row]];
  }

  Array<std::pair<K, V>> records;

 private:
  [[nodiscard]] auto key_of() const noexcept {
    return [this](std::uint32_t row) -> const K& { return records[row].first; };
  }

  void make_room(std::size_t keys, [[maybe_unused]] const Backend& backend) {
    if constexpr (DenseKey<K>) {
      const std::size_t rows = records.size();
      if (rows == 0) return;
      range_.learn(std::views::iota(records.begin(), records.end()));
      const std::size_t most_bytes = larger(32 * smaller(rows + 1024, 256 * kibibyte), 2 * rows);
      if (range_.cells() <= 2 * rows + 1024) {
        cells_ = Array<std::uint32_t>::zeroed(range_.cells(), memory_);
      } else if (backend.spill == nullptr && range_.cells() / 8 <= most_bytes) {
        bits_ = Array<std::uint64_t>::zeroed(range_.cells() / 64 + 1, memory_);
      }
    }
    if (cells_.size() == 0) hashed_ = RowIndex<K>(keys, memory_);
  }

  // Returns the first record with this one's key.
  std::uint32_t add(std::uint32_t row) {
    if constexpr (DenseKey<K>) {
      std::size_t cell = 0;
      range_.locate(records[row].first, cell);
      if (cells_.size() != 0)
        return (cells_[cell] != 0 ? cells_[cell] : cells_[cell] = row + 1) - 1;
      if (bits_.size() != 0) bits_[cell / 64] |= std::uint64_t{1} << cell % 64;
    }
    return hashed_.add(row, key_of());
  }

  // Returns the number of keys. If any repeats, each record's position is that of its key's first.
  std::size_t find_firsts(Pace& pace) {
    std::size_t keys = records.size();
    for (std::uint32_t row = 0; row < records.size(); ++row, pace.step()) {
      const std::uint32_t first = add(row);
      if (first == row) continue;
      if (keys-- == records.size()) {
        positions_ = Array<std::uint32_t>::zeroed(records.size(), memory_);
        std::iota(positions_.begin(), positions_.end(), 0U);
      }
      positions_[row] = first;
    }
    return keys;
  }

  // A counting sort. The index makes way for the second copy, and the counts are left at 0.
  void group_by_first(bool keeps_order, Pace& pace) {
    hashed_ = {};
    cells_ = {};
    bits_ = {};
    counts_ = Array<std::uint32_t>::zeroed(records.size(), memory_);
    for (const std::uint32_t first : positions_) ++counts_[first];
    std::exclusive_scan(counts_.begin(), counts_.end(), counts_.begin(), 0U);
    pace.advance();
    for (std::uint32_t& position : positions_) position = counts_[position]++;
    for (std::uint32_t row = 0; row < records.size(); ++row, pace.step(0))
      counts_[positions_[row]] = row;
    if (!keeps_order) positions_ = {};
    Array<std::pair<K, V>> grouped(records.size(), memory_);
    for (std::uint32_t& row : counts_) {
      grouped.emplace_back(std::move(records[std::exchange(row, 0)]));
      pace.step(0);
    }
    records.swap(grouped);
  }

  std::pmr::memory_resource* memory_;
  std::conditional_t<DenseKey<K>, DenseRange<K>, Ignored> range_;
  Array<std::uint32_t> cells_;  // One more than the first record, or 0.
  Array<std::uint64_t> bits_;
  RowIndex<K> hashed_;
  // Both are empty if no key repeats.
  Array<std::uint32_t> positions_;
  Array<std::uint32_t> counts_;
};

}  // namespace mapside::detail
