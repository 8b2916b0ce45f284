// CombineTable: the engine's use of an AppendOnlyMap, on both sides of the shuffle.
//
// It hands its entries back in the order first seen. That order does not depend on the capacity,
// so a worker can reuse one table for whichever lanes it happens to claim.
//
// At its key limit it alarms its meter. With an overflow it then stays frozen: its keys keep
// combining, and the records of others are passed on.
//
// Once it is crowded, it places its keys by a secret salt until it is cleared. The hot loops know
// nothing of that: they look in the wrong place, and take the slow path. Lanes keep the job's hash.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "../shuffle/items.hpp"
#include "../table/map_access.hpp"
#include "../table/packed_key.hpp"
#include "../table/table_salt.hpp"
#include "meter.hpp"
#include "read_ahead.hpp"

namespace mapside::detail {

// Ends a loop over `count` records with the current one, which `batch` still counts. `left` are
// those after the batch.
MAPSIDE_ALWAYS_INLINE inline void stop_after_this(std::size_t& count, std::size_t& left,
                                                  std::size_t& batch) noexcept {
  count -= std::exchange(left, 0) + std::exchange(batch, 1) - 1;
}

template <class T>
inline constexpr bool is_tuple_of_numbers = false;
template <class... Ts>
inline constexpr bool is_tuple_of_numbers<std::tuple<Ts...>> = (std::is_arithmetic_v<Ts> && ...);

// How an out-of-line function takes a T. A small one is copied, so the caller's stays in registers.
// Not an optional, though: GCC copies that through the stack, in pieces.
template <class T, class Plain = std::remove_cvref_t<T>>
using Passed = std::conditional_t<std::is_scalar_v<Plain> || is_tuple_of_numbers<Plain> ||
                                      is_instance<Plain, std::basic_string_view> ||
                                      std::same_as<Plain, Text> || is_text_tuple<Plain> ||
                                      std::same_as<Plain, Ignored>,
                                  Plain, T&&>;

// A V that cannot be made from a copy refers to the original.
template <class T, class V>
using PassedFor = std::conditional_t<std::is_constructible_v<V, Passed<T>>, Passed<T>, T&&>;

// The keys of the largest table that fits. While it grows, the old slots exist beside the new.
inline std::size_t keys_within(std::size_t bytes, std::size_t entry_bytes) noexcept {
  const std::size_t slots = std::bit_floor(bytes / ((entry_bytes + 1 + sizeof(void*)) * 3 / 2));
  return larger(slots - slots / 8, 1);
}

struct TableSize {
  std::size_t slots;
  std::size_t keys;
};

// For about `wanted` keys but no more than `limit`, and at least the `held` that there are.
MAPSIDE_UNTYPED TableSize table_size(std::size_t wanted, std::size_t limit, std::size_t held,
                                     std::size_t slot_bytes) noexcept {
  const std::size_t keys = larger(smaller(wanted, limit), larger(held, 7));
  // While the table is small, half-empty groups are cheaper than the probes that they avoid.
  const std::size_t sparse = std::bit_ceil(2 * keys);
  if (sparse * slot_bytes <= tuning.cached_table_bytes && sparse - sparse / 8 < limit)
    return {sparse, sparse / 2};
  const std::size_t slots = std::bit_ceil(larger(keys + (keys + 6) / 7, group_size));
  return {slots, slots - slots / 8};
}

// What a CombineTable shares with the code that steers it.
struct TableControls {
  Meter& meter;
  std::uint64_t salt;
  std::pmr::memory_resource* memory;
  bool lends = false;  // The keys that it is given stay for the whole job.
  LaneWriter* overflow = nullptr;
  ItemKind overflow_kind = ItemKind::value;
};

template <class B, class K, class C>
class CombineTable {
 public:
  using Key = PackedKey<K>;
  using Entry = std::pair<const Key, C>;

  static constexpr bool combiners_grow = !Scale::weightless<C>;
  static constexpr bool owns_memory = combiners_grow || !Scale::weightless<K>;

  // Whether merging a value of type V may add what it owns to the table.
  template <class V>
  static constexpr bool charges = combiners_grow && !Scale::weightless<V>;

  // NOLINTNEXTLINE(bugprone-exception-escape): an empty map allocates nothing.
  explicit CombineTable(const TableControls& steering) noexcept
      : controls(steering), map_(Allocator(steering.memory)), texts_(steering.memory) {}

  MAPSIDE_NOINLINE ~CombineTable() = default;

  [[nodiscard]] std::size_t size() const noexcept { return order_.size(); }
  [[nodiscard]] const Array<Entry*>& entries() const noexcept { return order_; }

