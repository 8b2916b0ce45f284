// The Finish (see engine/plans.hpp) of each question in order: it sorts a key's trail, and writes
// its rows.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../join/join_call.hpp"
#include "functions.hpp"
#include "rank_order.hpp"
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
                    "std::chrono types, or "
                    "optionals of these, and one side's type must hold the other's: convert them "
                    "in the projections");
      return comparable;
    }
    return false;
  }

  template <class Where, class V>
  using Group = Trail<Where, V>;

  template <class Rule>
  struct Finish : ManyRows {
    using Output = typename Rule::Output;

    struct ForLane {
      explicit ForLane(const Finish& its_plan) noexcept
          : plan(its_plan), left_order(plan.memory), right_order(plan.memory) {}

      template <class Rows, class K, class Groups>
      void operator()(Rows& out, const K& key, Groups&& trails) {
        auto* const lefts = trails.first.data();
        auto* const rights = trails.second.data();
        const std::size_t count = trails.first.size();
        matches.assign(count, unbounded);
        if (count != 0 && trails.second.size() != 0 &&
            !(detail::holds_null<K>(key) && plan.pairing.nulls_differ)) {
          arrange<L, LeftTime>(left_order, lefts, count, plan.times.left_time_of,
                               out.writer.worker);
          arrange<R, RightTime>(right_order, rights, trails.second.size(), plan.times.right_time_of,
                                out.writer.worker);
          match();
        }
        const auto write = [&](std::size_t first, std::size_t last, Rows& rows) {
          for (; first != last; ++first) {
            if (first + 16 < count && matches[first + 16] != unbounded)
              detail::prefetch(rights + matches[first + 16]);
            if (matches[first] == unbounded) {
              rows.emplace(key, plan.pairing.row(std::move(lefts[first]), Absent{}));
            } else {
              rows.emplace(key, plan.pairing.row(std::move(lefts[first]),
                                                 std::as_const(rights[matches[first]])));
            }
          }
        };
        count < tuning.window ? write(0, count, out) : out.spread(count, write);
      }

      template <class V, class Given, class Held, class TimeOf>
      static void arrange(RankOrder& order, const Held* values, std::size_t count,
                          const TimeOf& time_of, Worker worker) {
        using Rank =
            std::conditional_t<std::same_as<Bare<Given>, Time>, Given, std::optional<Time>>;
        order.arrange<Rank>(
            count,
            [&](std::size_t index) {
              return detail::own<Rank>(detail::invoke(
                  time_of, static_cast<const V&>(detail::value_in<V>(values[index]))));
            },
            worker);
      }

      void match() noexcept {
        std::size_t passed = right_order.nulls();
        for (std::size_t at = left_order.nulls(); at < left_order.size(); ++at) {
          while (passed < right_order.size() && right_order.number(passed) <= left_order.number(at))
            ++passed;
          if (passed != right_order.nulls())
            matches[left_order.index(at)] = right_order.index(passed - 1);
        }
      }

      const Finish& plan;
      RankOrder left_order;
      RankOrder right_order;
      std::vector<std::size_t> matches;  // For each left value, the index of a right one.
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
