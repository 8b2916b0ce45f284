// Reducers turn one lane of the shuffle into rows. A Plan says which, and what the rows are:
//
//   Key, Output          the result's key and value types
//   Reducer<Backend>     constructed per worker; reduce(lane, writer, sides...)
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "backend.hpp"
#include "combine_table.hpp"
#include "result.hpp"

namespace mapside::detail {

// A Finish writes the rows for one finished combiner. This one writes finish(combiner).
template <class Out, class F = Identity>
struct OneRow {
  using Output = Out;
  static constexpr bool one_row_per_key = true;

  template <class Writer, class K, class C>
  MAPSIDE_ALWAYS_INLINE void operator()(Writer& out, K&& key, C&& combiner) const {
    write_row<Out>(out, std::forward<K>(key), finish(std::forward<C>(combiner)));
  }

  F finish{};
};

template <class K, class C, class Finish>
struct CombinePlan {
  using Key = K;
  using Combiner = C;
  using Output = typename Finish::Output;
  template <class B>
  using Reducer = typename B::template Combiner<CombinePlan>;
  static constexpr bool combines = true;
  static constexpr bool hashes = true;

  template <class Table, class Writer>
  MAPSIDE_NOINLINE void write(Table& table, Writer& out) const {
    if constexpr (Finish::one_row_per_key) out.expect(table.size());
    table.drain([&](K&& key, C&& combiner) { finish(out, std::move(key), std::move(combiner)); });
  }

  Finish finish;
};

// Lets each group be allocated once, at its final size. Counting hashes rather than keys needs no
// table and no branch; a collision only gives one group too much room and another too little.
class GroupSizes : public NoOverflow {
 public:
  template <class Side, class Table>
  void count(const Side& side, std::size_t lane, const Table& table) {
    std::size_t records = 0;
    const auto for_each_run = [&](const auto& visit) {
      for (const auto& store : side.stores)
        store->peek(lane, visit, [](auto* /*run*/, std::size_t /*count*/) {});
    };
    for_each_run([&](auto* /*run*/, std::size_t count) { records += count; });
    const std::size_t counters = std::bit_ceil(bounded(2 * records, 1, 65536));
    if (counts_.size() < counters) counts_ = Array<std::uint32_t>::zeroed(counters);
    std::memset(counts_.begin(), 0, counters * sizeof(std::uint32_t));
    mask_ = counters - 1;
    for_each_run([&](auto* run, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        prefetch_input(run + i);
        ++counter(table.hash(ShuffledAccess::key(run[i])));
      }
    });
  }

  template <class V>
  void presize(std::uint64_t hash, CompactBuffer<V>& group) {
    group.reserve(std::exchange(counter(hash), 0));
    advise_filling(group.data(), group.capacity() * sizeof(V));
  }

 private:
  std::uint32_t& counter(std::uint64_t hash) noexcept {
    return counts_[static_cast<std::size_t>(hash >> 28) & mask_];
  }

  Array<std::uint32_t> counts_;
  std::size_t mask_ = 0;
};

// Feeds one lane of one input to a table.
template <class Side, class Table, class Overflow>
void combine_lane(const Side& side, std::size_t lane, Table& table, Overflow& overflow,
                  Worker worker) {
  side.drain(
      lane,
      [&](auto* run, std::size_t count, auto access) {
        worker.poll();
        table.add_values(run, count, access, *side.fns, overflow);
      },
      [&](auto* run, std::size_t count) {
        worker.poll();
        table.add_combiners(run, count, *side.fns, overflow);
      });
}

template <class Plan, class B>
class HashReducer {
  using C = typename Plan::Combiner;
  static constexpr bool presizes = is_instance<C, CompactBuffer>;

 public:
  HashReducer(const B& backend, const Plan& plan, Worker worker) noexcept
      : plan_(address_of(plan)), worker_(worker), table_(backend.control().salt, {}) {}

  template <class Writer, class... Sides>
  void reduce(std::size_t lane, Writer& out, const Sides&... sides) {
    if constexpr (presizes) (overflow_.count(sides, lane, table_), ...);
    (combine_lane(sides, lane, table_, overflow_, worker_), ...);
    plan_->write(table_, out);
  }

 private:
  const Plan* plan_;
  Worker worker_;
  CombineTable<typename Plan::Key, C> table_;
  std::conditional_t<presizes, GroupSizes, NoOverflow> overflow_;
};

// Calls take(K&&, value) for each record of a lane that holds no combiners.
template <class K, class Side, class Take>
void take_records(const Side& side, std::size_t lane, Worker worker, const Take& take) {
  side.drain(
      lane,
      [&](auto* run, std::size_t count, auto access) {
        worker.poll();
        for (std::size_t i = 0; i < count; ++i)
          take(own<K>(access.key(run[i])), access.value(run[i]));
      },
      [](auto* /*run*/, std::size_t /*count*/) {});
}

// The records as they are.
template <class K, class V, bool Hashes = true>
struct CollectPlan {
  using Key = K;
  using Output = V;
  static constexpr bool combines = false;
  static constexpr bool hashes = Hashes;

  template <class B>
  class Reducer {
   public:
    Reducer(const B& /*backend*/, const CollectPlan& /*plan*/, Worker worker) noexcept
        : worker_(worker) {}

    template <class Writer, class Side>
    void reduce(std::size_t lane, Writer& out, const Side& side) const {
      take_records<K>(side, lane, worker_, [&](K&& key, auto&& value) {
        out.emplace(std::move(key), std::forward<decltype(value)>(value));
      });
    }

   private:
    Worker worker_;
  };
};

}  // namespace mapside::detail
