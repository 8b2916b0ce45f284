// The combiner of the two-input operations, a group for each input, and the rows made from it.
#pragma once

#include <cstddef>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../../by_key.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "probe_join.hpp"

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
  static constexpr bool may_be_costly = true;

  template <class Rows, class K, class Groups>
  void operator()(Rows& out, const K& key, Groups&& groups) const {
    auto& [lefts, rights] = groups;
    if (rights.empty()) {
      if constexpr (KeepsLoneLeft) {
        for (auto& left : lefts) out.emplace(key, Output(column<Left, L>(left, true), Right()));
      }
    } else if (lefts.empty()) {
      if constexpr (KeepsLoneRight) {
        for (auto& right : rights) out.emplace(key, Output(Left(), column<Right, R>(right, true)));
      }
    } else {
      pair_up(out, key, lefts, rights);
    }
  }

  template <class Rows, class K, class Lefts, class Rights>
  static void pair_up(Rows& out, const K& key, Lefts& lefts, Rights& rights) {
    const std::size_t width = rights.size();
    const auto write = [&, height = lefts.size()](Rows& rows, auto& left, auto& right) {
      rows.emplace(key,
                   Output(column<Left, L>(left, width == 1), column<Right, R>(right, height == 1)));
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

  template <class Column, class V, class Value>
  static Column column(Value& value, bool last_use) {
    if constexpr (std::same_as<Column, V>) {
      return last_use ? V(std::move(value)) : V(std::as_const(value));
    } else {
      return Column(std::in_place, column<V, V>(value, last_use));
    }
  }
};

template <class L>
struct UnmatchedRows {
  using Output = L;
  static constexpr bool one_row_per_key = false;
  static constexpr bool may_be_costly = true;

  template <class Rows, class K, class Groups>
  void operator()(Rows& out, const K& key, Groups&& groups) const {
    if (groups.second.present) return;
    // A StreamedGroup yields const values, but they are its own and it ends here.
    for (const L& left : groups.first) out.emplace(key, std::move(const_cast<L&>(left)));
  }
};

template <class Where, class Left, class Right>
using GroupsOf = std::pair<GroupOf<Where, ValueOf<Left>>, GroupOf<Where, ValueOf<Right>>>;

template <class Left, class Right, class Groups>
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
  } else if constexpr (!detail::check_records<Left, K, ValueOf<Left>>()) {
    return false;
  } else {
    return detail::check_keyed_records<Right, K, typename Groups::second_type::value_type>();
  }
}

// `Probe` is void, or what gives the same rows as Finish without a shuffle.
template <class Groups, class Finish, class Probe, class Left, class Right, class P, class Where>
auto combine_two(Left& left, Right& right, P partitioner, const Where& place) {
  using K = KeyOf<Left>;
  using B = BackendOf<Where>;
  if constexpr (is_broadcast<Left> || (is_broadcast<Right> && std::is_void_v<Probe>)) {
    static_assert(
        always_false<Left>,
        "broadcast goes around the right input of join, left_outer_join or subtract_by_key");
  } else if constexpr (!detail::check_joinable<Left, Right, Groups>()) {
    return;
  } else if constexpr (is_broadcast<Right>) {
    auto rows = detail::broadcast_join<Probe, Left, Right>(left, right, place);
    if constexpr (std::same_as<P, KeepPartitions>) {
      return rows;
    } else {
      return mapside::partition_by(std::move(rows), std::move(partitioner), place);
    }
  } else if constexpr (detail::check_partitioner<P, K>()) {
    B::template require_storable<K, ValueOf<Left>, typename Groups::second_type::value_type>();
    return B::session(place, [&](B& backend) {
      using Result = typename B::template Result<K, typename Finish::Output, P>;
      const GroupAppender<0, Groups> left_fns{{place.memory}};
      const GroupAppender<1, Groups> right_fns{{place.memory}};
      auto lefts = detail::job_input<K, Left>(left, left_fns, false);
      auto rights = detail::job_input<K, Right>(right, right_fns, false);
      if constexpr (may_probe<B, Probe, K, P, decltype(lefts.source), decltype(rights.source)>) {
        if (partitioner.num_partitions() == 1 &&
            detail::worth_probing(lefts.source.size(), rights.source.size())) {
          auto parts = detail::probe_join<Probe, K>(backend, lefts.source, rights.source);
          parts.stats.shuffled_records =
              (HasLanes<decltype(rights.source)> ? 0 : rights.source.size()) + lefts.source.size();
          return Result(std::move(parts), std::move(partitioner));
        }
      }
      auto parts = detail::run_job(backend, CombinePlan<K, Groups, Finish>{}, partitioner,
                                   std::move(lefts), std::move(rights));
      return Result(std::move(parts), std::move(partitioner));
    });
  }
}

template <bool KeepsLoneLeft, bool KeepsLoneRight, class Left, class Right, class P, class Where>
auto join_two(Left& left, Right& right, P partitioner, const Where& place) {
  using L = ValueOf<Left>;
  using R = ValueOf<Right>;
  using Probe = std::conditional_t<KeepsLoneRight, void, MatchedRows<L, R, KeepsLoneLeft>>;
  return detail::combine_two<GroupsOf<Where, Left, Right>,
                             JoinRows<L, R, KeepsLoneLeft, KeepsLoneRight>, Probe, Left, Right>(
      left, right, std::move(partitioner), place);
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
