// The map side's types: a Mapper with a table, and the sink that a source is read into.
//
// Only the sink's loops are compiled for each callback. The rest is shared by all operations with
// the same key and combiner, or by all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "../shuffle/items.hpp"
#include "../shuffle/viewed_cell.hpp"
#include "combine_table.hpp"
#include "dense_range.hpp"
#include "dense_table.hpp"
#include "mapper.hpp"

namespace mapside::detail {

// With Dense, the table has a DenseTable in front of it.
template <class B, class K, class C, bool Dense>
class TableMapper final : public Mapper {
 public:
  using Table = CombineTable<B, K, C>;
  using Key = typename Table::Key;
  using Cells = DenseTable<Key, C>;

  static constexpr bool has_dense = Dense;
  static constexpr bool has_range = Dense && DenseKey<K>;

  TableMapper(Backend& backend, MapSchedule& schedule, const Router& routes, Worker running,
              CombineLane combine_lane)
      : Mapper(backend, schedule, routes, running, combine_lane),
        table({meter, salt_of(routes.layout().seed), backend.control.memory, lent.keys}) {}

  // Returns whether records may go to the dense table by their codes in this dictionary.
  bool use_codes(Dictionary dictionary) {
    if (route == Route::codes && dictionary.identity == dictionary_) return true;
    if (route == Route::scatter || dictionary.size > most_cells(Cells::bytes_per_cell)) {
      leave_codes();
      return false;
    }
    if (keys() != 0) flush();
    dense.open(dictionary.size, table.controls.memory);
    dictionary_ = dictionary.identity;
    dense_cells_ = dictionary.size;
    route = Route::codes;
    return true;
  }

  // A key without its code could not be found there.
  MAPSIDE_ALWAYS_INLINE void leave_codes() {
    if (route == Route::codes) [[unlikely]]
      flush();
  }

  // A record whose cell is not taken.
  template <class Q, class Value, class Fns>
  MAPSIDE_NOINLINE void add_beside_dense(std::size_t cell, Q key, Value value, const Fns& fns) {
    if (cell == dense.nowhere()) {
      ++strays;
      return table.add(std::forward<Q>(key), std::forward<Value>(value), fns);
    }
    // The key is owned first, since it may be a view into the value.
    std::uint64_t hash = 0;
    Key stored =
        table.own_key(detail::pack_and_hash<K>(std::forward<Q>(key), table.controls.salt, hash));
    dense.put(cell, std::move(stored), fns.create(std::forward<Value>(value)));
  }

  Table table;
  MAPSIDE_NO_UNIQUE_ADDRESS std::conditional_t<Dense, Cells, Ignored> dense;
  std::conditional_t<has_range, DenseRange<K>, Ignored> range;

 private:
  void prepare_table(std::size_t most_keys, std::size_t records) override {
    table.set_key_limit(most_keys);
    table.expect(records == unbounded ? 64 : records);
  }

  [[nodiscard]] std::size_t keys() const noexcept override {
    if constexpr (Dense) return table.size() + dense.size();
    return table.size();
  }

  [[nodiscard]] bool combiners_grow() const noexcept override { return Table::combiners_grow; }

  [[nodiscard]] TableWeight weigh() const override {
    TableWeight weight = table.weigh();
    if constexpr (Dense && Table::combiners_grow) {
      dense.for_each_entry([&](const Key& /*key*/, const C& combiner) {
        weight.add_combiner(Scale::weigh<B::limited>(combiner));
      });
    }
    // To the policy, such combiners are a cost for each key and not for each record.
    return settles<C> ? TableWeight{.keys = weight.total()} : weight;
  }

  void flush_table() override {
    Table::begin_combiners(*this, keys());
    if constexpr (Dense) {
      dense.for_each_entry([&](Key& key, C& combiner) {
        table.write_combiner(*this, std::move(key), std::move(combiner));
      });
      dense.close();
    }
    table.flush(*this);
  }

  std::size_t enter_dense([[maybe_unused]] std::size_t cells) override {
    if constexpr (has_range) {
      range.learn(table.entries());
      if (range.cells() > detail::smaller(cells, most_cells(Cells::bytes_per_cell))) return 0;
      dense.open(range.cells(), table.controls.memory);
      table.for_each_entry([&](typename Table::Entry& entry) {
        std::size_t cell = 0;
        range.locate(entry.first, cell);
        dense.put(cell, detail::take_key(entry), std::move(entry.second));
      });
      table.clear();
      return range.cells();
    }
    return 0;
  }

  void leave_dense() override {
    if constexpr (Dense) {
      dense.for_each_entry([&](Key& key, C& combiner) {
        table.add_new_combiner(std::move(key), std::move(combiner));
      });
      dense.close();
    }
  }

