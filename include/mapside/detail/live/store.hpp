// LiveStore: the states of a Live, and the locks that guard them.
//
// Each thread adds to one stripe for all its life, which keeps its values in order. The number of
// stripes is fixed, and threads beyond it share them. A snapshot or take swaps each stripe's tables
// for empty ones, and merges them with no stripe locked, so adding threads hardly wait for it.
//
// Invariant: each record is in exactly one table. A stripe's records, oldest first, are in
// `gathered_`, in its `earlier` layers and in its `current` table.
// Locks are taken in the order: `reading_`, then one stripe's.
#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../aggregates.hpp"
#include "../os/cpus.hpp"
#include "biased_lock.hpp"
#include "caller.hpp"
#include "layers.hpp"
#include "steps.hpp"

namespace mapside::detail {

template <class Key, class V, class A>
class LiveStore : Pinned {
  using OwnSteps = Steps<A, V>;
  using State = typename OwnSteps::State;
  using Answer = typename OwnSteps::Answer;
  using Tables = Layers<Key, OwnSteps>;
  using Table = typename Tables::Table;
  using Entries = std::vector<const typename Table::value_type*>;

  struct alignas(unshared_bytes) Stripe {
    Table current;
    BiasedLock lock;
    Tables earlier;
  };

 public:
  explicit LiveStore(A aggregate)
      : steps_(std::move(aggregate)),
        stripe_mask_(std::bit_ceil(larger(2 * usable_cpus(false), 8)) - 1),
        stripes_(std::make_unique<Stripe[]>(stripe_mask_ + 1)) {}

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    if (Seat* const seat = Call::idle_seat()) [[likely]] {
      Stripe& stripe = stripes_[seat->number & stripe_mask_];
      const BiasedLock::Shortcut shortcut(*seat, this);
      if (shortcut.passes(stripe.lock)) [[likely]]
        return add_to(stripe.current, std::forward<Q>(key), std::forward<Value>(value));
    }
    add_with_mutex(std::forward<Q>(key), std::forward<Value>(value));
  }

  template <class In>
  void add_values(In&& records) {
    add_all<V>(std::forward<In>(records), steps_);
  }

  template <class In>
  void add_states(In&& records) {
    using Merged = decltype(agg::merged(steps_.aggregate()));
    add_all<StateOf<A, V>>(std::forward<In>(records),
                           Steps<Merged, StateOf<A, V>>(agg::merged(steps_.aggregate())));
  }

  template <class Q>
  std::optional<Answer> lookup(const Q& key) {
    const Call call(this);
    std::optional<State> total;
    const auto look_in = [&](const Table& table) {
      const auto entry = table.find(key);
      if (entry == table.end()) return;
      if (total) return steps_.merge(*total, entry->second);
      total.emplace(entry->second);
    };
    {
      const std::lock_guard reading(reading_);
      gathered_.for_each(look_in);
      for (std::size_t i = 0; i <= stripe_mask_; ++i) {
        const auto held = stripes_[i].lock.lock(this);
        stripes_[i].earlier.for_each(look_in);
        look_in(stripes_[i].current);
      }
    }
    if (!total) return std::nullopt;
    return std::optional<Answer>(std::in_place, steps_.finish(std::move(*total)));
  }

  auto snapshot() {
    const Call call(this);
    const std::lock_guard reading(reading_);
    const Table& all = gather(/*keys_stay=*/true);
    Entries entries;
    entries.reserve(all.size());
    for (const auto& entry : all) entries.push_back(std::addressof(entry));
    return answers_of(entries);
  }

  template <class IsClosed>
  auto take(const IsClosed& is_closed) {
    const Call call(this);
    const std::lock_guard reading(reading_);
    Entries closed;
    Entries open;
    for (const auto& entry : gather(/*keys_stay=*/false))
      (detail::invoke(is_closed, entry.first) ? closed : open).push_back(std::addressof(entry));
    auto answers = answers_of(closed);
    if (!closed.empty()) {
      Table table(open.size());
      for (const auto* const entry : open) table.insert(*entry);
      Tables rest;
      rest.push(table);
      gathered_ = std::move(rest);
    }
    return answers;
  }

