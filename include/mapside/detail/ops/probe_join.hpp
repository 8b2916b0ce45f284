// Joins without a shuffle: the left records stream past a LookupTable of the right ones.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/job.hpp"
#include "lookup_table.hpp"

namespace mapside::detail {

template <class In>
struct Broadcast {
  In table;
};

template <class In>
inline constexpr bool is_adaptor<Broadcast<In>> = true;

template <class In>
inline constexpr bool is_broadcast = is_instance<std::remove_cvref_t<In>, Broadcast>;

template <class In, class Table>
struct InputTraits<In, Broadcast<Table>> {
  // An adaptor that is an lvalue may be read again.
  using Inner = std::conditional_t<std::same_as<In, Broadcast<Table>>, Table, Table&>;
  using Key = typename InputTraits<Table>::Key;
  using Value = typename InputTraits<Table>::Value;
  static constexpr bool transient = InputTraits<Table>::transient;
  static constexpr bool misused = Misused<Table>;

  template <class K>
  static auto source(In& input) {
    return InputTraits<Inner>::template source<K>(input.table);
  }
};

// In the partitioner's position: the rows stay where the left records are.
struct KeepPartitions {};

// The rows of one left record, given the right values of its key.
template <class L, class R, bool KeepsLone>
struct MatchedRows {
  using Held = R;
  using Right = std::conditional_t<KeepsLone, std::optional<R>, R>;
  using Output = std::pair<L, Right>;

  template <class K, class Rows, class Q, class Value>
  MAPSIDE_ALWAYS_INLINE static void write(Rows& out, const Q& key, Value&& value,
                                          std::span<const R> rights) {
    if (rights.size() == 1) [[likely]] {
      K stored = detail::own<K>(key);
      out.emplace(std::move(stored),
                  Output(detail::own<L>(std::forward<Value>(value)), right_of(rights[0])));
    } else if (!rights.empty()) {
      write_many<K>(out, detail::own<K>(key), detail::own<L>(std::as_const(value)), rights);
    } else if constexpr (KeepsLone) {
      K stored = detail::own<K>(key);
      out.emplace(std::move(stored), Output(detail::own<L>(std::forward<Value>(value)), Right()));
    }
  }

  static Right right_of(const R& right) {
    if constexpr (KeepsLone) {
      return Right(std::in_place, right);
    } else {
      return right;
    }
  }

  template <class K, class Rows>
  MAPSIDE_NOINLINE static void write_many(Rows& out, const K& key, const L& left,
                                          std::span<const R> rights) {
    const auto write_run = [&](std::size_t first, std::size_t last, Rows& rows) {
      for (; first != last; ++first) rows.emplace(key, Output(left, right_of(rights[first])));
    };
    if (rights.size() < 1024) return write_run(0, rights.size(), out);
    out.spread(rights.size(), write_run);
  }
};

template <class L>
struct LoneRows {
  using Held = Ignored;
  using Output = L;

  template <class K, class Rows, class Q, class Value>
  MAPSIDE_ALWAYS_INLINE static void write(Rows& out, const Q& key, Value&& value,
                                          std::span<const Ignored> rights) {
    if (!rights.empty()) return;
    K stored = detail::own<K>(key);
    out.emplace(std::move(stored), detail::own<L>(std::forward<Value>(value)));
  }
};

// One worker's sink for the left records.
template <class K, class Probe, class Rows, bool CountsRecords>
class Prober {
 public:
  Prober(const LookupTable<K, typename Probe::Held>& table, Rows& out) noexcept
      : table_(table), out_(out) {}

  void begin_slice(std::size_t number) {
    slice_ = number;
    out_.writer.begin(lane_, slice_);
  }

  void begin_lane(std::size_t lane) {
    if (std::exchange(lane_, lane) != lane) out_.writer.begin(lane_, slice_);
  }

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    Probe::template write<K>(out_, key, std::forward<Value>(value), table_.values_of(key));
    if (++records_ % window == 0) out_.writer.worker.advance(CountsRecords ? window : 0);
  }

  template <class Iterator, class Access>
  MAPSIDE_NOINLINE Iterator add_run(Iterator from, std::size_t count, const Access& access) {
    Iterator at = std::move(from);
    while (count != 0) {
      const std::size_t run = smaller(count, window);
      for (std::size_t i = 0; i < run; ++i, ++at) {
        detail::prefetch_input(at);
        auto&& element = *at;
        auto&& key = access.key(element);
        Probe::template write<K>(out_, key, access.value(element), table_.values_of(key));
      }
      count -= run;
      out_.writer.worker.advance(CountsRecords ? run : 0);
    }
    return detail::handed_back(at);
  }

  void end_items(std::size_t items) const { out_.writer.worker.advance(items); }

