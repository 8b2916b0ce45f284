// MapSide: one worker's path from input records to stores.
//
// Within an epoch a key's records all go to a table, or the earlier ones to a store and the later
// ones to a table. The tables are flushed after them, so each key stays in input order. Nothing
// that shapes the output carries over from one slice to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/rough_weight.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../input/callbacks.hpp"
#include "backend.hpp"
#include "combine_policy.hpp"
#include "combine_table.hpp"
#include "dense_range.hpp"
#include "dense_table.hpp"
#include "map_output.hpp"
#include "map_schedule.hpp"
#include "slices.hpp"

namespace mapside::detail {

template <Backend B, class Router, class Fns>
class MapSide final : public MapSchedule::Folder, Pinned {
  using K = typename Router::Key;
  using C = typename Fns::Combiner;
  using Meter = typename B::template Meter<K, typename Fns::Value, C>;
  using Output = MapOutput<B, K, Fns>;
  using Store = typename Output::Store;

  static constexpr std::size_t window = CombinePolicy::window;
  static constexpr bool can_combine = !is_instance<Fns, NoFunctions>;
  static constexpr bool can_index = can_combine && !keeps_every_value<Fns> && !Meter::per_record;
  static constexpr bool indexes_keys = can_index && DenseKey<K>;

 public:
  using Table = CombineTable<K, C, Meter>;

  // What the workers of one input have in common.
  struct Setup {
    B& backend;
    const Router& router;
    Output& output;
    MapSchedule& schedule;
    WaveLimits limits;
    Combining mode;
    bool reports_records;
  };

  static constexpr std::size_t most_keys(const WaveLimits& limits) noexcept {
    return limits.table_bytes / (sizeof(typename Table::Entry) + 1 + sizeof(void*)) / 8 * 7;
  }

  MAPSIDE_NOINLINE MapSide(const Setup& setup, Worker worker)
      : setup_(setup),
        router_(setup.router),
        fns_(*setup.output.fns),
        worker_(worker),
        table_(router_.layout().seed, setup.backend.template make_meter<Meter>()),
        policy_(setup.mode, most_keys(setup.limits)),
        folder_(setup.backend, setup.output.offloaded, fns_, worker) {}

  MAPSIDE_NOINLINE ~MapSide() = default;

  [[nodiscard]] Table& table() noexcept { return table_; }

  void assume_partition(std::size_t partition) noexcept { router_.assume_partition(partition); }
  void end_items(std::size_t items) const { worker_.advance(items); }

  void begin_task(std::size_t task) noexcept {
    task_ = task;
    report_ = {};
    written_ = 0;
  }

  // `records` is unbounded if that is not known.
  MAPSIDE_NOINLINE void begin_slice(std::size_t records, Outlook outlook) {
    policy_.begin_slice(records, outlook);
    route_ = can_combine && policy_.combining() ? Route::table : Route::store;
    index_wait_ = index_backoff_ = 1;
    if constexpr (can_combine) {
      table_.set_key_limit(policy_.key_limit());
      if (route_ == Route::table && B::may_skip_shuffle) table_.reserve(smaller(records, 128));
    }
  }

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    if constexpr (can_combine) {
      if (route_ == Route::store) {
        pass_value(router_.hash(key), std::forward<Q>(key), std::forward<Value>(value));
      } else if (std::size_t cell = 0; route_ == Route::table || !find_cell(key, cell)) {
        table_.add(std::forward<Q>(key), std::forward<Value>(value), fns_, *this);
      } else if constexpr (indexes_keys) {
        dense_.add(cell, key, std::forward<Value>(value), fns_);
      }
    } else {
      pass_value(router_.hash(key), std::forward<Q>(key), std::forward<Value>(value));
    }
    if constexpr (Meter::per_record) watch_store();
    if (++in_window_ == window) [[unlikely]]
      review();
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    if constexpr (Meter::per_record) {
      return detail::add_each(*this, std::move(at), count, access);
    } else {
      if (route_ == Route::codes) relieve();
      return by_windows(std::move(at), count, [&](Iterator from, std::size_t run) {
        return route_run(std::move(from), run, access);
      });
    }
  }

