// Takes: what an aggregate needs of each value. Only that has to be shuffled. A take has
//
//   operator()(value)   the item, which may refer into the value
//   fault<V>()          why it cannot be applied to a V, at compile time
//   whole               the item holds the whole value, so taking it early would save nothing
//   only_selects        it runs no code of the user's
//   Ending              what ends with its projections
//   sees_views<View>    it is known to accept a view in place of the type that owns one
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../input/access.hpp"
#include "../keys/key_forms.hpp"
#include "../meta/invoke.hpp"
#include "../meta/traits.hpp"
#include "fold.hpp"

namespace mapside::detail {

// How an item keeps a projection's result. A small one is copied, or it would be loaded again
// after each store to a state.
template <class Result, class Plain = std::remove_cvref_t<Result>>
using HeldResult = std::conditional_t<std::is_reference_v<Result> &&
                                          !(std::is_trivially_copy_constructible_v<Plain> &&
                                            sizeof(Plain) <= 2 * sizeof(double)),
                                      Result, Plain>;

template <class Take, class Value>
using TakenItem = decltype(std::declval<const Take&>()(std::declval<Value>()));

// Asking whether a generic lambda accepts a type may be an error in its body.
template <class F, class View>
concept KnownToAccept = (!std::is_class_v<F> || requires { &F::operator(); }) &&
                        std::is_invocable_v<const F&, const View&>;

template <class F, class V>
consteval Fault projection_fault() {
  if constexpr (!std::is_invocable_v<const F&, const V&>) {
    return Fault::projection;
  } else {
    return std::is_void_v<std::invoke_result_t<const F&, const V&>> ? Fault::projection
                                                                    : Fault::none;
  }
}

consteval Fault first_fault(std::initializer_list<Fault> faults) {
  for (const Fault fault : faults) {
    if (fault != Fault::none) return fault;
  }
  return Fault::none;
}

template <class Project>
struct TakeProjected {
  using Ending = EndingWith<Project>;
  static constexpr bool only_selects = OnlySelects<Project>;
  static constexpr bool whole =
      std::same_as<Project, Identity> || std::same_as<Project, std::identity>;

  template <class View>
  static constexpr bool sees_views = whole || KnownToAccept<Project, View>;

  template <class V>
  static consteval Fault fault() {
    return detail::projection_fault<Project, V>();
  }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE decltype(auto) operator()(Value&& value) const {
    using Given =
        std::conditional_t<SelectsPart<Project>, Value&&, const std::remove_reference_t<Value>&>;
    return static_cast<HeldResult<std::invoke_result_t<const Project&, Given>>>(
        detail::invoke(project, static_cast<Given>(value)));
  }

  MAPSIDE_NO_UNIQUE_ADDRESS Project project;
};

struct TakeNothing {
  using Ending = NothingEnds;
  static constexpr bool only_selects = true;
  static constexpr bool whole = false;

  template <class View>
  static constexpr bool sees_views = true;

  template <class V>
  static consteval Fault fault() {
    return Fault::none;
  }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE Ignored operator()(const Value& /*value*/) const noexcept {
    return {};
  }
};

// Whether the projected value is not null.
template <class Project>
struct TakePresence : TakeProjected<Project> {
  static constexpr bool whole = false;

  template <class Value>
  MAPSIDE_ALWAYS_INLINE bool operator()(const Value& value) const {
    const auto& projected = detail::invoke(this->project, value);
    // A const char* can be null, though the string that would own it cannot.
    return !detail::is_null_key<std::remove_cvref_t<decltype(projected)>>(projected) &&
           !detail::is_null_value(projected);
  }
};

// A tuple of the items of several takes. Only the last may move from the value.
template <class... Takes>
struct TakeEach {
  using Ending = AllOf<typename Takes::Ending...>;
  static constexpr bool only_selects = (Takes::only_selects && ...);
  static constexpr bool whole = (Takes::whole || ...);

  template <class View>
  static constexpr bool sees_views = (Takes::template sees_views<View> && ...);

  template <class V>
  static consteval Fault fault() {
    return detail::first_fault({Takes::template fault<V>()...});
  }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE auto operator()(Value&& value) const {
    return take<Value>(value, std::index_sequence_for<Takes...>{});
  }

  template <std::size_t I, class Value>
  using Given =
      std::conditional_t<I + 1 == sizeof...(Takes), Value&&, const std::remove_reference_t<Value>&>;

  template <class Value, std::size_t... I>
  MAPSIDE_ALWAYS_INLINE auto take(Value& value, std::index_sequence<I...> /*indices*/) const {
    return std::tuple<TakenItem<Takes, Given<I, Value>>...>{
        std::get<I>(takes)(static_cast<Given<I, Value>>(value))...};
  }

  std::tuple<Takes...> takes;
};

// The item if keep(value), and otherwise nothing. The tuple lets an optional hold a reference.
template <class Keep, class Take>
struct TakeIf {
  using Ending = typename Take::Ending;
  static constexpr bool only_selects = false;
  static constexpr bool whole = Take::whole;

  template <class View>
  static constexpr bool sees_views = KnownToAccept<Keep, View> && Take::template sees_views<View>;

  template <class V>
  static consteval Fault fault() {
    if constexpr (requires(const Keep& f, const V& value) {
                    static_cast<bool>(detail::invoke(f, value));
                  }) {
      return Take::template fault<V>();
    } else {
      return Fault::predicate;
    }
  }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE auto operator()(Value&& value) const {
    using Item = std::optional<std::tuple<TakenItem<Take, Value>>>;
    if (!static_cast<bool>(detail::invoke(keep, std::as_const(value)))) return Item();
    return Item(std::in_place, take(std::forward<Value>(value)));
  }

  Keep keep;
  Take take;
};

// TakeIf for a count, which then needs no branch: whether the value is kept and counts.
template <class Keep, class Take>
struct TakeCountedIf : TakeIf<Keep, Take> {
  template <class Value>
  MAPSIDE_ALWAYS_INLINE bool operator()(const Value& value) const {
    const auto kept = static_cast<bool>(detail::invoke(this->keep, value));
    if constexpr (std::same_as<Take, TakeNothing>) {
      return kept;
    } else {
      return kept && this->take(value);
    }
  }
};

}  // namespace mapside::detail
