// Plans: how the lanes of a shuffle become rows. A Plan has
//
//   Key, Output      the result's key and value types
//   Combiner         that of its table, or void if it has none
//   hashes           whether lanes go by the key's hash as well as by its partition
//   may_be_costly    whether a row may take long to write
//   Reducer<B>       made for each worker; reduce(lane, rows, inputs...)
#pragma once

#include <cstddef>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "../input/callbacks.hpp"
#include "../meta/traits.hpp"
#include "../rows/result_source.hpp"
#include "../shuffle/shuffle.hpp"
#include "group_sizes.hpp"
#include "lane_combiner.hpp"
#include "row_output.hpp"

namespace mapside::detail {

template <class Source, class Fns>
struct JobInput {
  using Functions = Fns;

  Source source;
  const Fns& fns;
  bool combine;
  Lending lent = {};
  bool in_place = false;  // It is an earlier result whose lanes are the job's, and is not mapped.
};

template <class Source, class Fns>
JobInput<Source, Fns> job_input(Source source, const Fns& fns, bool combine, Lending lent = {}) {
  return {std::move(source), fns, combine, lent};
}

// What the reduce side needs of an input. It reads no source but an earlier result, so jobs that
// differ only in their other sources share its code.
template <class Source, class Fns>
decltype(auto) for_reducing(const JobInput<Source, Fns>& input) noexcept {
  if constexpr (HasLanes<Source>) {
    return input;
  } else {
    return JobInput<Ignored, Fns>{{}, input.fns, input.combine};
  }
}

// One lane of the reduce side.
struct Lane {
  Shuffle& shuffle;
  std::size_t index;
};

// Shows one input's part of a lane: to on_values(run, count, access) if it is read in place, and
// otherwise to on_block.
template <class Input, class OnValues>
void read_lane(Lane lane, std::size_t index, [[maybe_unused]] const Input& input,
               [[maybe_unused]] const OnValues& on_values, BlockVisitor on_block) {
  if constexpr (HasLanes<decltype(input.source)>) {
    if (input.in_place) return input.source.read_lane(lane.index, on_values);
  }
  lane.shuffle.drain(lane.index, index, on_block);
}

// Calls take(K&&, value) for each record of a lane that holds no combiners.
template <class K, class B, class Input, class Take>
void take_records(const B& backend, Lane lane, const Input& input, Worker worker,
                  const Take& take) {
  const auto on_values = [&](auto* run, std::size_t count, const auto& access) {
    worker.advance();
    for (; count != 0; --count, ++run) {
      detail::prefetch_records(run, access);
      K key = detail::own<K>(access.key(*run));
      take(std::move(key), access.value(*run));
    }
  };
  detail::read_lane(lane, 0, input, on_values, [&](Block& block) {
    detail::visit_items<B, K, typename Input::Functions::Value>(block, backend.context, on_values);
  });
}

// A Finish writes the rows for one finished combiner, whose key comes in its PackedKey. If it
// writes many and keeps buffers from key to key, it does so through a ForLane that is made of it.
//
// This one writes finish(combiner).
template <class Out, class F = Identity>
struct OneRow {
  using Output = Out;
  static constexpr bool one_row_per_key = true;
  static constexpr bool may_be_costly = !std::same_as<F, Identity>;

  template <class Rows, class K, class C>
  MAPSIDE_ALWAYS_INLINE void operator()(Rows& out, K&& key, C&& combiner) const {
    detail::write_row<Out>(out, std::forward<K>(key), finish(std::forward<C>(combiner)));
  }

  F finish{};
};

template <class K, class C, class Finish>
struct CombinePlan {
  using Key = K;
  using Combiner = C;
  using Output = typename Finish::Output;
  static constexpr bool hashes = true;
  static constexpr bool may_be_costly = Finish::may_be_costly;

  template <class B>
  class Reducer : public LaneCombiner<B, K, C> {
    using LaneCombiner<B, K, C>::add_block;
    using LaneCombiner<B, K, C>::add_values;

   public:
    using LaneCombiner<B, K, C>::table;

