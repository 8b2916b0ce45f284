// Ready-made aggregates, and the aggregate_by_key that takes one.
//
//   aggregate_by_key(sales, agg::all(agg::sum(&Sale::price), agg::max(&Sale::price)))
//
// Each gives the true answer to within rounding, or throws. Only what the projections return is
// shuffled.
//
// Those that compare or compute skip null values, and then answer a std::optional; counts answer 0.
// first, last, top_k and the lists take values as they come. NaN propagates through
// arithmetic. Everywhere else it is greater than every number, as in Spark SQL.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "combine_by_key.hpp"
#include "detail/aggregates/compositions.hpp"
#include "detail/aggregates/dd_sketch.hpp"
#include "detail/aggregates/distinct.hpp"
#include "detail/aggregates/each.hpp"
#include "detail/aggregates/exact_sum.hpp"
#include "detail/aggregates/hyperloglog.hpp"
#include "detail/aggregates/in_units.hpp"
#include "detail/aggregates/moments.hpp"
#include "detail/aggregates/own_aggregate.hpp"
#include "detail/aggregates/quantiles.hpp"
#include "detail/aggregates/ready_made.hpp"
#include "detail/aggregates/run.hpp"
#include "detail/aggregates/selections.hpp"
#include "detail/aggregates/sums.hpp"
#include "detail/aggregates/takes.hpp"
#include "detail/meta/traits.hpp"

