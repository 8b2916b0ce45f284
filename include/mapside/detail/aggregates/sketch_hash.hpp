// The hash of approx_distinct_count. Saved sketches depend on it, so it can never change, and it
// shares nothing with the tables' hashes, which can. docs/saved_format.md specifies it.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "numbers.hpp"

namespace mapside::detail {

class SketchHash {
 public:
  // Absorbs a key of the stored type K, or a view of one. Equal keys give equal words.
  template <class K, bool InStruct = false, class Q>
  void absorb(const Q& key) {
    if constexpr (CustomNull<K>) {
      if (detail::is_null_key<K>(key)) return absorb_word(0);
    }
    if constexpr (HashedByMembers<K> || (InStruct && BareStruct<K>)) {
      detail::with_members(detail::as_stored<K>(key),
                           [&](const auto&... members) { (absorb_member(members), ...); });
    } else if constexpr (CustomHash<K>) {
      absorb_word(static_cast<std::uint64_t>(KeyTraits<K>::hash(detail::as_stored<K>(key))));
    } else if constexpr (!SameShape<Q, K>) {
      absorb<K, InStruct>(detail::own<K>(key));
    } else if constexpr (OverloadsEqual<K> || CustomEqual<K>) {
      absorb_word(std::hash<K>{}(detail::as_stored<K>(key)));
    } else if constexpr (Number<K>) {
      absorb_number(key);
    } else if constexpr (is_string<K>) {
      absorb_text(detail::characters_of<K>(key));
    } else if constexpr (Optional<K>) {
      absorb_word(key.has_value() ? 1 : 0);
      if (key) absorb<typename K::value_type, InStruct>(*key);
    } else if constexpr (Product<K>) {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        (absorb<std::tuple_element_t<I, K>, InStruct>(std::get<I>(key)), ...);
      }(indices_of<K>);
    } else if constexpr (Sequence<K>) {
      absorb_word(key.size());
      for (const typename Q::value_type& element : key)
        absorb<typename K::value_type, InStruct>(element);
    } else if constexpr (Ticks<K>) {
      absorb_number(detail::ticks_of(key));
    } else if constexpr (CalendarDate<K>) {
      absorb_number(detail::date_number(key));
    } else if constexpr (std::is_enum_v<K>) {
      absorb_number(static_cast<std::underlying_type_t<K>>(key));
    } else {
      absorb_word(std::hash<K>{}(key));
    }
  }

  [[nodiscard]] std::uint64_t value() const noexcept { return state_; }

 private:
  template <class Member>
  void absorb_member(const Member& member) {
    if constexpr (std::is_array_v<Member>) {
      for (const auto& element : member) absorb_member(element);
    } else {
      absorb<Owned<Member>, true>(member);
    }
  }

  // The output function of SplitMix64.
  MAPSIDE_ALWAYS_INLINE void absorb_word(std::uint64_t word) noexcept {
    word ^= state_ + 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    state_ = word ^ word >> 31;
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE void absorb_number(T number) noexcept {
    if constexpr (std::is_floating_point_v<T>) {
      const auto nearest = static_cast<double>(number);
      if (nearest != nearest) return absorb_word(0x7ff8000000000000);
      absorb_word(nearest == 0 ? 0 : std::bit_cast<std::uint64_t>(nearest));
      if constexpr (std::same_as<T, long double>) {
        const auto rest = static_cast<double>(number - nearest);
        if (rest != 0 && std::isfinite(rest)) absorb_word(std::bit_cast<std::uint64_t>(rest));
      }
    } else if constexpr (std::same_as<T, char> || std::same_as<T, wchar_t>) {
      absorb_word(static_cast<std::make_unsigned_t<T>>(number));
    } else {
      absorb_word(static_cast<std::uint64_t>(number));
      if constexpr (sizeof(T) > 8) absorb_word(static_cast<std::uint64_t>(number >> 64));
    }
  }

  template <class Text>
  void absorb_text(Text text) noexcept {
    absorb_word(text.size());
    if constexpr (sizeof text[0] == 1) {
      const char* at = reinterpret_cast<const char*>(text.data());
      std::size_t left = text.size();
      for (; left >= 8; left -= 8, at += 8) absorb_word(load_little_endian<std::uint64_t>(at));
      std::uint64_t tail = 0;
      while (left != 0) tail = tail << 8 | static_cast<unsigned char>(at[--left]);
      absorb_word(tail);
    } else {
      for (const auto unit : text) absorb_number(unit);
    }
  }

  std::uint64_t state_ = 0;
};

}  // namespace mapside::detail
