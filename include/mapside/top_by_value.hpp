// top_by and top_by_value: the greatest few elements or records, without sorting or keeping the
// others.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "detail/engine/memory_backend.hpp"
#include "detail/input/record_checks.hpp"
#include "detail/sort/reversed.hpp"
#include "detail/sort/top_records.hpp"
#include "in_memory.hpp"
#include "inputs.hpp"

namespace mapside {

// A std::vector of the n pairs whose values are greatest under `less`, greatest first. The earlier
// record wins a tie; null is below, and NaN above, every other value. Each thread holds at most 2n
// records. On a cluster every rank gets the overall answer.
template <Input In, std::move_constructible Less, Place Where = InMemory>
  requires(!Place<Less>)
[[nodiscard]] auto top_by_value(In&& records, std::size_t n, Less less, const Where& place = {}) {
  using B = detail::BackendOf<Where>;
  using K = detail::KeyOf<In>;
  using V = detail::ValueOf<In>;
  if constexpr (!detail::check_not_pushed<detail::IsPushed<In>>() ||
                !detail::check_records<In, K, V>()) {
    return;
  } else if constexpr (detail::check_order<Less, V>()) {
    return B::session(place, [&](B& backend) {
      auto source = detail::source_of<In, K, V>(records);
      return detail::top_records<K, V, false>(backend, source, n, less);
    });
  }
}

template <Input In, Place Where = InMemory>
[[nodiscard]] auto top_by_value(In&& records, std::size_t n, const Where& place = {}) {
  return mapside::top_by_value(std::forward<In>(records), n, std::less<>{}, place);
}

// A std::vector of the n elements with the greatest rank_of(element), in the order of top_by_value.
// Views that would not outlast the call are stored as strings.
template <detail::RangeArgument Range, std::move_constructible RankOf, Place Where = InMemory>
[[nodiscard]] auto top_by(Range&& elements, std::size_t n, RankOf rank_of,
                          const Where& place = {}) {
  using B = detail::BackendOf<Where>;
  using In = detail::Keyed<Range, RankOf, detail::Identity>;
  if constexpr (!detail::Misused<In>) {
    using Rank = detail::KeyOf<In>;
    using Element = typename detail::Assignable<detail::ValueOf<In>>::type;
    constexpr bool takes_rank = detail::SelectsPart<RankOf> && !std::is_copy_constructible_v<Rank>;
    static_assert(!takes_rank,
                  "top_by keeps a rank beside its element, so a move-only part cannot be one: pass "
                  "a function that returns what to compare");
    if constexpr (takes_rank) {
      return;
    } else if constexpr (detail::check_records<In, Rank, Element>() &&
                         detail::check_order<std::less<>, Rank>()) {
      In records{std::forward<Range>(elements), std::move(rank_of), {}};
      auto ranked = B::session(place, [&](B& backend) {
        auto source = detail::source_of<In, Rank, Element>(records);
        return detail::top_records<Rank, Element, true>(backend, source, n, std::less<>{});
      });
      std::vector<Element> best;
      best.reserve(ranked.size());
      for (auto& row : ranked) best.push_back(std::move(row.second));
      return best;
    }
  }
}

}  // namespace mapside
