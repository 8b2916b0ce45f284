// ReadAhead: asks for the records that a loop will come to, and for the characters of their
// strings.
//
// Those lie apart from the records, and a loop that met them one by one would wait for each.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/shapes.hpp"
#include "../os/prefetch.hpp"
#include "../shuffle/items.hpp"
#include "../table/packed_key.hpp"

namespace mapside::detail {

// Whether reading an element twice costs little, so that keys can be looked at ahead of their turn.
template <class Iterator, class Access>
concept CheapToReread = Access::rereadable && std::copyable<Iterator> &&
                        (std::is_reference_v<std::iter_reference_t<Iterator>> ||
                         requires { requires Iterator::mapside_cheap_to_read; });

// Records whose cache misses overlap.
inline constexpr std::size_t prefetch_batch = 64;

// Whether a T leads to characters without having copied them.
template <class T, class Plain = std::remove_cvref_t<T>>
consteval bool shows_text() {
  if constexpr (Product<Plain>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (detail::shows_text<
                  std::conditional_t<std::is_reference_v<T>, std::tuple_element_t<I, Plain>&,
                                     std::tuple_element_t<I, Plain>>>() ||
              ...);
    }(indices_of<Plain>);
  } else {
    return std::same_as<Plain, std::string_view> || std::same_as<Plain, Text> ||
           is_text_tuple<Plain> || (std::same_as<Plain, std::string> && std::is_reference_v<T>);
  }
}

// Calls visit(characters) for each string that may lie outside both the holder and its block.
template <class T, class Visit>
MAPSIDE_ALWAYS_INLINE inline void for_each_text([[maybe_unused]] const T& holder,
                                                [[maybe_unused]] const Visit& visit) {
  if constexpr (is_text_tuple<T>) {
    detail::for_each_text(holder.parts, visit);
  } else if constexpr (Product<T>) {
    std::apply([&](const auto&... parts) { (detail::for_each_text(parts, visit), ...); }, holder);
  } else if constexpr (std::same_as<T, Text>) {
    if (holder.is_lent()) visit({holder.data(), holder.size()});
  } else if constexpr (detail::shows_text<const T&>()) {
    visit(holder);
  }
}

// For a loop over `count` records from `at`.
template <class Iterator, class Access>
class ReadAhead {
  using Element = std::remove_reference_t<std::iter_reference_t<Iterator>>&;
  static constexpr bool keys =
      CheapToReread<Iterator, Access> &&
      detail::shows_text<decltype(std::declval<const Access&>().key(std::declval<Element>()))>();
  static constexpr bool values =
      CheapToReread<Iterator, Access> && ShowsItems<Access> &&
      detail::shows_text<decltype(std::declval<const Access&>().value(std::declval<Element>()))>();

 public:
  MAPSIDE_ALWAYS_INLINE ReadAhead(const Iterator& at, [[maybe_unused]] std::size_t count,
                                  [[maybe_unused]] const Access& access, bool with_values = true)
      : ahead_(at), with_values_(with_values) {
    if constexpr (keys || values) {
      // The hardware follows strings that lie side by side, and short ones lie in their records.
      std::uintptr_t previous = 0;
      std::size_t leaps = 0;
      for (std::size_t i = smaller(count, distance); i != 0; --i) {
        look(access, [&](std::string_view text) {
          if (text.size() <= Text::inline_size) return;
          fetch(text);
          const auto address = reinterpret_cast<std::uintptr_t>(text.data());
          const std::size_t near = 2 * text.size() + 2 * cache_line;
          leaps += address - std::exchange(previous, address) + near > 2 * near ? 1U : 0U;
        });
      }
      if (leaps > 1 && count > distance) left_ = count - distance;
    }
  }

  [[nodiscard]] bool has_strings_to_fetch() const noexcept { return left_ != 0; }

  // For each record in turn.
  MAPSIDE_ALWAYS_INLINE void step(const Iterator& at, const Access& access) {
    detail::prefetch_records(at, access);
    if constexpr (keys || values) {
      if (left_ == 0) return;
      --left_;
      look(access, [](std::string_view text) { fetch(text); });
    }
  }

 private:
  static constexpr std::size_t distance = 32;

  // No branch depends on the length. The hardware follows a longer string.
  MAPSIDE_ALWAYS_INLINE static void fetch(std::string_view text) noexcept {
    const std::size_t last = smaller(text.size(), 2 * cache_line);
    detail::prefetch(text.data());
    detail::prefetch_ahead(text.data(), last / 2);
    detail::prefetch_ahead(text.data(), last);
  }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void look(const Access& access, const Visit& visit) {
    auto&& element = *ahead_;
    if constexpr (keys) detail::for_each_text(access.key(element), visit);
    if constexpr (values) {
      if (with_values_) detail::for_each_text(access.value(element), visit);
    }
    ++ahead_;
  }

  std::conditional_t<keys || values, Iterator, Ignored> ahead_;
  std::size_t left_ = 0;
  bool with_values_;
};

}  // namespace mapside::detail
