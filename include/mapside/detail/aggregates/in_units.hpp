// InUnits: a fold of numbers that also takes Decimals. It computes with their units, which are
// exact integers, and only its answer is divided by the scale.
#pragma once

#include <cstddef>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "fold.hpp"

namespace mapside::detail {

// The state for the units of numbers of these scales. The scales keep others from merging with it.
template <class State, int... Scales>
struct Scaled {
  using mapside_state = Scaled;
  static constexpr int digits = (Scales + ...);

  template <class Other>
  static Scaled<Other, Scales...> like(Other other) {
    return {std::move(other)};
  }

  void write(Writer& out) const { out.write(units); }
  static Scaled read(Reader& in) { return {in.read<State>()}; }

  static std::string format_name() {
    return detail::name_with("scaled", {detail::format_name<State>(), std::to_string(Scales)...});
  }

  [[nodiscard]] std::size_t heap_bytes() const
    requires(!std::is_trivially_destructible_v<State>)
  {
    return Scale::weigh(units);
  }

  State units;
};

template <class State>
inline constexpr bool is_scaled = false;
template <class State, int... Scales>
inline constexpr bool is_scaled<Scaled<State, Scales...>> = true;

// An item is a number, or a tuple of them.
template <class Item>
struct Units {
  static constexpr bool scaled = is_decimal<Item>;

  template <class State>
  using StateFor = Scaled<State, decimal_scale<Item>>;

  MAPSIDE_ALWAYS_INLINE static auto of(const Item& item) noexcept {
    if constexpr (scaled) {
      return item.units;
    } else {
      return item;
    }
  }
};

template <class... Items>
struct Units<std::tuple<Items...>> {
  static constexpr bool scaled = (is_decimal<std::remove_cvref_t<Items>> || ...);

  template <class State>
  using StateFor = Scaled<State, decimal_scale<std::remove_cvref_t<Items>>...>;

  MAPSIDE_ALWAYS_INLINE static auto of(const std::tuple<Items...>& items) noexcept {
    return std::apply(
        [](const auto&... each) {
          return std::tuple(Units<std::remove_cvref_t<Items>>::of(each)...);
        },
        items);
  }
};

// The answer is in units to the given power: 2 for a variance, and 0 for a correlation.
template <class Fold, int Power = 1>
struct InUnits : Fold {
  template <class Item>
  static consteval Fault fault() {
    if constexpr (Units<Item>::scaled) {
      return Fold::template fault<decltype(Units<Item>::of(std::declval<const Item&>()))>();
    } else {
      return Fold::template fault<Item>();
    }
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE auto create(const Item& item) const {
    if constexpr (Units<Item>::scaled) {
      using State = decltype(Fold::create(Units<Item>::of(item)));
      return typename Units<Item>::template StateFor<State>{Fold::create(Units<Item>::of(item))};
    } else {
      return Fold::create(item);
    }
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE void add(State& state, const Item& item) const {
    if constexpr (is_scaled<State>) {
      Fold::add(state.units, Units<Item>::of(item));
    } else {
      Fold::add(state, item);
    }
  }

  template <class State>
  void merge(State& state, std::type_identity_t<State>&& later) const {
    if constexpr (is_scaled<State>) {
      Fold::merge(state.units, std::move(later.units));
    } else {
      Fold::merge(state, std::move(later));
    }
  }

  template <class Given, class State = std::remove_cvref_t<Given>>
  [[nodiscard]] auto finish(Given&& state) const {
    if constexpr (is_scaled<State>) {
      double one = 1;
      for (int digit = 0; digit < Power * State::digits; ++digit) one *= 10;
      auto answer = Fold::finish(std::forward<Given>(state).units);
      if constexpr (is_array<decltype(answer)>) {
        for (double& each : answer) each /= one;
        return answer;
      } else {
        return static_cast<double>(answer / one);
      }
    } else {
      using Answer = decltype(Fold::finish(std::forward<Given>(state)));
      return std::conditional_t<is_array<Answer>, Answer, double>(
          Fold::finish(std::forward<Given>(state)));
    }
  }

  template <Kind Made, class State, class... Parameters>
  [[nodiscard]] auto open(Sealed<Made, State, Parameters...> sealed) const {
    if constexpr (is_scaled<State>) {
      return State::like(Fold::open(Sealed<Made, decltype(State::units), Parameters...>{
          sealed.parameters, std::move(sealed.body.units)}));
    } else {
      return Fold::open(std::move(sealed));
    }
  }
};

}  // namespace mapside::detail
