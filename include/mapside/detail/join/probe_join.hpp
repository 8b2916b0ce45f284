// Joins without a shuffle: one side's records stream past a LookupTable of the other's.
//
// Whichever side is held, a key's rows are those of a shuffle, in the same order.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../engine/job.hpp"
#include "../meta/traits.hpp"
#include "join_keys.hpp"
#include "join_rules.hpp"
#include "lookup_table.hpp"

namespace mapside::detail {

// The right values of keys that have several left ones. Their rows go left value by left value, so
// they must wait until all have come.
template <class V>
class WaitingValues : Pinned {
 public:
  // With its key's first left record.
  using Batch = Array<std::pair<std::uint32_t, V>>;

  MAPSIDE_NOINLINE ~WaitingValues() = default;

  MAPSIDE_NOINLINE void hand_in(std::size_t slice, Batch& batch) {
    if (batch.size() == 0) return;
    const std::lock_guard lock(mutex_);
    slices_.push_back({slice, std::move(batch)});
  }

  // Once all are in.
  MAPSIDE_NOINLINE void group(std::size_t positions, std::pmr::memory_resource* memory) {
    std::vector<const Slice*> order;
    for (const Slice& slice : slices_) order.push_back(&slice);
    detail::merge_sort(order, [](const Slice* a, const Slice* b) { return a->number < b->number; });

    auto counts = Array<std::size_t>::zeroed(order.empty() ? 0 : positions, memory);
    for (const Slice* slice : order) {
      for (const auto& entry : slice->batch) ++counts[entry.first];
    }
    groups_ = Array<Array<V>>(counts.size(), memory);
    for (const std::size_t count : counts) groups_.emplace_back(count, memory);
    for (const Slice* slice : order) {
      for (auto& entry : slice->batch) groups_[entry.first].emplace_back(std::move(entry.second));
    }
    slices_.clear();
  }

  // For a key that has some.
  [[nodiscard]] const Array<V>& of(std::uint32_t first) const noexcept { return groups_[first]; }

 private:
  struct Slice {
    std::size_t number;
    Batch batch;
  };

  std::mutex mutex_;
  Array<Slice> slices_;
  Array<Array<V>> groups_;
};

// What the workers of one such join share.
template <class K, class Rule, bool HoldsLeft>
struct Probe : Pinned {
  using Held = std::conditional_t<HoldsLeft, typename Rule::Left, typename Rule::Right>;
  using Passing = std::conditional_t<HoldsLeft, typename Rule::Right, typename Rule::Left>;
  static constexpr bool keeps_lone_held =
      HoldsLeft ? Rule::keeps_lone_left : Rule::keeps_lone_right;
  static constexpr bool keeps_lone_passing =
      HoldsLeft ? Rule::keeps_lone_right : Rule::keeps_lone_left;
  static constexpr bool waits = HoldsLeft && Rule::pairs;
  // Some rows are known only after the last passing record.
  static constexpr bool has_tail = HoldsLeft || keeps_lone_held;

  Probe(const Rule& given, Array<std::pair<K, Held>> records, const Backend& backend)
      : rule(given),
        memory(backend.control.memory),
        table(std::move(records), has_tail, backend),
        matched(Array<std::atomic<bool>>::zeroed(has_tail ? table.records.size() : 0, memory)) {}

  template <class Rows, class Key, class H, class P>
  MAPSIDE_ALWAYS_INLINE void write(Rows& out, Key&& key, H&& held, P&& passing) const {
    if constexpr (HoldsLeft) {
      out.emplace(std::forward<Key>(key),
                  rule.row(std::forward<H>(held), std::forward<P>(passing)));
    } else {
      out.emplace(std::forward<Key>(key),
                  rule.row(std::forward<P>(passing), std::forward<H>(held)));
    }
  }

