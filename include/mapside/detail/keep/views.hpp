// Whether a type that is kept may refer to memory that ends.
//
// Types show only what may be so. A view is taken to lead into whatever could hold its kind of
// element, and a class whose members are hidden could hold anything. What ends is given as a
// TypeList of the objects concerned, called an Ending.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../meta/parts.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "owned.hpp"

namespace mapside {

template <class V>
class CompactBuffer;

// Specialise it as true to vouch that whatever the views and pointers in a T lead to will outlive
// every result and Live that keeps a T.
template <class T>
inline constexpr bool views_stay = false;

}  // namespace mapside

namespace mapside::detail {

// In an Ending: memory of which the types say nothing, such as a function's own variables.
struct Unknown {};

using NothingEnds = TypeList<>;

template <class... Endings>
using AllOf = decltype((NothingEnds{} + ... + Endings{}));

// What ends with a function object, which may have returned a view of what it owns. For a
// reference to one, nothing does.
template <class F>
using EndingWith = std::conditional_t<std::is_class_v<F> && !std::is_trivially_destructible_v<F>,
                                      TypeList<Unknown>, NothingEnds>;

template <class T>
concept Shape = Optional<T> || Product<T> || Variant<T> || is_array<T>;

// A class of the standard library or of this one, which does what its name says.
template <class T>
concept Familiar =
    detail::outer_namespace<T>() == "std" || detail::outer_namespace<T>() == "mapside";

// A class that may own what its parts do not show.
template <class T>
concept Opaque =
    (std::is_class_v<T> || std::is_union_v<T>) && !Shape<T> && !Struct<T> &&
    !(Familiar<T> && (std::is_trivially_destructible_v<T> || is_instance<T, CompactBuffer> ||
                      requires { typename T::allocator_type; }));

struct NoTarget;

// The type of what a view leads to: void if that is not known, and NoTarget if T is no view.
template <class T>
consteval auto declared_target() {
  if constexpr (std::is_reference_v<T>) {
    return std::type_identity<std::remove_cvref_t<T>>{};
  } else if constexpr (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) {
    return std::type_identity<std::remove_cv_t<std::remove_pointer_t<T>>>{};
  } else if constexpr (!std::is_class_v<T> || Shape<T> || is_instance<T, std::ranges::iota_view>) {
    return std::type_identity<NoTarget>{};
  } else if constexpr (is_instance<T, std::reference_wrapper>) {
    return detail::declared_target<typename T::type&>();
  } else if constexpr (requires(T match) {
                         match.matched;
                         match.first;
                         match.compare(match);
                       }) {
    return detail::declared_target<typename T::iterator>();  // std::sub_match
  } else if constexpr (std::input_iterator<T>) {
    return detail::declared_target<std::iter_value_t<T>&>();
  } else if constexpr (is_instance<T, std::initializer_list> ||
                       (std::ranges::view<T> && std::ranges::contiguous_range<T>)) {
    return detail::declared_target<std::ranges::range_value_t<T>&>();
  } else {
    return std::type_identity<
        std::conditional_t<UserView<T> || std::ranges::view<T>, void, NoTarget>>{};
  }
}

template <class T>
using TargetOf = typename decltype(detail::declared_target<T>())::type;

template <class T>
concept IsView = !std::same_as<TargetOf<T>, NoTarget>;

template <std::size_t Room>
struct ViewThatFits {
  template <class T>
  static constexpr bool accepts = IsView<T> && sizeof(T) <= Room;
};

template <class T, class Given, std::size_t... Before, std::size_t... After>
consteval bool constructs_from(std::index_sequence<Before...> /*before*/,
                               std::index_sequence<After...> /*after*/) {
  return std::is_constructible_v<T, AnyInitialiser<Before>..., Given, AnyInitialiser<After>...>;
}

// Whether a constructor of up to six parameters takes a Given, and not because it takes anything.
template <class T, class Given, std::size_t Before = 0, std::size_t After = 0>
consteval bool is_made_from() {
  constexpr std::make_index_sequence<Before> before;
  constexpr std::make_index_sequence<After> after;
  if constexpr (Before + After == 6) {
    return false;
  } else if constexpr (!detail::constructs_from<T, Initialiser<NoType>>(before, after) &&
                       detail::constructs_from<T, Given>(before, after)) {
    return true;
  } else if constexpr (After == 0) {
    return detail::is_made_from<T, Given, 0, Before + 1>();
  } else {
    return detail::is_made_from<T, Given, Before + 1, After - 1>();
  }
}

template <std::size_t Size>
struct Zeros {
  unsigned char bytes[Size];
};

// A constant cannot be cast from bits to a pointer, even a private one. For g++, the class needs a
// constexpr constructor to be a constant at all.
template <class T>
concept ShownFreeOfPointers = std::is_trivially_copyable_v<T> && requires {
  typename std::bool_constant<(static_cast<void>(__builtin_bit_cast(T, Zeros<sizeof(T)>{})), true)>;
};

// For a class whose members are hidden: whether it is made from a view, from text or from the
// Owner, and has room to keep a view of that.
template <class T, class Owner>
consteval bool may_hide_view() {
  if constexpr (!std::is_trivially_destructible_v<T> || alignof(T) < alignof(void*) ||
                ShownFreeOfPointers<T>) {
    return false;
  } else if constexpr (detail::is_made_from<T, Initialiser<ViewThatFits<sizeof(T)>>>()) {
    return true;
  } else if constexpr (sizeof(T) < sizeof(std::string_view)) {
    return false;
  } else {
    return detail::is_made_from<T, const std::string&>() || detail::is_made_from<T, const Owner&>();
  }
}

// Test::accepts<Target> says which views count, and Test::Owner what a class may take one from.
// Those in a Skipped type do not.
template <class Test, class... Skipped>
struct AnyViewOf {
  template <class T>
  static constexpr bool accepts = detail::any_part<AnyViewOf, T, Skipped...>();

