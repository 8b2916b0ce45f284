// From the arguments of a join to its Rule, its partitioner and its place.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "../engine/trailing.hpp"
#include "cogroup.hpp"

namespace mapside::detail {

struct NullKeysSlot {
  template <class T>
  static constexpr bool takes = std::same_as<T, NullKeys>;
};

struct MakeRowSlot {
  template <class T>
  static constexpr bool takes = !NullKeysSlot::takes<T> && !std::is_arithmetic_v<T> &&
                                !requires(T& given) { given.num_partitions(); };
};

template <class Kind, class Left, class Right, bool HasMakeRow, bool HasNullKeys>
consteval bool check_join() {
  static_assert(Kind::pairs || !HasMakeRow,
                "semi_join and subtract_by_key take no make_row: use map_values on their result");
  if constexpr (!detail::check_sides<Left, Right>()) {
    return false;
  } else {
    constexpr bool decided = HasNullKeys || !detail::may_hold_null<KeyOf<Left>>() ||
                             !detail::may_hold_null<KeyOf<Right>>();
    static_assert(decided,
                  "the keys of both inputs can be null: pass mapside::NullKeys::differ if null "
                  "matches nothing, as in SQL, or mapside::NullKeys::match if it matches null");
    return decided;
  }
}

// The Rule refers to make_row.
template <class Kind, class Left, class Right, bool InMemory, class F>
auto rule_for([[maybe_unused]] const F& make_row, NullKeys nulls) {
  const Kind kind{detail::may_hold_null<KeyOf<Left>>() && nulls == NullKeys::differ};
  if constexpr (!Kind::pairs) {
    return LeftRule<Kind, Left, InMemory>{kind};
  } else if constexpr (std::same_as<F, Omitted>) {
    return PairRule<Kind, Left, Right, InMemory>{kind};
  } else {
    constexpr bool makes_rows = requires(RowArgument<Left, Kind::keeps_lone_right> a,
                                         RowArgument<Right, Kind::keeps_lone_left> b) {
      requires !std::is_void_v<std::invoke_result_t<const F&, decltype(a), decltype(b)>>;
    };
    static_assert(makes_rows,
                  "after its inputs a join takes a partitioner, or a const-callable (not mutable) "
                  "make_row that returns the row: it gets each value as const&, or as a const "
                  "pointer if that side may be absent");
    if constexpr (makes_rows) return MadeRule<Kind, Left, Right, F, InMemory>{kind, make_row};
  }
}

// The default of semi_join and subtract_by_key does not depend on the right input's.
template <class K, class Kind, class Left, class Right, class Rest>
auto partitioner_for(const Left& left, [[maybe_unused]] const Right& right, Rest& rest) {
  if constexpr (is_broadcast<Right>) {
    return rest.template get<PartitionerSlot>(KeepPartitions{});
  } else if constexpr (Kind::pairs) {
    return rest.template partitioner<K>(left, right);
  } else {
    return rest.template partitioner<K>(left);
  }
}

// A Matching says which of a key's values meet: how each side's are grouped, and the Finish that
// makes their rows by a Rule. In this one, all do.
struct AllPairs {
  template <class Where, class V>
  using Group = GroupOf<Where, V>;

  template <class Rule>
  static JoinRows<Rule> finish(const Rule& rule, std::pmr::memory_resource* /*memory*/) {
    return {rule};
  }
};

template <class Kind, class Left, class Right, class Matching, class... Given>
auto join_matching(const Matching& matching, Left& left, Right& right, Given&&... given) {
  auto rest =
      detail::trailing<MakeRowSlot, NullKeysSlot, PartitionerSlot>(std::forward<Given>(given)...);
  using Rest = decltype(rest);
  if constexpr (!Rest::in_order) {
    return;
  } else if constexpr (detail::check_join<Kind, Left, Right, Rest::template has<MakeRowSlot>,
                                          Rest::template has<NullKeysSlot>>()) {
    using Where = decltype(rest.place());
    constexpr bool in_memory = !BackendOf<Where>::limited;
    const auto& make_row = rest.template get<MakeRowSlot>();
    const NullKeys nulls = rest.template get<NullKeysSlot>(NullKeys::match);
    using Rule = decltype(detail::rule_for<Kind, Left, Right, in_memory>(make_row, nulls));
    if constexpr (!std::is_void_v<Rule>) {
      using K = RowKey<Kind, KeyOf<Left>, KeyOf<Right>>;
      using Groups =
          std::pair<typename Matching::template Group<Where, typename Rule::Left>,
                    std::conditional_t<
                        Rule::pairs, typename Matching::template Group<Where, typename Rule::Right>,
                        Presence>>;
      return detail::combine_two<K, Groups, Left, Right>(
          left, right,
          matching.finish(detail::rule_for<Kind, Left, Right, in_memory>(make_row, nulls),
                          rest.place().memory),
          detail::partitioner_for<K, Kind>(left, right, rest), rest.place());
    }
  }
}

template <class Kind, class Left, class Right, class... Given>
auto join_two(Left& left, Right& right, Given&&... given) {
  return detail::join_matching<Kind, Left, Right>(AllPairs{}, left, right,
                                                  std::forward<Given>(given)...);
}

}  // namespace mapside::detail
