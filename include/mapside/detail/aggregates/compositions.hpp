// Folds that are made of other folds.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../combine_by_key.hpp"
#include "../base/attributes.hpp"
#include "../input/callbacks.hpp"
#include "../keys/key_forms.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "fold.hpp"
#include "into.hpp"
#include "takes.hpp"

namespace mapside::detail {

template <class Fold, class Item>
using FoldState = decltype(std::declval<const Fold&>().create(std::declval<Item>()));
template <class Fold, class State>
using FoldAnswer = decltype(std::declval<const Fold&>().finish(std::declval<State>()));

// A filter says which items a fold skips: may_skip<Item>, keeps(item), and unwrap(item) for what
// the fold then sees. Unless it filters `always`, the fold's own states must not be optionals.

// Skips an item that is null.
struct NullItem {
  static constexpr bool always = false;

  template <class Item>
  static constexpr bool may_skip = Nullable<Owned<Item>>;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static bool keeps(const Item& item) {
    return !detail::is_null_value(item);
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) unwrap(Item&& item) {
    if constexpr (Optional<std::remove_cvref_t<Item>>) {
      return *std::forward<Item>(item);
    } else {
      return std::forward<Item>(item);
    }
  }
};

// Skips a tuple of two whose first element is null, or with `Either`, whose second is.
template <bool Either>
struct NullElement {
  static constexpr bool always = false;

  template <class Item>
  static constexpr bool may_skip = NullItem::may_skip<std::tuple_element_t<0, Item>> ||
                                   (Either && NullItem::may_skip<std::tuple_element_t<1, Item>>);

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static bool keeps(const Item& item) {
    return NullItem::keeps(std::get<0>(item)) && (!Either || NullItem::keeps(std::get<1>(item)));
  }

  // NOLINTBEGIN(bugprone-use-after-move): each element is forwarded once.
  template <class Item>
  MAPSIDE_ALWAYS_INLINE static auto unwrap(Item&& item) {
    if constexpr (Either) {
      return std::forward_as_tuple(NullItem::unwrap(std::get<0>(std::forward<Item>(item))),
                                   NullItem::unwrap(std::get<1>(std::forward<Item>(item))));
    } else {
      return std::forward_as_tuple(NullItem::unwrap(std::get<0>(std::forward<Item>(item))),
                                   std::get<1>(std::forward<Item>(item)));
    }
  }
  // NOLINTEND(bugprone-use-after-move)
};

// Skips what TakeIf left out.
struct LeftOut {
  static constexpr bool always = true;

  template <class Item>
  static constexpr bool may_skip = true;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static bool keeps(const Item& item) noexcept {
    return item.has_value();
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) unwrap(Item&& item) noexcept {
    return std::get<0>(*std::forward<Item>(item));
  }
};

// Where items may be skipped, the state is an optional of the fold's, and so is the answer unless
// it is already one or has an empty form. Elsewhere this adds nothing.
template <class Fold, class Filter = NullItem>
struct Skipping {
  static constexpr bool answers_empty = Fold::answers_empty;

  template <class T>
  static consteval bool can_open() {
    if constexpr (Optional<T>) {
      return Fold::template opens<typename T::value_type>;
    } else {
      return !Filter::always && Fold::template opens<T>;
    }
  }

  template <class T>
  static constexpr bool opens = can_open<T>();