  template <class Rows>
  MAPSIDE_NOINLINE void write_tail(Rows out) {
    if constexpr (waits) waiting.group(table.records.size(), memory);
    out.writer.begin(0, ~std::uint32_t{0});
    out.spread(table.records.size(), [&](std::size_t row, std::size_t end, Rows& rows) {
      for (; row != end; ++row) {
        const K& key = table.as_read(row).first;
        Held& held = table.as_read(row).second;
        const std::uint32_t first = table.find(key);
        if (!matched[first].load(std::memory_order_relaxed)) {
          if constexpr (keeps_lone_held) write(rows, key, std::move(held), Absent{});
        } else if constexpr (waits) {
          if (table.count(first) == 1) continue;
          std::size_t written = 0;
          for (const Passing& passing : waiting.of(first)) {
            write(rows, key, std::as_const(held), passing);
            if (++written % 4096 == 0) rows.writer.worker.advance();
          }
        } else if constexpr (Rule::keeps_matched_left) {
          write(rows, key, std::move(held), Absent{});
        }
      }
    });
  }

  const Rule& rule;
  std::pmr::memory_resource* memory;
  LookupTable<K, Held> table;
  Array<std::atomic<bool>> matched;  // By each key's first record.
  std::conditional_t<waits, WaitingValues<Passing>, Ignored> waiting;
};

// One worker's sink for the passing records.
template <class K, class Rule, bool HoldsLeft, class Rows>
class Prober {
  using Shared = Probe<K, Rule, HoldsLeft>;
  using Passing = typename Shared::Passing;

 public:
  Prober(Shared& probe, Rows& out, bool counts_records) noexcept
      : probe_(probe), out_(out), counts_records_(counts_records) {}

  void begin_slice(std::size_t number) {
    end_slice();
    slice_ = number;
    out_.writer.begin(lane_, slice_);
  }

  void end_slice() {
    if constexpr (Shared::waits) probe_.waiting.hand_in(slice_, waiting_);
  }

  void begin_lane(std::size_t lane) {
    if (std::exchange(lane_, lane) != lane) out_.writer.begin(lane_, slice_);
  }

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    struct Given {
      static Value&& value(std::remove_reference_t<Value>& given) noexcept {
        return static_cast<Value&&>(given);
      }
    };
    look_up(key, Given{}, value);
    if (++records % window == 0) out_.writer.worker.advance(counts_records_ ? window : 0);
  }

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE Iterator add_run(Iterator from, std::size_t count, const Access& access) {
    Iterator at = std::move(from);
    records += count;
    while (count != 0) {
      const std::size_t run = smaller(count, window);
      for (std::size_t i = 0; i < run; ++i, ++at) {
        detail::prefetch_input(at);
        auto&& element = *at;
        look_up(access.key(element), access, element);
      }
      count -= run;
      out_.writer.worker.advance(counts_records_ ? run : 0);
    }
    return detail::handed_back(at);
  }

  void end_items(std::size_t items) const { out_.writer.worker.advance(items); }

  std::size_t records = 0;

 private:
  static constexpr std::size_t window = 1024;

  // The value is not even computed unless a row needs it. The key may lie within it.
  template <class Q, class Access, class Element>
  MAPSIDE_ALWAYS_INLINE void look_up(const Q& key, [[maybe_unused]] const Access& access,
                                     [[maybe_unused]] Element& element) {
    const auto write = [&](const auto& held) {
      using Value = decltype(access.value(element));
      if constexpr (TextKey<K> && (std::is_lvalue_reference_v<Value> ||
                                   std::is_trivially_copyable_v<std::remove_cvref_t<Value>>)) {
        // Nothing is moved from, so the row can make its own strings.
        probe_.write(out_, detail::pack_key<K>(key), held, access.value(element));
      } else {
        K stored = detail::own<K>(key);
        probe_.write(out_, std::move(stored), held, access.value(element));
      }
    };
    const std::uint32_t first =
        detail::holds_null<K>(key) && probe_.rule.nulls_differ ? no_row : probe_.table.find(key);
    if (first == no_row) {
      if constexpr (Shared::keeps_lone_passing) write(Absent{});
      return;
    }
    if constexpr (Shared::has_tail) {
      // Storing again would take the cache line from the other workers.
      std::atomic<bool>& matched = probe_.matched[first];
      if (!matched.load(std::memory_order_relaxed)) matched.store(true, std::memory_order_relaxed);
    }
    if constexpr (Rule::pairs) {
      if (probe_.table.count(first) == 1) [[likely]]
        return write(probe_.table.records[first].second);
      K stored = detail::own<K>(key);
      write_many(stored, detail::own<Passing>(access.value(element)), first);
    } else if constexpr (Rule::keeps_matched_left && !HoldsLeft) {
      write(Absent{});
    }
  }