    Reducer(B& backend, const CombinePlan& plan, Worker worker) noexcept
        : LaneCombiner<B, K, C>(backend, worker), plan_(plan), sizes_(backend.control.memory) {}

    template <class Rows, class Input>
    void reduce(Lane lane, Rows& out, const Input& input) {
      using Fns = typename Input::Functions;
      if constexpr (presizes && keeps_every_value<Fns>) {
        sizes_.template count<B, K, typename Fns::Value>(lane.shuffle, lane.index,
                                                         table.controls.salt);
        combine(lane, out, input, Presized<Fns>{input.fns, sizes_});
      } else {
        combine(lane, out, input, input.fns);
      }
    }

    template <class Rows, class First, class Second>
    void reduce(Lane lane, Rows& out, const First& first, const Second& second) {
      const auto add = [&](Block& block) {
        if (block.kind == ItemKind::second_value) return this->add_value_block(block, second.fns);
        // The map side keeps no table for two inputs, so only an overflow makes combiners.
        if constexpr (B::limited) {
          add_block(block, first.fns);
        } else {
          this->add_value_block(block, first.fns);
        }
      };
      const auto read = [&] {
        feed(lane, ItemKind::value, first, first.fns, add);
        feed(lane, ItemKind::second_value, second, second.fns, add);
      };
      LaneCombiner<B, K, C>::reduce(read, add, [&] { write(out); });
    }

   private:
    static constexpr bool presizes = is_instance<C, CompactBuffer> && !B::limited;

    template <class Rows, class Input, class Fns>
    void combine(Lane lane, Rows& out, const Input& input, const Fns& fns) {
      const auto add = [&](Block& block) { add_block(block, fns); };
      LaneCombiner<B, K, C>::reduce([&] { feed(lane, ItemKind::value, input, fns, add); }, add,
                                    [&] { write(out); });
    }

    template <class Input, class Fns>
    void feed(Lane lane, ItemKind kind, const Input& input, const Fns& fns, BlockVisitor add) {
      detail::read_lane(
          lane, kind == ItemKind::value ? 0 : 1, input,
          [&](auto* run, std::size_t count, const auto& access) {
            this->add_values(run, count, access, kind, fns);
          },
          add);
    }

    template <class Rows>
    MAPSIDE_NOINLINE void write(Rows& out) {
      auto&& finisher = [this]() -> decltype(auto) {
        if constexpr (requires { typename Finish::ForLane; }) {
          return typename Finish::ForLane(plan_.finish);
        } else {
          return (plan_.finish);
        }
      }();
      const auto write_entry = [&](Rows& rows, auto& entry) {
        finisher(rows, detail::take_key(entry), std::move(entry.second));
      };
      if constexpr (Finish::one_row_per_key) out.writer.expect(table.size());
      if constexpr (Finish::one_row_per_key && may_be_costly) {
        out.spread(table.size(), [&](std::size_t first, std::size_t last, Rows& rows) {
          for (; first != last; ++first) write_entry(rows, *table.entries()[first]);
        });
      } else {
        table.for_each_entry([&](auto& entry) { write_entry(out, entry); });
      }
      table.clear();
    }

    const CombinePlan& plan_;
    std::conditional_t<presizes, GroupSizes, Ignored> sizes_;
  };

  Finish finish;
};

// The records as they are.
template <class K, class V, bool Hashes = true>
struct CollectPlan {
  using Key = K;
  using Combiner = void;
  using Output = V;
  static constexpr bool hashes = Hashes;
  static constexpr bool may_be_costly = false;

  template <class B>
  class Reducer {
   public:
    Reducer(const B& backend, const CollectPlan& /*plan*/, Worker worker) noexcept
        : backend_(backend), worker_(worker) {}

    template <class Rows, class Input>
    void reduce(Lane lane, Rows& out, const Input& input) const {
      detail::take_records<K>(backend_, lane, input, worker_, [&](K&& key, auto&& value) {
        out.emplace(std::move(key), std::forward<decltype(value)>(value));
      });
    }

   private:
    const B& backend_;
    Worker worker_;
  };
};

}  // namespace mapside::detail
