// The combiner of the two-input operations, a group for each input, and the rows made from it.
#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../../by_key.hpp"
#include "../base/sizes.hpp"
#include "../input/rank_share.hpp"
#include "../meta/traits.hpp"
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
    const bool apart = detail::holds_null<K>(key) && rule.nulls_differ;
    if constexpr (!Rule::pairs) {
      if ((rights.present && !apart) != Rule::keeps_matched_left) return;
      // A StreamedGroup yields const values, but they are its own and it ends here.
      using Left = typename Rule::Left;
      for (const Left& left : lefts)
        out.emplace(key, rule.row(std::move(const_cast<Left&>(left)), Absent{}));
    } else if (apart || lefts.empty() || rights.empty()) {
      if constexpr (Rule::keeps_lone_left) {
        for (auto& left : lefts) out.emplace(key, rule.row(std::move(left), Absent{}));
      }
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
    const std::size_t many = tuning.window;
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
    std::size_t until_review = many;
    for (auto& left : lefts) {
      for (auto& right : rights) {
        write(out, left, right);
        if (--until_review != 0) continue;
        until_review = many;
        out.writer.worker.advance();
      }
    }
  }

  Rule rule;
};

template <class Where, class Left, class Right>
using GroupsOf = std::pair<GroupOf<Where, ValueOf<Left>>, GroupOf<Where, ValueOf<Right>>>;

template <class Left, class Right>
consteval bool check_sides() {
  if constexpr (Misused<Left> || Misused<Right>) {
    return false;
  } else {
    constexpr bool alike = requires { typename MergedKeyOf<true, KeyOf<Left>, KeyOf<Right>>; };
    static_assert(alike,
                  "both inputs must have the same key type, std::optional aside: convert one with "
                  "mapside::keyed");
    return alike && detail::check_not_pushed<IsPushed<Left> || IsPushed<Right>>();
  }
}

template <class K, class Groups, class Left, class Right, class Finish, class P, class Where>
auto combine_two(Left& left, Right& right, const Finish& finish, P partitioner,
                 const Where& place) {
  using L = typename Groups::first_type::value_type;
  using R = typename Groups::second_type::value_type;
  using B = BackendOf<Where>;
  constexpr bool may_broadcast = requires { requires !decltype(finish.rule)::keeps_lone_right; };
  if constexpr (is_broadcast<Left> || (is_broadcast<Right> && !may_broadcast)) {
    static_assert(always_false<Left>,
                  "broadcast goes around the right input of join, left_outer_join, semi_join or "
                  "subtract_by_key");
  } else if constexpr (!detail::check_records<Left, SideKey<Left, K>, L>()) {
    return;
  } else if constexpr (!detail::check_keyed_records<Right, SideKey<Right, K>, R>()) {
    return;
  } else if constexpr (is_broadcast<Right>) {
    auto rows = detail::broadcast_join<K, Left, Right>(left, right, finish.rule, place);
    if constexpr (std::same_as<P, KeepPartitions>) {
      return rows;
    } else {
      return mapside::partition_by(std::move(rows), std::move(partitioner), place);
    }
  } else if constexpr (detail::check_partitioner<P, K>()) {
    B::template require_storable<K, L, R>();
    return B::session(place, [&](B& backend) {
      backend.gives_share |= detail::is_rank_share(left) || detail::is_rank_share(right);
      using Result = typename B::template Result<K, typename Finish::Output, P>;
      const CombinePlan<K, Groups, Finish> plan{finish};
      const GroupAppender<0, Groups> left_fns{{place.memory}};
      const GroupAppender<1, Groups> right_fns{{place.memory}};
      auto lefts = detail::job_input(detail::side_source<Left, K, L>(left, backend.read_terms()),
                                     left_fns, false);
      auto rights = detail::job_input(detail::side_source<Right, K, R>(right, backend.read_terms()),
                                      right_fns, false);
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

}  // namespace mapside::detail
