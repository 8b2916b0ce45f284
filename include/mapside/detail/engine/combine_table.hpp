// CombineTable: the engine's use of an AppendOnlyMap, on both sides of the shuffle.
//
// It hands its entries back in the order first seen. That order does not depend on the capacity,
// so a worker can reuse one table for whichever lanes it happens to claim.
//
// A table at its key limit is frozen: its keys keep combining, and the others go to the caller's
// `overflow`, which has pass_value(hash, key, value), pass_combiner(hash, key, combiner) and,
// for when a Meter finds the table too heavy, relieve().
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/prefetch.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../table/map_access.hpp"

namespace mapside::detail {

// The Meter of a table that has no memory limit.
struct Unmetered {
  static constexpr bool per_record = false;
  static constexpr std::size_t key_limit() noexcept { return unbounded; }
  static void reset() noexcept {}
};

// The overflow of a table that has no key limit.
struct NoOverflow {
  static void pass_value(std::uint64_t /*hash*/, const auto& /*key*/,
                         const auto& /*value*/) noexcept {}
  static void pass_combiner(std::uint64_t /*hash*/, const auto& /*key*/,
                            const auto& /*value*/) noexcept {}
};

template <class K, class C>
using EngineMap =
    AppendOnlyMap<K, C, KeyHash<K>, KeyEqual<K>, PageAllocator<std::pair<const K, C>>>;

// Its slots.
template <class K, class C>
using EngineTable = ProbeTable<K, C, PageAllocator<std::pair<const K, C>>>;

// Whether reading an element twice costs little, so that keys can be looked at ahead of their turn.
template <class Iterator, class Access>
concept CheapToReread =
    Access::rereadable && (std::is_reference_v<std::iter_reference_t<Iterator>> ||
                           requires { requires Iterator::mapside_cheap_to_read; });

// A parameter, or a local that is returned by name, may live in the caller's memory and be stored
// there at every step. A local that is returned through this can stay in registers.
template <class Iterator>
MAPSIDE_ALWAYS_INLINE inline Iterator handed_back(Iterator& at) {
  return std::move(at);
}

template <class K>
MAPSIDE_NOINLINE std::uint64_t hash_out_of_line(const K& key, std::uint64_t salt) {
  return detail::hash_key<K>(key, salt);
}

template <class K, class C, class Meter = Unmetered>
class CombineTable {
  using Table = EngineTable<K, C>;

 public:
  using Entry = typename Table::Entry;

  CombineTable(std::uint64_t seed, Meter meter) noexcept
      : map_(0, KeyHash<K>(seed)),
        salt_(salt_of(seed)),
        key_limit_(meter.key_limit()),
        meter_(std::move(meter)) {}

  [[nodiscard]] std::size_t size() const noexcept { return order_.size(); }
  [[nodiscard]] std::size_t key_limit() const noexcept { return key_limit_; }
  [[nodiscard]] const Array<Entry*>& entries() const noexcept { return order_; }
  [[nodiscard]] Meter& meter() noexcept { return meter_; }

  void set_key_limit(std::size_t keys) noexcept {
    key_limit_ = detail::smaller(keys, meter_.key_limit());
    room_ = detail::smaller(order_.capacity(), key_limit_);
  }

  // This table must be new.
  void take_over(CombineTable& other) noexcept {
    MapAccess::replace(map_, other.map_);
    std::swap(order_, other.order_);
    std::swap(room_, other.room_);
  }

  void reserve(std::size_t keys) {
    if (keys > order_.capacity()) rebuild(Table::capacity_for(2 * keys));
  }

  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash(const Q& key) const {
    return detail::hash_key<K>(key, salt_);
  }

  // For all but the hottest loops, where a copy of a long hash function only costs compile time.
  [[nodiscard]] std::uint64_t hash_stored(const K& key) const {
    if constexpr (std::is_scalar_v<K>) {
      return hash(key);
    } else {
      return detail::hash_out_of_line<K>(key, salt_);
    }
  }