  std::uint64_t dictionary_ = 0;
};

// Writes records to their lanes as they are. Without Hashes, the partitioner alone picks the lane.
template <class B, class K, class V, bool Hashes>
struct Scatter {
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE static void one(LaneWriter& out, [[maybe_unused]] std::uint64_t salt,
                                        Q&& key, Value&& value) {
    if constexpr (Hashes) {
      std::uint64_t hash = 0;
      auto&& packed = detail::pack_and_hash<K>(std::forward<Q>(key), salt, hash);
      // NOLINTNEXTLINE(bugprone-use-after-move): packing only refers to the key.
      const std::size_t lane = out.router.lane<K>(hash, key);
      if constexpr (TextKey<K>) {
        if (out.lent.keys) detail::lend(packed);
      }
      detail::put_item<B, K, V>(out, lane, std::forward<decltype(packed)>(packed),
                                std::forward<Value>(value));
    } else {
      const std::size_t lane = out.router.lane<K>(0, key);
      detail::put_item<B, K, V>(out, lane, detail::pack_key<K>(std::forward<Q>(key)),
                                std::forward<Value>(value));
    }
  }

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE static Iterator run(LaneWriter& out, std::uint64_t salt, Iterator from,
                                       std::size_t count, const Access& given) {
    const Access access = given;
    Iterator at = std::move(from);
    for (ReadAhead ahead(at, count, access, !out.lent.values); count != 0; --count, ++at) {
      ahead.step(at, access);
      auto&& element = *at;
      auto&& key = access.key(element);
      one(out, salt, std::forward<decltype(key)>(key), access.value(element));
    }
    return detail::handed_back(at);
  }
};

// Side is a TableMapper, or a plain Mapper where nothing is combined.
template <class B, class K, class Fns, bool Hashes, class Side>
class MapSink {
  using Route = Mapper::Route;
  using Pass = Scatter<B, K, ShuffledValue<B, Fns>, Hashes>;
  static constexpr bool has_table = !std::same_as<Side, Mapper>;
  static constexpr bool has_dense = requires { requires Side::has_dense; };
  static constexpr bool has_range = requires { requires Side::has_range; };

 public:
  MapSink(Side& side, const Fns& fns) noexcept
      : side_(side), fns_(fns), salt_(detail::salt_of(side.router.layout().seed)) {}

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    if constexpr (has_dense && !has_range) side_.leave_codes();
    if (!has_table || side_.route == Route::scatter) {
      Pass::one(side_, salt_, std::forward<Q>(key), std::forward<Value>(value));
    } else if (!has_range || side_.route == Route::table) {
      if constexpr (has_table)
        side_.table.add(std::forward<Q>(key), std::forward<Value>(value), fns_);
    } else if constexpr (has_range) {
      const std::size_t cell = by_range()(0, 0, key);
      if (auto* const combiner = side_.dense.find(cell)) [[likely]] {
        fns_.merge_value(*combiner, std::forward<Value>(value));
      } else {
        BesideDense{side_, fns_}(cell, std::forward<Q>(key), std::forward<Value>(value));
      }
    }
    if (side_.meter.count(1)) [[unlikely]]
      side_.review();
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    if constexpr (has_dense && !has_range) side_.leave_codes();
    return detail::between_reviews(
        side_, std::move(at), count,
        [&](Iterator from, std::size_t& run) { return route_run(std::move(from), run, access); });
  }

  // A run whose equal keys have equal access.code(element), which is below the dictionary's size.
  template <class Iterator, class Access>
    requires(has_dense && !has_range)
  Iterator add_coded_run(Iterator at, std::size_t count, const Access& access,
                         Dictionary dictionary) {
    return detail::between_reviews(side_, std::move(at), count,
                                   [&](Iterator from, std::size_t& run) {
                                     if (!side_.use_codes(dictionary))
                                       return route_run(std::move(from), run, access);
                                     return side_.dense.add_run(std::move(from), run, access, fns_,
                                                                ByCode{}, BesideDense{side_, fns_});
                                   });
  }

  // The next records are in this partition already.
  void assume_partition(std::size_t partition) noexcept {
    side_.router.assume_partition(partition);
  }

  void end_items(std::size_t items) const { side_.end_items(items); }

 private:
  struct ByRange {
    MAPSIDE_ALWAYS_INLINE std::size_t operator()(const auto& /*access*/, const auto& /*element*/,
                                                 const auto& key) const {
      if (std::size_t cell = 0; range.locate(key, cell)) [[likely]]
        return cell;
      return nowhere;
    }

    DenseRange<K> range;
    std::size_t nowhere;
  };

  struct ByCode {
    MAPSIDE_ALWAYS_INLINE std::size_t operator()(const auto& access, auto& element,
                                                 const auto& /*key*/) const {
      return access.code(element);
    }
  };

  struct BesideDense {
    template <class Q, class Value>
    MAPSIDE_ALWAYS_INLINE bool operator()(std::size_t cell, Q&& key, Value&& value) const {
      side.template add_beside_dense<Passed<Q>, Passed<Value>>(cell, std::forward<Q>(key),
                                                               std::forward<Value>(value), fns);
      return side.meter.alarmed();
    }

    Side& side;
    const Fns& fns;
  };

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE auto by_range() const noexcept {
    return ByRange{side_.range, side_.dense.nowhere()};
  }

  template <class Iterator, class Access>
  MAPSIDE_ALWAYS_INLINE Iterator route_run(Iterator at, std::size_t& count, const Access& access) {
    if constexpr (has_range) {
      if (side_.route == Route::range)
        return side_.dense.add_run(std::move(at), count, access, fns_, by_range(),
                                   BesideDense{side_, fns_});
    }
    if constexpr (has_table) {
      if (side_.route == Route::table)
        return side_.table.add_run(std::move(at), count, access, fns_);
    }
    return Pass::run(side_, salt_, std::move(at), count, access);
  }

  Side& side_;
  const Fns& fns_;
  std::uint64_t salt_;
};

}  // namespace mapside::detail
