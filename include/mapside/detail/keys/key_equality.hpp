// Whether two keys are one, for the stored type K and for any view of it.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "../meta/traits.hpp"
#include "hash.hpp"
#include "key_forms.hpp"

namespace mapside::detail {

template <class T>
bool members_equal(const T& a, const T& b);

template <class K, bool InStruct = false, class A, class B>
MAPSIDE_ALWAYS_INLINE inline bool keys_equal(const A& a, const B& b) {
  if constexpr (Nullable<K>) {
    const bool a_is_null = detail::is_null_key<K>(a);
    const bool b_is_null = detail::is_null_key<K>(b);
    if (a_is_null || b_is_null) return a_is_null && b_is_null;
  }
  if constexpr (requires { KeyTraits<K>::equal(a, b); }) {
    return KeyTraits<K>::equal(a, b);
  } else if constexpr (CustomEqual<K>) {
    return KeyTraits<K>::equal(detail::as_stored<K>(a), detail::as_stored<K>(b));
  } else if constexpr (OverloadsEqual<K>) {
    return static_cast<bool>(detail::as_stored<K>(a) == detail::as_stored<K>(b));
  } else if constexpr (HashedByContent<K> && !(SameShape<A, K> && SameShape<B, K>)) {
    return detail::keys_equal<K, InStruct>(detail::as_stored<K>(a), detail::as_stored<K>(b));
  } else if constexpr (std::is_floating_point_v<K>) {
    return a == b || (a != a && b != b);
  } else if constexpr (Ticks<K> && Ticks<A> && Ticks<B>) {
    return a == b || (!(a == a) && !(b == b));
  } else if constexpr (is_string<K>) {
    const auto left = detail::characters_of<K>(a);
    const auto right = detail::characters_of<K>(b);
    return left.size() == right.size() &&
           detail::equal_bytes(reinterpret_cast<const char*>(left.data()),
                               reinterpret_cast<const char*>(right.data()),
                               right.size() * sizeof(typename K::value_type));
  } else if constexpr (Optional<K>) {
    return a && b ? detail::keys_equal<typename K::value_type, InStruct>(*a, *b) : !a && !b;
  } else if constexpr (Product<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::keys_equal<std::tuple_element_t<I, K>, InStruct>(std::get<I>(a),
                                                                       std::get<I>(b)) &&
              ...);
    }(indices_of<K>);
  } else if constexpr (Sequence<K>) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const typename A::value_type& left = a[i];
      const typename B::value_type& right = b[i];
      if (!detail::keys_equal<typename K::value_type, InStruct>(left, right)) return false;
    }
    return true;
  } else if constexpr (requires { requires InStruct && BareStruct<K>; }) {
    return detail::members_equal(a, b);
  } else if constexpr (requires { a == b; }) {
    return static_cast<bool>(a == b);
  } else if constexpr (requires(const K& key) { key == key; }) {
    return static_cast<bool>(detail::as_stored<K>(a) == detail::as_stored<K>(b));
  } else {
    static_assert(always_false<K>,
                  "this key type has no equality: give it operator==, or give "
                  "mapside::KeyTraits<K> a static equal(a, b)");
    return false;
  }
}

template <class Member>
MAPSIDE_ALWAYS_INLINE inline bool member_equal(const Member& a, const Member& b) {
  if constexpr (std::is_array_v<Member>) {
    for (std::size_t i = 0; i < std::extent_v<Member>; ++i) {
      if (!detail::member_equal(a[i], b[i])) return false;
    }
    return true;
  } else {
    return detail::keys_equal<Owned<Member>, true>(a, b);
  }
}

template <class T>
bool members_equal(const T& a, const T& b) {
  return detail::with_members(a, [&](const auto&... left) {
    return detail::with_members(
        b, [&](const auto&... right) { return (detail::member_equal(left, right) && ...); });
  });
}

}  // namespace mapside::detail