  template <class Q, class Value, class Fns, class Overflow>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value, const Fns& fns, Overflow& overflow) {
    if constexpr (Meter::per_record) meter_.charge(value);
    const std::uint64_t key_hash = hash(key);
    if (auto* const slot = MapAccess::index(map_).find_first(key_hash, key, Equal{})) [[likely]] {
      fns.merge_value(Table::entry_in(*slot).second, std::forward<Value>(value));
    } else {
      add_slowly(key_hash, std::forward<Q>(key), std::forward<Value>(value), fns, overflow);
    }
    weigh(overflow);
  }

  template <class Iterator, class Access, class Fns, class Overflow>
  Iterator add_values(Iterator at, std::size_t count, const Access& access, const Fns& fns,
                      Overflow& overflow) {
    if constexpr (Meter::per_record) {
      for (; count != 0; --count, ++at) {
        auto&& element = *at;
        add(access.key(element), access.value(element), fns, overflow);
      }
      return at;
    } else {
      if constexpr (CheapToReread<Iterator, Access>) {
        if (map_.capacity() * sizeof(typename Table::Slot) > cached_bytes)
          return add_in_batches(at, count, access, fns, overflow);
      }
      return add_in_turn(at, count, access, fns, overflow);
    }
  }

  template <class Fns, class Overflow>
  MAPSIDE_NOINLINE void add_combiners(std::pair<K, C>* partials, std::size_t count, const Fns& fns,
                                      Overflow& overflow) {
    for (std::size_t i = 0; i < count; ++i) {
      detail::prefetch_input(partials + i);
      auto& [key, combiner] = partials[i];
      if constexpr (Meter::per_record) meter_.charge(combiner);
      const std::uint64_t key_hash = hash_stored(key);
      if (auto* const slot = MapAccess::index(map_).find(key_hash, key, Equal{})) {
        fns.merge_combiners(Table::entry_in(*slot).second, std::move(combiner));
      } else if (size() < room_ || grow()) {
        insert(key_hash, std::move(key), std::move(combiner));
      } else {
        overflow.pass_combiner(key_hash, std::move(key), std::move(combiner));
      }
      weigh(overflow);
    }
  }

  // Moves every entry to take(K&&, C&&).
  template <class Take>
  void drain(const Take& take) {
    for_each_entry([&](Entry& entry) { take(detail::take_key(entry), std::move(entry.second)); });
    clear();
  }

  MAPSIDE_NOINLINE void clear() {
    // Clearing costs time in proportion to the capacity, which one heavy lane may have inflated.
    const bool oversized = map_.capacity() > 4096 + 64 * size() && size() != 0;
    map_.clear();
    order_.clear();
    meter_.reset();
    if (oversized) rebuild(group_size);
  }

  // Keeps the first `kept` entries, moves the others to take(K&&, C&&), and freezes the table.
  template <class Take>
  void shed(std::size_t kept, const Take& take) {
    Array<Entry*> keepers(kept);
    for (Entry* const entry : order_) {
      if (keepers.size() < kept) {
        keepers.emplace_back(entry);
      } else {
        take(detail::take_key(*entry), std::move(entry->second));
      }
    }
    order_ = std::move(keepers);
    key_limit_ = kept;
    rebuild(Table::capacity_for(kept));
  }

 private:
  // Measured: below this, prefetching costs more than it saves.
  static constexpr std::size_t cached_bytes = 256 * kibibyte;
  static constexpr std::size_t batch_size = 64;

  template <class T, class Plain = std::remove_cvref_t<T>>
  using Passed =
      std::conditional_t<std::is_scalar_v<Plain> || is_instance<Plain, std::basic_string_view>,
                         Plain, T&&>;

  // Where most keys may be new, and building an entry costs less than a call.
  template <class Overflow>
  static constexpr bool inserts_inline = std::is_base_of_v<NoOverflow, Overflow> &&
                                         std::is_trivially_destructible_v<K> && !Nullable<K>;