  void set_key_limit(std::size_t keys) noexcept {
    key_limit_ = keys;
    room_ = secret_ != 0 || keys == 0 ? 0 : detail::smaller(order_.capacity(), keys - 1);
  }

  // This table must be new.
  MAPSIDE_NOINLINE void take_over(CombineTable& other) noexcept {
    MapAccess::replace(map_, other.map_);
    order_.swap(other.order_);
    secret_ = other.secret_;
    if constexpr (TextKey<K>) texts_.swap(other.texts_);
  }

  // Spares a small input the steps of growth, with memory that the heap usually has at hand.
  void expect(std::size_t records) {
    if (map_.capacity() == 0) rebuild(smaller(records, 64 * kibibyte / sizeof(Entry)));
  }

  template <class Q, class Value, class Fns>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value, const Fns& fns) {
    std::uint64_t hash = 0;
    auto&& query = detail::pack_and_hash<K>(std::forward<Q>(key), controls.salt, hash);
    if (auto* const slot = MapAccess::index(map_).find_first(hash, query, Equal{})) [[likely]] {
      merge(Slots::entry_in(*slot).second, std::forward<Value>(value), fns);
    } else {
      add_slowly<Passed<decltype(query)>, Passed<Value>>(hash, std::forward<decltype(query)>(query),
                                                         std::forward<Value>(value), fns);
    }
  }

  // Stops early, and lowers `count`, if the meter is alarmed.
  template <class Iterator, class Access, class Fns>
  MAPSIDE_ALWAYS_INLINE Iterator add_run(Iterator from, std::size_t& count, const Access& access,
                                         const Fns& fns) {
    if constexpr (CheapToReread<Iterator, Access>) {
      std::size_t bytes = map_.capacity() * sizeof(Slot);
      if constexpr (TextKey<K>) bytes += texts_.bytes();
      ReadAhead ahead(from, count, access);
      if (bytes > 2 * tuning.cached_table_bytes || ahead.has_strings_to_fetch())
        return add_in_batches(std::move(from), count, access, ahead, fns);
    }
    return add_in_turn(std::move(from), count, access, fns);
  }

  // The key must be absent, and from own_key.
  void add_new_combiner(Key&& key, C&& combiner) {
    const Place place = make_place(hash_stored(key), key);
    insert(place, std::move(key), std::move(combiner));
  }

  // A key that lasts until the table is cleared.
  template <class Q>
  MAPSIDE_ALWAYS_INLINE Key own_key(Q&& key) {
    if constexpr (TextKey<K>) {
      Key form = key;
      if (controls.lends) detail::lend(form);
      controls.meter.charge(texts_.keep(form));
      return form;
    } else {
      return detail::own<K>(std::forward<Q>(key));
    }
  }

  // For all but the hottest loops, where a copy of a long hash function only costs compile time.
  [[nodiscard]] std::uint64_t hash_stored(const Key& key) const {
    if constexpr (std::is_scalar_v<K> || PlainString<K>) {
      return detail::hash_of<K>(key, controls.salt);
    } else {
      return hash_out_of_line<false>(key, controls.salt);
    }
  }

  [[nodiscard]] MAPSIDE_NOINLINE TableWeight weigh() const {
    TableWeight weight;
    if constexpr (TextKey<K>) weight.keys = texts_.bytes();
    if constexpr (combiners_grow || (owns_memory && !TextKey<K>)) {
      for_each_entry([&](const Entry& entry) {
        if constexpr (!TextKey<K>) weight.keys += Scale::weigh<B::limited>(entry.first);
        weight.add_combiner(Scale::weigh<B::limited>(entry.second));
      });
    }
    return weight;
  }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_entry(const Visit& visit) const {
    Entry* const* const order = order_.begin();
    for (std::size_t i = 0, count = size(); i < count; ++i) {
      detail::prefetch(order[smaller(i + 16, count - 1)]);
      visit(*order[i]);
    }
  }

  // A few blocks for each lane keep their unused ends small, where the lanes' shares are uneven.
  static void begin_combiners(LaneWriter& out, std::size_t count) {
    const std::size_t lanes = out.router.layout().lanes();
    out.begin(ItemKind::combiner, ObjectType::of<ItemFor<B, K, C>>(), count,
              lanes == 1 ? 1 : 4 * lanes);
  }

  MAPSIDE_NOINLINE void write_combiner(LaneWriter& out, Key&& key, C&& combiner) const {
    put_combiner(out, out.router, std::move(key), std::move(combiner));
  }

