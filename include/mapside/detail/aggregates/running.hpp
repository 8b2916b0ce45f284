// Running::of(fold): a fold with the same answers, for a caller that wants one after each item.
//
// Most folds are that already. Those whose finish goes through the whole state get another here,
// which keeps the answer at hand. Their states are never sealed.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../keys/key_order.hpp"
#include "boxed.hpp"
#include "compositions.hpp"
#include "dd_sketch.hpp"
#include "distinct.hpp"
#include "hyperloglog.hpp"
#include "in_units.hpp"
#include "quantiles.hpp"

namespace mapside::detail {

struct RunningMode : ModeFold {
  template <class T>
  struct State {
    void offer(const std::pair<const T, Frequency>& entry) {
      if (!entry.second.beats(most)) return;
      if (entry.second.arrival != most.arrival) mode.emplace(entry.first);
      most = entry.second;
    }

    Frequencies<T> values{};
    std::optional<T> mode{};
    Frequency most{0, ~std::uint64_t{0}};
  };

  template <class Item>
  static State<Owned<Item>> create(Item&& item) {
    State<Owned<Item>> state;
    add(state, std::forward<Item>(item));
    return state;
  }

  template <class T, class Item>
  static void add(State<T>& state, Item&& item) {
    state.offer(state.values.add(std::forward<Item>(item)));
  }

  template <class T>
  static void merge(State<T>& state, State<T>&& later) {
    state.values.merge(std::move(later.values), [&](const auto& entry) { state.offer(entry); });
  }

  template <class T>
  [[nodiscard]] State<T> open(Sealed<Kind::mode, Frequencies<T>> sealed) const {
    State<T> state{ModeFold::open(std::move(sealed))};
    state.offer(state.values.mode());
    return state;
  }

  template <class T>
  static T finish(const State<T>& state) {
    return *state.mode;
  }
};

// The values on either side of a quantile, in two heaps whose tops meet there. NaN is the greatest.
template <class T>
class TwoHeaps {
 public:
  void add(T value, double fraction) {
    if (low_.empty() || !below(low_.front(), value)) {
      push(low_, value, below);
    } else {
      push(high_, value, above);
    }
    const std::uint64_t wanted = position(fraction).index + 1;
    while (low_.size() > wanted) push(high_, pop(low_, below), above);
    while (low_.size() < wanted) push(low_, pop(high_, above), below);
  }

  void merge(const TwoHeaps& later, double fraction) {
    for (const T value : later.low_) add(value, fraction);
    for (const T value : later.high_) add(value, fraction);
  }

  [[nodiscard]] double quantile(double fraction) const noexcept {
    return detail::interpolate<T>(low_.front(), (high_.empty() ? low_ : high_).front(),
                                  position(fraction).weight);
  }

 private:
  static constexpr auto below = [](T a, T b) { return detail::natural_less(a, b); };
  static constexpr auto above = [](T a, T b) { return detail::natural_less(b, a); };

  [[nodiscard]] QuantilePosition position(double fraction) const noexcept {
    return {fraction, low_.size() + high_.size()};
  }

  static void push(std::vector<T>& heap, T value, auto before) {
    heap.push_back(value);
    std::push_heap(heap.begin(), heap.end(), before);
  }

  static T pop(std::vector<T>& heap, auto before) {
    std::pop_heap(heap.begin(), heap.end(), before);
    const T top = heap.back();
    heap.pop_back();
    return top;
  }

  std::vector<T> low_;
  std::vector<T> high_;
};

// For QuantileFold, and for ApproxQuantileFold: that answers the exact quantile of moved values.
template <class Fold>
struct RunningQuantile : Fold {
  template <class T>
  auto create(T value) const {
    TwoHeaps<decltype(kept(value))> heaps;
    add(heaps, value);
    return heaps;
  }

  template <class Kept, class T>
  void add(TwoHeaps<Kept>& heaps, T value) const {
    heaps.add(kept(value), fraction());
  }

  template <class T>
  void merge(TwoHeaps<T>& heaps, TwoHeaps<T>&& later) const {
    heaps.merge(later, fraction());
  }

