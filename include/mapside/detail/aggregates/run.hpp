// Runs an aggregate, shuffling either what it takes of each value or the values, whichever is less.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../combine_by_key.hpp"
#include "../../inputs.hpp"
#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "compositions.hpp"
#include "each.hpp"
#include "ready_made.hpp"
#include "shared_projection.hpp"
#include "taken_input.hpp"

namespace mapside::detail {

template <template <class...> class Wanted, class Fold>
inline constexpr bool has_fold = false;
template <template <class...> class Wanted, template <class...> class Fold, class... Parts>
inline constexpr bool has_fold<Wanted, Fold<Parts...>> =
    is_instance<Fold<Parts...>, Wanted> || (has_fold<Wanted, Parts> || ...);

// A user's aggregate must be given the very type that it was made for.
template <class Fold>
inline constexpr bool has_custom_fold = has_fold<CustomFold, Fold>;

// A fold in the place of callbacks.hpp's Functions. It takes items in any form, where those would
// first copy each into an Item.
template <class Item, class Fold>
struct FoldFunctions {
  using Value = Item;
  using Combiner = FoldState<Fold, Item>;

  static constexpr bool takes_views = is_viewable<Item> && !has_custom_fold<Fold>;

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE Combiner create(Arg&& item) const {
    return fold.create(std::forward<Arg>(item));
  }

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE void merge_value(Combiner& state, Arg&& item) const {
    fold.add(state, std::forward<Arg>(item));
  }

  void merge_combiners(Combiner& state, Combiner&& later) const {
    fold.merge(state, std::move(later));
  }

  Fold fold;
};

template <class T>
consteval bool only_numbers() {
  if constexpr (Optional<T>) {
    return detail::only_numbers<typename T::value_type>();
  } else if constexpr (Product<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::only_numbers<std::tuple_element_t<I, T>>() && ...);
    }(indices_of<T>);
  } else {
    return std::is_arithmetic_v<T>;
  }
}

// Beyond memory, a value that is no larger than its item may still be one that cannot be stored.
// An item that refers into its value must be taken from the caller's own, and not from a copy.
template <class Take, class Fold, class In, class Where, class V = ValueOf<In>>
consteval bool shuffles_values() {
  if constexpr (ValuesDangle<In> ||
                leads_into<StoredItem<Take, V>, AllOf<TypeList<V>, typename Take::Ending>>) {
    return false;
  } else if constexpr (Take::whole) {
    // A fold's items go through blocks as bytes, where other callbacks need them kept whole.
    return !(std::same_as<V, std::string> || std::same_as<V, std::string_view> ||
             (ByteVector<V> && has_fold<EachFold, Fold>)) ||
           has_custom_fold<Fold>;
  } else {
    return sizeof(V) <= sizeof(StoredItem<Take, V>) && !std::same_as<Take, TakeNothing> &&
           (std::same_as<Where, InMemory> ? std::is_trivially_copy_constructible_v<V>
                                          : detail::only_numbers<V>());
  }
}

template <class A, class Given = decltype(A::finish)>
using FinishOf = std::conditional_t<std::same_as<Given, Identity> || is_instance<A, ReadyMade>,
                                    Given, OwningFinish<Given>>;

template <class In, class A, class P, class Where>
auto aggregate_values(In& records, A aggregate, P partitioner, const Where& place) {
  using V = ValueOf<In>;
  using Finish = FinishOf<A>;
  using State = typename decltype(detail::combiner_type<Deduce, V, decltype(A::create)>())::type;
  using Answer =
      std::remove_cvref_t<decltype(std::declval<const Finish&>()(std::declval<State>()))>;
  return detail::combine<KeyOf<In>, V, State, In>(
      records, std::move(aggregate.create), std::move(aggregate.merge_value),
      std::move(aggregate.merge_combiners),
      OneRow<Answer, Finish>{Finish{std::move(aggregate.finish)}}, std::move(partitioner), true,
      place);
}

template <class Item, class In, class Fold, class P, class Where>
auto fold_items(In items, const Fold& fold, P partitioner, const Where& place) {
  using State = FoldState<Fold, Item>;
  using Row = OneRow<FoldAnswer<Fold, State>, FinishStep<Fold>>;
  return detail::execute<In>(items, place, CombinePlan<KeyOf<In>, State, Row>{Row{{fold}}},
                             std::move(partitioner), FoldFunctions<Item, Fold>{fold}, true);
}

template <class In, class Take, class Fold, class P, class Where>
auto aggregate_items(In& records, const Take& take, const Fold& fold, P partitioner,
                     const Where& place) {
  return detail::with_items<In>(records, take, [&](auto items) {
    return detail::fold_items<StoredItem<Take, ValueOf<In>>>(items, fold, std::move(partitioner),
                                                             place);
  });
}

// Where pointers have to be compared, both ways are compiled. A pusher's type would differ.
template <class In, class Take, class Fold, class P, class Where>
auto aggregate_fewest_items(In& records, const Take& take, const Fold& fold, P partitioner,
                            const Where& place) {
  using Sharing = SharedProjection<Take>;
  if constexpr (!requires {
                  requires Sharing::possible && (Sharing::certain || !IsPushed<In>);
                  requires std::is_copy_constructible_v<
                      StoredItem<typename Sharing::Shared, ValueOf<In>>>;
                }) {
    return detail::aggregate_items<In>(records, take, fold, std::move(partitioner), place);
  } else {
    const auto* const shared = Sharing::find(take);
    if constexpr (!Sharing::certain) {
      if (shared == nullptr)
        return detail::aggregate_items<In>(records, take, fold, std::move(partitioner), place);
    }
    return detail::aggregate_items<In>(records, *shared,
                                       SpreadingFold<typename Sharing::Spread, Fold>{fold},
                                       std::move(partitioner), place);
  }
}

template <class In, class A, class P, class Where>
auto run_aggregate(In& records, A& aggregate, P partitioner, const Where& place) {
  if constexpr (!is_instance<A, ReadyMade>) {
    return detail::aggregate_values<In>(records, std::move(aggregate), std::move(partitioner),
                                        place);
  } else if constexpr (detail::shuffles_values<TakeOf<A>, FoldOf<A>, In, Where>()) {
    return detail::aggregate_values<In>(records, std::move(aggregate), std::move(partitioner),
                                        place);
  } else {
    return detail::aggregate_fewest_items<In>(records, aggregate.create.take, aggregate.create.fold,
                                              std::move(partitioner), place);
  }
}

// Why the aggregate does not suit values of type V. A user's own is checked by combine.
template <class A, class V>
consteval Fault aggregate_fault() {
  if constexpr (is_instance<A, ReadyMade>) {
    return detail::fault_of<TakeOf<A>, FoldOf<A>, V>();
  } else {
    return Fault::none;
  }
}

}  // namespace mapside::detail