  template <class T>
  static consteval bool test() {
    using Within = AnyViewOf<Test, T, Skipped...>;
    if constexpr (IsView<T>) {
      return Test::template accepts<TargetOf<T>>;
    } else if constexpr (!Opaque<T>) {
      return false;
    } else if constexpr (requires { sizeof(typename T::element_type); }) {
      return Within::template accepts<typename T::element_type>;
    } else if constexpr (std::is_aggregate_v<T>) {
      // One that can be neither assigned nor made from nothing has a reference member.
      if (!std::is_default_constructible_v<T> && !std::is_move_assignable_v<T> &&
          !detail::is_unnamed<T>())
        return Test::template accepts<void>;
      return Slots<T>::template may_have<Within>();
    } else {
      return detail::may_hide_view<T, typename Test::Owner>() && Test::template accepts<void>;
    }
  }

  template <class T>
  static constexpr bool holds = test<T>();
  template <class T>
  static constexpr bool skips = views_stay<T>;
};

template <class T>
concept ByteOrCharacter = std::same_as<T, std::byte> || std::same_as<T, wchar_t> ||
                          std::same_as<T, char16_t> || std::same_as<T, char32_t> ||
                          (std::is_integral_v<T> && sizeof(T) == 1 && !std::same_as<T, bool>);

// A part that a view of Targets may lead to. A view of bytes may lead to anything.
template <class Target>
struct AnyRoomFor {
  template <class T>
  static consteval bool test() {
    if constexpr (std::is_reference_v<T>) {
      return false;
    } else if constexpr (std::same_as<T, Unknown> || std::same_as<T, Target> ||
                         std::is_base_of_v<Target, T>) {
      return true;
    } else if constexpr (IsView<T> || std::is_empty_v<T>) {
      return false;
    } else if constexpr (std::is_void_v<Target> || std::same_as<Target, std::byte> || Opaque<T>) {
      return true;
    } else {
      return requires {
        requires ByteOrCharacter<Target> && ByteOrCharacter<std::ranges::range_value_t<T>>;
      };
    }
  }

