// A join in memory that chooses between probing and shuffling, by counting.
//
// It maps the side that promises to be small, as a shuffle would. If that side turns out small, its
// lanes become a table, and the other side is never mapped. Otherwise the shuffle goes on. A probed
// row has its own record's key, and not the first one seen, so the keys must be exact.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "../engine/job.hpp"
#include "probe_join.hpp"

namespace mapside::detail {

// A side's records, or a guess from its items: blocks of a filtered range, or stretches of a file.
struct SideSize {
  template <class Source>
  static SideSize of(const Source& source) {
    const std::size_t items = source.size();
    if (Source::counts_records) return {items, items != unbounded};
    return {items > unbounded / tuning.window ? unbounded : items * tuning.window, false};
  }

  std::size_t records;
  bool known;
};

inline bool worth_probing(std::size_t held, std::size_t passing) noexcept {
  return passing >= tuning.fewest_passing_records &&
         held <= smaller(passing / 8, tuning.most_held_records);
}

inline bool maps_left_first(SideSize left, SideSize right) noexcept {
  if (right.known && detail::worth_probing(right.records, left.records)) return false;
  if (left.known && detail::worth_probing(left.records, right.records)) return true;
  if (left.known != right.known) return right.known;
  // Two streams are read in the order of the arguments, since one may follow the other.
  return left.known || left.records <= right.records;
}

template <class K, class B, class Input>
MAPSIDE_NOINLINE auto take_mapped(const B& backend, Job& job, const Input& input, std::size_t index,
                                  std::size_t records) {
  using V = typename Input::Functions::Value;
  Array<std::pair<K, V>> held(records, backend.control.memory);
  const auto on_values = [&](auto* run, std::size_t count, const auto& access) {
    for (; count != 0; --count, ++run) {
      K key = detail::own<K>(access.key(*run));
      held.emplace_back(std::move(key), detail::own<V>(access.value(*run)));
    }
  };
  for (std::size_t lane = 0; lane < job.router.layout().lanes(); ++lane) {
    detail::read_lane({*job.shuffle, lane}, index, input, on_values, [&](Block& block) {
      detail::visit_items<B, K, V>(block, backend.context, on_values);
    });
  }
  job.shuffle->check_all_read();
  return held;
}

template <class B, class Plan, class Lefts, class Rights>
PartsOf<B, Plan> probe_or_shuffle(B& backend, const Plan& plan, const HashPartitioner& partitioner,
                                  Lefts lefts, Rights rights) {
  Job job(backend, detail::begin_job<Plan>(backend, partitioner, lefts, rights), 2);
  const auto map = [&](bool left) {
    left ? detail::map_input<Plan>(backend, job, partitioner, lefts, 0, nullptr)
         : detail::map_input<Plan>(backend, job, partitioner, rights, 1, nullptr);
  };
  const SideSize left = SideSize::of(lefts.source);
  const SideSize right = SideSize::of(rights.source);
  const bool left_first = detail::maps_left_first(left, right);
  map(left_first);

  const auto records = static_cast<std::size_t>(job.shuffle->unread() + job.records_in_place);
  // A null key's lone left rows must come before its lone right ones, as they do from a shuffle.
  using Rule = decltype(plan.finish.rule);
  const bool reorders = left_first && Rule::keeps_lone_left && Rule::keeps_lone_right &&
                        plan.finish.rule.nulls_differ;
  if (partitioner.num_partitions() != 1 || reorders ||
      !detail::worth_probing(records, (left_first ? right : left).records)) {
    map(!left_first);
    return detail::reduce_job(backend, job, plan, nullptr, detail::for_reducing(lefts),
                              detail::for_reducing(rights));
  }

  note(RarePath::probe);
  const auto probe = [&]<bool HoldsLeft>(std::bool_constant<HoldsLeft>, auto& held, auto& passing) {
    const bool partitioned = detail::already_partitioned(backend, partitioner, passing.source);
    auto parts = detail::probe_join<HoldsLeft>(
        backend, plan.finish.rule,
        detail::take_mapped<typename Plan::Key>(backend, job, held, HoldsLeft ? 0 : 1, records),
        passing.source, partitioned);
    if (partitioned) parts.stats.shuffled_records = 0;
    parts.stats.shuffled_records += job.stats.shuffled_records;
    return parts;
  };
  return left_first ? probe(std::true_type{}, lefts, rights)
                    : probe(std::false_type{}, rights, lefts);
}

}  // namespace mapside::detail
