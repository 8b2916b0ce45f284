// The combiner of the two-input operations, a group for each input, and the rows made from it.
#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../../by_key.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "broadcast_join.hpp"
#include "join_choice.hpp"
#include "join_rules.hpp"

namespace mapside::detail {

// A group that only remembers whether it is empty.
struct Presence {
  using value_type = Ignored;

  void push_back(Ignored /*value*/) noexcept { present = true; }
  void append(Presence later) noexcept { present = present || later.present; }

  bool present = false;
};

template <std::size_t Index, class Groups>
struct GroupAppender : GroupGrowth {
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
    push(std::get<Index>(groups), detail::own<Value>(std::forward<Arg>(value)));
  }

  void merge_combiners(Groups& groups, Groups&& later) const {
    append(groups.first, std::move(later.first));
    append(groups.second, std::move(later.second));
  }
};

template <std::size_t Index, class Groups>
inline constexpr bool keeps_every_value<GroupAppender<Index, Groups>> = true;

// The rows of one key. Where values are paired, the right ones vary fastest.
template <class Rule>
struct JoinRows {
  using Output = typename Rule::Output;
  static constexpr bool one_row_per_key = false;
  static constexpr bool may_be_costly = true;

  template <class Rows, class K, class Groups>
  void operator()(Rows& out, const K& key, Groups&& groups) const {
    auto& [lefts, rights] = groups;
    if constexpr (!Rule::pairs) {
      if (rights.present != Rule::keeps_matched_left) return;
      // A StreamedGroup yields const values, but they are its own and it ends here.
      using Left = typename Rule::Left;
      for (const Left& left : lefts)
        out.emplace(key, rule.row(std::move(const_cast<Left&>(left)), Absent{}));
    } else if (rights.empty()) {
      if constexpr (Rule::keeps_lone_left) {
        for (auto& left : lefts) out.emplace(key, rule.row(std::move(left), Absent{}));
      }
    } else if (lefts.empty()) {
      if constexpr (Rule::keeps_lone_right) {
        for (auto& right : rights) out.emplace(key, rule.row(Absent{}, std::move(right)));
      }
    } else {
      pair_up(out, key, lefts, rights);
    }
  }

  template <class Rows, class K, class Lefts, class Rights>
  void pair_up(Rows& out, const K& key, Lefts& lefts, Rights& rights) const {
    const std::size_t width = rights.size();
    const auto write = [&, height = lefts.size()](Rows& rows, auto& left, auto& right) {
      rows.emplace(key, rule.row(Rule::pass(left, width == 1), Rule::pass(right, height == 1)));
    };
    constexpr std::size_t many = 4096;
    if constexpr (std::ranges::random_access_range<Lefts>) {
      if (lefts.size() >= many / width && lefts.size() < unbounded / width) {
        out.spread(lefts.size() * width, [&](std::size_t first, std::size_t last, Rows& rows) {
          for (std::size_t left = first / width, right = first % width; first != last; ++first) {
            write(rows, lefts[left], rights[right]);
            if (++right == width) right = 0, ++left;
          }
        });
        return;
      }
    }
    std::size_t written = 0;
    for (auto& left : lefts) {
      for (auto& right : rights) {
        write(out, left, right);
        if (++written % many == 0) out.writer.worker.advance();
      }
    }
  }

  Rule rule;
};

template <class Where, class Left, class Right>
using GroupsOf = std::pair<GroupOf<Where, ValueOf<Left>>, GroupOf<Where, ValueOf<Right>>>;

// L and R are how the values are held.
template <class Left, class Right, class L, class R>
consteval bool check_joinable() {
  using K = KeyOf<Left>;
  if constexpr (Misused<Left> || Misused<Right>) {
    return false;
  } else if constexpr (!detail::check_not_pushed<IsPushed<Left> || IsPushed<Right>>()) {
    return false;
  } else if constexpr (!std::same_as<K, KeyOf<Right>>) {
    static_assert(always_false<Left, Right>,
                  "both inputs must have the same key type: convert one with mapside::keyed");
    return false;
  } else if constexpr (!detail::check_records<Left, K, L>()) {
    return false;
  } else {
    return detail::check_keyed_records<Right, K, R>();
  }
}

