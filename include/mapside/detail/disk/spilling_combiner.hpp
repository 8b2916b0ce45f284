// SpillingCombiner: reduces a lane whose table may not fit.
//
// A full table is frozen, and a heavy one sheds half its keys; their combiners and later records
// go, in order, to overflow lanes chosen by fresh hash bits, each reduced in a pass of its own.
// Every pass finishes at least one key, so the job ends even if all hashes are equal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "../../streamed_group.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/reducers.hpp"
#include "memory_budget.hpp"
#include "spilling_store.hpp"
#include "table_meter.hpp"

namespace mapside::detail {

template <class Plan, class B>
class SpillingCombiner {
  using K = typename Plan::Key;
  using C = typename Plan::Combiner;
  using Meter = LimitedMeter<K, C, TableMeter<K, C>::has_heap>;

 public:
  SpillingCombiner(B& backend, const Plan& plan, Worker worker)
      : backend_(&backend),
        plan_(detail::address_of(plan)),
        worker_(worker),
        table_(backend.plain_layout().seed, Meter(backend.budget().table_bytes())),
        fan_out_(detail::bounded(backend.budget().overflow_bytes() / (8 * kibibyte), 4, 32)) {}

  template <class Output, class... Mapped>
  void reduce(std::size_t lane, Output& out, Mapped&... inputs) {
    using Level = std::tuple<Overflowed<typename Mapped::Store, typename Mapped::Functions>...>;
    struct Pending {
      std::shared_ptr<Level> level;
      std::size_t lane;
      std::size_t depth;
    };
    std::vector<Pending> stack;
    const auto run_pass = [&](std::size_t pass_lane, std::size_t depth, auto&... sources) {
      Level level{Overflowed<typename Mapped::Store, typename Mapped::Functions>{inputs.fns}...};
      // Passing the rest on costs less than a table that has outgrown the cache.
      table_.set_key_limit(depth == 0 ? backend_->cached_keys() : unbounded);
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        (feed(sources, pass_lane, std::get<I>(level), std::get<0>(level), depth), ...);
      }(std::index_sequence_for<Mapped...>{});
      plan_->write(table_, out);
      if (oversize_lock_) {
        if (backend_->budget().largest_combiner() > 4 * mebibyte) return_freed_heap();
        oversize_lock_.unlock();
      }
      if (!std::exchange(overflowed_, false)) return;
      // Only the first level may stay in memory, so the depth does not count against the limit.
      if (depth != 0 && backend_->budget().is_limited())
        std::apply([](auto&... overflow) { (overflow.spill(), ...); }, level);
      const auto shared = std::make_shared<Level>(std::move(level));
      for (std::size_t i = fan_out_; i-- != 0;) stack.push_back({shared, i, depth + 1});
    };
    run_pass(lane, 0, inputs...);
    while (!stack.empty()) {
      const Pending next = std::move(stack.back());
      stack.pop_back();
      std::apply([&](auto&... sources) { run_pass(next.lane, next.depth, sources...); },
                 *next.level);
    }
  }

 private:
  // What a pass could not take of one input.
  template <class Store, class Fns>
  struct Overflowed {
    template <class OnValues, class OnCombiners>
    void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
      if (store)
        store->drain(
            lane, [&](auto* run, std::size_t count) { on_values(run, count, ShuffledAccess{}); },
            on_combiners);
    }

    void spill() {
      if (store) store->spill();
    }

    const Fns* fns;
    std::unique_ptr<SpillingStore<Store>> store = nullptr;
  };

  // Shed combiners go to the first input's overflow, which the next pass reads first.
  template <class Own, class First>
  struct Overflow {
    template <class Q, class Value>
    MAPSIDE_NOINLINE void pass_value(std::uint64_t hash, Q&& key, Value&& value) {
      owner.write_overflow(own_input.store, hash, depth, [&](auto& store, std::size_t lane) {
        store.push_value(lane, std::forward<Q>(key), std::forward<Value>(value));
      });
    }

    void pass_combiner(std::uint64_t hash, K&& key, C&& combiner) {
      owner.write_overflow(first_input.store, hash, depth, [&](auto& store, std::size_t lane) {
        store.push_combiner(lane, std::move(key), std::move(combiner));
      });
    }

    void relieve() {
      owner.lighten([&](K&& key, C&& combiner) {
        const std::uint64_t hash = owner.table_.hash_stored(key);
        pass_combiner(hash, std::move(key), std::move(combiner));
      });
    }

    SpillingCombiner& owner;
    Own& own_input;
    First& first_input;
    std::size_t depth;
  };

  template <class Mapped, class Own, class First>
  void feed(Mapped& input, std::size_t lane, Own& own_input, First& first_input,
            std::size_t depth) {
    Overflow<Own, First> overflow{*this, own_input, first_input, depth};
    detail::combine_lane(input, lane, table_, overflow, worker_);
  }

  template <class Spilling, class Push>
  void write_overflow(std::unique_ptr<Spilling>& store, std::uint64_t hash, std::size_t depth,
                      const Push& push) {
    if (!store) {
      store = std::make_unique<Spilling>(*backend_, fan_out_, backend_->budget().overflow_bytes());
      overflowed_ = true;
    }
    push(store->resident(), pick(hash, 3 + depth, fan_out_));
    store->keep_to_limit();
  }

  template <class Shed>
  MAPSIDE_NOINLINE void lighten(const Shed& shed) {
    Meter& meter = table_.meter();
    const MemoryBudget& budget = backend_->budget();
    for (auto* const entry : table_.entries()) {
      GroupAccess::offload(entry->second, meter.heap_budget() / 16, backend_->group_files(),
                           budget.block_bytes());
    }
    std::size_t bytes = meter.measure(table_.entries());
    while (bytes > meter.heap_budget() / 2 && table_.size() > 1) {
      table_.shed(table_.size() / 2, shed);
      bytes = meter.measure(table_.entries());
    }
    if (bytes <= meter.heap_budget() / 2) return;
    if (bytes > budget.largest_combiner()) {
      fail<std::length_error>(
          "mapside: one key's combiner holds {} bytes, more than a quarter of the memory limit of "
          "{}: raise the limit, or use group_by_key, whose groups stream",
          {bytes, budget.limit()});
    }
    table_.set_key_limit(1);
    if (!oversize_lock_) oversize_lock_ = std::unique_lock(backend_->oversize_mutex());
    meter.allow(budget.largest_combiner());
  }

  B* backend_;
  const Plan* plan_;
  Worker worker_;
  std::unique_lock<std::mutex> oversize_lock_;
  CombineTable<K, C, Meter> table_;
  std::size_t fan_out_;
  bool overflowed_ = false;
};

}  // namespace mapside::detail
