// live: running totals by key, which any thread may add to and read at any time.
//
//   auto stats = live<std::string, double>(agg::all(agg::count(), agg::mean()));
//   stats.add(route, seconds);
//   const auto last_minute = stats.take();
//
// An add that has returned is in every later lookup, snapshot and take, and each record is taken
// once. One thread's values for a key merge in its order. If add(key, value) throws, only that
// record is lost; if another member throws, nothing has changed. A callback that calls the same
// object gets std::logic_error. docs/aggregates.md has the details.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include "aggregates.hpp"
#include "detail/live/store.hpp"

namespace mapside {

// Move-only. Moving, assigning or destroying it must not overlap another call, and one that was
// moved from may only be assigned or destroyed.
template <class K, class V, detail::IsAggregate A>
class Live {
  using Key = detail::Owned<K>;
  using Value = detail::Owned<V>;
  using Store = detail::LiveStore<Key, Value, A>;
  static_assert(detail::check_live<Key, Value, A>());

 public:
  explicit Live(A aggregate) : store_(std::make_unique<Store>(std::move(aggregate))) {}

  // A view is copied only for a key that is new to the thread's table.
  template <class Q = detail::Braced<K>, class W = detail::Braced<V>>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, W&& value) {
    if constexpr (detail::can_hand_over<Q, W, K, V>)
      detail::hand_over<V, Key>(store(), std::forward<Q>(key), std::forward<W>(value));
  }

  // All of the records or none, combined on every CPU. Their values are Vs, or else the states
  // that agg::partial made of Vs.
  template <Input In>
  void add(In&& records) {
    if constexpr (detail::Misused<In>) {
      return;
    } else if constexpr (detail::IsPushed<In>) {
      static_assert(detail::always_false<In>,
                    "a Live cannot take mapside::pushed: call add(key, value) for each record");
    } else if constexpr (!detail::Related<detail::KeyOf<In>, Key>) {
      static_assert(detail::always_false<In>,
                    "the input's keys do not convert to the Live's: convert them with "
                    "mapside::keyed");
    } else if constexpr (detail::converts_whole<detail::KeyOf<In>, Key>) {
      add_input<detail::Owned<detail::ValueOf<In>>>(std::forward<In>(records));
    }
  }

  // A std::optional of the key's answer so far.
  template <detail::LookupFor<Key> Q = detail::Braced<Key>>
  [[nodiscard]] auto lookup(const Q& key) const {
    return store().lookup(detail::unbraced(key));
  }

  // An in-memory result of every key's answer so far.
  [[nodiscard]] auto snapshot() const { return store().snapshot(); }

  // The same, and those keys start afresh.
  auto take() {
    return take([](const Key& /*key*/) { return true; });
  }

  // Only the keys with is_closed(key), which is asked once for each key that is held.
  template <class IsClosed>
  auto take(const IsClosed& is_closed) {
    if constexpr (std::predicate<const IsClosed&, const Key&>) {
      return store().take(is_closed);
    } else {
      static_assert(detail::always_false<IsClosed>,
                    "take needs a const-callable (not mutable) function of the key that returns "
                    "bool");
    }
  }

 private:
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Store& store() const noexcept {
    detail::debug_check(store_ != nullptr, "this Live was moved from");
    return *store_;
  }

  template <class Given, class In>
  void add_input(In&& records) {
    constexpr bool converts = detail::Related<Given, Value>;
    if constexpr (std::same_as<Given, Value>) {
      store().add_values(std::forward<In>(records));
    } else if constexpr (std::same_as<Given, StateOf<A, Value>>) {
      static_assert(!converts,
                    "these could be values or this aggregate's states: convert values to V with "
                    "mapside::keyed, or make the combiner a struct");
      store().add_states(std::forward<In>(records));
    } else if constexpr (converts) {
      if constexpr (detail::converts_whole<Given, Value>)
        store().add_values(std::forward<In>(records));
    } else {
      static_assert(detail::always_false<In>,
                    "add(records) needs values that convert to V, or the states that agg::partial "
                    "makes with this Live's aggregate and V");
    }
  }

  std::unique_ptr<Store> store_;
};

// An empty Live for records (K, V).
template <class K, class V, detail::IsAggregate A>
[[nodiscard]] auto live(A aggregate) {
  if constexpr (detail::check_live<detail::Owned<K>, detail::Owned<V>, A>())
    return Live<K, V, A>(std::move(aggregate));
}

}  // namespace mapside