  // Moves the entries to `out`, which has begun on combiners.
  MAPSIDE_NOINLINE void flush(LaneWriter& out) {
    const Router router = out.router;
    for_each_entry([&](Entry& entry) {
      put_combiner(out, router, detail::take_key(entry), std::move(entry.second));
    });
    clear();
  }

  // Keeps the first `kept` entries, moves the others to the overflow, and freezes the table.
  void shed(std::size_t kept) {
    begin_combiners(*controls.overflow, size() - kept);
    Texts old_texts(controls.memory);
    if constexpr (TextKey<K>) texts_.swap(old_texts);
    Array<Entry*> keepers(kept);
    for (Entry* const entry : order_) {
      if (keepers.size() == kept) {
        write_combiner(*controls.overflow, detail::take_key(*entry), std::move(entry->second));
      } else {
        if constexpr (TextKey<K>) texts_.keep(const_cast<Key&>(entry->first));
        keepers.emplace_back(entry);
      }
    }
    order_.swap(keepers);
    key_limit_ = kept;
    rebuild(kept);
  }

  MAPSIDE_NOINLINE void clear() {
    // Clearing costs time in proportion to the capacity, which one heavy lane may have inflated.
    const bool oversized = map_.capacity() > 16384 + 64 * size() && size() != 0;
    map_.clear();
    order_.clear();
    secret_ = 0;
    set_key_limit(key_limit_);
    if constexpr (TextKey<K>) texts_.clear();
    if (oversized) rebuild(0);
  }

  TableControls controls;

 private:
  using Texts = std::conditional_t<TextKey<K>, TextStore, Ignored>;
  using Allocator = PageAllocator<Entry>;
  using Map = AppendOnlyMap<Key, C, KeyHash<K>, KeyEqual<K>, Allocator>;
  using Slots = MapAccess::SlotsOf<Map>;
  using Slot = typename Slots::Slot;
  using Candidate = typename Slots::Candidate;
  using Equal = PackedEqual<K>;

  struct Place {
    std::size_t position;
    std::uint64_t hash;
  };

  template <bool AnySalt = TextKey<K>, class Q>
  MAPSIDE_NOINLINE static std::uint64_t hash_out_of_line(const Q& key, std::uint64_t salt) {
    return detail::hash_of<K, AnySalt>(key, salt);
  }