 private:
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add_to(Table& table, Q&& key, Value&& value) const {
    if constexpr (std::is_reference_v<Value> || std::is_trivially_copyable_v<Value>) {
      table.change_value(
          std::forward<Q>(key), [&] { return steps_.create(std::forward<Value>(value)); },
          [&](State& state) { steps_.add(state, std::forward<Value>(value)); });
    } else if (const auto entry = table.find(key); entry != table.end()) {
      steps_.add(entry->second, std::forward<Value>(value));
    } else {
      // The key may lie within the value.
      Key stored = detail::own<Key>(std::forward<Q>(key));
      table.try_emplace(std::move(stored), steps_.create(std::forward<Value>(value)));
    }
  }

  template <class Q, class Value>
  MAPSIDE_NOINLINE void add_with_mutex(Q&& key, Value&& value) {
    const Call call(this);
    Stripe& stripe = own_stripe();
    const auto held = stripe.lock.lock(this, Call::seat());
    add_to(stripe.current, std::forward<Q>(key), std::forward<Value>(value));
  }

  // No lock is held while the engine runs. Its workers are refused a call back all the same.
  template <class Value, class In, class ValueSteps>
  void add_all(In&& records, const ValueSteps& steps) {
    {
      const Call refused_early(this);
    }
    auto states = mapside::combine_by_key<Key, Value, State>(
        std::forward<In>(records),
        [&](auto&& value) -> State {
          const Call call(this);
          return steps.create(std::forward<decltype(value)>(value));
        },
        [&](State& state, auto&& value) -> void {
          const Call call(this);
          steps.add_to_spare(state, std::forward<decltype(value)>(value));
        },
        [&](State& state, State&& later) {
          const Call call(this);
          steps.merge(state, std::move(later));
        });

    const Call call(this);
    Table table(states.size());
    for (auto& row : states) table.try_emplace(row.first, std::move(row.second));
    Stripe& stripe = own_stripe();
    const auto held = stripe.lock.lock(this);
    stripe.earlier.push_and_compact(stripe.current, steps_);
    stripe.earlier.push_and_compact(table, steps_);
  }

  Stripe& own_stripe() { return stripes_[Call::thread_number() & stripe_mask_]; }

  // Growing a large table stalls one add for long. If the same keys are expected again, its
  // successor is made here, with no stripe locked.
  const Table& gather(bool keys_stay) {
    constexpr std::size_t large = 65536;
    for (std::size_t i = 0; i <= stripe_mask_; ++i) {
      Stripe& stripe = stripes_[i];
      Table next;
      auto held = stripe.lock.lock(this);
      if (const std::size_t keys = stripe.current.size(); keys_stay && keys >= large) {
        held.unlock();
        next.reserve(keys + keys / 2);
        held = stripe.lock.lock(this);
      }
      gathered_.append(stripe.earlier);
      gathered_.push(stripe.current);
      stripe.current.swap(next);
    }
    return gathered_.flatten(steps_);
  }

  // On this thread alone: the others have a service to run, and a call back from one of them
  // could not be told from an honest reader, which waits.
  auto answers_of(const Entries& entries) const {
    return mapside::partition_by(
        mapside::keyed(
            entries, [](const auto* entry) -> const Key& { return entry->first; },
            [this](const auto* entry) { return steps_.finish(entry->second); }),
        InMemory{.threads = 1});
  }

  const OwnSteps steps_;
  const std::size_t stripe_mask_;
  const std::unique_ptr<Stripe[]> stripes_;
  alignas(unshared_bytes) std::mutex reading_;
  Tables gathered_;
};

}  // namespace mapside::detail
