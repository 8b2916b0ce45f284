// Reducers turn one lane of the shuffle into rows. A Plan says which, and what the rows are:
//
//   Key, Output          the result's key and value types
//   Reducer<Backend>     constructed per worker; reduce(lane, output, inputs...)
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/traits.hpp"
#include "backend.hpp"
#include "combine_table.hpp"
#include "row_output.hpp"

namespace mapside::detail {

// A Finish writes the rows for one finished combiner. This one writes finish(combiner).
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
  template <class B>
  using Reducer = typename B::template CombineReducer<CombinePlan>;
  static constexpr bool combines = true;
  static constexpr bool may_be_costly = Finish::may_be_costly;
  static constexpr bool hashes = true;

  template <class Table, class Rows>
  MAPSIDE_NOINLINE void write(Table& table, Rows& out) const {
    if constexpr (Finish::one_row_per_key) out.expect(table.size());
    if constexpr (Finish::one_row_per_key && may_be_costly) {
      out.spread(table.size(), [&](std::size_t first, std::size_t last, Rows& rows) {
        for (auto* const* entry = table.entries().begin() + first; first != last; ++first, ++entry)
          finish(rows, detail::take_key(**entry), std::move((*entry)->second));
      });
      table.clear();
    } else {
      table.drain([&](K&& key, C&& combiner) { finish(out, std::move(key), std::move(combiner)); });
    }
  }

  Finish finish;
};

// Feeds one lane of one input to a table.
template <class Mapped, class Table, class Overflow>
void combine_lane(Mapped& input, std::size_t lane, Table& table, Overflow& overflow,
                  Worker worker) {
  input.drain(
      lane,
      [&](auto* run, std::size_t count, auto access) {
        worker.advance();
        table.add_values(run, count, access, *input.fns, overflow);
      },
      [&](auto* run, std::size_t count) {
        worker.advance();
        table.add_combiners(run, count, *input.fns, overflow);
      });
}

// Calls take(K&&, value) for each record of a lane that holds no combiners.
template <class K, class Mapped, class Take>
void take_records(Mapped& input, std::size_t lane, Worker worker, const Take& take) {
  input.drain(
      lane,
      [&](auto* run, std::size_t count, auto access) {
        worker.advance();
        for (std::size_t i = 0; i < count; ++i) {
          detail::prefetch_input(run + i);
          take(detail::own<K>(access.key(run[i])), access.value(run[i]));
        }
      },
      [](auto* /*run*/, std::size_t /*count*/) {});
}

// The records as they are.
template <class K, class V, bool Hashes = true>
struct CollectPlan {
  using Key = K;
  using Output = V;
  static constexpr bool combines = false;
  static constexpr bool may_be_costly = false;
  static constexpr bool hashes = Hashes;

  template <class B>
  class Reducer {
   public:
    Reducer(const B& /*backend*/, const CollectPlan& /*plan*/, Worker worker) noexcept
        : worker_(worker) {}

    template <class Rows, class Mapped>
    void reduce(std::size_t lane, Rows& out, Mapped& input) const {
      detail::take_records<K>(input, lane, worker_, [&](K&& key, auto&& value) {
        out.emplace(std::move(key), std::forward<decltype(value)>(value));
      });
    }

   private:
    Worker worker_;
  };
};

}  // namespace mapside::detail
