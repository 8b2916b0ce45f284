// What makes two keys the same: hash, equality and nullness.
//
// The stored key type K decides. The functions here take K and also any view Q with
// Owned<Q> == K, and give both the same answers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "detail/base/attributes.hpp"
#include "detail/keys/key_checks.hpp"
#include "detail/keys/key_equality.hpp"
#include "detail/keys/key_hash.hpp"
#include "detail/meta/shapes.hpp"

namespace mapside {

// Specialise with any of these; what is left out keeps its default.
//
//   static std::uint64_t hash(const K&);     default: std::hash, or by content
//   static bool equal(const K&, const K&);   default: ==
//   static bool is_null(const K&);           default: nullopt or a null pointer
//   using Owned = ...;                       for a view: the type to store instead
template <class K>
struct KeyTraits {};

// A base for KeyTraits<T> that hashes and compares a struct member by member:
//
//   template <> struct mapside::KeyTraits<Route> : mapside::ByMembers<Route> {};
//
// Each member must be a key, a C array of keys, or a struct with no hash of its own and no == but a
// defaulted one, which then goes by its members as well. T's own operator== is not called.
template <class T>
struct ByMembers {
  static std::uint64_t hash(const T& key, detail::Salt salt = {detail::default_salt}) {
    if constexpr (detail::check_members_visible<T>()) return detail::hash_members(key, salt.value);
    return 0;
  }

  static bool equal(const T& a, const T& b) {
    if constexpr (detail::check_members_visible<T>()) return detail::members_equal(a, b);
    return false;
  }
};

// The default hash of AppendOnlyMap.
template <class K>
class KeyHash {
  using Stored = detail::Owned<K>;

 public:
  using is_transparent = void;

  KeyHash() = default;
  explicit KeyHash(std::uint64_t seed) noexcept : salt_(detail::salt_of(seed)) {}
  explicit KeyHash(detail::Salt salt) noexcept : salt_(salt.value) {}
  explicit operator detail::Salt() const noexcept { return {salt_}; }

  template <detail::LookupFor<Stored> Q>
  MAPSIDE_ALWAYS_INLINE std::uint64_t operator()(const Q& key) const
      noexcept(std::same_as<Q, Stored> && !detail::Customised<Stored> &&
               (std::is_arithmetic_v<Stored> || detail::is_string<Stored> || requires {
                 { key.mapside_hash(0) } noexcept;
               })) {
    if constexpr (detail::faults_of_key<Stored>().unmatched_equal) {
      return detail::check_key<Stored>();
    } else {
      if (!detail::fits<Stored>(key)) return 0;
      return detail::hash_key<Stored>(detail::lookup_form<Stored>(key), salt_);
    }
  }

 private:
  std::uint64_t salt_ = detail::default_salt;
};

// The default equality of AppendOnlyMap.
template <class K>
class KeyEqual {
  using Stored = detail::Owned<K>;

 public:
  using is_transparent = void;

  template <detail::LookupFor<Stored> A, detail::LookupFor<Stored> B>
  MAPSIDE_ALWAYS_INLINE bool operator()(const A& a, const B& b) const {
    return detail::fits<Stored>(a) && detail::fits<Stored>(b) &&
           detail::keys_equal<Stored>(detail::lookup_form<Stored>(a),
                                      detail::lookup_form<Stored>(b));
  }
};

}  // namespace mapside
