// From the arguments of a join to its Rule, its partitioner and its place.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "cogroup.hpp"

namespace mapside::detail {

// What may follow a join's inputs, in this order. One that is left out arrives as an InMemory.
enum class Role { make_row, null_keys, partitioner, place };

template <class Argument, class T = std::remove_cvref_t<Argument>>
consteval Role role_of() {
  if constexpr (Place<T>) {
    return Role::place;
  } else if constexpr (std::same_as<T, NullKeys>) {
    return Role::null_keys;
  } else if constexpr (std::is_arithmetic_v<T> || requires(T& given) { given.num_partitions(); }) {
    return Role::partitioner;
  } else {
    return Role::make_row;
  }
}

template <class... Arguments>
struct JoinArguments {
  static constexpr std::size_t count = sizeof...(Arguments);
  static constexpr Role roles[count] = {detail::role_of<Arguments>()...};

  static constexpr std::size_t position_of(Role role) {
    std::size_t at = 0;
    while (at != count && roles[at] != role) ++at;
    return at;
  }

  static constexpr bool has(Role role) { return position_of(role) != count; }

  static constexpr bool in_order() {
    constexpr bool defaulted[] = {std::same_as<Arguments, InMemory>...};
    for (std::size_t at = 1; at < count; ++at) {
      if (roles[at] <= roles[at - 1] && !defaulted[at]) return false;
    }
    return has(Role::place);
  }

  template <Role Wanted>
  decltype(auto) get() {
    return std::get<position_of(Wanted)>(std::move(given));
  }

  std::tuple<Arguments&&...> given;
};

template <class Kind, class Left, class Right, class Arguments>
consteval bool check_join() {
  static_assert(Arguments::in_order() && (Kind::pairs || !Arguments::has(Role::make_row)),
                "after its inputs a join takes, in this order and each optional: a make_row (not "
                "semi_join or subtract_by_key), a NullKeys, a partitioner and a place");
  if constexpr (!Arguments::in_order() || !detail::check_sides<Left, Right>()) {
    return false;
  } else {
    constexpr bool decided = Arguments::has(Role::null_keys) ||
                             !detail::may_hold_null<KeyOf<Left>>() ||
                             !detail::may_hold_null<KeyOf<Right>>();
    static_assert(decided,
                  "the keys of both inputs can be null: pass mapside::NullKeys::differ if null "
                  "matches nothing, as in SQL, or mapside::NullKeys::match if it matches null");
    return decided;
  }
}

template <class Kind, class Left, class Right, bool InMemory, class Arguments>
auto rule_for(Arguments& arguments) {
  Kind kind{};
  if constexpr (Arguments::has(Role::null_keys) && detail::may_hold_null<KeyOf<Left>>())
    kind.nulls_differ = arguments.template get<Role::null_keys>() == NullKeys::differ;

  if constexpr (!Kind::pairs) {
    return LeftRule<Kind, Left, InMemory>{kind};
  } else if constexpr (!Arguments::has(Role::make_row)) {
    return PairRule<Kind, Left, Right, InMemory>{kind};
  } else {
    const auto& make_row = arguments.template get<Role::make_row>();
    using F = std::remove_cvref_t<decltype(make_row)>;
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

// That of semi_join and subtract_by_key does not depend on the right input's.
template <class K, class Kind, class Left, class Right, class Arguments>
auto partitioner_for([[maybe_unused]] const Left& left, [[maybe_unused]] const Right& right,
                     Arguments& arguments) {
  if constexpr (Arguments::has(Role::partitioner)) {
    return arguments.template get<Role::partitioner>();
  } else if constexpr (Kind::pairs || is_broadcast<Right>) {
    return detail::default_partitioner_of_two<K>(arguments.template get<Role::place>(), left,
                                                 right);
  } else {
    return detail::default_partitioner<K>(arguments.template get<Role::place>(), left);
  }
}

template <class Kind, class Left, class Right, class... Rest>
auto join_two(Left& left, Right& right, Rest&&... rest) {
  using Arguments = JoinArguments<Rest...>;
  if constexpr (detail::check_join<Kind, Left, Right, Arguments>()) {
    Arguments arguments{{std::forward<Rest>(rest)...}};
    const auto& place = arguments.template get<Role::place>();
    using Where = std::remove_cvref_t<decltype(place)>;
    constexpr bool in_memory = !BackendOf<Where>::limited;
    using Rule = decltype(detail::rule_for<Kind, Left, Right, in_memory>(arguments));
    if constexpr (!std::is_void_v<Rule>) {
      using K = RowKey<Kind, KeyOf<Left>, KeyOf<Right>>;
      using Groups = std::pair<
          GroupOf<Where, typename Rule::Left>,
          std::conditional_t<Rule::pairs, GroupOf<Where, typename Rule::Right>, Presence>>;
      return detail::combine_two<K, Groups, Left, Right>(
          left, right, JoinRows<Rule>{detail::rule_for<Kind, Left, Right, in_memory>(arguments)},
          detail::partitioner_for<K, Kind>(left, right, arguments), place);
    }
  }
}

}  // namespace mapside::detail