 private:
  static constexpr std::size_t window = 1024;

  const LookupTable<K, typename Probe::Held>& table_;
  Rows& out_;
  std::size_t lane_ = 0;
  std::size_t slice_ = 0;
  std::size_t records_ = 0;
};

// The records of a join's small side. On a cluster they are the same on every rank.
template <class K, class V, class B, class Source>
Array<std::pair<K, V>> hold_table(B& backend, Source& source) {
  std::size_t bytes = 0;
  const auto weigh = [&]([[maybe_unused]] const std::pair<K, V>& record) {
    // The records and the table that is made of them exist side by side.
    if constexpr (B::limited) {
      bytes += 2 * sizeof record + 2 * sizeof(K) + 24 + B::Weigher::of(record);
      backend.hold(bytes, "the broadcast table");
    }
  };
  HeldRecords<K, V> held(source, backend.control, weigh);

  if constexpr (B::distributed) {
    bool is_share = false;
    if constexpr (HasLanes<Source>)
      is_share = source.layout().cluster == backend.plain_layout.cluster;
    if (backend.holds_everywhere(is_share)) {
      backend.gather_all(held.records);
      bytes = 0;
      for (const auto& record : held.records) weigh(record);
    } else {
      backend.require_same_rows(held.records);
    }
  }
  return std::move(held.records);
}

template <class Probe, class K, class B, class Lefts, class Rights>
auto probe_join(B& backend, Lefts& lefts, Rights& rights) {
  using Row = RowOf<K, typename Probe::Output>;
  using Rows = RowOutput<typename B::Local, Row>;
  const LookupTable<K, typename Probe::Held> table(
      detail::hold_table<K, typename Probe::Held>(backend, rights), backend.plain_layout.seed,
      backend.control.memory);

  // The rows lie as the left records do. Those of a plain range are one partition.
  Layout layout{.seed = backend.plain_layout.seed};
  if constexpr (HasLanes<Lefts>) {
    layout = lefts.layout();
    lefts.announce_lanes();
  }
  if constexpr (B::distributed) layout.cluster = backend.plain_layout.cluster;

  const std::size_t useful = detail::useful_threads(lefts);
  SliceDealer dealer(lefts, backend.control.threads_for(larger(useful, 2)));
  const RowWork work{lefts.size() == unbounded ? 0 : lefts.size(),
                     Lefts::counts_records ? useful : 1, !Lefts::serial, nullptr,
                     Progress::Phase::map};
  PieceList rows = detail::write_rows(backend, ObjectType::of<Row>(), work, [&](RowWriter& writer) {
    Rows out{writer};
    Prober<K, Probe, Rows, Lefts::counts_records> prober(table, out);
    dealer.deal(writer.worker, detail::slice_reader(lefts, prober),
                [&](std::size_t number) { prober.begin_slice(number); });
  });
  dealer.check();

  Stats stats;
  if constexpr (B::limited) backend.report(stats);
  return ResultParts<typename B::template Storage<Row>, typename B::LocalPlace>{
      {std::move(rows), backend}, layout, stats, backend.local_place()};
}

template <class Probe, class Left, class Right, class Where>
auto broadcast_join(Left& left, Right& right, const Where& place) {
  using K = KeyOf<Left>;
  using B = BackendOf<Where>;
  return B::session(place, [&](B& backend) {
    auto lefts = InputTraits<Left>::template source<K>(left);
    auto rights = InputTraits<Right>::template source<K>(right);
    auto parts = detail::probe_join<Probe, K>(backend, lefts, rights);
    if constexpr (HasLanes<decltype(lefts)>) {
      return typename B::template Result<K, typename Probe::Output,
                                         std::remove_cvref_t<decltype(lefts.partitioner())>>(
          std::move(parts), lefts.partitioner());
    } else {
      return typename B::template Result<K, typename Probe::Output, HashPartitioner>(
          std::move(parts), HashPartitioner(1));
    }
  });
}

// Whether a join may choose probing by itself. Equal keys must be the same in every way, since a
// row then has its own record's key and not the first one seen.
template <class B, class Probe, class K, class P, class Lefts, class Rights>
inline constexpr bool may_probe =
    !B::limited && !std::is_void_v<Probe> && (DenseKey<K> || TextKey<K>) &&
    std::same_as<P, HashPartitioner> && !HasLanes<Lefts> && Lefts::counts_records &&
    Rights::counts_records;

// The table must stay near the cache, and be quick to build on one thread.
inline bool worth_probing(std::size_t lefts, std::size_t rights) noexcept {
  return lefts != unbounded && lefts >= 65536 && rights <= smaller(lefts / 32, 262144);
}

}  // namespace mapside::detail
