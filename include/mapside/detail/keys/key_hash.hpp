// The hash of a key, the same for the stored type K and for any view of it.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "../meta/traits.hpp"
#include "hash.hpp"
#include "key_forms.hpp"

namespace mapside::detail {

template <class Number>
std::uint64_t hash_number(Number number, std::uint64_t salt) noexcept {
  if constexpr (std::is_floating_point_v<Number>) {
    const auto wide = static_cast<double>(number);
    if (wide != wide) return hash_word(1, salt);
    // The least number leaves its bits to NaN, or the two would collide under every salt.
    const std::uint64_t bits = wide == 0 ? 0 : std::bit_cast<std::uint64_t>(wide);
    return hash_word(bits == 1 ? ~std::uint64_t{0} : bits, salt);
  } else if constexpr (std::same_as<Number, char> || std::same_as<Number, wchar_t>) {
    // Their signedness differs between platforms.
    return detail::hash_word(static_cast<std::make_unsigned_t<Number>>(number), salt);
  } else if constexpr (sizeof(Number) > sizeof(std::uint64_t)) {
    return hash_word(static_cast<std::uint64_t>(number >> 64),
                     next_salt(hash_word(static_cast<std::uint64_t>(number), salt)));
  } else {
    return hash_word(static_cast<std::uint64_t>(number), salt);
  }
}

template <class T>
std::uint64_t hash_members(const T& object, std::uint64_t salt);

// Null never reaches a user's hash: it has a constant of its own.
template <class K, bool InStruct = false, class Q>
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_key(const Q& key, std::uint64_t salt) {
  static_assert(CustomHash<K> || !CustomEqual<K> || !HashedByContent<K>,
                "KeyTraits<K> overrides equal, so it must also override hash");
  if (detail::is_null_key<K>(key)) return hash_word(golden_ratio, salt);
  if constexpr (HashedByMembers<K>) {
    return KeyTraits<K>::hash(detail::as_stored<K>(key), Salt{salt});
  } else if constexpr (requires { key.mapside_hash(salt); }) {
    return key.mapside_hash(salt);
  } else if constexpr (requires { KeyTraits<K>::hash(key); }) {
    return hash_word(static_cast<std::uint64_t>(KeyTraits<K>::hash(key)), salt);
  } else if constexpr (CustomHash<K>) {
    return hash_word(static_cast<std::uint64_t>(KeyTraits<K>::hash(detail::own<K>(key))), salt);
  } else if constexpr (!SameShape<Q, K>) {
    const K stored = detail::own<K>(key);
    return [&] { return detail::hash_key<K, InStruct>(stored, salt); }();
  } else if constexpr (OverloadsEqual<K>) {
    return detail::hash_word(std::hash<K>{}(detail::as_stored<K>(key)), salt);
  } else if constexpr (std::is_arithmetic_v<K>) {
    return detail::hash_number(key, salt);
  } else if constexpr (is_string<K>) {
    const auto text = detail::characters_of<K>(key);
    return detail::hash_bytes(reinterpret_cast<const char*>(text.data()),
                              text.size() * sizeof(typename K::value_type), salt);
  } else if constexpr (Optional<K>) {
    if (!key) return salt;
    // One number would collide with null under every salt.
    const std::uint64_t hash = detail::hash_key<typename K::value_type, InStruct>(*key, salt);
    return hash == hash_word(golden_ratio, salt) ? ~hash : hash;
  } else if constexpr (Product<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((salt = detail::hash_key<std::tuple_element_t<I, K>, InStruct>(
            std::get<I>(key), I == 0 ? salt : next_salt(salt))),
       ...);
      return salt;
    }(indices_of<K>);
  } else if constexpr (Sequence<K>) {
    salt = detail::hash_word(key.size(), salt);
    for (const typename Q::value_type& element : key) {
      salt = detail::hash_key<typename K::value_type, InStruct>(element, next_salt(salt));
    }
    return salt;
  } else if constexpr (StdHashable<K>) {
    if constexpr (Ticks<K>) {
      // All NaNs are one key, whatever std::hash makes of them.
      if (!(key == key)) return detail::hash_number(detail::ticks_of(key), salt);
    }
    return detail::hash_word(std::hash<K>{}(key), salt);
  } else if constexpr (WideInteger<K>) {
    return detail::hash_number(key, salt);
  } else if constexpr (Ticks<K>) {
    return detail::hash_number(detail::ticks_of(key), salt);
  } else if constexpr (CalendarDate<K>) {
    return detail::hash_number(detail::date_number(key), salt);
  } else if constexpr (requires { requires InStruct && BareStruct<K>; }) {
    return detail::hash_members(key, salt);
  } else {
    static_assert(always_false<K>,
                  "this key type has no hash: specialise std::hash for it, or give "
                  "mapside::KeyTraits<K> a static hash(key)");
    return 0;
  }
}

template <class Member>
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_member(const Member& member, std::uint64_t salt) {
  if constexpr (std::is_array_v<Member>) {
    for (const auto& element : member) salt = detail::hash_member(element, salt);
    return salt;
  } else {
    return detail::hash_key<Owned<Member>, true>(member, next_salt(salt));
  }
}

template <class T>
std::uint64_t hash_members(const T& object, std::uint64_t salt) {
  detail::with_members(
      object, [&](const auto&... members) { ((salt = detail::hash_member(members, salt)), ...); });
  return salt;
}

}  // namespace mapside::detail
