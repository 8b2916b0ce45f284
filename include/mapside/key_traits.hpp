// What makes two keys the same: hash, equality and nullness.
//
// The stored key type K decides. The functions here take K and also any view Q with
// Owned<Q> == K, and give both the same answers.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "detail/hash.hpp"
#include "detail/owned.hpp"
#include "detail/utility.hpp"

namespace mapside {

// Specialise with any of these; what is left out keeps its default.
//
//   static std::uint64_t hash(const K&);     default: std::hash, or by content
//   static bool equal(const K&, const K&);   default: ==
//   static bool is_null(const K&);           default: nullopt or a null pointer
//   using Owned = ...;                       for a view: the type to store instead
template <class K>
struct KeyTraits {};

namespace detail {

template <class K>
concept CustomHash = requires(const K& key) { KeyTraits<K>::hash(key); };
template <class K>
concept CustomEqual = requires(const K& key) { KeyTraits<K>::equal(key, key); };
template <class K>
concept CustomNull = requires(const K& key) { KeyTraits<K>::is_null(key); };
template <class K>
concept Customised = CustomHash<K> || CustomEqual<K> || CustomNull<K>;

template <class K>
concept SmartPointer = requires(const K& key) {
  typename K::element_type;
  key.get();
  key == nullptr;
};
template <class K>
concept Nullable = CustomNull<K> || Optional<K> || std::is_pointer_v<K> || SmartPointer<K>;

template <class K>
concept HashedByContent =
    std::is_arithmetic_v<K> || is_string<K> || Optional<K> || Product<K> || Sequence<K>;
template <class K>
concept StdHashable = requires(const K& key) { std::hash<K>{}(key); };

// A K for code that accepts only K: the key itself, or a copy of the view.
template <class K, class Q>
decltype(auto) as_stored(const Q& key) {
  if constexpr (std::same_as<K, Q>) {
    return (key);
  } else {
    return own<K>(key);
  }
}

template <class K, class Q>
[[gnu::always_inline]] inline auto characters_of(const Q& key) {
  using View = std::basic_string_view<typename K::value_type>;
  if constexpr (CString<Q>) {
    return view_of_c_string(key);
  } else {
    return View(key);
  }
}

// True where Q is laid out like K, so that the two can be walked side by side.
template <class Q, class K>
concept SameShape =
    std::same_as<Q, K> || (Optional<K> && Optional<Q>) || (Product<K> && Product<Q>) ||
    (Sequence<K> && Sequence<Q>) ||
    (is_string<K> &&
     std::is_convertible_v<const Q&, std::basic_string_view<typename K::value_type>>);

template <class K, class Q>
[[gnu::always_inline]] inline bool is_null_key([[maybe_unused]] const Q& key) {
  if constexpr (!Nullable<K>) {
    return false;
  } else if constexpr (requires { KeyTraits<K>::is_null(key); }) {
    return KeyTraits<K>::is_null(key);
  } else if constexpr (CustomNull<K> || !SameShape<Q, K>) {
    return is_null_key<K>(own<K>(key));
  } else if constexpr (Optional<K>) {
    return !key.has_value();
  } else {
    return key == nullptr;
  }
}

template <class Number>
std::uint64_t hash_number(Number number, std::uint64_t salt) noexcept {
  if constexpr (std::is_floating_point_v<Number>) {
    const auto wide = static_cast<double>(number);
    if (wide != wide) return hash_word(1, salt);
    return hash_word(wide == 0 ? 0 : std::bit_cast<std::uint64_t>(wide), salt);
  } else if constexpr (std::same_as<Number, char> || std::same_as<Number, wchar_t>) {
    // Their signedness differs between platforms.
    return hash_word(static_cast<std::make_unsigned_t<Number>>(number), salt);
  } else if constexpr (sizeof(Number) > sizeof(std::uint64_t)) {
    return hash_word(static_cast<std::uint64_t>(number >> 64),
                     hash_word(static_cast<std::uint64_t>(number), salt));
  } else {
    return hash_word(static_cast<std::uint64_t>(number), salt);
  }
}

// Null never reaches a user's hash: it has a constant of its own.
template <class K, class Q>
[[gnu::always_inline]] inline std::uint64_t hash_key(const Q& key, std::uint64_t salt) {
  static_assert(CustomHash<K> || !CustomEqual<K> || !HashedByContent<K>,
                "KeyTraits<K> overrides equal, so it must also override hash");
  if (is_null_key<K>(key)) return hash_word(golden_ratio, salt);
  if constexpr (requires { KeyTraits<K>::hash(key); }) {
    return hash_word(static_cast<std::uint64_t>(KeyTraits<K>::hash(key)), salt);
  } else if constexpr (CustomHash<K>) {
    return hash_word(static_cast<std::uint64_t>(KeyTraits<K>::hash(own<K>(key))), salt);
  } else if constexpr (!SameShape<Q, K>) {
    const K stored = own<K>(key);
    return [&] { return hash_key<K>(stored, salt); }();
  } else if constexpr (std::is_arithmetic_v<K>) {
    return hash_number(key, salt);
  } else if constexpr (is_string<K>) {
    const auto text = characters_of<K>(key);
    return hash_bytes(reinterpret_cast<const char*>(text.data()),
                      text.size() * sizeof(typename K::value_type), salt);
  } else if constexpr (Optional<K>) {
    return key ? hash_key<typename K::value_type>(*key, salt) : salt;
  } else if constexpr (Product<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((salt = hash_key<std::tuple_element_t<I, K>>(std::get<I>(key), salt)), ...);
      return salt;
    }(indices_of<K>);
  } else if constexpr (Sequence<K>) {
    salt = hash_word(key.size(), salt);
    for (const typename Q::value_type& element : key) {
      salt = hash_key<typename K::value_type>(element, salt);
    }
    return salt;
  } else if constexpr (StdHashable<K>) {
    return hash_word(std::hash<K>{}(key), salt);
  } else {
    static_assert(always_false<K>,
                  "this key type has no hash: specialise std::hash for it, or give "
                  "mapside::KeyTraits<K> a static hash(key)");
    return 0;
  }
}

template <class K, class A, class B>
[[gnu::always_inline]] inline bool keys_equal(const A& a, const B& b) {
  if constexpr (Nullable<K>) {
    const bool a_is_null = is_null_key<K>(a);
    const bool b_is_null = is_null_key<K>(b);
    if (a_is_null || b_is_null) return a_is_null && b_is_null;
  }
  if constexpr (requires { KeyTraits<K>::equal(a, b); }) {
    return KeyTraits<K>::equal(a, b);
  } else if constexpr (CustomEqual<K>) {
    return KeyTraits<K>::equal(as_stored<K>(a), as_stored<K>(b));
  } else if constexpr (HashedByContent<K> && !(SameShape<A, K> && SameShape<B, K>)) {
    return keys_equal<K>(as_stored<K>(a), as_stored<K>(b));
  } else if constexpr (std::is_floating_point_v<K>) {
    return a == b || (a != a && b != b);
  } else if constexpr (is_string<K>) {
    const auto left = characters_of<K>(a);
    const auto right = characters_of<K>(b);
    return left.size() == right.size() &&
           equal_bytes(reinterpret_cast<const char*>(left.data()),
                       reinterpret_cast<const char*>(right.data()),
                       right.size() * sizeof(typename K::value_type));
  } else if constexpr (Optional<K>) {
    return a && b ? keys_equal<typename K::value_type>(*a, *b) : !a && !b;
  } else if constexpr (Product<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (keys_equal<std::tuple_element_t<I, K>>(std::get<I>(a), std::get<I>(b)) && ...);
    }(indices_of<K>);
  } else if constexpr (Sequence<K>) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const typename A::value_type& left = a[i];
      const typename B::value_type& right = b[i];
      if (!keys_equal<typename K::value_type>(left, right)) return false;
    }
    return true;
  } else if constexpr (requires { a == b; }) {
    return static_cast<bool>(a == b);
  } else if constexpr (requires(const K& key) { key == key; }) {
    return static_cast<bool>(as_stored<K>(a) == as_stored<K>(b));
  } else {
    static_assert(always_false<K>,
                  "this key type has no equality: give it operator==, or give "
                  "mapside::KeyTraits<K> a static equal(a, b)");
    return false;
  }
}