  template <class Item>
  static consteval Fault fault() {
    if constexpr (Filter::template may_skip<Item>) {
      return Fold::template fault<
          std::remove_cvref_t<decltype(Filter::unwrap(std::declval<Item>()))>>();
    } else {
      return Fold::template fault<Item>();
    }
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE auto create(Item&& item) const {
    if constexpr (Filter::template may_skip<std::remove_cvref_t<Item>>) {
      using State = std::optional<FoldState<Fold, decltype(Filter::unwrap(std::declval<Item>()))>>;
      if (!Filter::keeps(item)) return State();
      return State(std::in_place, fold.create(Filter::unwrap(std::forward<Item>(item))));
    } else {
      return fold.create(std::forward<Item>(item));
    }
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE void add(State& state, Item&& item) const {
    if constexpr (Optional<State>) {
      if (!Filter::keeps(item)) return;
      if (state) [[likely]] {
        fold.add(*state, Filter::unwrap(std::forward<Item>(item)));
      } else {
        state.emplace(fold.create(Filter::unwrap(std::forward<Item>(item))));
      }
    } else {
      fold.add(state, std::forward<Item>(item));
    }
  }

  template <class State>
  void merge(State& state, std::type_identity_t<State>&& later) const {
    if constexpr (!Optional<State>) {
      fold.merge(state, std::move(later));
    } else if (later && state) {
      fold.merge(*state, std::move(*later));
    } else if (later) {
      state.emplace(std::move(*later));
    }
  }

  template <class Given, class State = std::remove_cvref_t<Given>>
  [[nodiscard]] auto finish(Given&& state) const {
    if constexpr (Optional<State>) {
      using Plain = FoldAnswer<Fold, typename State::value_type>;
      using Answer =
          std::conditional_t<answers_empty || Optional<Plain>, Plain, std::optional<Plain>>;
      return state ? Answer(fold.finish(*std::forward<Given>(state))) : Answer();
    } else {
      return fold.finish(std::forward<Given>(state));
    }
  }

  template <class State>
  [[nodiscard]] auto seal(State state) const {
    if constexpr (Optional<State>) {
      std::optional<decltype(fold.seal(std::move(*state)))> sealed;
      if (state) sealed.emplace(fold.seal(std::move(*state)));
      return sealed;
    } else {
      return fold.seal(std::move(state));
    }
  }

  template <class T>
  [[nodiscard]] auto open(T sealed) const {
    if constexpr (Optional<T>) {
      std::optional<decltype(fold.open(std::move(*sealed)))> state;
      if (sealed) state.emplace(fold.open(std::move(*sealed)));
      return state;
    } else {
      return fold.open(std::move(sealed));
    }
  }

  Fold fold;
};

// Items and states are tuples with an element for each fold. The answer is an Answer, or for void
// a tuple.
template <class Answer, class... Folds>
struct AllFolds {
  static constexpr bool answers_empty = false;
  using Indices = std::index_sequence_for<Folds...>;

  template <class T>
  static consteval bool can_open() {
    if constexpr (is_instance<T, std::tuple>) {
      return can_open_each(static_cast<T*>(nullptr));
    } else {
      return false;
    }
  }

  template <class... Ts>
  static consteval bool can_open_each(std::tuple<Ts...>* /*tag*/) {
    if constexpr (sizeof...(Ts) == sizeof...(Folds)) {
      return (Folds::template opens<Ts> && ...);
    } else {
      return false;
    }
  }

  template <class T>
  static constexpr bool opens = can_open<T>();

  template <class Item>
  static consteval Fault fault() {
    return fault_among(static_cast<Item*>(nullptr));
  }

  template <class... Items>
  static consteval Fault fault_among(std::tuple<Items...>* /*tag*/) {
    constexpr Fault fault =
        detail::first_fault({Folds::template fault<std::remove_cvref_t<Items>>()...});
    if constexpr (fault != Fault::none || std::is_void_v<Answer>) {
      return fault;
    } else {
      return detail::into_fault<Answer, FoldAnswer<Folds, FoldState<Folds, Items>>...>();
    }
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE auto create(Item&& item) const {
    return create_each(std::forward<Item>(item), Indices{});
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE void add(State& state, Item&& item) const {
    add_each(state, std::forward<Item>(item), Indices{});
  }

  template <class State>
  void merge(State& state, std::type_identity_t<State>&& later) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (std::get<I>(folds).merge(std::get<I>(state), std::move(std::get<I>(later))), ...);
    }(Indices{});
  }

  template <class Given, class State = std::remove_cvref_t<Given>>
  [[nodiscard]] auto finish(Given&& state) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using Tuple = std::tuple<FoldAnswer<Folds, std::tuple_element_t<I, State>>...>;
      return std::conditional_t<std::is_void_v<Answer>, Tuple, Answer>{
          // NOLINTNEXTLINE(bugprone-use-after-move): each element is forwarded once.
          std::get<I>(folds).finish(std::get<I>(std::forward<Given>(state)))...};
    }(Indices{});
  }

  template <class State>
  [[nodiscard]] auto seal(State state) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return AllFolds::tuple_of(std::get<I>(folds).seal(std::move(std::get<I>(state)))...);
    }(Indices{});
  }

  template <class T>
  [[nodiscard]] auto open(T sealed) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return AllFolds::tuple_of(std::get<I>(folds).open(std::move(std::get<I>(sealed)))...);
    }(Indices{});
  }

  template <class... Ts>
  static std::tuple<Ts...> tuple_of(Ts&&... elements) {
    return std::tuple<Ts...>(std::forward<Ts>(elements)...);
  }

  // NOLINTBEGIN(bugprone-use-after-move): each element is forwarded once.
  template <class Item, std::size_t... I>
  MAPSIDE_ALWAYS_INLINE auto create_each(Item&& item, std::index_sequence<I...> /*indices*/) const {
    return std::tuple<FoldState<Folds, decltype(std::get<I>(std::declval<Item>()))>...>{
        std::get<I>(folds).create(std::get<I>(std::forward<Item>(item)))...};
  }

  template <class State, class Item, std::size_t... I>
  MAPSIDE_ALWAYS_INLINE void add_each(State& state, Item&& item,
                                      std::index_sequence<I...> /*indices*/) const {
    (std::get<I>(folds).add(std::get<I>(state), std::get<I>(std::forward<Item>(item))), ...);
  }
  // NOLINTEND(bugprone-use-after-move)

  std::tuple<Folds...> folds;
};

