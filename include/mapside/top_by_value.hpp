// top_by and top_by_value: the greatest few elements or records, without sorting or keeping the
// others.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "detail/engine/memory_backend.hpp"
#include "detail/engine/trailing.hpp"
#include "detail/sort/reversed.hpp"
#include "detail/sort/top_records.hpp"
#include "in_memory.hpp"
#include "inputs.hpp"

namespace mapside {

// A std::vector of the n pairs whose values are greatest under `less`, greatest first. The earlier
// record wins a tie; null is below, and NaN above, every other value. Each thread holds at most 2n
// records. On a cluster every rank gets the overall answer.
template <Input In, detail::Argument Less = InMemory, detail::Argument Where = detail::After<Less>>
[[nodiscard]] auto top_by_value(In&& records, std::size_t n, Less&& less = {}, Where&& place = {}) {
  auto rest =
      detail::trailing<detail::OrderSlot>(std::forward<Less>(less), std::forward<Where>(place));
  const auto order = rest.template get<detail::OrderSlot>(std::less<>{});
  return detail::top_records<detail::Compared::value, In, detail::ValueOf<In>>(records, n, order,
                                                                               rest.place());
}

// A std::vector of the n elements with the greatest rank_of(element), in the order of top_by_value.
// Views that would not outlast the call are stored as strings.
template <detail::RangeArgument Range, std::move_constructible RankOf, Place Where = InMemory>
[[nodiscard]] auto top_by(Range&& elements, std::size_t n, RankOf rank_of,
                          const Where& place = {}) {
  using In = detail::Keyed<Range, RankOf, detail::Identity>;
  if constexpr (!detail::Misused<In>) {
    constexpr bool takes_rank =
        detail::SelectsPart<RankOf> && !std::is_copy_constructible_v<detail::KeyOf<In>>;
    static_assert(!takes_rank,
                  "top_by keeps a rank beside its element, so a move-only part cannot be one: pass "
                  "a function that returns what to compare");
    if constexpr (!takes_rank) {
      In records{std::forward<Range>(elements), std::move(rank_of), {}};
      using Element = typename detail::Unconst<detail::ValueOf<In>>::type;
      return detail::top_records<detail::Compared::key, In, Element>(records, n, std::less<>{},
                                                                     place);
    }
  }
}

}  // namespace mapside
