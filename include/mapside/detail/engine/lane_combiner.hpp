// LaneCombiner: one worker's table for combining lanes, both to fold them and to reduce them.
//
// A fold is the start of what the reduce side would do, so when it happens changes no bit. Under a
// memory limit a full table is frozen, and a heavy one sheds half its keys. What it does not hold
// goes on to its overflow, in order.
#pragma once

#include <cstddef>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/items.hpp"
#include "../shuffle/shuffle.hpp"
#include "../shuffle/viewed_cell.hpp"
#include "../workers/crew.hpp"
#include "combine_table.hpp"
#include "meter.hpp"
#include "overflow.hpp"

namespace mapside::detail {

// Callbacks that take partial combiners as their values.
template <class Fns>
struct AsValues {
  using Value = typename Fns::Combiner;

  static Value&& create(Value&& first) noexcept { return std::move(first); }
  void merge_value(Value& combiner, Value&& later) const {
    fns.merge_combiners(combiner, std::move(later));
  }

  const Fns& fns;
};

template <class B, class K, class C>
class LaneCombiner : Pinned {
 public:
  using Table = CombineTable<B, K, C>;

  LaneCombiner(B& backend, Worker worker) noexcept
      : table({meter, detail::salt_of(backend.plain_layout.seed), backend.control.memory}),
        backend_(backend),
        worker_(worker) {}

  template <class Iterator, class Access, class Fns>
  void add_values(Iterator at, std::size_t count, const Access& access, ItemKind kind,
                  const Fns& fns) {
    table.controls.overflow_kind = kind;
    table.expect(count);
    detail::between_reviews(*this, std::move(at), count, [&](Iterator from, std::size_t& run) {
      return table.add_run(std::move(from), run, access, fns);
    });
  }

  // Its values, if it has any, must be those of Fns.
  template <class Fns>
  MAPSIDE_NOINLINE void add_block(Block& block, const Fns& fns) {
    if (block.kind == ItemKind::combiner) return add_value_block(block, AsValues<Fns>{fns});
    add_value_block(block, fns);
  }

  template <class Fns>
  MAPSIDE_ALWAYS_INLINE void add_value_block(Block& block, const Fns& fns) {
    detail::visit_items<B, K, ShuffledValue<B, Fns>>(
        block, backend_.context, [&](auto* items, std::size_t count, const auto& access) {
          add_values(items, count, access, block.kind, fns);
        });
  }

  // Moves the blocks of a lane that are in memory to `out`, with one combiner for each key that
  // the table could hold.
  MAPSIDE_NOINLINE void fold(Shuffle& shuffle, std::size_t lane, std::size_t input, LaneWriter& out,
                             BlockVisitor add) {
    folding_ = true;
    begin(&out, unbounded);
    shuffle.drain_resident(lane, input, add);
    flush();
    if constexpr (B::limited) oversize_ = {};
  }

  // read_lane() feeds the table, as does add(block) in any later pass. write() empties it.
  void reduce(FunctionRef<void()> read_lane, [[maybe_unused]] BlockVisitor add,
              FunctionRef<void()> write) {
    if constexpr (B::limited) {
      Overflow::run_passes(backend_, backend_.budget.overflow_bytes(),
                           [&](LaneWriter& overflow, const Overflow::Read* read) {
                             begin(&overflow, read == nullptr ? backend_.cached_keys : unbounded);
                             read == nullptr ? read_lane() : (*read)(add);
                             write();
                             oversize_ = {};
                           });
    } else {
      begin(nullptr, unbounded);
      read_lane();
      write();
    }
  }

  MAPSIDE_NOINLINE void review() {
    meter.take_records();
    worker_.advance();
    if constexpr (B::limited) {
      if (meter.wants_weighing() && meter.weighed(table.weigh().total(), table.size()))
        folding_ ? lighten_fold() : lighten();
    }
    meter.review_within(tuning.window);
  }

  Meter meter;
  Table table;

 private:
  // Nothing of the worker's last lane may shape this one.
  void begin(LaneWriter* overflow, [[maybe_unused]] std::size_t most_keys) {
    table.controls.overflow = overflow;
    meter.take_records();
    if constexpr (B::limited) {
      const std::size_t bytes =
          backend_.budget.table_bytes() / (folding_ ? 2 : 1) / (Table::owns_memory ? 2 : 1);
      table.set_key_limit(smaller(keys_within(bytes, sizeof(typename Table::Entry)), most_keys));
      meter.reset(backend_.budget.is_limited() ? bytes : unbounded, Table::combiners_grow ? 1 : 0);
      if (folding_) Table::begin_combiners(*overflow, 0);
    }
    meter.review_within(tuning.window);
  }

  void flush() {
    Table::begin_combiners(*table.controls.overflow, table.size());
    table.flush(*table.controls.overflow);
  }

  // One worker at a time may exceed its share.
  void allow_oversize(std::size_t bytes) {
    note(RarePath::oversize);
    if (!oversize_) oversize_ = std::unique_lock(backend_.oversize_mutex);
    meter.allow(bytes);
  }

  MAPSIDE_NOINLINE void lighten_fold() {
    if (const std::size_t most = backend_.budget.largest_folded();
        !oversize_ && most > meter.budget()) {
      allow_oversize(most);
      if (!meter.weighed(table.weigh().total(), table.size())) return;
    }
    // The rest passes as it is: a second combiner for a key would change the order of merges.
    flush();
    table.set_key_limit(0);
    meter.reset(unbounded, 0);
  }

  MAPSIDE_NOINLINE void lighten() {
    const std::size_t budget = meter.budget();
    table.for_each_entry([&](auto& entry) { backend_.offload(entry.second, budget / 16); });
    std::size_t bytes = table.weigh().total();
    for (; bytes > budget / 2 && table.size() > 1; bytes = table.weigh().total()) {
      note(RarePath::shed);
      table.shed(table.size() / 2);
    }
    meter.weighed(bytes, table.size());
    if (bytes <= budget / 2) return;

    if (bytes > backend_.budget.largest_combiner()) {
      const TableWeight weight = table.weigh();
      if (weight.keys > weight.combiners) {
        detail::fail<std::length_error>(
            "mapside: one key holds {} bytes, more than a quarter of the memory limit of {}: raise "
            "the limit, or use a digest of it as the key",
            {weight.keys, backend_.budget.limit()});
      }
      detail::fail<std::length_error>(
          "mapside: one key's combiner holds {} bytes, more than a quarter of the memory limit of "
          "{}: raise the limit, or use group_by_key, whose groups stream",
          {bytes, backend_.budget.limit()});
    }
    table.set_key_limit(1);
    allow_oversize(backend_.budget.largest_combiner());
  }

  B& backend_;
  Worker worker_;
  bool folding_ = false;
  std::unique_lock<std::mutex> oversize_;
};

}  // namespace mapside::detail
