// agg::all(sum(p), min(p), max(p)) needs p(value) shuffled once, and not three times.
#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/traits.hpp"
#include "takes.hpp"

namespace mapside::detail {

// A fold of items that `spread` first turns into the fold's own.
template <class Spread, class Fold>
struct SpreadingFold : Fold {
  template <class Item>
  MAPSIDE_ALWAYS_INLINE auto create(Item&& item) const {
    return Fold::create(Spread{}(std::forward<Item>(item)));
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE void add(State& state, Item&& item) const {
    Fold::add(state, Spread{}(std::forward<Item>(item)));
  }
};

template <class... Takes>
struct FirstProjection : std::type_identity<void> {};
template <class Project, class... Later>
struct FirstProjection<TakeProjected<Project>, Later...> : std::type_identity<Project> {};
template <class... Later>
struct FirstProjection<TakeNothing, Later...> : FirstProjection<Later...> {};

// `possible` says that several parts have projections of one type, and that the rest need nothing.
// It is `certain` that they are one projection if the type is empty. Pointers must be compared.
template <class Take>
struct SharedProjection {
  static constexpr bool possible = false;
};

template <class... Takes>
  requires(!std::is_void_v<typename FirstProjection<Takes...>::type>)
struct SharedProjection<TakeEach<Takes...>> {
  using Project = typename FirstProjection<Takes...>::type;
  using Shared = TakeProjected<Project>;
  using Spread = TakeEach<std::conditional_t<std::same_as<Takes, TakeNothing>, TakeNothing,
                                             TakeProjected<Identity>>...>;

  static constexpr bool certain = std::is_empty_v<Project>;
  static constexpr bool possible =
      (certain || std::is_scalar_v<Project>) && (int{std::same_as<Takes, Shared>} + ...) > 1 &&
      ((std::same_as<Takes, Shared> || std::same_as<Takes, TakeNothing>) && ...);

  // Null if the projections differ.
  static const Shared* find(const TakeEach<Takes...>& each) noexcept {
    const Shared* found = nullptr;
    const auto agrees = [&]<class Take>([[maybe_unused]] const Take& take) {
      if constexpr (std::same_as<Take, Shared>) {
        if (found == nullptr) found = detail::address_of(take);
        if constexpr (!certain) return take.project == found->project;
      }
      return true;
    };
    return std::apply([&](const Takes&... takes) { return (agrees(takes) && ...); }, each.takes)
               ? found
               : nullptr;
  }
};

}  // namespace mapside::detail
