// Ready-made aggregates, and the aggregate_by_key that takes one.
//
//   aggregate_by_key(sales, agg::all(agg::sum(&Sale::price), agg::max(&Sale::price)))
//
// NaN propagates through sums, means and variances. Everywhere else it is greater than every
// number, as in Spark SQL.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "append_only_map.hpp"
#include "combine_by_key.hpp"
#include "compact_buffer.hpp"
#include "detail/base/merge_sort.hpp"
#include "detail/base/traits.hpp"
#include "detail/keys/key_order.hpp"
#include "detail/ops/statistics.hpp"

namespace mapside {
namespace agg {

// The three functions of combine_by_key, and one that turns a finished combiner into the answer.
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

}  // namespace agg

namespace detail {

template <class A>
concept IsAggregate = is_instance<A, agg::Aggregate>;

template <class A, class V>
using StateOf = typename decltype(combiner_type<Deduce, V, decltype(A::create)>())::type;

// A built-in aggregate: its functions see project(value) in place of the value.
template <class Project, class Create, class Add, class Merge, class Finish = Identity>
auto projected(Project project, Create create, Add add, Merge merge, Finish finish = {}) {
  return agg::Aggregate{
      [project, create](const auto& value) { return create(std::invoke(project, value)); },
      [project, add](auto& state, const auto& value) { add(state, std::invoke(project, value)); },
      [merge]<class State>(State& state, std::type_identity_t<State>&& later) {
        merge(state, std::move(later));
      },
      std::move(finish)};
}

// The state is one of the values; replaces(state, candidate) says when a later one takes over.
template <class Project, class Replaces>
auto selecting(Project project, Replaces replaces) {
  const auto offer = [replaces]<class State, class Value>(State& state, Value&& candidate) {
    if constexpr (std::is_arithmetic_v<State>) {
      // Always storing needs no branch, which a key's first few values would mispredict.
      const State kept = state;
      const State offered = candidate;
      state = replaces(kept, offered) ? offered : kept;
    } else if (replaces(state, candidate)) {
      state = own<State>(std::forward<Value>(candidate));
    }
  };
  return projected(
      std::move(project), []<class Value>(const Value& value) { return own<Owned<Value>>(value); },
      offer, offer);
}

// The state is a default State<value type>, with members add(value) and merge(later).
template <template <class> class State, class Project, class Finish>
auto accumulating(Project project, Finish finish) {
  return projected(
      std::move(project),
      []<class Value>(const Value& value) {
        State<Value> state;
        state.add(value);
        return state;
      },
      [](auto& state, const auto& value) { state.add(value); },
      [](auto& state, const auto& later) { state.merge(later); }, std::move(finish));
}

// Calls visit(aggregate, its index as a constant) for each part, and collects what it returns.
template <class... Aggregates, class Visit>
auto for_each_part(const std::tuple<Aggregates...>& parts, const Visit& visit) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    if constexpr ((std::is_void_v<decltype(visit(std::get<I>(parts),
                                                 std::integral_constant<std::size_t, I>{}))> &&
                   ...)) {
      (visit(std::get<I>(parts), std::integral_constant<std::size_t, I>{}), ...);
    } else {
      return std::tuple<decltype(visit(std::get<I>(parts),
                                       std::integral_constant<std::size_t, I>{}))...>{
          visit(std::get<I>(parts), std::integral_constant<std::size_t, I>{})...};
    }
  }(std::index_sequence_for<Aggregates...>{});
}

}  // namespace detail