  template <class T>
  [[nodiscard]] TwoHeaps<T> open(Sealed<Kind::quantile, Sample<T>, double> sealed) const {
    TwoHeaps<T> heaps;
    const Sample<T> sample = Fold::open(std::move(sealed));
    for (const T value : sample.values) add(heaps, value);
    return heaps;
  }

  template <class T>
  [[nodiscard]] double finish(const TwoHeaps<T>& heaps) const noexcept {
    return heaps.quantile(fraction());
  }

 private:
  [[nodiscard]] double fraction() const noexcept { return std::get<0>(this->parameters); }

  template <class T>
  [[nodiscard]] auto kept(T value) const noexcept {
    if constexpr (std::same_as<Fold, QuantileFold>) {
      return value;
    } else {
      return DdSketch<double>::moved(static_cast<double>(value), this->precision_);
    }
  }
};

struct RunningApproxDistinct : ApproxDistinctFold {
  template <class T>
  struct State {
    HyperLogLog<T> sketch;
    Boxed<RankCounts> ranks;  // Once it has registers.
  };

  template <class Item>
  State<Owned<Item>> create(const Item& item) const {
    State<Owned<Item>> state;
    add(state, item);
    return state;
  }

  template <class T, class Item>
  void add(State<T>& state, const Item& item) const {
    SketchHash hash;
    hash.absorb<T>(item);
    const std::vector<std::uint8_t>& registers = state.sketch.registers();
    const auto index = static_cast<std::size_t>(hash.value() >> (64 - precision_));
    if (state.ranks) --(*state.ranks)[registers[index]];
    state.sketch.add(hash.value(), precision_);
    if (state.ranks) {
      ++(*state.ranks)[registers[index]];
    } else if (!registers.empty()) {
      state.ranks.get_or_create() = state.sketch.count_ranks();
    }
  }

  // A scan never merges, but an aggregate must be able to.
  template <class T>
  void merge(State<T>& state, State<T>&& later) const {
    state.sketch.merge(std::move(later.sketch), precision_);
    state.ranks = {};
  }

  template <class T>
  [[nodiscard]] double finish(const State<T>& state) const noexcept {
    return state.ranks ? state.sketch.estimate(precision_, *state.ranks)
                       : state.sketch.estimate(precision_);
  }
};

// With Merges the items are states. A sketch is then finished as quickly as it is merged.
template <bool Merges>
struct Running {
  template <class Fold>
  static Fold of(const Fold& fold) {
    return fold;
  }

  static RunningMode of(const ModeFold& fold) { return {fold}; }
  static RunningQuantile<QuantileFold> of(const QuantileFold& fold) { return {fold}; }

  static RunningQuantile<ApproxQuantileFold> of(const ApproxQuantileFold& fold)
    requires(!Merges)
  {
    return {fold};
  }

  static RunningApproxDistinct of(const ApproxDistinctFold& fold)
    requires(!Merges)
  {
    return {fold};
  }

  template <class Fold, int Power>
  static auto of(const InUnits<Fold, Power>& fold) {
    const Fold& inner = fold;
    return InUnits<decltype(of(inner)), Power>{of(inner)};
  }

  template <class Fold, class Filter>
  static auto of(const Skipping<Fold, Filter>& fold) {
    return Skipping<decltype(of(fold.fold)), Filter>{of(fold.fold)};
  }

  template <class Answer, class... Folds>
  static auto of(const AllFolds<Answer, Folds...>& fold) {
    return std::apply(
        [](const Folds&... folds) {
          using All = AllFolds<Answer, decltype(Running::of(folds))...>;
          return All{decltype(All::folds)(Running::of(folds)...)};
        },
        fold.folds);
  }

  template <class Fold>
  static auto of(const MergedFold<Fold>& fold) {
    auto inner = Running<true>::of(static_cast<const Fold&>(fold));
    return MergedFold<decltype(inner)>{std::move(inner)};
  }
};

}  // namespace mapside::detail
