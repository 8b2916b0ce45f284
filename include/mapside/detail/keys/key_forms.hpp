// The forms that a key takes: stored, viewed or null.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../keep/braces.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "overloads.hpp"

namespace mapside::detail {

template <class K>
concept CustomHash = requires(const K& key) { KeyTraits<K>::hash(key); };
template <class K>
concept CustomEqual = requires(const K& key) { KeyTraits<K>::equal(key, key); };
template <class K>
concept CustomNull = requires(const K& key) { KeyTraits<K>::is_null(key); };
template <class K>
concept StdHashable = requires(const K& key) { std::hash<K>{}(key); };

// The one test for a shortcut that takes a number, an enum or a string as its bits. A shortcut that
// looks into a pair or the like must ask it of the whole, and of each part.
template <class K>
concept Customised = CustomHash<K> || CustomEqual<K> || CustomNull<K> || OverloadsEqual<K>;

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
    std::is_arithmetic_v<K> || is_string<K> || (StandardShape<K> && !OverloadsEqual<K>);

// What ByMembers::hash takes besides the key, so that a seed reaches the members. A hash of the
// user's own in a derived KeyTraits hides that overload.
struct Salt {
  std::uint64_t value;
};
template <class K>
concept HashedByMembers = requires(const K& key) { KeyTraits<K>::hash(key, Salt{}); };

// Within a ByMembers key, such a struct goes by its members too.
template <class K>
concept BareStruct =
    !HashedByContent<K> && !CustomHash<K> && !CustomEqual<K> && !StdHashable<K> && Struct<K>;

// A K for code that accepts only K: the key itself, or a copy of the view.
template <class K, class Q>
decltype(auto) as_stored(const Q& key) {
  if constexpr (std::same_as<K, Q>) {
    return (key);
  } else {
    return detail::own<K>(key);
  }
}

template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline auto characters_of(const Q& key) {
  using View = std::basic_string_view<typename K::value_type>;
  if constexpr (CString<Q>) {
    return detail::view_of_c_string(key);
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
MAPSIDE_ALWAYS_INLINE inline bool is_null_key([[maybe_unused]] const Q& key) {
  if constexpr (!Nullable<K>) {
    return false;
  } else if constexpr (requires { KeyTraits<K>::is_null(key); }) {
    return KeyTraits<K>::is_null(key);
  } else if constexpr (CustomNull<K> || !SameShape<Q, K>) {
    return detail::is_null_key<K>(detail::own<K>(key));
  } else if constexpr (Optional<K>) {
    return !key.has_value();
  } else {
    return key == nullptr;
  }
}

// What an aggregate skips: a null, also inside an optional.
template <class Q>
MAPSIDE_ALWAYS_INLINE inline bool is_null_value(const Q& value) {
  if (detail::is_null_key<Owned<const Q&>>(value)) return true;
  if constexpr (Optional<Q>) {
    return !value || detail::is_null_value(*value);
  } else {
    return false;
  }
}

// Whether equal keys are the same in every way, so that it does not matter which of them is kept.
// With Numerically, 0.0 and -0.0 count as the same, and so do all NaNs.
template <class K, bool Numerically = false>
consteval bool is_exact_key() {
  if constexpr (is_decimal<K>) {
    return true;
  } else if constexpr (Customised<K>) {
    return false;
  } else if constexpr (Ticks<K>) {
    return detail::is_exact_key<typename K::rep, Numerically>();
  } else if constexpr (Optional<K> || Sequence<K>) {
    return detail::is_exact_key<typename K::value_type, Numerically>();
  } else if constexpr (Product<K>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::is_exact_key<std::tuple_element_t<I, K>, Numerically>() && ...);
    }(indices_of<K>);
  } else if constexpr (std::is_floating_point_v<K>) {
    return Numerically;
  } else {
    return Numeric<K> || std::is_enum_v<K> || is_string<K> || (Familiar<K> && CalendarDate<K>);
  }
}

template <class K>
concept PlainString = std::same_as<K, std::string> && !Customised<K>;

// Its bytes mean the same in every process. An enum's may not, and then it has a Serializer.
template <class T>
concept SmallNumber = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <class K>
inline constexpr bool has_strings_and_numbers = false;
template <template <class...> class Shape, class... Parts>
inline constexpr bool has_strings_and_numbers<Shape<Parts...>> =
    sizeof...(Parts) > 1 && (PlainString<Parts> || ...) &&
    ((PlainString<Parts> || SmallNumber<Parts>) && ...);

template <class K>
concept StringTuple = Product<K> && has_strings_and_numbers<K> && !Customised<K>;

template <class K>
inline constexpr bool lists_strings = false;
template <class T>
inline constexpr bool lists_strings<std::vector<T>> = PlainString<T>;
template <class T>
inline constexpr bool lists_strings<std::vector<std::optional<T>>> =
    PlainString<T> && !Customised<std::optional<T>>;

template <class K>
concept StringList = lists_strings<K> && !Customised<K>;

// The engine holds such a key as its characters: see table/packed_key.hpp.
template <class K>
concept TextKey = PlainString<K> || StringTuple<K> || StringList<K>;

// False for a view of the user's whose characters can be had only by making the string.
template <class Q, class K>
consteval bool shows_characters() {
  if constexpr (StringTuple<K> && Product<Q>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (
          SameShape<std::remove_cvref_t<std::tuple_element_t<I, Q>>, std::tuple_element_t<I, K>> &&
          ...);
    }(indices_of<K>);
  } else if constexpr (StringList<K> && Sequence<Q>) {
    return std::is_convertible_v<const typename Q::value_type&, std::optional<std::string_view>>;
  } else {
    return !TextKey<K> || SameShape<Q, K>;
  }
}

// Whether a Q can stand for a K as it is.
template <class Q, class K>
concept StandsFor =
    std::same_as<Owned<Q>, K> && detail::shows_characters<std::remove_cvref_t<Q>, K>();

// The form in which `key` is looked up among stored Ks: itself, a view, or a converted K.
template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) lookup_form(Q&& key) {
  if constexpr (CString<Q> && is_string<K>) {
    return detail::view_of_c_string(key);
  } else if constexpr (StandsFor<Q, K>) {
    return std::forward<Q>(key);
  } else if constexpr (is_string<K> && SameShape<std::remove_cvref_t<Q>, K>) {
    return detail::characters_of<K>(key);
  } else {
    return detail::own<K>(std::as_const(key));
  }
}

// A Q can be looked for among Ks. If it does not fit one, it is absent.
template <class Q, class K>
concept LookupFor = Whole<Unbraced<Q>, K, Loss::fraction>;

}  // namespace mapside::detail
