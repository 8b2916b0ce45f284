// The members of an aggregate struct, found by asking the compiler which initialisers it takes.
//
//   Struct<T>             every member is visible: an aggregate with no base, no union, no
//                         reference, no unnamed struct, and at most max_members members
//   member_count<T>       how many; a C array is one
//   with_members(o, f)    f(const members&...); a bit-field lasts only for the call
//   MemberTypes<T>        a TypeList of their types, without const or reference
//   SlotTypes<T>          the same, with a C array's elements in its place
//   TieableStruct<T>      a Struct without C arrays, so that a member acts as a value
//   tie_members(o)        a tuple of references, const if o is; does not compile for bit-fields
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "bind_members.hpp"
#include "type_name.hpp"

namespace mapside::detail {

template <class... Ts>
struct TypeList {};

// Stand-ins for initialisers. Nothing calls them, but a member's constexpr constructor may be
// instantiated with one, so they have definitions.
template <class Wanted>
struct Initialiser {
  template <class T>
    requires(Wanted::template accepts<T>)
  operator T() const&& {
    return (*static_cast<T (*const*)()>(source))();
  }
  const void* source;
};

struct ReferenceInitialiser {
  template <class T>
  operator T&() const&& {
    return *static_cast<T*>(source);
  }
  void* source;
};

// A value prefers the deleted conversion, and a reference the other one.
struct LvalueInitialiser {
  template <class T>
  operator T() && = delete;
  template <class T>
  operator T&() const& {
    return *static_cast<T*>(source);
  }
  void* source;
};

struct AnyType {
  template <class T>
  static constexpr bool accepts = true;
};
struct NoType {
  template <class T>
  static constexpr bool accepts = false;
};
// Either may be an anonymous member, which no structured binding accepts. The library's own union
// lies within a Decimal, and is reached only by leaving out braces.
struct AnyUnionOrUnnamed {
  template <class T>
  static constexpr bool accepts =
      (std::is_union_v<T> && detail::outer_namespace<T>() != "mapside") ||
      (std::is_class_v<T> && detail::is_unnamed<T>());
};
template <class Derived>
struct AnyBaseOf {
  template <class T>
  static constexpr bool accepts = std::is_base_of_v<T, Derived>;
};

template <std::size_t>
using AnyInitialiser = Initialiser<AnyType>;

// A "slot" takes one initialiser without braces: a member, or one element of a C array.
template <class T>
class Slots {
  static constexpr std::size_t max_slots = 1024;
  static constexpr std::size_t max_searched = 300;  // The time to compile grows with its square.

  template <std::size_t... I>
  static consteval bool takes(std::index_sequence<I...> /*slots*/) {
    return requires { T{AnyInitialiser<I>{}...}; };
  }

  // With Middle, or empty braces for void, between two runs of slots.
  template <class Middle, std::size_t... I, std::size_t... J>
  static consteval bool takes(std::index_sequence<I...> /*before*/,
                              std::index_sequence<J...> /*after*/) {
    if constexpr (std::is_void_v<Middle>) {
      return requires { T{AnyInitialiser<I>{}..., {}, AnyInitialiser<J>{}...}; };
    } else {
      return requires { T{AnyInitialiser<I>{}..., Middle{}, AnyInitialiser<J>{}...}; };
    }
  }

  template <std::size_t Before, class Middle, std::size_t After>
  static consteval bool takes_between() {
    return takes<Middle>(std::make_index_sequence<Before>{}, std::make_index_sequence<After>{});
  }

  // The counts that T takes are an interval, which starts after the last member without a default.
  template <std::size_t Count = 0>
  static consteval std::size_t count_slots() {
    if constexpr (takes(std::make_index_sequence<Count>{})) {
      return widen<Count, 1>();
    } else if constexpr (Count < max_members) {
      return count_slots<Count + 1>();
    } else {
      return unbounded;
    }
  }

  template <std::size_t Taken, std::size_t Step>
  static consteval std::size_t widen() {
    if constexpr (Taken > max_slots) {
      return unbounded;
    } else if constexpr (takes(std::make_index_sequence<Taken + Step>{})) {
      return widen<Taken + Step, 2 * Step>();
    } else if constexpr (Step > 1) {
      return widen<Taken, 1>();
    } else {
      return Taken;
    }
  }

  // Braces take a whole array, so the more slots it has, the fewer can follow them.
  template <std::size_t At, std::size_t Low, std::size_t High>
  static consteval std::size_t most_after_braces() {
    constexpr std::size_t middle = (Low + High + 1) / 2;
    if constexpr (Low == High) {
      return Low;
    } else if constexpr (takes_between<At, void, middle>()) {
      return most_after_braces<At, middle, High>();
    } else {
      return most_after_braces<At, Low, middle - 1>();
    }
  }

  // A member such as std::any takes every initialiser, and so says nothing by taking one.
  template <std::size_t At, class Wanted, std::size_t After>
  static consteval bool slot_is() {
    if constexpr (takes_between<At, Initialiser<Wanted>, After>()) {
      return !takes_between<At, Initialiser<NoType>, After>();
    } else {
      return false;
    }
  }

  template <std::size_t At, std::size_t After>
  static consteval bool slot_is_reference() {
    if constexpr (std::is_move_assignable_v<T>) {
      return false;
    } else {
      return takes_between<At, LvalueInitialiser, After>() &&
             !takes_between<At, Initialiser<NoType>, After>();
    }
  }

