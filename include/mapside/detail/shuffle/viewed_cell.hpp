// ViewedCell: a value whose strings go through a block as characters, and come out as views.
//
// It is for callbacks that take either, as the ready-made aggregates do. No string is made for a
// record that only passes by, and one that is lent is not even copied. A vector of plain values
// goes as its bytes too, and is made again by the thread that will destroy it.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../meta/shapes.hpp"
#include "../table/text.hpp"
#include "items.hpp"

namespace mapside::detail {

// Whether each part of a T, through tuples and optionals, is a string or a ByteVector, or is copied
// as bytes.
template <class T>
inline constexpr bool is_viewable =
    std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> && IsOwned<T>;
template <>
inline constexpr bool is_viewable<std::string> = true;
template <>
inline constexpr bool is_viewable<std::string_view> = true;
template <class T>
inline constexpr bool is_viewable<std::optional<T>> = is_viewable<T>;
template <class... Ts>
inline constexpr bool is_viewable<std::tuple<Ts...>> =
    (is_viewable<std::remove_cvref_t<Ts>> && ...);

template <class T>
concept ByteVector =
    std::same_as<T, std::vector<typename T::value_type>> && !std::same_as<T, std::vector<bool>> &&
    std::is_trivially_copyable_v<typename T::value_type> &&
    std::is_default_constructible_v<typename T::value_type> && IsOwned<T>;
template <ByteVector T>
inline constexpr bool is_viewable<T> = true;

// A copy of `given`, which has the shape of a T, with change(part) for each of T's strings. A
// vector's bytes count as one, and a change that gives them back gives a vector.
template <class T, class Given, class Change>
MAPSIDE_ALWAYS_INLINE inline auto with_strings(const Given& given,
                                               [[maybe_unused]] const Change& change) {
  if constexpr (std::same_as<T, std::string>) {
    return change(given);
  } else if constexpr (ByteVector<T> && std::same_as<Given, T>) {
    return change(std::string_view(reinterpret_cast<const char*>(given.data()),
                                   given.size() * sizeof given[0]));
  } else if constexpr (ByteVector<T>) {
    const std::string_view bytes = change(given);
    T items(bytes.size() / sizeof(typename T::value_type));
    bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
    return items;
  } else if constexpr (std::is_trivially_destructible_v<T>) {
    return T(given);
  } else if constexpr (Optional<T>) {
    using Inner = typename T::value_type;
    std::optional<decltype(detail::with_strings<Inner>(*given, change))> changed;
    if (given) changed.emplace(detail::with_strings<Inner>(*given, change));
    return changed;
  } else {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<decltype(detail::with_strings<std::tuple_element_t<I, T>>(
          std::get<I>(given), change))...>{
          detail::with_strings<std::tuple_element_t<I, T>>(std::get<I>(given), change)...};
    }(indices_of<T>);
  }
}

// A Text whose short form can be viewed where it lies.
class Characters {
 public:
  MAPSIDE_ALWAYS_INLINE Characters(std::string_view bytes, Tail tail) noexcept : text_(bytes, 0) {
    if (tail.writer.lent.values) detail::lend(text_);
    text_ = tail.store(text_);
    text_.spell_out();
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::string_view view(Origin origin) const noexcept {
    return {text_.is_long() ? origin.load(text_).data() : text_.spelling(), text_.size()};
  }

 private:
  Text text_;
};

template <class T>
struct ViewedCell {
  static constexpr bool cheap_to_load = true;
  static constexpr bool shows_items = true;

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) prepare(Arg&& value, CodecContext* /*context*/) {
    if constexpr (is_viewable<std::remove_cvref_t<Arg>>) {
      return std::as_const(value);
    } else {
      return detail::own<T>(std::forward<Arg>(value));
    }
  }

  MAPSIDE_ALWAYS_INLINE static std::size_t tail_bytes(const auto& views) noexcept {
    std::size_t bytes = 0;
    detail::with_strings<T>(
        views, [&](std::string_view text) { return bytes += StringCell::tail_bytes(text); });
    return bytes;
  }

  MAPSIDE_ALWAYS_INLINE ViewedCell(const auto& views, Tail tail) noexcept
      : parts(detail::with_strings<T>(views, Store{tail})) {}

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE auto load(Origin origin) const {
    return detail::with_strings<T>(parts,
                                   [origin](const Characters& text) { return text.view(origin); });
  }

  struct Store {
    MAPSIDE_ALWAYS_INLINE Characters operator()(std::string_view bytes) const noexcept {
      return {bytes, tail};
    }
    Tail tail;
  };

  decltype(detail::with_strings<T>(std::declval<T>(), std::declval<Store>())) parts;
};

// What a backend is asked to make a cell for, for the values of these callbacks.
template <class B, class Fns, class V = typename Fns::Value>
using ShuffledValue =
    std::conditional_t<!B::limited && !std::is_trivially_destructible_v<V> && requires {
      requires Fns::takes_views;
    }, ViewedCell<V>, V>;

}  // namespace mapside::detail
