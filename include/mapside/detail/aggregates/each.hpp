// EachFold: an aggregate for each position of a std::vector or std::array.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../engine/meter.hpp"
#include "../keep/views.hpp"
#include "../meta/shapes.hpp"
#include "compositions.hpp"
#include "ready_made.hpp"
#include "taken_input.hpp"

namespace mapside::detail {

template <class State>
struct Position {
  State state;
};

template <class State>
inline constexpr bool settles<std::vector<Position<State>>> = settles<State>;

template <class Take, class Fold>
struct EachFold {
  static constexpr bool answers_empty = true;

  template <class T>
  static constexpr bool opens = requires {
    requires is_instance<T, std::vector> && Fold::template opens<typename T::value_type>;
  };

  template <class Item>
  static consteval Fault fault() {
    if constexpr (!Sequence<Item>) {
      return Fault::not_sequence;
    } else {
      using V = Owned<typename Item::value_type>;
      if constexpr (detail::fault_of<Take, Fold, V>() != Fault::none) {
        return detail::fault_of<Take, Fold, V>();
      } else {
        using Ending = AllOf<TypeList<V>, typename Take::Ending>;
        return outlives<Maker::input, StoredItem<Take, V>, Ending> ? Fault::none : Fault::reported;
      }
    }
  }

  template <class Item>
  auto create(const Item& item) const {
    using Element = typename Item::value_type;
    std::vector<Position<FoldState<Fold, decltype(taken(std::declval<const Element&>()))>>> states;
    extend(states, item);
    return states;
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE void add(State& states, const Item& item) const {
    auto position = states.begin();
    const auto end = states.end();
    for (const typename Item::value_type& element : item) {
      if (position == end) [[unlikely]]
        return extend(states, item);
      fold.add(position++->state, taken(element));
    }
  }

  template <class State>
  void merge(State& states, std::type_identity_t<State>&& later) const {
    for (std::size_t i = 0; i < later.size(); ++i) {
      if (i == states.size()) {
        states.push_back(std::move(later[i]));
      } else {
        fold.merge(states[i].state, std::move(later[i].state));
      }
    }
  }

  template <class Given>
  [[nodiscard]] auto finish(Given&& states) const {
    return transformed(states, [&](auto& position) {
      return fold.finish(detail::move_if<!std::is_reference_v<Given>>(position.state));
    });
  }

  template <class State>
  [[nodiscard]] auto seal(State states) const {
    return transformed(states,
                       [&](auto& position) { return fold.seal(std::move(position.state)); });
  }

  template <class T>
  [[nodiscard]] auto open(T sealed) const {
    return transformed(sealed, [&](auto&& each) {
      // NOLINTNEXTLINE(bugprone-move-forwarding-reference): `sealed` ends here.
      auto state = fold.open(static_cast<typename T::value_type>(std::move(each)));
      return Position<decltype(state)>{std::move(state)};
    });
  }

  template <class Element>
  MAPSIDE_ALWAYS_INLINE decltype(auto) taken(const Element& element) const {
    return detail::take_from<Owned<Element>, true>(take, element);
  }

  // Adds the positions that have no state yet.
  template <class State, class Item>
  MAPSIDE_NOINLINE void extend(State& states, const Item& item) const {
    states.reserve(item.size());
    while (states.size() < item.size()) {
      const typename Item::value_type& element = item[states.size()];
      states.push_back({fold.create(taken(element))});
    }
  }

  template <class Vector, class F>
  static auto transformed(Vector& given, const F& function) {
    std::vector<decltype(function(given[0]))> made;
    made.reserve(given.size());
    for (auto&& each : given) made.push_back(function(each));
    return made;
  }

  Take take;
  Fold fold;
};

}  // namespace mapside::detail
