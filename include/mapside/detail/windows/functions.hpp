// The window functions. Each has check<V, Rank>(), and a Cursor<V, Rank> that one worker walks over
// many keys. A cursor's next(values, order, at) is called for positions 0, 1, 2 ... of each, and
// gives the answer there. It never looks at an earlier value, which has been moved to its row.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "../aggregates/ready_made.hpp"
#include "../aggregates/running.hpp"
#include "../aggregates/taken_input.hpp"
#include "../meta/invoke.hpp"
#include "rank_order.hpp"
#include "sliding.hpp"
#include "trail.hpp"

namespace mapside::detail {

template <class W>
concept WindowFunction = requires { typename W::mapside_window; };

// The row so far before, or with Ahead after.
template <class Project, bool Ahead>
struct Neighbour {
  using mapside_window = void;

  template <class V, class Rank>
  static consteval bool check() {
    if constexpr (detail::check_projection<Project, V>()) {
      using Kept = ProjectionOf<Project, V>;
      constexpr bool copied = !std::is_reference_v<ProjectedBy<Project, V>> || Copyable<Kept>;
      static_assert(copied,
                    "win::lag and win::lead copy what they give: pass a projection of a part that "
                    "can be copied");
      return copied && outlives<Maker::input, Kept, AllOf<TypeList<V>, EndingWith<Project>>>;
    }
    return false;
  }

  template <class V, class Rank>
  class Cursor {
    using Kept = ProjectionOf<Project, V>;

   public:
    explicit Cursor(const Neighbour& window) noexcept : window_(window) {}

    MAPSIDE_ALWAYS_INLINE std::optional<Kept> next(const V* values, const RankOrder& order,
                                                   std::size_t at) {
      const std::size_t rows = window_.distance;
      const bool reaches = rows < order.size() - at;
      const auto projected = [&](std::size_t from) {
        return detail::own<Kept>(detail::invoke(window_.project, values[order.index(from)]));
      };
      std::optional<Kept> answer;
      if (Ahead || rows == 0) {
        if (reaches) answer.emplace(projected(at + rows));
        return answer;
      }
      if (at == 0 || ++slot_ == rows) slot_ = 0;
      if (at >= rows) answer.emplace(std::move(*ring_[slot_]));
      if (reaches)
        (slot_ == ring_.size() ? ring_.emplace_back() : ring_[slot_]).emplace(projected(at));
      return answer;
    }

   private:
    const Neighbour& window_;
    std::vector<std::optional<Kept>> ring_;  // Of the latest rows.
    std::size_t slot_ = 0;
  };

  std::size_t distance;
  Project project;
};

enum class Counting { row, rank, dense_rank };

template <Counting By>
struct RowNumber {
  using mapside_window = void;

  template <class V, class Rank>
  static consteval bool check() {
    return true;
  }

  template <class V, class Rank>
  struct Cursor {
    explicit Cursor(const RowNumber& /*window*/) noexcept {}

    MAPSIDE_ALWAYS_INLINE std::size_t next(const V* /*values*/, const RankOrder& order,
                                           std::size_t at) noexcept {
      if (By == Counting::row || order.rises(at))
        latest = By == Counting::dense_rank && at != 0 ? latest + 1 : at + 1;
      return latest;
    }

    std::size_t latest = 0;
  };
};

template <class Take, class Fold, class V>
using WindowState = FoldState<Fold, TakenItem<Take, const V&>>;

// The base of those that take an aggregate.
template <class Take, class Fold>
struct Folding {
  using mapside_window = void;

  template <class V>
  static consteval bool check_fold() {
    if constexpr (detail::check_aggregate<detail::fault_of<Take, Fold, V>()>()) {
      constexpr bool copyable = Copyable<WindowState<Take, Fold, V>> && !shares_state<Fold, V>;
      static_assert(copyable,
                    "a window works on copies of its aggregate's combiner: give that a copy "
                    "constructor, and hold its data by value or in a std::shared_ptr<const T>");
      return copyable &&
             outlives<Maker::input, StoredItem<Take, V>, AllOf<TypeList<V>, typename Take::Ending>>;
    }
    return false;
  }

  Take take;
  Fold fold;
};

template <class Take, class Fold>
struct SoFar : Folding<Take, Fold> {
  template <class V, class Rank>
  static consteval bool check() {
    return SoFar::template check_fold<V>();
  }

  template <class V, class Rank>
  struct Cursor {
    explicit Cursor(const SoFar& its_window) noexcept : window(its_window) {}

    MAPSIDE_ALWAYS_INLINE auto next(const V* values, const RankOrder& order, std::size_t at) {
      if (const V& value = values[order.index(at)]; at == 0) {
        state.emplace(window.fold.create(window.take(value)));
      } else {
        window.fold.add(*state, window.take(value));
      }
      return window.fold.finish(std::as_const(*state));
    }

    const SoFar& window;
    std::optional<WindowState<Take, Fold, V>> state;
  };
};

template <class Take, class Fold>
struct LastRows : Folding<Take, Fold> {
  template <class V, class Rank>
  static consteval bool check() {
    return LastRows::template check_fold<V>();
  }

  template <class V, class Rank>
  struct Cursor {
    explicit Cursor(const LastRows& its_window) noexcept : window(its_window), frame(window.fold) {}

    MAPSIDE_ALWAYS_INLINE auto next(const V* values, const RankOrder& order, std::size_t at) {
      if (at == 0) frame.clear();
      if (at >= window.rows) frame.pop();
      frame.push(window.fold.create(window.take(values[order.index(at)])));
      return frame.answer();
    }

    const LastRows& window;
    Sliding<Fold, WindowState<Take, Fold, V>> frame;
  };

  std::size_t rows;
};

// The rows of one rank are one state in the frame, and share their answer.
template <class Take, class Fold, class Span>
struct WithinSpan : Folding<Take, Fold> {
  template <class V, class Rank>
  static consteval bool check() {
    return WithinSpan::template check_fold<V>() && detail::check_span<Rank, Span>();
  }

  template <class V, class Rank>
  class Cursor {
    using State = WindowState<Take, Fold, V>;

   public:
    explicit Cursor(const WithinSpan& window) noexcept
        : window_(window), reach_(window.span), frame_(window.fold) {}

    MAPSIDE_ALWAYS_INLINE FoldAnswer<Fold, State> next(const V* values, const RankOrder& order,
                                                       std::size_t at) {
      if (order.rises(at)) {
        if (at == 0 || at == order.nulls()) {
          frame_.clear();
          oldest_ = at;
        }
        while (!reach_.covers(order.number(oldest_), order.number(at)) && oldest_ != at) {
          frame_.pop();
          while (!order.rises(++oldest_)) continue;
        }
        State peers = window_.fold.create(window_.take(values[order.index(at)]));
        for (end_ = at + 1; end_ < order.size() && !order.rises(end_); ++end_)
          window_.fold.add(peers, window_.take(values[order.index(end_)]));
        frame_.push(std::move(peers));
        answer_.emplace(frame_.answer());
      }
      if (at + 1 == end_) return std::move(*answer_);
      return *answer_;
    }

   private:
    const WithinSpan& window_;
    Reach<Rank> reach_;
    Sliding<Fold, State> frame_;
    std::size_t oldest_ = 0;  // The frame's first row,
    std::size_t end_ = 0;     // and the one after its last.
    std::optional<FoldAnswer<Fold, State>> answer_;
  };

  Span span;
};

}  // namespace mapside::detail