  template <std::size_t Total, std::size_t At, std::size_t Members>
  static consteval std::size_t count_from() {
    constexpr std::size_t after = Total - At - 1;
    if constexpr (Members > max_members) {
      return unbounded;
    } else if constexpr (At == Total) {
      return takes_between<Total, ReferenceInitialiser, 0>() ? unbounded : Members;
    } else if constexpr (slot_is<At, AnyUnionOrUnnamed, after>() ||
                         slot_is<At, AnyBaseOf<T>, after>() || slot_is_reference<At, after>()) {
      return unbounded;
    } else if constexpr (takes_between<At, void, after>()) {
      return count_from<Total, At + 1, Members + 1>();
    } else if constexpr (takes_between<At, void, 0>()) {
      return count_from<Total, Total - most_after_braces<At, 0, after>(), Members + 1>();
    } else if constexpr (has_no_array(std::make_index_sequence<Total>{})) {
      return count_from<Total, At + 1, Members + 1>();
    } else {
      return unbounded;
    }
  }

  // For members without a default. Parentheses never spread initialisers over an array.
  template <std::size_t... I>
  static consteval bool has_no_array(std::index_sequence<I...> /*slots*/) {
    return sizeof...(I) == 1 || requires { T(AnyInitialiser<I>{}...); };
  }

  // Braces pass over a whole member, however long an array it is. Without them, the initialiser
  // reaches the next member, or the first element of one.
  template <class Wanted, std::size_t... I>
  static consteval bool may_have_after(std::index_sequence<I...> /*members*/) {
    if constexpr (sizeof...(I) > max_searched || !requires { T{{AnyInitialiser<I>{}}...}; }) {
      return may_have_in_slots<Wanted>();
    } else if constexpr (!requires { T{{AnyInitialiser<I>{}}..., AnyInitialiser<0>{}}; }) {
      return false;
    } else if constexpr (requires { T{{AnyInitialiser<I>{}}..., Initialiser<Wanted>{}}; }) {
      return true;
    } else {
      return may_have_after<Wanted>(std::make_index_sequence<sizeof...(I) + 1>{});
    }
  }

  template <class Wanted>
  static consteval bool may_have_in_slots() {
    constexpr std::size_t slots = count_slots();
    if constexpr (slots > max_searched) {
      return true;
    } else {
      return []<std::size_t... At>(std::index_sequence<At...>) {
        return (takes_between<At, Initialiser<Wanted>, slots - At - 1>() || ...);
      }(std::make_index_sequence<slots>{});
    }
  }

 public:
  // False only if every member was seen, and Wanted accepts none. T need not be a Struct.
  template <class Wanted>
  static consteval bool may_have() {
    return may_have_after<Wanted>(std::index_sequence<>{});
  }

  // Unbounded if the members cannot all be seen.
  static consteval std::size_t count_members() {
    constexpr std::size_t slots = count_slots();
    if constexpr (slots == unbounded || (slots == 0 && !std::is_empty_v<T>)) {
      return unbounded;
    } else {
      return count_from<slots, 0, 0>();
    }
  }
};

template <class T>
inline constexpr std::size_t member_count = Slots<std::remove_cv_t<T>>::count_members();

// A structured binding would follow a tuple_size instead of the members. A Decimal is an
// aggregate only for the sake of its initialiser.
template <class T>
concept Struct = std::is_class_v<T> && std::is_aggregate_v<T> && !detail::is_unnamed<T>() &&
                 !requires { std::tuple_size<T>::value; } &&
                 !requires { typename T::mapside_one_value; } && member_count<T> != unbounded;

template <Struct T, class Use>
constexpr auto with_members(const T& object, const Use& use) {
  return detail::bind_members<member_count<T>>(object, use);
}

struct ListTypes {
  template <class... Ms>
  constexpr TypeList<std::remove_cv_t<Ms>...> operator()(const Ms&... /*members*/) const noexcept {
    return {};
  }
};

template <Struct T>
using MemberTypes = decltype(detail::with_members(std::declval<const T&>(), ListTypes{}));

template <class... As, class... Bs>
TypeList<As..., Bs...> operator+(TypeList<As...> front, TypeList<Bs...> back);

template <class T, std::size_t>
using Repeated = T;

template <class Member, std::size_t... I>
TypeList<Repeated<std::remove_cv_t<std::remove_all_extents_t<Member>>, I>...> repeat_element(
    std::index_sequence<I...> elements);

template <class... Ms>
auto spread_arrays(TypeList<Ms...> members) -> decltype((
    TypeList<>{} + ... +
    detail::repeat_element<Ms>(
        std::make_index_sequence<sizeof(Ms) / sizeof(std::remove_all_extents_t<Ms>)>{})));

template <Struct T>
using SlotTypes = decltype(detail::spread_arrays(MemberTypes<T>{}));

template <class... Ms>
consteval bool has_c_array(TypeList<Ms...> /*members*/) {
  return (std::is_array_v<Ms> || ...);
}

template <class T>
concept TieableStruct = Struct<T> && !detail::has_c_array(MemberTypes<T>{});

// Binds without const, because a const reference to a bit-field would be one to a temporary.
template <class T>
  requires TieableStruct<std::remove_const_t<T>>
constexpr auto tie_members(T& object) noexcept {
  return detail::bind_members<member_count<T>>(
      const_cast<std::remove_const_t<T>&>(object), []<class... Ms>(Ms&... members) {
        return std::tuple<std::conditional_t<std::is_const_v<T>, const Ms, Ms>&...>(members...);
      });
}

}  // namespace mapside::detail
