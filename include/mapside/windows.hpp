// Questions in order: window_by_key with the functions in win, sessions_by_key and asof_join.
//
// Each groups by key, and sorts each key's values in memory. Null comes first, and NaN after every
// number.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "aggregates.hpp"
#include "detail/windows/finishes.hpp"
#include "detail/windows/functions.hpp"

namespace mapside {
namespace detail {

template <std::integral Count>
std::size_t checked_rows(Count rows, Count least) {
  if (rows >= least)
    return std::in_range<std::size_t>(rows) ? static_cast<std::size_t>(rows) : unbounded;
  fail<std::invalid_argument>("mapside: this window's number of rows must be at least {}",
                              {static_cast<std::size_t>(least)});
}

// Moves the window functions from the front of the arguments to the tuple, and runs.
template <class In, class RankOf, class... Windows, class Next = InMemory, class... Rest>
auto run_windows(In& records, RankOf rank_of, std::tuple<Windows...> windows, Next&& next = {},
                 Rest&&... others) {
  using V = ValueOf<In>;
  if constexpr (WindowFunction<std::remove_cvref_t<Next>>) {
    return detail::run_windows<In>(records, std::move(rank_of),
                                   std::tuple_cat(std::move(windows), std::tuple(next)),
                                   std::forward<Rest>(others)...);
  } else if constexpr (IsAggregate<std::remove_cvref_t<Next>>) {
    static_assert(always_false<Next>,
                  "window_by_key takes window functions: wrap an aggregate in win::so_far, "
                  "win::last or win::within");
  } else if constexpr (sizeof...(Rest) == 0 && !Place<Next>) {
    return detail::run_windows<In>(records, std::move(rank_of), std::move(windows),
                                   std::forward<Next>(next), InMemory());
  } else if constexpr (!requires {
                         requires !Misused<In> && detail::check_projection<RankOf, V>();
                         requires detail::check_order<std::less<>, ProjectionOf<RankOf, V>>();
                         requires(Windows::template check<V, ProjectionOf<RankOf, V>>() && ...);
                       }) {
    return;
  } else {
    auto rest =
        detail::trailing<PartitionerSlot>(std::forward<Next>(next), std::forward<Rest>(others)...);
    return detail::finish_trails<V, In>(
        records,
        WindowRows<V, RankOf, Windows...>{
            {rest.place().memory}, std::move(rank_of), std::move(windows)},
        rest.template partitioner<KeyOf<In>>(records), rest.place());
  }
}

}  // namespace detail

namespace win {

// A std::optional of project(value), so many rows before this one, or after it.
template <std::integral Count, std::copy_constructible Project = detail::Identity>
auto lag(Count rows, Project project = {}) {
  return detail::Neighbour<Project, false>{detail::checked_rows(rows, Count{0}),
                                           std::move(project)};
}

template <std::integral Count, std::copy_constructible Project = detail::Identity>
auto lead(Count rows, Project project = {}) {
  return detail::Neighbour<Project, true>{detail::checked_rows(rows, Count{0}), std::move(project)};
}

// The aggregate over this row and the rows - 1 before it.
template <std::integral Count, detail::IsAggregate A>
auto last(Count rows, const A& aggregate) {
  return detail::LastRows<detail::TakeOf<A>, detail::FoldOf<A>>{
      {detail::take_of(aggregate), detail::fold_of(aggregate)},
      detail::checked_rows(rows, Count{1})};
}

// The aggregate over the ranks from this one less the span up to this one, with its ties: SQL's
// RANGE.
template <detail::IsSpan Span, detail::IsAggregate A>
auto within(Span span, const A& aggregate) {
  return detail::WithinSpan<detail::TakeOf<A>, detail::FoldOf<A>, Span>{
      {detail::take_of(aggregate), detail::fold_of(aggregate)}, detail::checked_span(span)};
}

// The aggregate from the key's first row to this one.
template <detail::IsAggregate A>
auto so_far(const A& aggregate) {
  auto fold = detail::Running<false>::of(detail::fold_of(aggregate));
  return detail::SoFar<detail::TakeOf<A>, decltype(fold)>{
      {detail::take_of(aggregate), std::move(fold)}};
}

// Each counts from 1. Ties share a rank, after which only the first leaves a gap.
inline detail::RowNumber<detail::Counting::rank> rank() noexcept { return {}; }
inline detail::RowNumber<detail::Counting::dense_rank> dense_rank() noexcept { return {}; }
inline detail::RowNumber<detail::Counting::row> row_number() noexcept { return {}; }

}  // namespace win

// Rows (key, std::tuple<V, answers...>), one for each record. A key's rows ascend by
// rank_of(value), with ties in input order. After the window functions come an optional partitioner
// and an optional place.
//
// Only a parameter that is not in a pack can take bare braces (see engine/trailing.hpp).
template <Input In, std::move_constructible RankOf, detail::Argument A = InMemory,
          detail::Argument B = detail::After<A>, detail::Argument C = detail::After<B>,
          detail::Argument D = detail::After<C>, detail::Argument E = detail::After<D>,
          detail::Argument F = detail::After<E>, detail::Argument G = detail::After<F>,
          detail::Argument H = detail::After<G>, detail::Argument... More>
[[nodiscard]] auto window_by_key(In&& records, RankOf rank_of, A&& a = {}, B&& b = {}, C&& c = {},
                                 D&& d = {}, E&& e = {}, F&& f = {}, G&& g = {}, H&& h = {},
                                 More&&... more) {
  return detail::run_windows<In>(records, std::move(rank_of), std::tuple<>(), std::forward<A>(a),
                                 std::forward<B>(b), std::forward<C>(c), std::forward<D>(d),
                                 std::forward<E>(e), std::forward<F>(f), std::forward<G>(g),
                                 std::forward<H>(h), std::forward<More>(more)...);
}

// Rows (key, answer), one for each stretch of a key's values in which no time is more than `gap`
// after the one before. They ascend by time, and a null time is a stretch by itself.
template <Input In, std::copy_constructible TimeOf, detail::IsSpan Gap, detail::IsAggregate A,
          detail::Argument P = InMemory, detail::Argument Where = detail::After<P>>
[[nodiscard]] auto sessions_by_key(In&& records, TimeOf time_of, Gap gap, const A& aggregate,
                                   P&& partitioner = {}, Where&& place = {}) {
  using V = detail::ValueOf<In>;
  using Fold = detail::FoldOf<A>;
  using Take = detail::TakeEach<detail::TakeProjected<TimeOf>, detail::TakeOf<A>>;
  if constexpr (requires {
                  requires !detail::Misused<In> && detail::check_projection<TimeOf, V>();
                  requires detail::check_span<detail::ProjectionOf<TimeOf, V>, Gap>();
                  requires detail::check_aggregate<
                      detail::fault_of<detail::TakeOf<A>, Fold, V>()>();
                }) {
    using Item = detail::StoredItem<Take, V>;
    auto rest =
        detail::partitioner_and_place(std::forward<P>(partitioner), std::forward<Where>(place));
    const Take take{
        {detail::TakeProjected<TimeOf>{std::move(time_of)}, detail::take_of(aggregate)}};
    const detail::SessionRows<Item, Fold, Gap> finish{
        {rest.place().memory}, detail::fold_of(aggregate), detail::checked_span(gap)};
    return detail::with_items<In>(records, take, [&]<class Items>(Items items) {
      return detail::finish_trails<Item, Items>(
          items, finish, rest.template partitioner<detail::KeyOf<In>>(records), rest.place());
    });
  }
}

// Rows (key, make_row(l, r)), one for each left record, and a key's in input order. r points to the
// key's latest right value at or before l, the last of equals, or is null. A null time matches
// nothing. The optional arguments are left_outer_join's.
template <Input Left, Input Right, std::move_constructible LeftTimeOf,
          std::move_constructible RightTimeOf, detail::Argument F = InMemory,
          detail::Argument Nulls = detail::After<F>, detail::Argument P = detail::After<Nulls>,
          detail::Argument Where = detail::After<P>>
[[nodiscard]] auto asof_join(Left&& left, Right&& right, LeftTimeOf left_time_of,
                             RightTimeOf right_time_of, F&& make_row = {}, Nulls&& nulls = {},
                             P&& partitioner = {}, Where&& place = {}) {
  using Matching =
      detail::AsOf<detail::ValueOf<Left>, detail::ValueOf<Right>, LeftTimeOf, RightTimeOf>;
  if constexpr (requires { requires detail::check_sides<Left, Right>() && Matching::check(); }) {
    return detail::join_matching<detail::JoinKind<true, false>, Left, Right>(
        Matching{left_time_of, right_time_of}, left, right, std::forward<F>(make_row),
        std::forward<Nulls>(nulls), std::forward<P>(partitioner), std::forward<Where>(place));
  }
}

}  // namespace mapside