// The form in which `key` is looked up among stored Ks: itself, a view, or a converted K.
template <class K, class Q>
[[gnu::always_inline]] inline decltype(auto) lookup_form(Q&& key) {
  if constexpr (CString<Q> && is_string<K>) {
    return view_of_c_string(key);
  } else if constexpr (std::same_as<Owned<Q>, K>) {
    return std::forward<Q>(key);
  } else if constexpr (is_string<K> && SameShape<std::remove_cvref_t<Q>, K>) {
    return characters_of<K>(key);
  } else {
    return own<K>(std::as_const(key));
  }
}

template <class Q, class K>
concept LookupFor = std::same_as<Owned<Q>, K> || std::is_convertible_v<Q, K> ||
                    SameShape<std::remove_cvref_t<Q>, K>;

}  // namespace detail

// The default hash of AppendOnlyMap. Pass a secret seed if the keys are untrusted.
template <class K>
class KeyHash {
  using Stored = detail::Owned<K>;

 public:
  using is_transparent = void;

  KeyHash() = default;
  explicit KeyHash(std::uint64_t seed) noexcept : salt_(detail::salt_of(seed)) {}

  template <detail::LookupFor<Stored> Q>
  [[gnu::always_inline]] std::uint64_t operator()(const Q& key) const
      noexcept(std::same_as<Q, Stored> && !detail::Customised<Stored> &&
               (std::is_arithmetic_v<Stored> || detail::is_string<Stored>)) {
    return detail::hash_key<Stored>(detail::lookup_form<Stored>(key), salt_);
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
  [[gnu::always_inline]] bool operator()(const A& a, const B& b) const {
    return detail::keys_equal<Stored>(detail::lookup_form<Stored>(a),
                                      detail::lookup_form<Stored>(b));
  }
};

}  // namespace mapside
