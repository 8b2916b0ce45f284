// A join whose right side the caller has marked as a table.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../engine/job.hpp"
#include "../input/rank_share.hpp"
#include "../meta/traits.hpp"
#include "probe_join.hpp"

namespace mapside::detail {

template <class In>
struct Broadcast {
  [[nodiscard]] bool mapside_is_share() const noexcept { return detail::is_rank_share(table); }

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
  using Key = typename InputTraits<Inner>::Key;
  using Value = typename InputTraits<Inner>::Value;
  using Keys = typename InputTraits<Inner>::Keys;
  using Values = typename InputTraits<Inner>::Values;
  static constexpr bool misused = Misused<Table>;

  template <class K>
  static auto source(In& input, Checked proof) {
    return InputTraits<Inner>::template source<K>(input.table, proof);
  }
};

// In the partitioner's position: the rows stay where the left records are.
struct KeepPartitions {};

// The records of a join's small side. On a cluster they are the same on every rank.
template <class K, class V, class B, class Source>
Array<std::pair<K, V>> hold_table(B& backend, Source& source) {
  std::size_t bytes = 0;
  const auto weigh = [&] {
    if constexpr (B::limited) {
      // A record is held twice while its array grows or is grouped, beside its numbers.
      return [&](const std::pair<K, V>& record) {
        bytes += 2 * sizeof record + 16 + Scale::weigh(record);
        backend.hold(bytes, "the broadcast table");
      };
    } else {
      return Identity{};
    }
  }();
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

template <class K, class Left, class Right, class Rule, class Where>
auto broadcast_join(Left& left, Right& right, const Rule& rule, const Where& place) {
  using B = BackendOf<Where>;
  return B::session(place, [&](B& backend) {
    backend.gives_share |= detail::is_rank_share(left) || detail::is_rank_share(right);
    auto lefts = detail::side_source<Left, K, typename Rule::Left>(left, backend.read_terms());
    auto rights = detail::side_source<Right, K, typename Rule::Right>(right, backend.read_terms());
    auto parts = detail::probe_join<false>(
        backend, rule, detail::hold_table<K, typename Rule::Right>(backend, rights), lefts, true);
    parts.stats.shuffled_records = 0;
    if constexpr (HasLanes<decltype(lefts)>) {
      return typename B::template Result<K, typename Rule::Output,
                                         std::remove_cvref_t<decltype(lefts.partitioner())>>(
          std::move(parts), lefts.partitioner());
    } else {
      return typename B::template Result<K, typename Rule::Output, HashPartitioner>(
          std::move(parts), HashPartitioner(1));
    }
  });
}

}  // namespace mapside::detail
