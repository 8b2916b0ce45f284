// Functions: a user's three callbacks, checked at compile time and given one calling convention.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../keep/conversion.hpp"
#include "../keep/views.hpp"
#include "../meta/invoke.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// Lead is what precedes the value in the call: the combiner, or nothing.
template <class F, class V, class... Lead>
concept Accepts =
    std::is_invocable_v<const F&, Lead..., V&&> || std::is_invocable_v<const F&, Lead..., V&>;

// Calls f(lead..., value). `value` is a V&& or a const V&, which is copied only if f insists.
template <class V, class F, class Arg, class... Lead>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) call_with(const F& f, Arg&& value, Lead&&... lead) {
  if constexpr (std::is_invocable_v<const F&, Lead..., Arg>) {
    return detail::invoke(f, std::forward<Lead>(lead)..., std::forward<Arg>(value));
  } else {
    return detail::invoke(f, std::forward<Lead>(lead)..., value);
  }
}

template <class F, class V, class... Lead>
using ResultOf = decltype(detail::call_with<V>(std::declval<const F&>(), std::declval<V>(),
                                               std::declval<Lead>()...));

// The value as the engine passes it to f: converted to V, and never a mutable part of the input.
template <class V, class F, class... Lead, class Arg>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) argument_for(Arg&& value) {
  if constexpr (!std::same_as<std::remove_cvref_t<Arg>, V>) {
    return detail::own<V>(std::forward<Arg>(value));
  } else if constexpr (std::same_as<Arg, V>) {
    return std::forward<Arg>(value);
  } else if constexpr (std::is_invocable_v<const F&, Lead..., const V&>) {
    return std::as_const(value);
  } else {
    return detail::own<V>(std::as_const(value));
  }
}

template <class Result, class C>
concept Yields = !std::is_void_v<Result> && Related<Result, C>;

template <class F, class V, class C>
consteval bool check_create() {
  if constexpr (!Accepts<F, V>) {
    static_assert(always_false<F>,
                  "create_combiner must be const-callable (not mutable) with one value");
    return false;
  } else if constexpr (!Yields<ResultOf<F, V>, C>) {
    static_assert(always_false<F>, "create_combiner must return the combiner");
    return false;
  } else {
    return converts_whole<ResultOf<F, V>, C>;
  }
}

template <class F, class V, class C>
consteval bool check_merge() {
  if constexpr (Accepts<F, V, C&&>) {
    if constexpr (!Yields<ResultOf<F, V, C&&>, C>) {
      static_assert(always_false<F>,
                    "a merge callback that accepts the combiner by value or as an rvalue must "
                    "return it: add the return, or take it as C& and return void");
      return false;
    } else {
      static_assert(std::is_move_assignable_v<C>,
                    "the combiner is not assignable: take it as C& and return void");
      return converts_whole<ResultOf<F, V, C&&>, C> && std::is_move_assignable_v<C>;
    }
  } else if constexpr (Accepts<F, V, C&>) {
    static_assert(std::is_void_v<ResultOf<F, V, C&>>,
                  "a merge callback that takes the combiner as C& must return void: drop the "
                  "result, or take it by value and return it");
    return std::is_void_v<ResultOf<F, V, C&>>;
  } else {
    static_assert(always_false<F>,
                  "a merge callback must be const-callable (not mutable) as C f(C, V) or "
                  "void f(C&, V)");
    return false;
  }
}

template <class C, class Result>
MAPSIDE_ALWAYS_INLINE inline void assign_result(C& combiner, Result&& result) {
  if constexpr (std::same_as<std::remove_cvref_t<Result>, C>) {
    // The callback may have returned a reference to the combiner itself.
    if (detail::address_of(result) != detail::address_of(combiner))
      combiner = std::forward<Result>(result);
  } else {
    combiner = detail::own<C>(std::forward<Result>(result));
  }
}

template <class V, class F, class C, class Arg>
MAPSIDE_ALWAYS_INLINE inline void merge_into(const F& f, C& combiner, Arg&& value) {
  if constexpr (Accepts<F, V, C&&>) {
    detail::assign_result(
        combiner, detail::call_with<V>(f, detail::argument_for<V, F, C&&>(std::forward<Arg>(value)),
                                       std::move(combiner)));
  } else {
    detail::call_with<V>(f, detail::argument_for<V, F, C&>(std::forward<Arg>(value)), combiner);
  }
}

template <class V, class C, class F, class Arg>
MAPSIDE_ALWAYS_INLINE inline C create_from(const F& f, Arg&& value) {
  if constexpr (std::same_as<ResultOf<F, V>, C>) {
    return detail::call_with<V>(f, detail::argument_for<V, F>(std::forward<Arg>(value)));
  } else {
    return detail::own<C>(
        detail::call_with<V>(f, detail::argument_for<V, F>(std::forward<Arg>(value))));
  }
}

// The library's own callbacks keep nothing that leads into themselves.
template <class F>
using EndingWithUsers =
    std::conditional_t<detail::outer_namespace<F>() == "mapside", NothingEnds, EndingWith<F>>;

template <class V, class C, class Create, class MergeValue, class MergeCombiners>
struct Functions {
  using Value = V;
  using Combiner = C;

  static consteval bool check() {
    if constexpr (!detail::check_create<Create, V, C>()) {
      return false;
    } else if constexpr (!detail::check_merge<MergeValue, V, C>()) {
      return false;
    } else if constexpr (!detail::check_merge<MergeCombiners, C, C>()) {
      return false;
    } else {
      // A callback may be given the shuffle's copy of a value, which ends before the combiner.
      return outlives<Maker::callback, C,
                      AllOf<TypeList<V>, EndingWithUsers<Create>, EndingWithUsers<MergeValue>>>;
    }
  }

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE C create(Arg&& value) const {
    return detail::create_from<V, C>(create_fn, std::forward<Arg>(value));
  }

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE void merge_value(C& combiner, Arg&& value) const {
    detail::merge_into<V>(merge_value_fn, combiner, std::forward<Arg>(value));
  }

  void merge_combiners(C& combiner, C&& later) const {
    detail::merge_into<C>(merge_combiners_fn, combiner, std::move(later));
  }

  Create create_fn;
  MergeValue merge_value_fn;
  MergeCombiners merge_combiners_fn;
};

// For operations that only move records.
template <class V>
struct NoFunctions {
  using Value = V;
  using Combiner = Ignored;
};

// Whether a combiner holds all its values, so that combining early would save no memory.
template <class Fns>
inline constexpr bool keeps_every_value = is_instance<Fns, NoFunctions>;

}  // namespace mapside::detail