namespace agg {

// The number of records.
inline auto count() {
  return Aggregate{[](const auto& /*value*/) { return std::size_t{1}; },
                   [](std::size_t& total, const auto& /*value*/) { ++total; }, std::plus<>{}};
}

// The number of projected values that are not null.
template <std::copy_constructible Project>
auto count(Project project) {
  const auto weight = []<class Value>(const Value& value) {
    return std::size_t{detail::is_null_key<Value>(value) ? 0U : 1U};
  };
  return detail::projected(
      std::move(project), weight,
      [weight](std::size_t& total, const auto& value) { total += weight(value); },
      [](std::size_t& total, std::size_t later) { total += later; });
}

// Integers widen to 64 bits and float to double. Overflow throws std::overflow_error.
template <std::copy_constructible Project = detail::Identity>
auto sum(Project project = {}) {
  const auto add = []<class Sum>(Sum& total, const auto& value) {
    detail::add_checked(total, static_cast<Sum>(value));
  };
  return detail::projected(
      std::move(project),
      []<class Value>(const Value& value) { return static_cast<detail::SumType<Value>>(value); },
      add, add);
}

// The parentheses keep the min and max macros of <windows.h> away. Of equal values the first wins.
template <std::copy_constructible Project = detail::Identity>
auto(min)(Project project = {}) {
  return detail::selecting(std::move(project), [](const auto& least, const auto& value) {
    return detail::natural_less(value, least);
  });
}

template <std::copy_constructible Project = detail::Identity>
auto(max)(Project project = {}) {
  return detail::selecting(std::move(project), [](const auto& most, const auto& value) {
    return detail::natural_less(most, value);
  });
}

template <std::copy_constructible Project = detail::Identity>
auto first(Project project = {}) {
  return detail::selecting(std::move(project),
                           [](const auto& /*kept*/, const auto& /*value*/) { return false; });
}

template <std::copy_constructible Project = detail::Identity>
auto last(Project project = {}) {
  return detail::selecting(std::move(project),
                           [](const auto& /*kept*/, const auto& /*value*/) { return true; });
}

template <std::copy_constructible Project = detail::Identity>
auto mean(Project project = {}) {
  return detail::accumulating<detail::Mean>(std::move(project),
                                            [](const auto& state) { return state.mean(); });
}

// Of a sample, as in SQL: divided by n - 1, and NaN for a single value.
template <std::copy_constructible Project = detail::Identity>
auto variance(Project project = {}) {
  return detail::accumulating<detail::Moments>(std::move(project),
                                               [](const auto& state) { return state.variance(1); });
}

template <std::copy_constructible Project = detail::Identity>
auto stddev(Project project = {}) {
  return detail::accumulating<detail::Moments>(
      std::move(project), [](const auto& state) { return std::sqrt(state.variance(1)); });
}

template <std::copy_constructible Project = detail::Identity>
auto population_variance(Project project = {}) {
  return detail::accumulating<detail::Moments>(std::move(project),
                                               [](const auto& state) { return state.variance(0); });
}

template <std::copy_constructible Project = detail::Identity>
auto population_stddev(Project project = {}) {
  return detail::accumulating<detail::Moments>(
      std::move(project), [](const auto& state) { return std::sqrt(state.variance(0)); });
}

// A vector of the k greatest values under `less`, greatest first; earlier ones win ties.
template <std::copy_constructible Project = detail::Identity,
          std::copy_constructible Less = std::less<>>
auto top_k(std::size_t k, Project project = {}, Less less = {}) {
  // Candidates gather until there are 2k. Sorting then costs O(log k) a value, and is stable.
  const auto trim = [k, less]<class T>(std::vector<T>& best) {
    detail::merge_sort(best,
                       [&](const T& a, const T& b) { return detail::key_before(less, b, a); });
    while (best.size() > k) best.pop_back();
  };
  const auto offer = [k, less, trim]<class T>(std::pair<std::vector<T>, bool>& state,
                                              const auto& value) {
    auto& [best, trimmed] = state;
    const T& candidate = detail::as_stored<T>(value);
    if (k == 0 || (trimmed && !detail::key_before(less, std::as_const(best)[k - 1], candidate)))
      return;
    best.push_back(candidate);
    if (best.size() / 2 >= k) {
      trim(best);
      trimmed = true;
    }
  };
  return detail::projected(
      std::move(project),
      [offer]<class Value>(const Value& value) {
        std::pair<std::vector<detail::Owned<Value>>, bool> state;
        offer(state, value);
        return state;
      },
      offer,
      [offer](auto& state, const auto& later) {
        for (const auto& value : later.first) offer(state, value);
      },
      [trim](auto state) {
        trim(state.first);
        return std::move(state.first);
      });
}

// Exact, interpolating linearly between neighbours. Keeps every value until the end.
template <std::copy_constructible Project = detail::Identity>
auto quantile(double fraction, Project project = {}) {
  if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
    throw std::invalid_argument("mapside: a quantile must be from 0 to 1, not " +
                                std::to_string(fraction));
  }
  return detail::projected(
      std::move(project),
      []<class Value>(const Value& value) { return CompactBuffer<detail::Number<Value>>{value}; },
      [](auto& values, const auto& value) { values.push_back(value); },
      []<class Values>(Values& values, Values&& later) {
        values.append(std::forward<Values>(later));
      },
      [fraction](auto values) { return detail::quantile_of(values, fraction); });
}