  // A run whose equal keys have equal access.code(element), which is below the dictionary's size.
  template <class Iterator, class Access>
  Iterator add_coded_run(Iterator at, std::size_t count, const Access& access,
                         Dictionary dictionary) {
    if constexpr (can_index) {
      if (setup_.mode == Combining::on && dictionary.size != 0 && dictionary.size <= most_cells()) {
        report_.dense_cells = dictionary.size;
        return by_windows(std::move(at), count, [&](Iterator from, std::size_t run) {
          if (route_ == Route::store) return scatter(std::move(from), run, access);
          if (route_ != Route::codes || dictionary.identity != dictionary_) {
            relieve();
            open_dense(dictionary.size, Route::codes);
            dictionary_ = dictionary.identity;
          }
          return dense_.add_coded(std::move(from), run, access, fns_);
        });
      }
    }
    return add_run(std::move(at), count, access);
  }

  // With `keep_table`, a table that holds the whole slice is not flushed.
  MAPSIDE_NOINLINE void end_slice(bool keep_table = false) {
    end_window();
    report_.table = policy_.report();
    if (!keep_table || written_ != 0 || dense_.is_open()) relieve();
    watch_store();
  }

  MAPSIDE_NOINLINE void end_task(std::size_t items) {
    report_.items = items;
    setup_.output.count(report_.records, written_ + table_.size());
    setup_.schedule.end_task(task_, close_store(), report_);
  }

  // The table's overflow.
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void pass_value(std::uint64_t hash, Q&& key, Value&& value) {
    const std::size_t lane = router_.lane(hash, key);
    if (!store_) [[unlikely]]
      open_store(0);
    store_->push_value(lane, std::forward<Q>(key), std::forward<Value>(value));
    count_values(1);
    ++passed_;
  }

  MAPSIDE_NOINLINE void pass_combiner(std::uint64_t hash, K&& key, C&& combiner) {
    const std::size_t lane = router_.lane(hash, key);
    if (!store_) [[unlikely]]
      open_store(keys());
    store_->push_combiner(lane, std::move(key), std::move(combiner));
    ++written_;
    stored_bytes_ += sizeof(typename Store::Partial);
  }

  MAPSIDE_NOINLINE void relieve() {
    if constexpr (can_combine) {
      if (dense_.is_open()) (this->*flush_dense_)();
      table_.drain(Flush{*this});
    }
  }

  std::size_t fold(FoldKind kind, std::size_t lane, const StoreList& wave,
                   StoreList& output) override {
    return folder_.fold(kind, lane, wave, output);
  }

 private:
  enum class Route : std::uint8_t { store, table, range, codes };

  struct Flush {
    void operator()(K&& key, C&& combiner) const {
      const std::uint64_t hash = side.table_.hash_stored(key);
      side.pass_combiner(hash, std::move(key), std::move(combiner));
    }

    MapSide& side;
  };

  [[nodiscard]] std::size_t keys() const noexcept { return table_.size() + dense_.size(); }
  [[nodiscard]] std::size_t most_cells() const noexcept {
    return setup_.limits.table_bytes / DenseTable<K, C>::bytes_per_cell;
  }

  template <class Iterator, class Consume>
  MAPSIDE_ALWAYS_INLINE Iterator by_windows(Iterator at, std::size_t count,
                                            const Consume& consume) {
    while (count != 0) {
      const std::size_t run = smaller(count, window - in_window_);
      at = consume(std::move(at), run);
      count -= run;
      in_window_ += run;
      if (in_window_ == window) review();
    }
    return at;
  }

