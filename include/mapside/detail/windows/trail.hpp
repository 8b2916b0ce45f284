// The group of a key whose values are to be put in order, and the call that makes one for each key.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../../by_key.hpp"
#include "rank_order.hpp"

namespace mapside::detail {

// Under a limit it stays in memory, and weighs what ordering it will take too.
template <class V>
struct WeighedTrail {
  using value_type = V;

  void push_back(V&& value) { values.push_back(std::move(value)); }
  void push_back(const V& value) { values.push_back(value); }
  void append(WeighedTrail later) { values.append(std::move(later.values)); }

  [[nodiscard]] V* data() noexcept { return values.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return values.size(); }

  [[nodiscard]] std::size_t heap_bytes() const {
    return Scale::weigh(values) +
           (size() <= CompactBuffer<V>::inline_capacity ? 0 : size() * RankOrder::bytes_per_value);
  }

  CompactBuffer<V> values;
};

template <class Where, class V>
using Trail = std::conditional_t<BackendOf<Where>::limited, WeighedTrail<V>, CompactBuffer<V>>;

// The rows that `finish` makes of each key's Trail of Vs.
template <class V, class In, class Finish, class P, class Where>
auto finish_trails(In& records, Finish finish, P partitioner, const Where& place) {
  const GroupGrowth growth{place.memory};
  return detail::combine<KeyOf<In>, V, Trail<Where, V>, In>(
      records, StartGroup<Trail<Where, V>>{}, AppendValue{growth}, AppendGroup{growth},
      std::move(finish), std::move(partitioner), false, place);
}

// What a projection gives, as it is kept, or a stand-in if it is none.
template <class F, class V>
using ProjectionOf = Owned<ProjectedBy<F, V>>;

template <class F, class V>
consteval bool check_projection() {
  static_assert(Projects<F, V>,
                "a rank, a time or a window's projection must be const-callable (not mutable) with "
                "the input's value, as a const reference, and return something");
  return Projects<F, V>;
}

}  // namespace mapside::detail
