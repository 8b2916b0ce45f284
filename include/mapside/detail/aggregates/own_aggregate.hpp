// agg::Aggregate: an aggregate of your own. aggregates.hpp has the ready-made ones, and runs both.
#pragma once

#include "../meta/traits.hpp"

namespace mapside::agg {

// The three functions of combine_by_key, and one that turns a finished combiner into the answer.
// Every function in this namespace returns an Aggregate, or a class derived from one.
template <class Create, class MergeValue, class MergeCombiners, class Finish = detail::Identity>
struct Aggregate {
  Create create;
  MergeValue merge_value;
  MergeCombiners merge_combiners;
  Finish finish{};
};

template <class Create, class MergeValue, class MergeCombiners>
Aggregate(Create, MergeValue, MergeCombiners) -> Aggregate<Create, MergeValue, MergeCombiners>;
template <class Create, class MergeValue, class MergeCombiners, class Finish>
Aggregate(Create, MergeValue, MergeCombiners, Finish)
    -> Aggregate<Create, MergeValue, MergeCombiners, Finish>;

}  // namespace mapside::agg

namespace mapside::detail {

template <class Take, class Fold>
struct ReadyMade;

template <class A>
concept IsAggregate = is_instance<A, ReadyMade> || is_instance<A, agg::Aggregate>;

}  // namespace mapside::detail
