// Running::of(fold): a fold with the same answers, for a caller that wants one after each item.
//
// Most folds are that already. Those whose finish goes through the whole state get another here,
// which keeps the answer at hand. Their states are never sealed.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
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
#include "each.hpp"
#include "hyperloglog.hpp"
#include "in_units.hpp"
#include "quantiles.hpp"

namespace mapside::detail {

struct RunningMode : ModeFold {
  template <class T>
  struct State {
    template <class Item>
    void add(const Item& item, std::uint64_t count) {
      const auto found = values.add(item, count);
      const Frequency seen = found.payload();
      if (!seen.beats(most)) return;
      if (seen.arrival != most.arrival) mode.emplace(found.value());
      most = seen;
    }

    void add(const Frequencies<T>& later) {
      later.for_each([&](const T& value, std::uint64_t count) { add(value, count); });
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
    state.add(item, 1);
  }

  template <class T>
  static void merge(State<T>& state, State<T>&& later) {
    state.add(later.values);
  }

  template <class T>
  [[nodiscard]] State<T> open(Sealed<Kind::mode, Frequencies<T>> sealed) const {
    State<T> state;
    state.add(ModeFold::open(std::move(sealed)));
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

template <class Answer>
struct RunningQuantile : QuantileFold<Answer> {
  static constexpr std::size_t count = Fractions<Answer>::count;

  template <class T>
  [[nodiscard]] std::array<TwoHeaps<T>, count> create(T value) const {
    std::array<TwoHeaps<T>, count> heaps;
    add(heaps, value);
    return heaps;
  }

  template <class T>
  void add(std::array<TwoHeaps<T>, count>& heaps, std::type_identity_t<T> value) const {
    for (std::size_t i = 0; i < count; ++i) heaps[i].add(value, this->fractions.each[i]);
  }

  template <class State>
  void merge(State& heaps, std::type_identity_t<State>&& later) const {
    for (std::size_t i = 0; i < count; ++i) heaps[i].merge(later[i], this->fractions.each[i]);
  }

  template <Kind Made, class T, class Stored>
  [[nodiscard]] auto open(Sealed<Made, Sample<T>, Stored> sealed) const {
    std::array<TwoHeaps<T>, count> heaps;
    const Sample<T> sample = QuantileFold<Answer>::open(std::move(sealed));
    for (const T value : sample.values) add(heaps, value);
    return heaps;
  }

  template <class State>
  [[nodiscard]] Answer finish(const State& heaps) const noexcept {
    auto answers = this->fractions.each;
    for (std::size_t i = 0; i < count; ++i) answers[i] = heaps[i].quantile(answers[i]);
    return Fractions<Answer>::answer(answers);
  }
};

template <class Answer>
struct RunningApproxQuantile : ApproxQuantileFold<Answer> {
  static constexpr std::size_t count = Fractions<Answer>::count;

  struct Finger {
    std::int64_t bucket = 0;
    std::uint64_t before = 0;  // The values in the buckets before it.
  };

  // A sketch's buckets in order, with a finger on each quantile's.
  struct Histogram {
    std::map<std::int64_t, std::uint64_t> counts;
    std::array<Finger, count> fingers{};
    std::uint64_t total = 0;
  };

  template <class T>
  [[nodiscard]] Histogram create(T value) const {
    Histogram state;
    add(state, value);
    return state;
  }

  template <class T>
  void add(Histogram& state, T value) const {
    add_all(state,
            std::array{std::pair(
                DdSketch<double>::bucket_of(static_cast<double>(value), this->precision_), 1U)});
  }

  void merge(Histogram& state, Histogram&& later) const { add_all(state, later.counts); }

  template <class Stored>
  [[nodiscard]] Histogram open(Stored sealed) const {
    Histogram state;
    add_all(state, ApproxQuantileFold<Answer>::open(std::move(sealed)).sorted_buckets());
    return state;
  }

  [[nodiscard]] Answer finish(const Histogram& state) const {
    auto answers = this->fractions_.each;
    for (std::size_t i = 0; i < count; ++i) {
      const QuantilePosition position(answers[i], state.total);
      const auto low = state.counts.find(state.fingers[i].bucket);
      const bool straddles =
          position.weight != 0 && state.fingers[i].before + low->second == position.index + 1;
      answers[i] = detail::interpolate(
          DdSketch<double>::value_of(low->first, this->precision_),
          DdSketch<double>::value_of((straddles ? std::next(low) : low)->first, this->precision_),
          position.weight);
    }
    return Fractions<Answer>::answer(answers);
  }

 private:
  template <class Buckets>
  void add_all(Histogram& state, const Buckets& buckets) const {
    for (const auto& [index, values] : buckets) {
      state.counts[index] += values;
      for (Finger& finger : state.fingers) {
        if (state.total == 0) finger.bucket = index;
        if (index < finger.bucket) finger.before += values;
      }
      state.total += values;
    }
    for (std::size_t i = 0; i < count; ++i) {
      auto& [bucket, before] = state.fingers[i];
      const std::uint64_t wanted = QuantilePosition(this->fractions_.each[i], state.total).index;
      auto at = state.counts.find(bucket);
      while (wanted < before) before -= (--at)->second;
      while (wanted - before >= at->second) before += at++->second;
      bucket = at->first;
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

// With Merges the items are states. A HyperLogLog then goes through its registers, which are
// bounded.
template <bool Merges>
struct Running {
  template <class Fold>
  static Fold of(const Fold& fold) {
    return fold;
  }

  static RunningMode of(const ModeFold& fold) { return {fold}; }

  template <class Answer>
  static RunningQuantile<Answer> of(const QuantileFold<Answer>& fold) {
    return {fold};
  }

  template <class Answer>
  static RunningApproxQuantile<Answer> of(const ApproxQuantileFold<Answer>& fold) {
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

  template <class Take, class Fold>
  static auto of(const EachFold<Take, Fold>& fold) {
    return EachFold<Take, decltype(of(fold.fold))>{fold.take, of(fold.fold)};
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