  struct Equal {
    template <class Q>
    MAPSIDE_ALWAYS_INLINE bool operator()(const K& stored, const Q& key) const {
      return detail::keys_equal<K>(stored, key);
    }
  };

  // Only a hit at the first candidate is inline, which leaves the loop all the registers it needs.
  template <class Iterator, class Access, class Fns, class Overflow>
  MAPSIDE_NOINLINE Iterator add_in_turn(Iterator from, std::size_t count, const Access& access,
                                        const Fns& fns, Overflow& overflow) {
    Iterator at = std::move(from);
    const std::uint64_t salt = salt_;
    auto index = MapAccess::index(map_);
    for (; count != 0; --count, ++at) {
      detail::prefetch_input(at);
      auto&& element = *at;
      auto&& key = access.key(element);
      const std::uint64_t key_hash = detail::hash_key<K>(key, salt);
      if (auto* const slot = index.find_first(key_hash, key, Equal{})) [[likely]] {
        fns.merge_value(Table::entry_in(*slot).second, access.value(element));
      } else {
        add_slowly(key_hash, std::forward<decltype(key)>(key), access.value(element), fns,
                   overflow);
        index = MapAccess::index(map_);
      }
    }
    return detail::handed_back(at);
  }

  // Small keys and values are copied for the call, so that the caller's can stay in registers.
  template <class Q, class Value, class Fns, class Overflow>
  MAPSIDE_ALWAYS_INLINE void add_slowly(std::uint64_t key_hash, Q&& key, Value&& value,
                                        const Fns& fns, Overflow& overflow) {
    add_out_of_line<Passed<Q>, Passed<Value>>(key_hash, std::forward<Q>(key),
                                              std::forward<Value>(value), fns, overflow);
  }

  template <class Q, class Value, class Fns, class Overflow>
  MAPSIDE_NOINLINE void add_out_of_line(std::uint64_t key_hash, Q key, Value value, const Fns& fns,
                                        Overflow& overflow) {
    if (auto* const slot = MapAccess::index(map_).find(key_hash, key, Equal{})) {
      fns.merge_value(Table::entry_in(*slot).second, std::forward<Value>(value));
    } else {
      add_absent(key_hash, std::forward<Q>(key), std::forward<Value>(value), fns, overflow);
    }
  }

  // Finding a batch's slots before touching any lets their cache misses overlap.
  template <class Iterator, class Access, class Fns, class Overflow>
  MAPSIDE_NOINLINE Iterator add_in_batches(Iterator from, std::size_t count, const Access& access,
                                           const Fns& fns, Overflow& overflow) {
    struct Probe {
      std::uint64_t hash;
      typename Table::Candidate candidate;
    } probes[batch_size];
    Iterator at = std::move(from);
    const std::uint64_t salt = salt_;
    auto index = MapAccess::index(map_);
    while (count != 0) {
      Probe* end = probes + smaller(count, batch_size);
      Iterator ahead = at;
      for (Probe* probe = probes; probe != end; ++probe, ++ahead) {
        detail::prefetch_input(ahead);
        auto&& element = *ahead;
        const std::uint64_t key_hash = detail::hash_key<K>(access.key(element), salt);
        *probe = {key_hash, index.candidate(key_hash)};
        detail::prefetch(probe->candidate.slot);
        // Such a slot may lie across two cache lines.
        if constexpr (cache_line % sizeof(typename Table::Slot) != 0)
          detail::prefetch_ahead(probe->candidate.slot, sizeof(typename Table::Slot) - 1);
      }
      const auto* const slots = index.slots;
      for (const Probe* probe = probes; probe != end; ++probe, ++at) {
        auto&& element = *at;
        auto&& key = access.key(element);
        const auto [slot, matches] = probe->candidate;
        if (matches != 0 && Equal{}(Table::entry_in(*slot).first, key)) [[likely]] {
          fns.merge_value(Table::entry_in(*slot).second, access.value(element));
        } else if (inserts_inline<Overflow> && size() < room_ && index.surely_absent(probe->hash)) {
          if constexpr (inserts_inline<Overflow>)
            add_absent(probe->hash, std::forward<decltype(key)>(key), access.value(element), fns,
                       overflow);
        } else {
          add_slowly(probe->hash, std::forward<decltype(key)>(key), access.value(element), fns,
                     overflow);
          index = MapAccess::index(map_);
          // Growth leaves the rest of the batch pointing into the old table.
          if (index.slots != slots) end = probes + (probe - probes) + 1;
        }
      }
      count -= static_cast<std::size_t>(end - probes);
    }
    return detail::handed_back(at);
  }

