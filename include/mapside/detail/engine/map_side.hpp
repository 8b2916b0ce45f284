// MapSide: one worker's path from input records to its store.
//
// Within an epoch a key's records all go to the table, or the earlier ones to the store and the
// later ones to the table. The table is flushed after them, so each key stays in input order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/crew.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../input/callbacks.hpp"
#include "combine_policy.hpp"
#include "combine_table.hpp"
#include "compaction.hpp"
#include "shuffle_store.hpp"

namespace mapside::detail {

// Streams: the input's length is unknown, so even in memory the store is compacted as it grows.
template <class Backend, class Router, class Fns, bool Streams>
class MapSide : Pinned {
  using K = typename Router::Key;
  using C = typename Fns::Combiner;
  using Meter = typename Backend::template Meter<K, typename Fns::Value, C>;

  static constexpr bool can_combine = !is_instance<Fns, NoFunctions>;
  static constexpr bool watches_store = Streams || Backend::metered;

 public:
  using Store = typename Backend::template Store<K, typename Fns::Value, C>;
  using Table = CombineTable<K, C, Meter>;

  MapSide(Backend& backend, const Router& router, const Fns& fns, Combining mode, Worker worker,
          bool reports_records)
      : backend_(backend),
        router_(router),
        fns_(fns),
        worker_(worker),
        table_(router.layout().salt, backend.template make_meter<Meter>()),
        policy_(mode, sizeof(typename Table::Entry)),
        compacts_(mode == Combining::on && backend.slices() == 0),
        reports_records_(reports_records),
        store_limit_(backend.store_limit()) {}

  [[nodiscard]] Table& table() noexcept { return table_; }
  [[nodiscard]] std::size_t records_read() const noexcept { return read_; }
  [[nodiscard]] std::size_t records_written() const noexcept { return written_; }

  void assume_partition(std::size_t partition) noexcept { router_.assume_partition(partition); }
  void end_items(std::size_t items) const { worker_.advance(items); }

  void begin_slice(std::size_t records) {
    policy_.begin_slice(records);
    // A short slice that combines may never leave its table.
    if (Backend::metered || !policy_.combining() || records >= CombinePolicy::window) open_store();
    if constexpr (can_combine) {
      table_.set_key_limit(policy_.key_limit());
      if (policy_.combining() && !Backend::metered) table_.reserve(smaller(records, 128));
    }
  }

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    if (can_combine && policy_.combining()) {
      if constexpr (can_combine)
        table_.add(std::forward<Q>(key), std::forward<Value>(value), fns_, *this);
    } else {
      const std::size_t lane = router_.lane(router_.hash(key), key);
      store_->push_value(lane, std::forward<Q>(key), std::forward<Value>(value));
      ++written_;
    }
    if constexpr (Meter::per_record) watch_store();
    if (++in_window_ == CombinePolicy::window) [[unlikely]]
      review();
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    if constexpr (Meter::per_record) {
      for (; count != 0; --count, ++at) {
        auto&& element = *at;
        add(access.key(element), access.value(element));
      }
    } else {
      while (count != 0) {
        const std::size_t run = smaller(count, CombinePolicy::window - in_window_);
        if (can_combine && policy_.combining()) {
          if constexpr (can_combine) at = table_.add_values(at, run, access, fns_, *this);
        } else {
          at = scatter(at, run, access);
        }
        count -= run;
        in_window_ += run;
        if (in_window_ == CombinePolicy::window) review();
      }
    }
    return at;
  }

  // With `keep_table`, a table that holds the whole slice is not flushed.
  void end_slice(bool keep_table = false) {
    read_ += in_window_;
    worker_.advance(reports_records_ ? in_window_ : 0);
    in_window_ = passed_ = 0;
    if (!keep_table || written_ != 0 || table_.size() == 0) relieve();
  }

  // May be null if the table was kept.
  std::unique_ptr<Store> finish() {
    if constexpr (Backend::distributed) {
      if (backend_.ranks() > 1) try_to_compact();
    }
    if constexpr (Backend::metered) {
      watch_store();
      // The rest would follow anyway; here it is written in parallel.
      if (store_->has_spilled()) store_->spill(false);
    }
    return std::move(store_);
  }

  // The table's overflow.
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void pass_value(std::uint64_t hash, Q&& key, Value&& value) {
    const std::size_t lane = router_.lane(hash, key);
    store_->push_value(lane, std::forward<Q>(key), std::forward<Value>(value));
    ++passed_;
    ++written_;
  }

  MAPSIDE_NOINLINE void relieve() {
    open_store();
    if constexpr (can_combine) {
      written_ += table_.size();
      table_.drain([this](K&& key, C&& combiner) {
        const std::size_t lane = router_.lane(table_.hash_stored(key), key);
        store_->push_combiner(lane, std::move(key), std::move(combiner));
      });
    }
  }

 private:
  void open_store() {
    if (!store_) store_ = std::make_unique<Store>(router_.layout().lanes(), backend_);
  }

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE Iterator scatter(Iterator at, std::size_t count, const Access& access) {
    const Router router = router_;
    Store& store = *store_;
    written_ += count;
    for (; count != 0; --count, ++at) {
      prefetch_input(at);
      auto&& element = *at;
      auto&& key = access.key(element);
      const std::size_t lane = router.lane(router.hash(key), key);
      store.push_value(lane, std::forward<decltype(key)>(key), access.value(element));
    }
    return at;
  }

  MAPSIDE_NOINLINE void review() {
    read_ += in_window_;
    worker_.poll(reports_records_ ? in_window_ : 0);
    in_window_ = 0;
    if (policy_.review(table_.size(), std::exchange(passed_, 0)) == CombinePolicy::Action::flush)
      relieve();
    table_.set_key_limit(policy_.key_limit());
    if constexpr (watches_store) watch_store();
  }

  void watch_store() {
    if (store_->bytes() > store_limit_) [[unlikely]]
      shrink_store();
  }

  MAPSIDE_NOINLINE void shrink_store() {
    try_to_compact();
    store_limit_ = backend_.make_room(*store_);
  }

  void try_to_compact() {
    if constexpr (can_combine) {
      if (!compacts_ || !worth_compacting<K>(*store_, router_.layout().salt)) return;
      relieve();
      table_.set_key_limit(unbounded);
      auto compacted = std::make_unique<Store>(store_->lanes(), backend_);
      if constexpr (Backend::metered) compacted->continue_after(*store_);
      compact(*store_, *compacted, store_limit_ / 8 * 5, table_, fns_, worker_);
      store_ = std::move(compacted);
      table_.set_key_limit(policy_.key_limit());
    }
  }

  Backend& backend_;
  Router router_;
  const Fns& fns_;
  Worker worker_;
  std::unique_ptr<Store> store_;
  Table table_;
  CombinePolicy policy_;
  // Where a store is compacted depends on how slices are shared out, which `slices` rules out.
  bool compacts_;
  bool reports_records_;
  std::size_t store_limit_;
  std::size_t in_window_ = 0;
  std::size_t passed_ = 0;
  std::size_t read_ = 0;
  std::size_t written_ = 0;
};

}  // namespace mapside::detail