  MAPSIDE_NOINLINE void write_many([[maybe_unused]] const K& key, Passing passing,
                                   std::uint32_t first) {
    if constexpr (Shared::waits) {
      if (waiting_.capacity() == 0) waiting_ = Waiting(16, probe_.memory);
      waiting_.push_back({first, std::move(passing)});
    } else {
      const auto write_run = [&](std::size_t index, std::size_t end, Rows& rows) {
        for (; index != end; ++index)
          probe_.write(rows, key, std::as_const(probe_.table.records[first + index].second),
                       std::as_const(passing));
      };
      const std::size_t count = probe_.table.count(first);
      if (count < window) return write_run(0, count, out_);
      out_.spread(count, write_run);
    }
  }

  using Waiting =
      std::conditional_t<Shared::waits, typename WaitingValues<Passing>::Batch, Ignored>;

  Shared& probe_;
  Rows& out_;
  bool counts_records_;
  std::size_t lane_ = 0;
  std::size_t slice_ = 0;
  Waiting waiting_;
};

// Each worker calls read(writer, dealer), which returns how many records it read. The last one to
// finish calls write_tail.
MAPSIDE_UNTYPED PieceList probe_on_workers(Backend& backend, const ObjectType& row,
                                           const SourceSize& passing, Stats& stats,
                                           FunctionRef<std::size_t(RowWriter&, SliceDealer&)> read,
                                           FunctionRef<void(RowWriter&)> write_tail) {
  SliceDealer dealer(passing, backend.control.threads_for(larger(passing.useful_threads(), 2)));
  const RowWork work{passing.known_items(), passing.counts_records ? passing.useful_threads() : 1,
                     !passing.serial, nullptr, Progress::Phase::map};
  std::atomic<std::size_t> records = 0;
  std::atomic<std::size_t> reading = 0;
  std::atomic<bool> tail_begun = false;
  PieceList rows = write_rows(backend, row, work, [&](RowWriter& writer) {
    ++reading;
    records += read(writer, dealer);
    // A worker gets here only when no slice is left, and one that failed stays counted.
    if (--reading == 0 && !tail_begun.exchange(true)) write_tail(writer);
  });
  dealer.check();
  stats.shuffled_records = records;
  return rows;
}

// With `keeps_lanes`, the rows lie as the records of a passing result do. Otherwise they are one
// lane. The stats count the passing records as shuffled.
template <bool HoldsLeft, class B, class Rule, class K, class Held, class Source>
auto probe_join(B& backend, const Rule& rule, Array<std::pair<K, Held>> held, Source& passing,
                [[maybe_unused]] bool keeps_lanes) {
  using Row = RowOf<K, typename Rule::Output>;
  using Rows = RowOutput<typename B::Local, Row>;
  using Shared = Probe<K, Rule, HoldsLeft>;
  Shared probe(rule, std::move(held), backend);

  Layout layout{.seed = backend.plain_layout.seed};
  if constexpr (HasLanes<Source> && !Shared::has_tail) {
    if (keeps_lanes) {
      layout = passing.layout();
      passing.announce_lanes();
    }
  }
  if constexpr (B::distributed) {
    // The rows are now shares of this cluster, but a shuffle among other ranks did not place them.
    if (layout.cluster != backend.plain_layout.cluster) layout.ranks = 1;
    layout.cluster = backend.plain_layout.cluster;
  }

  Stats stats;
  PieceList rows = detail::probe_on_workers(
      backend, ObjectType::of<Row>(), SourceSize::of(passing), stats,
      [&](RowWriter& writer, SliceDealer& dealer) {
        Rows out{writer};
        Prober<K, Rule, HoldsLeft, Rows> prober(probe, out, Source::counts_records);
        dealer.deal(writer.worker, detail::slice_reader(passing, prober),
                    [&](std::size_t number) { prober.begin_slice(number); });
        prober.end_slice();
        return prober.records;
      },
      [&]([[maybe_unused]] RowWriter& writer) {
        if constexpr (Shared::has_tail) probe.write_tail(Rows{writer});
      });
  if constexpr (B::limited) backend.report(stats);
  return ResultParts<typename B::template Storage<Row>, typename B::LocalPlace>{
      std::move(rows), layout, stats, backend};
}

}  // namespace mapside::detail