  template <class Q, class Value, class Fns, class Overflow>
  MAPSIDE_ALWAYS_INLINE void add_absent(std::uint64_t key_hash, Q&& key, Value&& value,
                                        const Fns& fns, Overflow& overflow) {
    if (size() >= room_) {
      if (size() >= key_limit_) {
        overflow.pass_value(key_hash, std::forward<Q>(key), std::forward<Value>(value));
        return;
      }
      grow();
    }
    // The key is owned first, since it may be a view into the value.
    K stored = detail::own<K>(std::forward<Q>(key));
    C combiner = fns.create(std::forward<Value>(value));
    if constexpr (requires { overflow.presize(key_hash, combiner); })
      overflow.presize(key_hash, combiner);
    insert(key_hash, std::move(stored), std::move(combiner));
  }

  MAPSIDE_ALWAYS_INLINE void insert(std::uint64_t key_hash, K&& key, C&& combiner) {
    if constexpr (Meter::per_record) meter_.charge_entry(key, combiner);
    order_.emplace_back(detail::address_of(
        MapAccess::insert_absent(map_, key_hash, std::move(key), std::move(combiner))));
  }

  template <class Overflow>
  MAPSIDE_ALWAYS_INLINE void weigh([[maybe_unused]] Overflow& overflow) {
    if constexpr (Meter::per_record) {
      if (meter_.too_heavy(order_)) overflow.relieve();
    }
  }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_entry(const Visit& visit) {
    Entry* const* const order = order_.begin();
    for (std::size_t i = 0, count = size(); i < count; ++i) {
      detail::prefetch(order[smaller(i + 16, count - 1)]);
      visit(*order[i]);
    }
  }

  MAPSIDE_NOINLINE bool grow() {
    if (size() >= key_limit_) return false;
    const std::size_t wanted =
        detail::larger(group_size, map_.capacity() * (map_.capacity() < 2048 ? 4 : 2));
    rebuild(key_limit_ < wanted ? detail::smaller(wanted, Table::capacity_for(key_limit_))
                                : wanted);
    return true;
  }

  MAPSIDE_NOINLINE void rebuild(std::size_t capacity) {
    EngineMap<K, C> map(Table::room_in(capacity), map_.hash_function());
    // While the table is small, half-empty groups are cheaper than the probes that they avoid.
    const bool sparse = capacity * sizeof(typename Table::Slot) < cached_bytes &&
                        Table::room_in(capacity) < key_limit_;
    Array<Entry*> order(detail::larger(size(), sparse ? capacity / 2 : Table::room_in(capacity)));
    for_each_entry([&](Entry& entry) {
      order.emplace_back(detail::address_of(MapAccess::insert_absent(
          map, hash_stored(entry.first), detail::take_key(entry), std::move(entry.second))));
    });
    MapAccess::replace(map_, map);
    order_ = std::move(order);
    set_key_limit(key_limit_);
  }

  EngineMap<K, C> map_;
  Array<Entry*> order_;
  std::size_t room_ = 0;  // Inserts need no further check below this size.
  std::uint64_t salt_;
  std::size_t key_limit_;
  MAPSIDE_NO_UNIQUE_ADDRESS Meter meter_;
};

}  // namespace mapside::detail
