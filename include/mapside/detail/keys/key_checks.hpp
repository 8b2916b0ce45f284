// What a key type lacks, found at an operation's entry, where the compiler's report is short.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "key_forms.hpp"

namespace mapside::detail {

template <class T>
consteval bool check_members_visible() {
  static_assert(Struct<T>,
                "ByMembers needs a plain struct, with public members and no constructor, base "
                "class, union or reference: give KeyTraits<T> a hash and an equal instead");
  return Struct<T>;
}

struct KeyFaults {
  friend constexpr KeyFaults operator|(KeyFaults a, KeyFaults b) noexcept {
    return {a.no_hash || b.no_hash, a.no_equality || b.no_equality,
            a.hidden_members || b.hidden_members, a.unmatched_equal || b.unmatched_equal};
  }

  bool no_hash = false;
  bool no_equality = false;
  bool hidden_members = false;
  bool unmatched_equal = false;  // The user's ==, which no hash of the user's follows.

  [[nodiscard]] constexpr bool any() const noexcept {
    return no_hash || no_equality || hidden_members || unmatched_equal;
  }
};

template <class T>
concept NothrowEqual = requires(const T& value) { requires noexcept(value == value); };

// A defaulted == throws no more than those of the members, so one that may is the user's own.
template <class K, class... Members>
consteval bool has_written_equal(TypeList<Members...> /*members*/) {
  return requires(const K& key) { key == key; } && !NothrowEqual<K> &&
         (NothrowEqual<Members> && ...);
}

// Follows hash_key and keys_equal. Enclosing holds the structs that K lies within, since a struct
// may hold a vector of its own kind.
template <class K, class... Enclosing>
consteval KeyFaults faults_of_key() {
  if constexpr ((std::same_as<K, Enclosing> || ...)) {
    return {};
  } else if constexpr (HashedByMembers<K> ||
                       requires { requires sizeof...(Enclosing) != 0 && BareStruct<K>; }) {
    if constexpr (!HashedByMembers<K> &&
                  requires { requires detail::has_written_equal<K>(SlotTypes<K>{}); }) {
      return {.unmatched_equal = true};
    } else if constexpr (Struct<K>) {
      return []<class... Members>(TypeList<Members...>) {
        return (
            KeyFaults{} | ... |
            detail::faults_of_key<Owned<std::remove_all_extents_t<Members>>, K, Enclosing...>());
      }(MemberTypes<K>{});
    } else {
      return {.hidden_members = true};
    }
  } else {
    KeyFaults faults;
    if constexpr (OverloadsEqual<K>) {
      return {.unmatched_equal = !CustomHash<K> && !StdHashable<K>};
    } else if constexpr (Optional<K> || Sequence<K>) {
      faults = detail::faults_of_key<std::remove_cv_t<typename K::value_type>, Enclosing...>();
    } else if constexpr (Product<K>) {
      faults = []<std::size_t... I>(std::index_sequence<I...>) {
        return (
            KeyFaults{} | ... |
            detail::faults_of_key<std::remove_cvref_t<std::tuple_element_t<I, K>>, Enclosing...>());
      }(indices_of<K>);
    } else if constexpr (!HashedByContent<K>) {
      faults.no_hash = !(StdHashable<K> || WideInteger<K> || Ticks<K> || CalendarDate<K>);
      faults.no_equality = !requires(const K& key) { key == key; };
    }
    if constexpr (CustomHash<K>) faults.no_hash = faults.unmatched_equal = false;
    if constexpr (CustomEqual<K>) faults.no_equality = false;
    return faults;
  }
}

template <class K, bool Compared = true>
consteval bool check_key() {
  constexpr KeyFaults faults = detail::faults_of_key<K>();
  if constexpr (faults.hidden_members) {
    static_assert(always_false<K>,
                  "ByMembers needs a plain struct, with public members and no constructor, base "
                  "class, union or reference: give KeyTraits<T> a hash and an equal instead");
  } else if constexpr (faults.unmatched_equal) {
    static_assert(always_false<K>,
                  "this key type, or a part of it, has an operator== of its own and no hash to "
                  "match: specialise std::hash for that type, or give its mapside::KeyTraits a "
                  "static hash(key)");
  } else if constexpr (faults.no_hash) {
    static_assert(always_false<K>,
                  "this key type, or a part of it, has no hash: derive mapside::KeyTraits<K> from "
                  "mapside::ByMembers<K>, or specialise std::hash for it");
  } else if constexpr (Compared && faults.no_equality) {
    static_assert(always_false<K>,
                  "this key type, or a part of it, has no equality: give it operator==, or give "
                  "mapside::KeyTraits<K> a static equal(a, b)");
  }
  return !faults.hidden_members && !faults.unmatched_equal && !faults.no_hash &&
         !(Compared && faults.no_equality);
}

}  // namespace mapside::detail