  template <class Iterator, class Access>
  MAPSIDE_ALWAYS_INLINE Iterator route_run(Iterator at, std::size_t count, const Access& access) {
    if constexpr (indexes_keys) {
      if (route_ == Route::range) {
        return dense_.add_in_range(std::move(at), count, access, range_, fns_,
                                   [this](K key, auto&& value) {
                                     this->add_outside(key, std::forward<decltype(value)>(value));
                                   });
      }
    }
    if constexpr (can_combine) {
      if (route_ == Route::table)
        return table_.add_values(std::move(at), count, access, fns_, *this);
    }
    return scatter(std::move(at), count, access);
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE bool find_cell([[maybe_unused]] const Q& key,
                                       [[maybe_unused]] std::size_t& cell) {
    if (route_ == Route::codes) [[unlikely]] {
      relieve();
    } else if constexpr (indexes_keys) {
      if (range_.locate(detail::as_stored<K>(key), cell)) [[likely]]
        return true;
      ++outside_;
    }
    return false;
  }

  template <class Value>
  MAPSIDE_NOINLINE void add_outside(K key, Value&& value) {
    ++outside_;
    table_.add(std::move(key), std::forward<Value>(value), fns_, *this);
  }

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE Iterator scatter(Iterator from, std::size_t count, const Access& access) {
    if (!store_) open_store(0);
    const Router router = router_;
    Store& store = *store_;
    count_values(count);
    Iterator at = std::move(from);
    for (; count != 0; --count, ++at) {
      detail::prefetch_input(at);
      auto&& element = *at;
      auto&& key = access.key(element);
      const std::size_t lane = router.lane(router.hash(key), key);
      store.push_value(lane, std::forward<decltype(key)>(key), access.value(element));
    }
    return detail::handed_back(at);
  }

  void count_values(std::size_t count) noexcept {
    written_ += count;
    stored_bytes_ += count * sizeof(typename Store::Value);
  }

  MAPSIDE_NOINLINE void open_store(std::size_t partials) {
    StoreForecast forecast{partials * sizeof(typename Store::Partial)};
    if (route_ == Route::store) {
      constexpr std::size_t bytes = sizeof(typename Store::Value);
      const std::size_t most = setup_.limits.store_bytes / bytes;
      // Where the records to come are unknown, the last store is the best guess.
      const std::size_t records =
          policy_.remaining() != unbounded ? policy_.remaining() : last_stored_bytes_ / bytes;
      forecast = {smaller(records, most) * bytes, fullness_.begin()};
    }
    store_ = std::make_unique<Store>(router_.layout().lanes(), setup_.backend.pool(), forecast);
  }

  // Gives up ownership.
  MAPSIDE_NOINLINE LaneBlocks* close_store() {
    if (!store_) return nullptr;
    if (stored_bytes_ > 256 * kibibyte) {
      if (fullness_.size() == 0) fullness_ = Array<std::uint8_t>::zeroed(store_->lanes());
      store_->report_fullness(fullness_.begin());
    }
    last_stored_bytes_ = std::exchange(stored_bytes_, 0);
    store_->weight = last_stored_bytes_ + store_->heap_bytes() +
                     store_->lanes() * 2 * LaneBlocks::bytes_per_lane;
    return store_.release();
  }

  void watch_store() {
    if (store_ && stored_bytes_ + store_->heap_bytes() > setup_.limits.store_bytes) [[unlikely]]
      setup_.schedule.hand_in(worker_, *this, task_, close_store());
  }

  void end_window() {
    report_.records += in_window_;
    worker_.advance(setup_.reports_records ? in_window_ : 0);
    in_window_ = passed_ = outside_ = 0;
  }

  MAPSIDE_NOINLINE void review() {
    if (!setup_.reports_records) worker_.crew().start_helpers();
    const bool flush = policy_.review(keys(), route_ == Route::store ? 0 : passed_) ==
                       CombinePolicy::Action::flush;
    if constexpr (can_combine) {
      const Weights weights = weigh_tables();
      // Then combining shrinks nothing, and appends to many places at once.
      const bool keeps_values = keys() >= 2048 && report_.records >= 2 * keys() &&
                                weights.combiners >= 4 * (report_.records + window);
      if (keeps_values && setup_.backend.slices() == 0) policy_.give_up();
      if (flush || (!policy_.combining() && keys() != 0) ||
          weights.keys + weights.combiners > setup_.limits.table_bytes)
        relieve();
      table_.set_key_limit(policy_.key_limit());
      if (!policy_.combining() || route_ == Route::store)
        route_ = policy_.combining() ? Route::table : Route::store;
      if constexpr (indexes_keys) review_range();
    }
    end_window();
    watch_store();
  }

  struct Weights {
    std::uint64_t keys = 0;
    std::uint64_t combiners = 0;
  };

  // Every worker has a table, so what their entries own must be bounded too.
  [[nodiscard]] Weights weigh_tables() const {
    Weights weights;
    if constexpr (!RoughWeight::weightless<typename Table::Entry> && !Meter::per_record) {
      if (setup_.mode != Combining::on) return weights;
      constexpr std::size_t samples = 8;
      for (std::size_t i = 0; i < samples && table_.size() != 0; ++i) {
        const auto& entry =
            *table_.entries()[detail::cut_point(2 * i + 1, table_.size(), 2 * samples)];
        weights.keys += std::uint64_t{RoughWeight::of(entry.first)} * table_.size() / samples;
        weights.combiners += std::uint64_t{RoughWeight::of(entry.second)} * table_.size() / samples;
      }
      dense_.sample(samples, [&](const C& combiner) {
        weights.combiners += std::uint64_t{RoughWeight::of(combiner)} * dense_.size() / samples;
      });
    }
    return weights;
  }

  void open_dense(std::size_t cells, Route route) {
    dense_.open(cells);
    route_ = route;
    flush_dense_ = &MapSide::flush_dense;
  }

  void flush_dense() {
    dense_.drain(Flush{*this});
    route_ = Route::table;
  }

  // Moves to the dense table when the keys so far lie close together, and back when they stray.
  MAPSIDE_NOINLINE void review_range() {
    if (route_ == Route::range && outside_ > window / 8) {
      route_ = Route::table;
      report_.dense_cells = 0;
      dense_.drain([this](K&& key, C&& combiner) {
        std::pair<K, C> partial(std::move(key), std::move(combiner));
        table_.add_combiners(&partial, 1, fns_, *this);
      });
    } else if (route_ == Route::table && setup_.mode == Combining::on && table_.size() != 0 &&
               --index_wait_ == 0) {
      index_wait_ = index_backoff_ = smaller(4 * index_backoff_, 1024);
      range_.learn(table_.entries());
      const std::size_t cells = range_.cells();
      report_.dense_cells = cells <= most_cells() ? cells : 0;
      const std::size_t to_come =
          policy_.remaining() != unbounded ? policy_.remaining() : 64 * (report_.records + window);
      if (cells > most_cells() || cells > to_come) return;
      open_dense(cells, Route::range);
      table_.drain([this](K&& key, C&& combiner) {
        std::size_t cell = 0;
        range_.locate(key, cell);
        dense_.put(cell, std::move(key), std::move(combiner));
      });
    }
  }

  const Setup& setup_;
  Router router_;
  const Fns& fns_;
  Worker worker_;
  Table table_;
  CombinePolicy policy_;
  typename B::template LaneFolder<Store, Fns> folder_;
  Route route_ = Route::store;

  DenseTable<K, C> dense_;
  std::conditional_t<indexes_keys, DenseRange<K>, Ignored> range_;
  void (MapSide::*flush_dense_)() = nullptr;  // Compiled only for jobs that can open the table.
  std::uint64_t dictionary_ = 0;
  std::size_t index_wait_ = 0;  // Windows until the keys' range is looked at.
  std::size_t index_backoff_ = 0;

  Array<std::uint8_t> fullness_;
  std::unique_ptr<Store> store_;
  std::size_t stored_bytes_ = 0;
  std::size_t last_stored_bytes_ = 0;

  std::size_t task_ = 0;
  TaskReport report_;
  std::size_t written_ = 0;
  std::size_t in_window_ = 0;
  std::size_t passed_ = 0;
  std::size_t outside_ = 0;
};

}  // namespace mapside::detail
