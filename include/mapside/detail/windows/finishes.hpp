// The Finish (see engine/plans.hpp) of each question in order: it sorts a key's trail, and writes
// its rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../join/join_call.hpp"
#include "functions.hpp"
#include "rank_order.hpp"
#include "timeline.hpp"
#include "trail.hpp"

namespace mapside::detail {

struct ManyRows {
  static constexpr bool one_row_per_key = false;
  static constexpr bool may_be_costly = true;

  std::pmr::memory_resource* memory;
};

template <class V, class RankOf, class... Windows>
struct WindowRows : ManyRows {
  using Rank = ProjectionOf<RankOf, V>;
  template <class W>
  using Cursor = typename W::template Cursor<V, Rank>;
  using Output = std::tuple<V, decltype(std::declval<Cursor<Windows>&>().next(
                                   nullptr, std::declval<RankOrder>(), 0))...>;

  struct ForLane {
    explicit ForLane(const WindowRows& its_plan)
        : plan(its_plan),
          order(plan.memory),
          cursors(std::make_from_tuple<std::tuple<Cursor<Windows>...>>(plan.windows)) {}

    template <class Rows, class K, class Group>
    void operator()(Rows& out, const K& key, Group&& trail) {
      V* const values = trail.data();
      const auto rank_at = [&](std::size_t index) -> decltype(auto) {
        return detail::invoke(plan.rank_of, std::as_const(values[index]));
      };
      order.arrange<Rank>(trail.size(), rank_at, out.writer.worker);
      Pace pace(out.writer.worker);
      for (std::size_t at = 0; at < order.size(); ++at, pace.step(0)) {
        order.fetch_ahead(values, at);
        // The value is moved only by the tuple's constructor, after the cursors have seen it.
        out.emplace(key, std::apply(
                             [&](auto&... each) {
                               return Output{std::move(values[order.index(at)]),
                                             each.next(values, order, at)...};
                             },
                             cursors));
      }
    }

    const WindowRows& plan;
    RankOrder order;
    std::tuple<Cursor<Windows>...> cursors;
  };

  RankOf rank_of;
  std::tuple<Windows...> windows;
};

// An Item is a tuple of a time and what the fold takes.
template <class Item, class Fold, class Gap>
struct SessionRows : ManyRows {
  using Time = std::tuple_element_t<0, Item>;
  using Output = FoldAnswer<Fold, FoldState<Fold, std::tuple_element_t<1, Item>>>;

  struct ForLane {
    explicit ForLane(const SessionRows& plan) noexcept
        : fold(plan.fold), gap(plan.gap), order(plan.memory) {}

    template <class Rows, class K, class Group>
    void operator()(Rows& out, const K& key, Group&& trail) {
      Item* const items = trail.data();
      order.arrange<Time>(
          trail.size(), [&](std::size_t index) -> const Time& { return std::get<0>(items[index]); },
          out.writer.worker);
      Pace pace(out.writer.worker);
      const auto take = [&](std::size_t at) -> decltype(auto) {
        order.fetch_ahead(items, at);
        pace.step(0);
        return std::get<1>(std::move(items[order.index(at)]));
      };
      for (std::size_t at = 0; at < order.size();) {
        auto state = fold.create(take(at));
        while (++at < order.size() && at > order.nulls() &&
               gap.bridges(order.number(at - 1), order.number(at)))
          fold.add(state, take(at));
        out.emplace(key, fold.finish(std::move(state)));
      }
    }

    const Fold& fold;
    Reach<Time> gap;
    RankOrder order;
  };

  Fold fold;
  Gap gap;
};

// Of two types of time, the one that holds the other.
template <class A, class B>
using CommonTime =
    std::conditional_t<Whole<Bare<B>, Bare<A>> || !Whole<Bare<A>, Bare<B>, Loss::range>, Bare<A>,
                       Bare<B>>;

// A Matching (see join/join_call.hpp) of each left value with the latest right one.
template <class L, class R, class LeftTimeOf, class RightTimeOf>
struct AsOf {
  using LeftTime = ProjectionOf<LeftTimeOf, L>;
  using RightTime = ProjectionOf<RightTimeOf, R>;
  using Time = CommonTime<LeftTime, RightTime>;

