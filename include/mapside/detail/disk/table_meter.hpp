// TableMeter: keeps a CombineTable within a number of bytes.
//
// Slots are bounded by a key limit. The heap memory of keys and combiners is estimated from the
// values merged in, and measured exactly now and then, because a callback may add any amount.
// The gaps between measurements shrink as the table nears its budget at the rate seen so far,
// and otherwise grow with the cost of measuring, which keeps that cost constant per record.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../../serializer.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../engine/combine_table.hpp"

namespace mapside::detail {

template <class K, class C>
class TableMeter {
 public:
  static constexpr bool has_heap = !detail::is_flat<K>() || !detail::is_flat<C>();

  explicit TableMeter(std::size_t bytes) noexcept
      : budget_(has_heap ? bytes / 2 : bytes), heap_budget_(budget_) {
    using Table = EngineTable<K, C>;
    // While the table grows, the old slots and order list exist beside the new.
    constexpr std::size_t bytes_per_slot =
        (sizeof(typename Table::Entry) + (Table::boxed ? 32 : 0) + 1 + sizeof(void*)) * 3 / 2;
    const std::size_t slots =
        std::bit_floor(detail::smaller(budget_ / bytes_per_slot, Table::max_capacity));
    key_limit_ = detail::larger(Table::room_in(slots), 1);
  }

  [[nodiscard]] std::size_t key_limit() const noexcept { return key_limit_; }
  [[nodiscard]] std::size_t heap_budget() const noexcept { return heap_budget_; }

  // Until the next reset.
  void allow(std::size_t heap_bytes) noexcept { heap_budget_ = heap_bytes / 3 * 4; }

  void reset() noexcept {
    heap_budget_ = budget_;
    estimate_ = measured_ = records_ = since_measured_ = 0;
    gap_ = first_gap;
  }

  template <class Value>
  void charge([[maybe_unused]] const Value& value) {
    if constexpr (!detail::is_flat<C>()) estimate_ += sizeof(Value) + Codec::heap_bytes(value);
  }

  void charge_entry(const K& key, const C& combiner) {
    estimate_ += Codec::heap_bytes(key) + Codec::heap_bytes(combiner);
  }

  template <class Entries>
  bool too_heavy([[maybe_unused]] const Entries& entries) {
    if constexpr (!has_heap) {
      return false;
    } else {
      const bool grows_unseen = !detail::is_flat<C>() && budget_ < beyond_any_memory;
      if (estimate_ <= heap_budget_ && (!grows_unseen || ++since_measured_ < gap_)) [[likely]]
        return false;
      return measure(entries) > heap_budget_ / 4 * 3;
    }
  }

  template <class Entries>
  MAPSIDE_NOINLINE std::size_t measure(const Entries& entries) {
    std::size_t bytes = 0;
    for (const auto* entry : entries) bytes += Codec::heap_bytes(*entry);
    const std::size_t elapsed = larger(std::exchange(since_measured_, 0), 1);
    records_ += elapsed;
    const std::size_t rate =
        1 + larger((bytes - smaller(bytes, measured_)) / elapsed, bytes / records_);
    const std::size_t cost = detail::larger(entries.size() + bytes / 256, 1024);
    gap_ =
        bounded((heap_budget_ - smaller(heap_budget_, bytes)) / rate, 1, smaller(2 * gap_, cost));
    estimate_ = measured_ = bytes;
    return bytes;
  }

 private:
  static constexpr std::size_t first_gap = 4;
  static constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 48;

  std::size_t budget_;
  std::size_t heap_budget_;
  std::size_t key_limit_ = 0;
  std::size_t estimate_ = 0;
  std::size_t measured_ = 0;
  std::size_t records_ = 0;
  std::size_t since_measured_ = 0;
  std::size_t gap_ = first_gap;
};

// Records that are small and own no heap memory need checking only between batches.
template <class K, class C, bool PerRecord>
struct LimitedMeter : TableMeter<K, C> {
  using TableMeter<K, C>::TableMeter;
  static constexpr bool per_record = PerRecord;
};

template <class K, class V, class C>
using MeterFor = LimitedMeter<
    K, C, TableMeter<K, C>::has_heap || !detail::is_flat<V>() || (sizeof(K) + sizeof(V) > 128)>;

}  // namespace mapside::detail