namespace mapside {
namespace detail {

// A number in a projection's place is the argument after it.
template <class F>
concept SketchProjection = std::copy_constructible<F> && !std::is_arithmetic_v<F>;

template <class Fold, int Power = 1>
using OverNumbers = Skipping<InUnits<Fold, Power>>;

template <class Fold, int Power>
using OverTwoNumbers = Skipping<InUnits<Fold, Power>, NullElement<true>>;

inline double checked_error(double error, double least, const char* least_text) {
  if (error >= least && error < 1) return error;
  throw std::invalid_argument(std::string("mapside: this sketch's relative error must be from ") +
                              least_text + " to below 1, not " + std::to_string(error));
}

template <class Answer, class Project>
auto exact_quantiles(const Answer& fractions, Project project) {
  return detail::projected(std::move(project),
                           OverNumbers<QuantileFold<Answer>>{{QuantileFold<Answer>(fractions)}});
}

template <class Answer, class Project>
auto sketched_quantiles(const Answer& fractions, Project project, double error) {
  using Fold = ApproxQuantileFold<Answer>;
  return detail::projected(
      std::move(project),
      OverNumbers<Fold>{{Fold(fractions, checked_error(error, least_quantile_error, "1e-9"))}});
}

}  // namespace detail

namespace agg {

// The number of records.
inline auto count() { return detail::ready_made(detail::TakeNothing{}, detail::CountFold{}); }

// The number of projected values that are not null.
template <std::copy_constructible Project>
auto count(Project project) {
  return detail::ready_made(detail::TakePresence<Project>{{std::move(project)}},
                            detail::CountFold{});
}

// Integers widen to 64 bits and float to double; a duration or a Decimal keeps its type. An exact
// total that does not fit throws std::overflow_error. Rounding errors are carried along, and mostly
// cancel.
template <std::copy_constructible Project = detail::Identity>
auto sum(Project project = {}) {
  return detail::projected(std::move(project), detail::Skipping<detail::SumFold>{});
}

// The double nearest the true sum: the same bits for any order, threads, place or ranks.
template <std::copy_constructible Project = detail::Identity>
auto exact_sum(Project project = {}) {
  return detail::projected(std::move(project), detail::OverNumbers<detail::ExactSumFold>{});
}

// The parentheses keep the min and max macros of <windows.h> away. Of equal values the first wins.
template <std::copy_constructible Project = detail::Identity>
auto(min)(Project project = {}) {
  return detail::projected(std::move(project), detail::SelectFold<detail::Kind::min>{});
}

template <std::copy_constructible Project = detail::Identity>
auto(max)(Project project = {}) {
  return detail::projected(std::move(project), detail::SelectFold<detail::Kind::max>{});
}

template <std::copy_constructible Project = detail::Identity>
auto first(Project project = {}) {
  return detail::projected(std::move(project), detail::SelectFold<detail::Kind::first>{});
}

template <std::copy_constructible Project = detail::Identity>
auto last(Project project = {}) {
  return detail::projected(std::move(project), detail::SelectFold<detail::Kind::last>{});
}

// project(value) for the least rank_of(value). The first wins a tie, and a null rank is skipped.
template <std::copy_constructible RankOf, std::copy_constructible Project = detail::Identity>
auto min_by(RankOf rank_of, Project project = {}) {
  using Fold = detail::SelectByFold<detail::Kind::min_by>;
  return detail::projected(std::move(rank_of), std::move(project),
                           detail::Skipping<Fold, detail::NullElement<false>>{});
}

template <std::copy_constructible RankOf, std::copy_constructible Project = detail::Identity>
auto max_by(RankOf rank_of, Project project = {}) {
  using Fold = detail::SelectByFold<detail::Kind::max_by>;
  return detail::projected(std::move(rank_of), std::move(project),
                           detail::Skipping<Fold, detail::NullElement<false>>{});
}

template <std::copy_constructible Project = detail::Identity>
auto mean(Project project = {}) {
  return detail::projected(std::move(project), detail::OverNumbers<detail::MeanFold>{});
}

// Of a sample, as in SQL: divided by n - 1, and NaN for a single value.
template <std::copy_constructible Project = detail::Identity>
auto variance(Project project = {}) {
  return detail::projected(std::move(project),
                           detail::OverNumbers<detail::VarianceFold<1, false>, 2>{});
}

template <std::copy_constructible Project = detail::Identity>
auto stddev(Project project = {}) {
  return detail::projected(std::move(project),
                           detail::OverNumbers<detail::VarianceFold<1, true>>{});
}

template <std::copy_constructible Project = detail::Identity>
auto population_variance(Project project = {}) {
  return detail::projected(std::move(project),
                           detail::OverNumbers<detail::VarianceFold<0, false>, 2>{});
}

template <std::copy_constructible Project = detail::Identity>
auto population_stddev(Project project = {}) {
  return detail::projected(std::move(project),
                           detail::OverNumbers<detail::VarianceFold<0, true>>{});
}

// Of a sample, so NaN for a single pair. A pair with a null on either side is skipped.
template <std::copy_constructible XOf, std::copy_constructible YOf>
auto covariance(XOf x_of, YOf y_of) {
  return detail::projected(std::move(x_of), std::move(y_of),
                           detail::OverTwoNumbers<detail::CovarianceFold<false>, 1>{});
}

// Pearson's, from -1 to 1. NaN if either side is constant.
template <std::copy_constructible XOf, std::copy_constructible YOf>
auto correlation(XOf x_of, YOf y_of) {
  return detail::projected(std::move(x_of), std::move(y_of),
                           detail::OverTwoNumbers<detail::CovarianceFold<true>, 0>{});
}

// A vector of the k greatest values under `less`, greatest first; earlier ones win ties.
template <std::copy_constructible Project = detail::Identity,
          std::copy_constructible Less = std::less<>>
auto top_k(std::size_t k, Project project = {}, Less less = {}) {
  return detail::projected(std::move(project), detail::TopFold<Less>(k, std::move(less)));
}

// A vector of the values, in input order.
template <std::copy_constructible Project = detail::Identity>
auto collect(Project project = {}) {
  return detail::projected(std::move(project), detail::ListFold<detail::Kind::collect>{});
}

// A vector of project(value) by ascending rank_of(value), null first. Ties keep their input order.
template <std::copy_constructible RankOf, std::copy_constructible Project = detail::Identity>
auto sorted_by(RankOf rank_of, Project project = {}) {
  return detail::projected(std::move(rank_of), std::move(project), detail::SortedFold{});
}

// Exact, interpolating linearly between neighbours. Keeps every value until the end.
template <std::copy_constructible Project = detail::Identity>
auto quantile(double fraction, Project project = {}) {
  return detail::exact_quantiles(fraction, std::move(project));
}

// A std::array with the quantile for each fraction, from one copy of the values.
template <std::size_t N, std::copy_constructible Project = detail::Identity>
auto quantiles(const double (&fractions)[N], Project project = {}) {
  return detail::exact_quantiles(std::to_array(fractions), std::move(project));
}

template <std::size_t N, std::copy_constructible Project = detail::Identity>
  requires(N > 0)
auto quantiles(const std::array<double, N>& fractions, Project project = {}) {
  return detail::exact_quantiles(fractions, std::move(project));
}

template <std::copy_constructible Project = detail::Identity>
auto median(Project project = {}) {
  return agg::quantile(0.5, std::move(project));
}

// As quantile, of values that were each moved by at most relative_error times their size. Memory
// grows with the logarithm of the values' range, and the answer does not depend on their order.
template <detail::SketchProjection Project = detail::Identity>
auto approx_quantile(double fraction, Project project = {}, double relative_error = 0.01) {
  return detail::sketched_quantiles(fraction, std::move(project), relative_error);
}

template <std::floating_point Error>
auto approx_quantile(double fraction, Error relative_error) {
  return agg::approx_quantile(fraction, detail::Identity{}, static_cast<double>(relative_error));
}

// As quantiles, from one such sketch.
template <std::size_t N, detail::SketchProjection Project = detail::Identity>
auto approx_quantiles(const double (&fractions)[N], Project project = {},
                      double relative_error = 0.01) {
  return detail::sketched_quantiles(std::to_array(fractions), std::move(project), relative_error);
}

template <std::size_t N, detail::SketchProjection Project = detail::Identity>
  requires(N > 0)
auto approx_quantiles(const std::array<double, N>& fractions, Project project = {},
                      double relative_error = 0.01) {
  return detail::sketched_quantiles(fractions, std::move(project), relative_error);
}

template <std::size_t N, std::floating_point Error>
auto approx_quantiles(const double (&fractions)[N], Error relative_error) {
  return agg::approx_quantiles(fractions, detail::Identity{}, static_cast<double>(relative_error));
}

template <std::size_t N, std::floating_point Error>
auto approx_quantiles(const std::array<double, N>& fractions, Error relative_error) {
  return agg::approx_quantiles(fractions, detail::Identity{}, static_cast<double>(relative_error));
}

// The exact number of distinct values that are not null. They are compared as keys are.
template <std::copy_constructible Project = detail::Identity>
auto distinct_count(Project project = {}) {
  return detail::projected(std::move(project), detail::DistinctFold{});
}

// An estimate of the number of distinct values that are not null, whose standard deviation is at
// most relative_error times that number. It does not depend on their order.
template <detail::SketchProjection Project = detail::Identity>
auto approx_distinct_count(Project project = {}, double relative_error = 0.01) {
  using Fold = detail::ApproxDistinctFold;
  return detail::projected(std::move(project), detail::Skipping<Fold>{Fold(detail::checked_error(
                                                   relative_error, Fold::least_error, "0.0003"))});
}

template <std::floating_point Error>
auto approx_distinct_count(Error relative_error) {
  return agg::approx_distinct_count(detail::Identity{}, static_cast<double>(relative_error));
}

// The most frequent value; the first seen wins a tie. Values are compared as keys are.
template <std::copy_constructible Project = detail::Identity>
auto mode(Project project = {}) {
  return detail::projected(std::move(project), detail::Skipping<detail::ModeFold>{});
}

// The aggregate over the values with keep(value). A key with no such value still has its row.
template <std::copy_constructible Keep, detail::IsAggregate A>
auto where(Keep keep, A aggregate) {
  using Take = detail::TakeOf<A>;
  using Fold = detail::FoldOf<A>;
  detail::TakeIf<Keep, Take> take{std::move(keep), detail::take_of(aggregate)};
  if constexpr (std::same_as<Fold, detail::CountFold>) {
    return detail::ready_made(detail::TakeCountedIf<Keep, Take>{std::move(take)}, Fold{});
  } else {
    return detail::ready_made(take,
                              detail::Skipping<Fold, detail::LeftOut>{detail::fold_of(aggregate)});
  }
}

// Several aggregates in one pass. The answer is a std::tuple of theirs.
template <detail::IsAggregate... Aggregates>
  requires(sizeof...(Aggregates) > 0)
auto all(Aggregates... aggregates) {
  return detail::all_of<void>(aggregates...);
}

template <class... Others>
  requires(!detail::IsAggregate<Others> || ...)
auto all(const Others&... /*others*/) {
  static_assert(detail::always_false<Others...>,
                "agg::all takes aggregates: wrap each projection in one, such as agg::first(p)");
  return agg::count();
}

// As all, but the answer is T{their answers...}.
template <std::move_constructible T, detail::IsAggregate... Aggregates>
  requires(sizeof...(Aggregates) > 0)
auto into(Aggregates... aggregates) {
  return detail::all_of<T>(aggregates...);
}

// The aggregate for each position of a std::vector. The answer is a std::vector of its answers, as
// long as the key's longest.
template <detail::IsAggregate A, std::copy_constructible Project = detail::Identity>
auto each(A aggregate, Project project = {}) {
  using Fold = detail::EachFold<detail::TakeOf<A>, detail::FoldOf<A>>;
  return detail::projected(
      std::move(project),
      detail::Skipping<Fold>{{detail::take_of(aggregate), detail::fold_of(aggregate)}});
}

// The unfinished state of an aggregate over values of type Value. It can be copied, saved and
// merged, and has no other members to rely on. That of your own Aggregate is its combiner.
template <class A, class Value>
  requires detail::IsAggregate<std::remove_cvref_t<A>>
using StateOf = typename decltype(detail::sealed_type<std::remove_cvref_t<A>, Value>())::type;

// The answer is the aggregate's StateOf.
template <detail::IsAggregate A>
auto partial(A aggregate) {
  return detail::ready_made(detail::take_of(aggregate),
                            detail::PartialFold<detail::FoldOf<A>>{detail::fold_of(aggregate)});
}

// The aggregate's answer from values that are its states, as if from all of their records in turn.
// A state that was made with other parameters throws std::invalid_argument.
template <detail::IsAggregate A>
auto merged(A aggregate) {
  return detail::projected(detail::Identity{},
                           detail::MergedFold<detail::FoldOf<A>>{detail::fold_of(aggregate)});
}

}  // namespace agg

using agg::StateOf;

// Rows (key, the aggregate's answer).
template <Input In, detail::IsAggregate A, detail::Argument P = InMemory,
          detail::Argument Where = detail::After<P>>
  requires(!detail::IsAggregate<std::remove_cvref_t<P>>)
[[nodiscard]] auto aggregate_by_key(In&& records, A aggregate, P&& partitioner = {},
                                    Where&& place = {}) {
  if constexpr (detail::Misused<In>) {
    return;
  } else if constexpr (detail::check_aggregate<
                           detail::aggregate_fault<A, detail::ValueOf<In>>()>()) {
    auto rest =
        detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
    return detail::run_aggregate<In>(
        records, aggregate, rest.template partitioner<detail::KeyOf<In>>(records), rest.place());
  }
}

// A common mistake, which would otherwise be blamed on the partitioner.
template <Input In, detail::IsAggregate A, detail::IsAggregate B, class... Rest>
void aggregate_by_key(In&& /*records*/, A /*first*/, B /*second*/, const Rest&... /*rest*/) {
  static_assert(detail::always_false<A>,
                "aggregate_by_key takes one aggregate: wrap several in agg::all(a, b, ...)");
}

// The same mistake, with a place in braces.
template <Input In, detail::IsAggregate A, detail::IsAggregate B>
void aggregate_by_key(In&& records, A first, B second, const InMemory& /*place*/) {
  mapside::aggregate_by_key(std::forward<In>(records), std::move(first), std::move(second));
}

}  // namespace mapside
