// Steps: an aggregate's four functions, called so that an exception spoils no state that is held.
//
// An operation drops its states when a callback throws, so a callback may leave one in ruins. Here
// merge and finish get copies. So does merge_value if it is known to consume its state; and if it
// works in place, the state's small plain parts are put back.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../aggregates.hpp"

namespace mapside::detail {

// Whether adding a V moves from the fold's state, or merges into it. It looks into compositions.
template <class Fold, class V>
inline constexpr bool consumes_state = false;
template <template <class...> class Composition, class... Parts, class V>
inline constexpr bool consumes_state<Composition<Parts...>, V> = (consumes_state<Parts, V> || ...);
template <class Fold, class V>
inline constexpr bool consumes_state<MergedFold<Fold>, V> = true;
template <class A, class V>
inline constexpr bool consumes_state<CustomFold<A>, V> =
    Accepts<decltype(A::merge_value), V, typename CustomFold<A>::template State<V>&&> &&
    !std::is_trivially_move_constructible_v<typename CustomFold<A>::template State<V>>;

// The parts of a state that are cheap to copy for each record. Where nothing can throw, the
// compiler drops the copy.
template <class State>
struct Backup {
  MAPSIDE_ALWAYS_INLINE explicit Backup(const State& /*state*/) noexcept {}
  void restore(State& /*state*/) const noexcept {}
};

template <class State>
concept SmallAndPlain = std::is_trivially_copy_constructible_v<State> &&
                        std::is_trivially_destructible_v<State> && sizeof(State) <= 128;

template <SmallAndPlain State>
struct Backup<State> {
  MAPSIDE_ALWAYS_INLINE explicit Backup(const State& state) noexcept : saved(state) {}
  // Not by assignment, which a state need not have.
  void restore(State& state) const noexcept { std::construct_at(std::addressof(state), saved); }

  State saved;
};

template <class... Parts>
  requires(!SmallAndPlain<std::tuple<Parts...>> && (std::is_object_v<Parts> && ...))
struct Backup<std::tuple<Parts...>> {
  MAPSIDE_ALWAYS_INLINE explicit Backup(const std::tuple<Parts...>& state) noexcept
      : parts(std::make_from_tuple<std::tuple<Backup<Parts>...>>(state)) {}

  void restore(std::tuple<Parts...>& state) const noexcept {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (std::get<I>(parts).restore(std::get<I>(state)), ...);
    }(std::index_sequence_for<Parts...>{});
  }

  std::tuple<Backup<Parts>...> parts;
};

// The state of agg::where(keep, agg::all(...)).
template <class... Parts>
  requires(!SmallAndPlain<std::optional<std::tuple<Parts...>>>)
struct Backup<std::optional<std::tuple<Parts...>>> {
  using State = std::optional<std::tuple<Parts...>>;

  MAPSIDE_ALWAYS_INLINE explicit Backup(const State& state) noexcept {
    if (state) inner.emplace(*state);
  }

  void restore(State& state) const noexcept {
    if (inner && state) inner->restore(*state);
  }

  std::optional<Backup<std::tuple<Parts...>>> inner;
};

template <class A, class V>
using LiveState = typename decltype(detail::combiner_type<Deduce, V, decltype(A::create)>())::type;

template <class A, class V>
using LiveFunctions = Functions<V, LiveState<A, V>, decltype(A::create), decltype(A::merge_value),
                                decltype(A::merge_combiners)>;

template <class Key, class V, class A>
consteval bool check_live() {
  if constexpr (!detail::check_key<Key, true>()) {
    return false;
  } else if constexpr (!detail::check_aggregate<detail::aggregate_fault<A, V>()>()) {
    return false;
  } else if constexpr (!LiveFunctions<A, V>::check()) {
    return false;
  } else {
    constexpr bool copyable = Copyable<Key> && Copyable<LiveState<A, V>>;
    static_assert(copyable,
                  "live works on copies, so that a failure loses nothing: give the key and the "
                  "aggregate's combiner a copy constructor");
    static_assert(!shares_state<FoldOf<A>, V>,
                  "live works on copies of a combiner, which must not share what they change: hold "
                  "the data by value, or in a std::shared_ptr<const T>");
    return copyable && key_outlives<Key, HandedOver::Ending> &&
           outlives<Maker::input, StoredItem<TakeOf<A>, V>, ItemEnding<TakeOf<A>, V, HandedOver>>;
  }
}

template <class A, class V>
class Steps {
  using Finish = std::conditional_t<is_instance<A, ReadyMade>, const decltype(A::finish)&,
                                    OwningFinish<const decltype(A::finish)&>>;

 public:
  using State = LiveState<A, V>;
  using Answer = std::invoke_result_t<Finish, State>;

  explicit Steps(A aggregate) : aggregate_(std::move(aggregate)) {}

  [[nodiscard]] const A& aggregate() const noexcept { return aggregate_; }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE State create(Value&& value) const {
    return detail::create_from<V, State>(aggregate_.create, std::forward<Value>(value));
  }

  template <class Value>
  MAPSIDE_ALWAYS_INLINE void add(State& held, Value&& value) const {
    if constexpr (consumes()) {
      State next(std::as_const(held));
      add_to_spare(next, std::forward<Value>(value));
      held = std::move(next);
    } else {
      const Backup<State> backup(held);
      try {
        add_to_spare(held, std::forward<Value>(value));
      } catch (...) {
        backup.restore(held);
        throw;
      }
    }
  }

  // A spare state is one that is dropped if this throws.
  template <class Value>
  MAPSIDE_ALWAYS_INLINE void add_to_spare(State& spare, Value&& value) const {
    detail::merge_into<V>(aggregate_.merge_value, spare, std::forward<Value>(value));
  }

  void merge(State& spare, State later) const {
    detail::merge_into<State>(aggregate_.merge_combiners, spare, std::move(later));
  }

  [[nodiscard]] Answer finish(State state) const {
    const Finish finish_state{aggregate_.finish};
    return finish_state(std::move(state));
  }

 private:
  static consteval bool consumes() {
    if constexpr (is_instance<A, ReadyMade>) {
      return consumes_state<FoldOf<A>, V>;
    } else {
      return consumes_state<CustomFold<A>, V>;
    }
  }

  A aggregate_;
};

}  // namespace mapside::detail
