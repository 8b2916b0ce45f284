// ReadyMade: a take and a fold, dressed as the agg::Aggregate that every function in agg returns.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/traits.hpp"
#include "compositions.hpp"
#include "fold.hpp"
#include "own_aggregate.hpp"
#include "sums.hpp"
#include "takes.hpp"

namespace mapside::detail {

template <class Take, class Fold>
struct CreateStep {
  template <class Value>
  MAPSIDE_ALWAYS_INLINE auto operator()(Value&& value) const {
    return fold.create(take(std::forward<Value>(value)));
  }

  Take take;
  Fold fold;
};

template <class Take, class Fold>
struct AddStep {
  template <class State, class Value>
  MAPSIDE_ALWAYS_INLINE void operator()(State& state, Value&& value) const {
    fold.add(state, take(std::forward<Value>(value)));
  }

  Take take;
  Fold fold;
};

template <class Fold>
struct MergeStep {
  template <class State>
  void operator()(State& state, std::type_identity_t<State>&& later) const {
    fold.merge(state, std::move(later));
  }

  Fold fold;
};

template <class Fold>
struct FinishStep {
  template <class State>
  auto operator()(State state) const {
    return fold.finish(std::move(state));
  }

  Fold fold;
};

template <class Take, class Fold>
auto merge_step(const Fold& fold) {
  if constexpr (std::same_as<Take, TakeNothing> && std::same_as<Fold, CountFold>) {
    return std::plus<>{};  // Programs may call count().merge_combiners for its result.
  } else {
    return MergeStep<Fold>{fold};
  }
}

template <class Take, class Fold>
struct ReadyMade : agg::Aggregate<CreateStep<Take, Fold>, AddStep<Take, Fold>,
                                  decltype(detail::merge_step<Take>(std::declval<const Fold&>())),
                                  FinishStep<Fold>> {};

template <class Take, class Fold>
ReadyMade<Take, Fold> ready_made(const Take& take, const Fold& fold) {
  return {{{take, fold}, {take, fold}, detail::merge_step<Take>(fold), {fold}}};
}

template <class Project, class Fold>
auto projected(Project project, const Fold& fold) {
  return detail::ready_made(TakeProjected<Project>{std::move(project)}, fold);
}

template <class First, class Second, class Fold>
auto projected(First first, Second second, const Fold& fold) {
  using Take = TakeEach<TakeProjected<First>, TakeProjected<Second>>;
  return detail::ready_made(
      Take{{TakeProjected<First>{std::move(first)}, TakeProjected<Second>{std::move(second)}}},
      fold);
}

template <IsAggregate A>
auto take_of([[maybe_unused]] const A& aggregate) {
  if constexpr (is_instance<A, ReadyMade>) {
    return aggregate.create.take;
  } else {
    return TakeProjected<Identity>{};
  }
}

template <IsAggregate A>
auto fold_of(const A& aggregate) {
  if constexpr (is_instance<A, ReadyMade>) {
    return aggregate.create.fold;
  } else {
    return CustomFold<A>{aggregate};
  }
}

template <class A>
using TakeOf = decltype(detail::take_of(std::declval<const A&>()));
template <class A>
using FoldOf = decltype(detail::fold_of(std::declval<const A&>()));

template <class Answer, class... Aggregates>
auto all_of(const Aggregates&... aggregates) {
  using Take = TakeEach<TakeOf<Aggregates>...>;
  using Fold = AllFolds<Answer, FoldOf<Aggregates>...>;
  return detail::ready_made(Take{decltype(Take::takes)(detail::take_of(aggregates)...)},
                            Fold{decltype(Fold::folds)(detail::fold_of(aggregates)...)});
}

template <class Take, class Fold, class V>
consteval Fault fault_of() {
  if constexpr (Take::template fault<V>() != Fault::none) {
    return Take::template fault<V>();
  } else {
    return Fold::template fault<std::remove_cvref_t<TakenItem<Take, V>>>();
  }
}

// The one place that reports a misused aggregate, so that the error is short and comes first.
template <Fault Found>
consteval bool check_aggregate() {
  static_assert(Found != Fault::projection,
                "an aggregate's projection must be const-callable (not mutable) with the input's "
                "value, as a const reference, and return something");
  static_assert(Found != Fault::predicate,
                "agg::where needs a const-callable (not mutable) function of the input's value "
                "that returns bool");
  static_assert(Found != Fault::not_number,
                "this aggregate needs numbers: pass a projection that returns one");
  static_assert(Found != Fault::not_summable,
                "agg::sum needs numbers, or a type with +=: pass a projection that returns one");
  static_assert(Found != Fault::not_exact,
                "agg::exact_sum cannot hold every long double: project the values to double");
  static_assert(Found != Fault::not_ordered,
                "this aggregate compares values that have no operator<: define it, or pass a "
                "projection that returns what to compare");
  static_assert(Found != Fault::not_key,
                "this aggregate's values must be keys: pass a projection that returns one, or "
                "derive mapside::KeyTraits<T> from mapside::ByMembers<T>");
  static_assert(Found != Fault::order,
                "agg::top_k's order must be const-callable with two projected values and return "
                "bool, like std::less");
  static_assert(Found != Fault::not_state,
                "agg::merged(a) needs values that are a's states: make them with agg::partial(a)");
  static_assert(Found != Fault::members,
                "agg::into<T> needs T{answers...} to compile with no narrowing and no view of an "
                "answer: give T a member of each answer's type, in order");
  static_assert(Found != Fault::not_sequence,
                "agg::each needs values that are a std::vector or std::array: pass a projection "
                "that returns one");
  return Found == Fault::none;
}

template <class A, class V>
consteval auto sealed_type() {
  using Fold = FoldOf<A>;
  if constexpr (detail::check_aggregate<detail::fault_of<TakeOf<A>, Fold, V>()>()) {
    using State = FoldState<Fold, TakenItem<TakeOf<A>, V>>;
    return std::type_identity<decltype(std::declval<const Fold&>().seal(std::declval<State>()))>{};
  } else {
    return std::type_identity<Ignored>{};
  }
}

}  // namespace mapside::detail