  template <class T>
  static constexpr bool holds = test<T>();
};

template <class Object>
struct Within {
  using Owner = std::conditional_t<std::is_trivially_destructible_v<Object>, std::string, Object>;

  template <class Target>
  static constexpr bool accepts = detail::any_part<AnyRoomFor<Target>, Object>();
};

template <class T, class Ending>
inline constexpr bool leads_into = false;

// A copy of an object does not refer to the original.
template <class T, class... Objects>
inline constexpr bool leads_into<T, TypeList<Objects...>> =
    (AnyViewOf<Within<Objects>, Objects>::template accepts<T> || ...);

template <class T>
concept HoldsView = leads_into<T, TypeList<Unknown>>;

struct AnyReference {
  template <class T>
  static constexpr bool holds = std::is_reference_v<T>;
};

// A pointer in a key is compared as an address, and is not followed unless it is in a struct.
struct AnyFollowedView {
  template <class T>
  static constexpr bool holds =
      !std::is_pointer_v<T> && !Product<T> && !Optional<T> && !Sequence<T> && HoldsView<T>;
};

// As leads_into, but an address that is a key is doubted only where the types give a reason.
template <class K, class Ending>
inline constexpr bool key_leads_into = false;

template <class K, class... Objects>
inline constexpr bool key_leads_into<K, TypeList<Objects...>> =
    ((leads_into<K, TypeList<Objects>> &&
      (!std::same_as<Objects, Unknown> || detail::any_part<AnyFollowedView, K>())) ||
     ...);

// How to keep what a function returns. A view that can only lead elsewhere stays as it is.
template <class Result, class Ending, class T = std::remove_cvref_t<Result>>
using Outliving = std::conditional_t<leads_into<T, Ending> || (!std::same_as<Ending, NothingEnds> &&
                                                               detail::any_part<AnyReference, T>()),
                                     Owned<T>, T>;

// What makes the thing that is kept.
enum class Maker { input, callback, make_row, finish, map_values };

template <Maker Made, class Kept, bool Dangles>
consteval bool refuse_views() {
  if constexpr (Made == Maker::input) {
    static_assert(!Dangles,
                  "a key or value holds a view or pointer into input that will be gone, or that is "
                  "not known to stay: make it own its data (std::string, std::vector), keep the "
                  "input in a named container and capture by reference, or vouch for it with "
                  "mapside::views_stay<T>");
  } else if constexpr (Made == Maker::callback) {
    static_assert(!Dangles,
                  "the combiner would hold views of strings or other values that the shuffle "
                  "destroys, or of a callback's captures: make it own std::string or std::vector, "
                  "project the view with "
                  "mapside::keyed, or vouch for it with mapside::views_stay<T>");
  } else if constexpr (Made == Maker::make_row) {
    static_assert(!Dangles,
                  "make_row would keep a view or pointer into a value that the join holds only for "
                  "a while: return a type that owns its data, or vouch for it with "
                  "mapside::views_stay<T>");
  } else if constexpr (Made == Maker::finish) {
    static_assert(!Dangles,
                  "an aggregate's finish returns a view or pointer into the combiner, which then "
                  "ends: return a type that owns its data (std::string, std::vector), or vouch for "
                  "it with mapside::views_stay<T>");
  } else {
    static_assert(!Dangles,
                  "map_values would keep views into rows that it consumes: return a type that owns "
                  "its data, keep the result in a variable, or vouch for the type with "
                  "mapside::views_stay<T>");
  }
  return !Dangles;
}

template <Maker Made, class Kept, class Ending>
inline constexpr bool outlives = detail::refuse_views<Made, Kept, leads_into<Kept, Ending>>();

template <class K, class Ending>
inline constexpr bool key_outlives =
    detail::refuse_views<Maker::input, K, key_leads_into<K, Ending>>();

// The type in which a function's result is kept. Naming it is the check.
template <Maker Made, class Result, class Ending,
          bool = detail::refuse_views<Made, Outliving<Result, Ending>,
                                      leads_into<Outliving<Result, Ending>, Ending>>()>
using KeptResult = Outliving<Result, Ending>;

}  // namespace mapside::detail
