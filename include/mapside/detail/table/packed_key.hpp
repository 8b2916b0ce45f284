// PackedKey<K>: a key as the engine's tables and blocks hold it.
//
// A std::string becomes a Text, also within a pair or tuple of strings and numbers, and so does a
// vector of strings. That owns nothing and is copied as bytes. Any other key is packed as it is.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "text.hpp"
#include "text_list.hpp"

namespace mapside::detail {

template <class K, class Indices = std::make_index_sequence<std::tuple_size_v<K>>>
struct TextTuple;

template <class K>
struct PackedKeyType : std::type_identity<K> {};
template <PlainString K>
struct PackedKeyType<K> : std::type_identity<Text> {};
template <StringTuple K>
struct PackedKeyType<K> : std::type_identity<TextTuple<K>> {};
template <StringList K>
struct PackedKeyType<K> : std::type_identity<TextList<K>> {};

template <class K>
using PackedKey = typename PackedKeyType<K>::type;

// Whether a Q is a K's form, and not the K or a view of it.
template <class Q, class K>
concept IsPackedText = TextKey<K> && std::is_base_of_v<PackedKey<K>, std::remove_cvref_t<Q>>;

// hash_key, for a K, a view of one, or its form. Without AnySalt, a form must have been packed with
// this salt.
template <class K, bool AnySalt = false, class Q>
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_of(const Q& key, std::uint64_t salt) {
  if constexpr (IsPackedText<Q, K>) {
    return key.template hash<AnySalt>(salt);
  } else {
    return detail::hash_key<K>(key, salt);
  }
}

// keys_equal, for two forms. Other keys may also come as views.
template <class K>
struct PackedEqual {
  template <class Q>
  MAPSIDE_ALWAYS_INLINE bool operator()(const PackedKey<K>& stored, const Q& key) const {
    if constexpr (TextKey<K>) {
      return stored == key;
    } else {
      return detail::keys_equal<K>(stored, key);
    }
  }
};

// The packed form of a K or a view of one, which may still refer to `key`. It may be compared or
// made into a K, but not hashed, unless `key` was packed already.
template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) pack_key(Q&& key) {
  if constexpr (!TextKey<K>) {
    return std::forward<Q>(key);
  } else if constexpr (IsPackedText<Q, K>) {
    return PackedKey<K>(key);
  } else if constexpr (StringTuple<K>) {
    return PackedKey<K>::pack(key);
  } else if constexpr (StringList<K>) {
    return PackedList<K>(key, 0);
  } else {
    return Text(detail::characters_of<K>(key), 0);
  }
}

// The same, fit to be hashed with this salt. It sets `hash` to what that would give.
template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) pack_and_hash(Q&& key, std::uint64_t salt,
                                                          std::uint64_t& hash) {
  if constexpr (!TextKey<K> || IsPackedText<Q, K>) {
    hash = detail::hash_of<K>(key, salt);
    return detail::pack_key<K>(std::forward<Q>(key));
  } else if constexpr (StringTuple<K>) {
    return PackedKey<K>::pack(key, salt, hash);
  } else if constexpr (StringList<K>) {
    return PackedList<K>(key, hash = detail::hash_key<K>(key, salt));
  } else {
    // A short text's words are loaded once, for the form and for the hash.
    const std::string_view bytes = detail::characters_of<K>(key);
    if (bytes.size() > Text::inline_size) {
      hash = hash_bytes(bytes.data(), bytes.size(), salt);
      return Text(bytes, hash);
    }
    Text text(bytes, 0);
    hash = text.hash(salt);
    return text;
  }
}

// It has the members of Text that the engine uses. Each part is hashed with a salt from the parts
// before it, exactly as hash_key does, and so a long text keeps the hash of the key up to there.
template <class K, std::size_t... I>
struct TextTuple<K, std::index_sequence<I...>> {
  template <std::size_t Index>
  using Part = std::tuple_element_t<Index, K>;
  using Parts = std::tuple<PackedKey<Part<I>>...>;

  template <class Q>
  MAPSIDE_ALWAYS_INLINE static TextTuple pack(const Q& key) {
    return {Parts{detail::pack_key<Part<I>>(std::get<I>(key))...}};
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE static TextTuple pack(const Q& key, std::uint64_t salt,
                                              std::uint64_t& hash) {
    // Braces evaluate from left to right.
    return {Parts{detail::pack_and_hash<Part<I>>(std::get<I>(key), I == 0 ? salt : next_salt(hash),
                                                 hash)...}};
  }

  template <bool AnySalt>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash(std::uint64_t salt) const {
    ((salt =
          detail::hash_of<Part<I>, AnySalt>(std::get<I>(parts), I == 0 ? salt : next_salt(salt))),
     ...);
    return salt;
  }

  MAPSIDE_ALWAYS_INLINE friend bool operator==(const TextTuple& a, const TextTuple& b) {
    return (PackedEqual<Part<I>>{}(std::get<I>(a.parts), std::get<I>(b.parts)) && ...);
  }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_long(const Visit& visit) {
    (visit_long(std::get<I>(parts), visit), ...);
  }

  explicit operator K() const { return K(std::get<I>(parts)...); }

  Parts parts;

 private:
  template <class Form, class Visit>
  MAPSIDE_ALWAYS_INLINE static void visit_long([[maybe_unused]] Form& part,
                                               [[maybe_unused]] const Visit& visit) {
    if constexpr (std::same_as<Form, Text>) part.for_each_long(visit);
  }
};

template <class T>
inline constexpr bool is_text_tuple = false;
template <class K>
inline constexpr bool is_text_tuple<TextTuple<K>> = true;

template <class Form>
MAPSIDE_ALWAYS_INLINE inline void lend(Form& form) noexcept {
  form.for_each_long([](Text& text) { text.lend(); });
}

// Its bytes are not the caller's.
template <class K>
void lend(TextList<K>& /*form*/) noexcept {}
template <class K>
void lend(PackedList<K>& /*form*/) noexcept {}

// The bytes that a block must hold for a form.
template <class Form>
MAPSIDE_ALWAYS_INLINE inline std::size_t long_bytes_of(Form form) noexcept {
  std::size_t bytes = 0;
  form.for_each_long([&](const Text& text) { bytes += text.is_lent() ? 0 : text.size(); });
  return bytes;
}

}  // namespace mapside::detail