  static consteval bool check() {
    if constexpr (detail::check_projection<LeftTimeOf, L>() &&
                  detail::check_projection<RightTimeOf, R>()) {
      constexpr bool comparable = requires {
        requires Measured<LeftTime> && Measured<RightTime>;
        requires Whole<Bare<LeftTime>, Time, Loss::range> &&
                     Whole<Bare<RightTime>, Time, Loss::range>;
      };
      static_assert(comparable,
                    "asof_join needs times that are numbers of up to 64 bits, Decimals or "
                    "std::chrono types, or optionals of these, and one side's type must hold the "
                    "other's: convert them in the projections");
      return comparable;
    }
    return false;
  }

  template <class Where, class V>
  using Group = Trail<Where, V>;

  template <class Given>
  using Common = std::conditional_t<std::same_as<Bare<Given>, Time>, Given, std::optional<Time>>;

  template <class V, class Held, class TimeOf>
  static auto time_in(const Held& held, const TimeOf& time_of) {
    return detail::own<Common<ProjectionOf<TimeOf, V>>>(
        detail::invoke(time_of, static_cast<const V&>(detail::value_in<V>(held))));
  }

  template <class Rule>
  struct Finish : ManyRows {
    using Output = typename Rule::Output;

    struct ForLane {
      explicit ForLane(const Finish& its_plan) noexcept : plan(its_plan), timeline(plan.memory) {}

      // Only the right values are sorted. Any worker may then search them for some left ones.
      template <class Rows, class K, class Groups>
      void operator()(Rows& out, const K& key, Groups&& trails) {
        auto* const lefts = trails.first.data();
        const auto* const rights = trails.second.data();
        const std::size_t count = trails.first.size();
        const bool apart = count == 0 || (detail::holds_null<K>(key) && plan.pairing.nulls_differ);
        timeline.arrange<Common<RightTime>>(
            apart ? 0 : trails.second.size(),
            [&](std::size_t index) { return time_in<R>(rights[index], plan.times.right_time_of); },
            out.writer.worker);
        const auto write = [&](std::size_t first, std::size_t last, Rows& rows) {
          while (first != last) {
            const std::size_t size = smaller(last - first, Timeline::batch);
            std::uint64_t numbers[Timeline::batch];
            std::size_t matches[Timeline::batch];
            bool timed[Timeline::batch];
            for (std::size_t i = 0; i < size; ++i) {
              timed[i] = detail::number_of_rank(
                  time_in<L>(lefts[first + i], plan.times.left_time_of), numbers[i] = 0);
            }
            timeline.find(numbers, size, matches, rights);
            for (std::size_t i = 0; i < size; ++i) {
              if (!timed[i]) matches[i] = unbounded;
              if constexpr (std::is_same_v<decltype(rights), const Lent* const>) {
                if (matches[i] != unbounded)
                  detail::prefetch(std::addressof(detail::value_in<R>(rights[matches[i]])));
              }
            }
            for (std::size_t i = 0; i < size; ++i, ++first) {
              if (matches[i] != unbounded) {
                rows.emplace(key, plan.pairing.row(std::move(lefts[first]), rights[matches[i]]));
              } else {
                rows.emplace(key, plan.pairing.row(std::move(lefts[first]), Absent{}));
              }
            }
          }
        };
        count < tuning.window ? write(0, count, out) : out.spread(count, write);
      }

      const Finish& plan;
      Timeline timeline;
    };

    const AsOf& times;
    Rule pairing;
  };

  template <class Rule>
  [[nodiscard]] Finish<Rule> finish(const Rule& rule, std::pmr::memory_resource* memory) const {
    return {{memory}, *this, rule};
  }

  const LeftTimeOf& left_time_of;
  const RightTimeOf& right_time_of;
};

}  // namespace mapside::detail
