// The combiner of the two-input operations, a group for each side, and the rows made from it.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "../../by_key.hpp"
#include "../base/traits.hpp"

namespace mapside::detail {

// A group that only remembers whether it is empty.
struct Presence {
  using value_type = Ignored;

  void push_back(Ignored /*value*/) noexcept { present = true; }
  void append(Presence later) noexcept { present = present || later.present; }

  bool present = false;
};

template <std::size_t Index, class Groups>
struct SideFunctions {
  using Value = typename std::tuple_element_t<Index, Groups>::value_type;
  using Combiner = Groups;

  template <class Arg>
  Groups create(Arg&& value) const {
    Groups groups;
    merge_value(groups, std::forward<Arg>(value));
    return groups;
  }

  template <class Arg>
  void merge_value(Groups& groups, Arg&& value) const {
    std::get<Index>(groups).push_back(own<Value>(std::forward<Arg>(value)));
  }

  void merge_combiners(Groups& groups, Groups&& later) const {
    groups.first.append(std::move(later.first));
    groups.second.append(std::move(later.second));
  }
};

// Every pairing of a key's left and right values, the right ones varying fastest.
template <class L, class R, bool KeepsLoneLeft, bool KeepsLoneRight>
struct JoinRows {
  static_assert(
      std::is_copy_constructible_v<L> && std::is_copy_constructible_v<R>,
      "a join copies each value into every row that it matches: use cogroup for move-only values");

  using Left = std::conditional_t<KeepsLoneRight, std::optional<L>, L>;
  using Right = std::conditional_t<KeepsLoneLeft, std::optional<R>, R>;
  using Output = std::pair<Left, Right>;
  static constexpr bool one_row_per_key = false;

  template <class Writer, class K, class Groups>
  void operator()(Writer& out, const K& key, Groups&& groups) const {
    auto& [lefts, rights] = groups;
    if (rights.empty()) {
      if constexpr (KeepsLoneLeft) {
        for (auto& left : lefts) out.emplace(key, Output(side<Left, L>(left, true), Right()));
      }
    } else if (lefts.empty()) {
      if constexpr (KeepsLoneRight) {
        for (auto& right : rights) out.emplace(key, Output(Left(), side<Right, R>(right, true)));
      }
    } else {
      for (auto& left : lefts) {
        for (auto& right : rights) {
          out.emplace(key, Output(side<Left, L>(left, rights.size() == 1),
                                  side<Right, R>(right, lefts.size() == 1)));
        }
      }
    }
  }

  template <class Side, class V, class Value>
  static Side side(Value& value, bool last_use) {
    if constexpr (std::same_as<Side, V>) {
      return last_use ? V(std::move(value)) : V(std::as_const(value));
    } else {
      return Side(std::in_place, side<V, V>(value, last_use));
    }
  }
};

template <class L>
struct UnmatchedRows {
  using Output = L;
  static constexpr bool one_row_per_key = false;

  template <class Writer, class K, class Groups>
  void operator()(Writer& out, const K& key, Groups&& groups) const {
    if (groups.second.present) return;
    // A StreamedGroup yields const values, but they are its own and it ends here.
    for (const L& left : groups.first) out.emplace(key, std::move(const_cast<L&>(left)));
  }
};

template <class Where, class Left, class Right>
using GroupsOf = std::pair<GroupOf<Where, ValueOf<Left>>, GroupOf<Where, ValueOf<Right>>>;

template <class Groups, class Finish, class Left, class Right, class P, class Where>
auto combine_two(Left& left, Right& right, P partitioner, const Where& place) {
  using K = KeyOf<Left>;
  using B = Backend<Where>;
  static_assert(std::same_as<K, KeyOf<Right>>,
                "both inputs must have the same key type: convert one with mapside::keyed");
  if constexpr (std::same_as<K, KeyOf<Right>> && check_partitioner<P, K>()) {
    return B::session(place, [&](B& backend) {
      const SideFunctions<0, Groups> left_fns;
      const SideFunctions<1, Groups> right_fns;
      auto parts = run_job(backend, CombinePlan<K, Groups, Finish>{}, partitioner,
                           job_input<K, Left>(left, left_fns, false),
                           job_input<K, Right>(right, right_fns, false));
      return typename B::template Result<K, typename Finish::Output, P>(std::move(parts),
                                                                        std::move(partitioner));
    });
  }
}

template <bool KeepsLoneLeft, bool KeepsLoneRight, class Left, class Right, class P, class Where>
auto join_two(Left& left, Right& right, P partitioner, const Where& place) {
  using Finish = JoinRows<ValueOf<Left>, ValueOf<Right>, KeepsLoneLeft, KeepsLoneRight>;
  return combine_two<GroupsOf<Where, Left, Right>, Finish, Left, Right>(
      left, right, std::move(partitioner), place);
}

// Spark's rule: the partitioner with the most partitions, the left on a tie. The result's type
// is fixed at compile time, so between two different types the left always wins.
template <class K, class Where, class Left, class Right>
auto default_partitioner_of_two(const Where& place, const Left& left, const Right& right) {
  if constexpr (!IsResult<Left>) {
    return default_partitioner<K>(place, right);
  } else if constexpr (requires {
                         requires std::same_as<typename Left::partitioner_type,
                                               typename Right::partitioner_type>;
                       }) {
    return right.num_partitions() > left.num_partitions() ? default_partitioner<K>(place, right)
                                                          : default_partitioner<K>(place, left);
  } else {
    return default_partitioner<K>(place, left);
  }
}

}  // namespace mapside::detail