template <class Groups, class Left, class Right, class Finish, class P, class Where>
auto combine_two(Left& left, Right& right, const Finish& finish, P partitioner,
                 const Where& place) {
  using K = KeyOf<Left>;
  using L = typename Groups::first_type::value_type;
  using R = typename Groups::second_type::value_type;
  using B = BackendOf<Where>;
  constexpr bool may_broadcast = requires { requires !decltype(finish.rule)::keeps_lone_right; };
  if constexpr (is_broadcast<Left> || (is_broadcast<Right> && !may_broadcast)) {
    static_assert(always_false<Left>,
                  "broadcast goes around the right input of join, left_outer_join, semi_join or "
                  "subtract_by_key");
  } else if constexpr (!detail::check_joinable<Left, Right, L, R>()) {
    return;
  } else if constexpr (is_broadcast<Right>) {
    auto rows = detail::broadcast_join<Left, Right>(left, right, finish.rule, place);
    if constexpr (std::same_as<P, KeepPartitions>) {
      return rows;
    } else {
      return mapside::partition_by(std::move(rows), std::move(partitioner), place);
    }
  } else if constexpr (detail::check_partitioner<P, K>()) {
    B::template require_storable<K, L, R>();
    return B::session(place, [&](B& backend) {
      using Result = typename B::template Result<K, typename Finish::Output, P>;
      const CombinePlan<K, Groups, Finish> plan{finish};
      const GroupAppender<0, Groups> left_fns{{place.memory}};
      const GroupAppender<1, Groups> right_fns{{place.memory}};
      auto lefts = detail::job_input<K, Left>(left, left_fns, false);
      auto rights = detail::job_input<K, Right>(right, right_fns, false);
      if constexpr (!B::limited && is_instance<Finish, JoinRows> &&
                    std::same_as<P, HashPartitioner> && detail::is_exact_key<K>()) {
        return Result(detail::probe_or_shuffle(backend, plan, partitioner, std::move(lefts),
                                               std::move(rights)),
                      partitioner);
      } else {
        auto parts =
            detail::run_job(backend, plan, partitioner, std::move(lefts), std::move(rights));
        return Result(std::move(parts), std::move(partitioner));
      }
    });
  }
}

template <class Left, class Right, class Rule, class P, class Where>
auto join_by_rule(Left& left, Right& right, const Rule& rule, P partitioner, const Where& place) {
  using Groups =
      std::pair<GroupOf<Where, typename Rule::Left>,
                std::conditional_t<Rule::pairs, GroupOf<Where, typename Rule::Right>, Presence>>;
  return detail::combine_two<Groups, Left, Right>(left, right, JoinRows<Rule>{rule},
                                                  std::move(partitioner), place);
}

// In make_row's position: the rows are pairs.
struct Paired {};

// Anything else after a join's inputs is taken for its make_row.
template <class P>
concept JoinPartitioner =
    PartitionerArgument<P> && (std::is_arithmetic_v<P> || std::same_as<P, KeepPartitions> ||
                               requires(P& partitioner) { partitioner.num_partitions(); });
template <class F>
concept RowMaker = PartitionerArgument<F> && !JoinPartitioner<F>;

template <class Kind, class Left, class Right, class F, class P, class Where>
auto join_two(Left& left, Right& right, [[maybe_unused]] const F& make_row, P partitioner,
              const Where& place) {
  if constexpr (Misused<Left> || Misused<Right>) {
    return;
  } else if constexpr (std::same_as<F, Paired>) {
    return detail::join_by_rule<Left, Right>(
        left, right, PairRule<Kind, Left, Right, !BackendOf<Where>::limited>{},
        std::move(partitioner), place);
  } else if constexpr (!requires(RowArgument<Left, Kind::keeps_lone_right> a,
                                 RowArgument<Right, Kind::keeps_lone_left> b) {
                         requires !std::is_void_v<decltype(std::invoke(make_row, a, b))>;
                       }) {
    static_assert(always_false<F>,
                  "after its inputs a join takes a partitioner, or a const-callable (not mutable) "
                  "make_row that returns the row: it gets each value as const&, or as a const "
                  "pointer if that side may be absent");
  } else {
    using Rule = MadeRule<Kind, Left, Right, F, !BackendOf<Where>::limited>;
    static_assert(!Rule::dangles,
                  "make_row would keep a view or pointer into a value that the join holds only for "
                  "a while: return a type that owns its data");
    return detail::join_by_rule<Left, Right>(left, right, Rule{{}, make_row},
                                             std::move(partitioner), place);
  }
}

// semi_join, and without Matched subtract_by_key.
template <bool Matched, class Left, class Right, class P, class Where>
auto select_left(Left& left, Right& right, P partitioner, const Where& place) {
  return detail::join_by_rule<Left, Right>(left, right,
                                           LeftRule<Left, Matched, !BackendOf<Where>::limited>{},
                                           std::move(partitioner), place);
}

// For those two.
template <class K, class Right, class Where, class Left>
auto default_partitioner_of_left([[maybe_unused]] const Where& place,
                                 [[maybe_unused]] const Left& left) {
  if constexpr (is_broadcast<Right>) {
    return KeepPartitions{};
  } else {
    return detail::default_partitioner<K>(place, left);
  }
}

// Spark's rule: the partitioner with the most partitions, the left on a tie. The result's type
// is fixed at compile time, so between two different types the left always wins.
template <class K, class Where, class Left, class Right>
auto default_partitioner_of_two(const Where& place, const Left& left, const Right& right) {
  if constexpr (is_broadcast<Right>) {
    return KeepPartitions{};
  } else if constexpr (!IsResult<Left>) {
    return detail::default_partitioner<K>(place, right);
  } else if constexpr (requires {
                         requires std::same_as<typename Left::partitioner_type,
                                               typename Right::partitioner_type>;
                       }) {
    return right.num_partitions() > left.num_partitions()
               ? detail::default_partitioner<K>(place, right)
               : detail::default_partitioner<K>(place, left);
  } else {
    return detail::default_partitioner<K>(place, left);
  }
}

}  // namespace mapside::detail