  // What places a key in the table, given the job's hash of it.
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t slot_hash(std::uint64_t hash,
                                                              const Q& key) const {
    if (secret_ == 0) [[likely]]
      return hash;
    return hash_out_of_line(key, secret_);
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE static std::size_t lane_in(const Router& router, std::uint64_t hash,
                                                   const Q& key) {
    if constexpr (B::limited) {
      if (router.own_salt() != 0) [[unlikely]]
        hash = hash_out_of_line(key, router.own_salt());
    }
    return router.lane<K>(hash, key);
  }

  MAPSIDE_ALWAYS_INLINE void put_combiner(LaneWriter& out, const Router& router, Key&& key,
                                          C&& combiner) const {
    const std::size_t lane = lane_in(router, router.has_one_lane() ? 0 : hash_stored(key), key);
    // These count as part of the answer, in proportion to which the shuffle may grow.
    std::size_t lent_bytes = 0;
    if constexpr (TextKey<K>) lent_bytes = TextStore::give_back(key);
    detail::put_item<B, K, C>(out, lane, std::move(key), std::move(combiner), lent_bytes);
  }

  template <class Value, class Fns>
  MAPSIDE_ALWAYS_INLINE void merge(C& combiner, Value&& value, const Fns& fns) {
    if constexpr (charges<typename Fns::Value>) {
      if constexpr (std::same_as<std::remove_cvref_t<Value>, std::string_view>) {
        controls.meter.charge(value.size());
      } else {
        controls.meter.charge(Scale::weigh<B::limited>(std::as_const(value)));
      }
    }
    fns.merge_value(combiner, std::forward<Value>(value));
  }

  // NOLINTBEGIN(bugprone-use-after-move): add_plainly moves only when it succeeds.

  // Only a hit at the first candidate and a plain insert are inline, which spares the registers.
  template <class Iterator, class Access, class Fns>
  MAPSIDE_NOINLINE Iterator add_in_turn(Iterator from, std::size_t& count, const Access& given,
                                        const Fns& fns) {
    const Access access = given;
    const std::uint64_t salt = controls.salt;
    auto index = MapAccess::index(map_);
    Iterator at = std::move(from);

    for (std::size_t left = count; left != 0; --left, ++at) {
      detail::prefetch_records(at, access);
      auto&& element = *at;
      auto&& key = access.key(element);
      std::uint64_t hash = 0;
      auto&& query = detail::pack_and_hash<K>(std::forward<decltype(key)>(key), salt, hash);
      if (Slot* const slot = index.find_first(hash, query, Equal{})) [[likely]] {
        merge(Slots::entry_in(*slot).second, access.value(element), fns);
        if constexpr (!charges<typename Fns::Value>) continue;
      } else if (add_plainly(index, hash, std::forward<decltype(query)>(query), access, element,
                             fns)) {
        continue;
      } else {
        add_slowly<Passed<decltype(query)>,
                   PassedFor<decltype(access.value(element)), typename Fns::Value>>(
            hash, std::forward<decltype(query)>(query), access.value(element), fns);
        index = MapAccess::index(map_);
      }
      if (controls.meter.alarmed()) [[unlikely]]
        count -= std::exchange(left, 1) - 1;
    }
    return detail::handed_back(at);
  }

  // The same, where the table or the strings miss the cache. A batch's candidates are fetched side
  // by side.
  template <class Iterator, class Access, class Fns>
  MAPSIDE_NOINLINE Iterator add_in_batches(Iterator from, std::size_t& count, const Access& given,
                                           ReadAhead<Iterator, Access>& ahead, const Fns& fns) {
    note(RarePath::batches);
    const Access access = given;
    Iterator at = std::move(from);

    for (std::size_t left = count; left != 0;) {
      Candidate candidates[prefetch_batch];
      const std::size_t rebuilds = rebuilds_;
      const auto index = MapAccess::index(map_);
      std::size_t batch = smaller(left, prefetch_batch);
      fetch_candidates(at, batch, access, ahead, candidates);
      left -= batch;

      for (const Candidate* candidate = candidates; batch != 0; --batch, ++at, ++candidate) {
        auto&& element = *at;
        auto&& key = access.key(element);
        auto&& query = detail::pack_key<K>(std::forward<decltype(key)>(key));
        Slot* const slot = candidate->slot;
        if (candidate->matches != 0 && Equal{}(Slots::entry_in(*slot).first, query)) [[likely]] {
          merge(Slots::entry_in(*slot).second, access.value(element), fns);
          if constexpr (!charges<typename Fns::Value>) continue;
        } else if constexpr (TextKey<K> && !IsPackedText<decltype(key), K>) {
          std::uint64_t hash = 0;
          // NOLINTNEXTLINE(bugprone-use-after-move): the form only refers to the key.
          auto hashed = detail::pack_and_hash<K>(key, controls.salt, hash);
          add_slowly<Passed<Key>, PassedFor<decltype(access.value(element)), typename Fns::Value>>(
              hash, std::move(hashed), access.value(element), fns);
        } else if (add_plainly(index, candidate->hash, std::forward<decltype(query)>(query), access,
                               element, fns)) {
          continue;
        } else {
          add_slowly<Passed<decltype(query)>,
                     PassedFor<decltype(access.value(element)), typename Fns::Value>>(
              candidate->hash, std::forward<decltype(query)>(query), access.value(element), fns);
        }
        if (controls.meter.alarmed()) [[unlikely]]
          stop_after_this(count, left, batch);
        // The other candidates have moved.
        if (rebuilds_ != rebuilds) [[unlikely]]
          left += std::exchange(batch, 1) - 1;
      }
    }
    return detail::handed_back(at);
  }

  // NOLINTEND(bugprone-use-after-move)

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE void fetch_candidates(Iterator from, std::size_t count, const Access& given,
                                         ReadAhead<Iterator, Access>& reading,
                                         Candidate* candidates) const {
    const Access access = given;
    const std::uint64_t salt = controls.salt;
    const auto index = MapAccess::index(map_);
    ReadAhead<Iterator, Access> ahead = reading;
    for (Iterator at = from; count != 0; --count, ++at) {
      ahead.step(at, access);
      auto&& element = *at;
      *candidates++ = index.fetch(detail::hash_of<K>(access.key(element), salt));
    }
    reading = ahead;
  }

  template <class Q, class Value, class Fns>
  MAPSIDE_NOINLINE void add_slowly(std::uint64_t hash, Q key, Value value, const Fns& fns) {
    if (auto* const slot = MapAccess::index(map_).find(slot_hash(hash, key), key, Equal{}))
      return merge(Slots::entry_in(*slot).second, std::forward<Value>(value), fns);

    if constexpr (B::limited) {
      if (size() >= key_limit_ && controls.overflow != nullptr) {
        LaneWriter& out = *controls.overflow;
        using V = typename Fns::Value;
        if (!out.is_writing(controls.overflow_kind))
          out.begin(controls.overflow_kind, ObjectType::of<ItemFor<B, K, V>>(), 0, 1);
        const std::size_t lane = lane_in(out.router, hash, key);
        return detail::put_item<B, K, V>(out, lane, std::forward<Q>(key),
                                         std::forward<Value>(value));
      }
    }
    const Place place = make_place(hash, key);
    create(place, hash, std::forward<Q>(key), std::forward<Value>(value), fns);
  }

  // Returns false, and does nothing, unless the key is plainly new and cheap to insert. A call
  // would take longer than that.
  template <class Q, class Access, class Element, class Fns>
  MAPSIDE_ALWAYS_INLINE bool add_plainly(const Tags& tags, std::uint64_t hash, Q&& key,
                                         const Access& access, Element& element, const Fns& fns) {
    if constexpr (owns_memory) {
      return false;
    } else {
      if (size() >= room_ || detail::is_null_key<K>(key)) return false;
      const std::size_t position = tags.plain_vacancy(hash);
      if (position == unbounded) return false;
      create({position, hash}, hash, std::forward<Q>(key), access.value(element), fns);
      return true;
    }
  }

  // For an absent key.
  template <class Q>
  MAPSIDE_ALWAYS_INLINE Place make_place(std::uint64_t hash, const Q& key) {
    if (size() >= room_) [[unlikely]]
      make_room();
    if (secret_ != 0 || MapAccess::index(map_).is_crowded(hash)) [[unlikely]] {
      take_secret();
      hash = hash_out_of_line(key, secret_);
    }
    return {detail::is_null_key<K>(key) ? map_.capacity() : MapAccess::index(map_).vacancy(hash),
            hash};
  }

  template <class Q, class Value, class Fns>
  MAPSIDE_ALWAYS_INLINE void create(Place place, [[maybe_unused]] std::uint64_t hash, Q&& key,
                                    Value&& value, const Fns& fns) {
    // The key is owned first, since it may be a view into the value.
    Key stored = own_key(std::forward<Q>(key));
    C combiner = fns.create(std::forward<Value>(value));
    if constexpr (requires { fns.presize(hash, combiner); }) fns.presize(hash, combiner);
    insert(place, std::move(stored), std::move(combiner));
  }

  MAPSIDE_ALWAYS_INLINE void insert(Place place, Key&& key, C&& combiner) {
    if constexpr (owns_memory && !TextKey<K>) controls.meter.charge(Scale::weigh<B::limited>(key));
    if constexpr (combiners_grow) controls.meter.charge(Scale::weigh<B::limited>(combiner));
    order_.emplace_back(detail::address_of(MapAccess::insert_at(
        map_, place.position, place.hash, std::move(key), std::move(combiner))));
  }

  MAPSIDE_NOINLINE void take_secret() {
    if (secret_ != 0) return;
    note(RarePath::crowded);
    secret_ = detail::secret_salt(order_.begin()) | 1;
    rebuild(order_.capacity());
  }

  MAPSIDE_NOINLINE void make_room() {
    if (size() + 1 >= key_limit_) controls.meter.alarm();
    if (size() != order_.capacity()) return;
    // Long steps save rebuilds, but must not leave the cache before the keys do.
    rebuild(detail::larger(size(), 4) *
            (8 * size() * sizeof(Slot) <= tuning.cached_table_bytes ? 4 : 2));
  }

  // With room for about so many keys.
  MAPSIDE_NOINLINE void rebuild(std::size_t keys) {
    const TableSize next = detail::table_size(keys, size() < key_limit_ ? key_limit_ : unbounded,
                                              size(), sizeof(Slot));
    Map map(Tags::room_in(next.slots), {}, {}, Allocator(controls.memory));
    Array<Entry*> order(next.keys, controls.memory);
    for_each_entry([&](Entry& entry) {
      order.emplace_back(detail::address_of(
          MapAccess::insert_absent(map, slot_hash(hash_stored(entry.first), entry.first),
                                   detail::take_key(entry), std::move(entry.second))));
    });
    MapAccess::replace(map_, map);
    order_.swap(order);
    set_key_limit(key_limit_);
    ++rebuilds_;
  }

  Map map_;
  Array<Entry*> order_;
  std::size_t room_ = 0;  // Below this size, an insert needs no growth, alarm or secret.
  std::size_t key_limit_ = unbounded;
  std::size_t rebuilds_ = 0;
  std::uint64_t secret_ = 0;  // 0 for none.
  Texts texts_;
};

}  // namespace mapside::detail