// The answer is the sealed state.
template <class Fold>
struct PartialFold : Fold {
  static constexpr bool answers_empty = false;

  template <class State>
  [[nodiscard]] auto finish(State state) const {
    return this->seal(std::move(state));
  }
};

// The items are sealed states.
template <class Fold>
struct MergedFold : Fold {
  template <class Item>
  static consteval Fault fault() {
    return Fold::template opens<Item> ? Fault::none : Fault::not_state;
  }

  template <class Item>
  auto create(Item&& item) const {
    return this->open(detail::own<std::remove_cvref_t<Item>>(std::forward<Item>(item)));
  }

  template <class State, class Item>
  void add(State& state, Item&& item) const {
    this->merge(state, create(std::forward<Item>(item)));
  }
};

// Loses to a call operator that takes its argument as an rvalue, and beats one that takes it as
// const&. Simply trying a generic function on a const argument would be a hard error.
template <class F, class State>
struct RivalOf : F {
  using F::operator();
  RivalOf* operator()(const State&& state) const;
};

template <class F, class State>
concept OnlyReads = (!std::is_class_v<F> || requires {
                      requires !std::is_final_v<F>;
                      requires std::same_as<std::invoke_result_t<const RivalOf<F, State>&, State>,
                                            RivalOf<F, State>*>;
                    }) && std::is_invocable_v<const F&, const State&>;

// A user's finish, whose answer outlives the state that it is given.
template <class Finish>
struct OwningFinish {
  template <class State>
  auto operator()(State state) const {
    return of(std::move(state));
  }

  // A state that must stay is copied, unless the function only reads it.
  template <class Given, class State = std::remove_cvref_t<Given>>
  auto of(Given&& state) const {
    using Answer = KeptResult<Maker::finish, std::invoke_result_t<const Finish&, State>,
                              AllOf<TypeList<State>, EndingWith<std::remove_cvref_t<Finish>>>>;
    if constexpr (!requires {
                    requires !std::is_reference_v<Given> ||
                                 OnlyReads<std::remove_cvref_t<Finish>, State>;
                  }) {
      return of(State(state));
    } else if constexpr (std::same_as<std::invoke_result_t<const Finish&, Given>, Answer>) {
      return detail::invoke(finish, std::forward<Given>(state));
    } else {
      return detail::own<Answer>(detail::invoke(finish, std::forward<Given>(state)));
    }
  }

  Finish finish;
};

// A user's agg::Aggregate as a fold of whole values. Its combiner is its own sealed state.
template <class A>
struct CustomFold {
  using Create = decltype(A::create);
  using MergeCombiners = decltype(A::merge_combiners);

  template <class V>
  using State = typename decltype(detail::combiner_type<Deduce, V, Create>())::type;

  static constexpr bool answers_empty = false;

  template <class T>
  static constexpr bool opens = Accepts<MergeCombiners, T, T&&> || Accepts<MergeCombiners, T, T&>;

  template <class V>
  static consteval Fault fault() {
    return Functions<V, State<V>, Create, decltype(A::merge_value), MergeCombiners>::check()
               ? Fault::none
               : Fault::reported;
  }

  template <class Item, class V = std::remove_cvref_t<Item>>
  MAPSIDE_ALWAYS_INLINE State<V> create(Item&& item) const {
    return detail::create_from<V, State<V>>(aggregate.create, std::forward<Item>(item));
  }

  template <class C, class Item>
  MAPSIDE_ALWAYS_INLINE void add(C& state, Item&& item) const {
    detail::merge_into<std::remove_cvref_t<Item>>(aggregate.merge_value, state,
                                                  std::forward<Item>(item));
  }

  template <class C>
  void merge(C& state, std::type_identity_t<C>&& later) const {
    detail::merge_into<C>(aggregate.merge_combiners, state, std::move(later));
  }

  template <class C>
  [[nodiscard]] auto finish(C&& state) const {
    return OwningFinish<const decltype(A::finish)&>{aggregate.finish}.of(std::forward<C>(state));
  }

  template <class C>
  static C seal(C state) {
    return state;
  }

  template <class C>
  static C open(C state) {
    return state;
  }

  A aggregate;
};

// A copy of it would share what a merge changes.
struct AnySharedState {
  template <class T>
  static constexpr bool holds = is_instance<T, std::shared_ptr> &&
                                requires { requires !std::is_const_v<typename T::element_type>; };
};

template <class Fold, class V>
inline constexpr bool shares_state = false;
template <template <class...> class Composition, class... Parts, class V>
inline constexpr bool shares_state<Composition<Parts...>, V> = (shares_state<Parts, V> || ...);
template <class A, class V>
inline constexpr bool shares_state<CustomFold<A>, V> = requires {
  requires Accepts<decltype(A::create), V>;
  requires detail::any_part<AnySharedState, typename CustomFold<A>::template State<V>, V>();
};

}  // namespace mapside::detail