template <std::copy_constructible Project = detail::Identity>
auto median(Project project = {}) {
  return agg::quantile(0.5, std::move(project));
}

// Exact. Values are compared as keys are, so null counts as one value.
template <std::copy_constructible Project = detail::Identity>
auto distinct_count(Project project = {}) {
  return detail::projected(
      std::move(project),
      []<class Value>(const Value& value) {
        AppendOnlyMap<detail::Owned<Value>, detail::Ignored> seen;
        seen.try_emplace(value);
        return seen;
      },
      [](auto& seen, const auto& value) { seen.try_emplace(value); },
      [](auto& seen, auto later) {
        for (auto& entry : later) seen.try_emplace(detail::take_key(entry));
      },
      [](const auto& seen) { return seen.size(); });
}

// Several aggregates in one pass. The answer is a std::tuple of theirs.
template <detail::IsAggregate... Aggregates>
  requires(sizeof...(Aggregates) > 0)
auto all(Aggregates... aggregates) {
  const std::tuple<Aggregates...> parts(std::move(aggregates)...);
  return Aggregate{
      [parts]<class V>(const V& value) {
        return detail::for_each_part(parts, [&]<class A>(const A& part, auto /*index*/) {
          using State = detail::StateOf<A, V>;
          static_assert(detail::Functions<V, State, decltype(A::create), decltype(A::merge_value),
                                          decltype(A::merge_combiners)>::check());
          return detail::create_from<V, State>(part.create, value);
        });
      },
      [parts]<class V>(auto& states, const V& given) {
        // A number is copied, or it would be loaded again after each part's store.
        const detail::Cheaply<V> value = given;
        detail::for_each_part(parts, [&](const auto& part, auto index) {
          detail::merge_into<V>(part.merge_value, std::get<index()>(states), value);
        });
      },
      [parts]<class States>(States& states, std::type_identity_t<States>&& later) {
        detail::for_each_part(parts, [&](const auto& part, auto index) {
          detail::merge_into<std::tuple_element_t<index(), States>>(
              part.merge_combiners, std::get<index()>(states), std::get<index()>(std::move(later)));
        });
      },
      [parts](auto states) {
        return detail::for_each_part(parts, [&](const auto& part, auto index) {
          return part.finish(std::get<index()>(std::move(states)));
        });
      }};
}

}  // namespace agg

// Rows (key, the aggregate's answer).
template <Input In, detail::IsAggregate A, detail::PartitionerArgument P, Place Where = InMemory>
[[nodiscard]] auto aggregate_by_key(In&& records, A aggregate, P partitioner,
                                    const Where& place = {}) {
  using V = detail::ValueOf<In>;
  using State = detail::StateOf<A, V>;
  using Answer = std::remove_cvref_t<std::invoke_result_t<const decltype(A::finish)&, State>>;
  return detail::combine<detail::KeyOf<In>, V, State, In>(
      records, std::move(aggregate.create), std::move(aggregate.merge_value),
      std::move(aggregate.merge_combiners),
      detail::OneRow<Answer, decltype(A::finish)>{std::move(aggregate.finish)},
      std::move(partitioner), true, place);
}

template <Input In, detail::IsAggregate A, Place Where = InMemory>
[[nodiscard]] auto aggregate_by_key(In&& records, A aggregate, const Where& place = {}) {
  return mapside::aggregate_by_key(std::forward<In>(records), std::move(aggregate),
                                   detail::default_partitioner<detail::KeyOf<In>>(place, records),
                                   place);
}

}  // namespace mapside
