// DenseRange: numbers the keys of a small range of integers, or of a few such ranges side by side.
//
// A key has one coordinate for each integer in it, and its number is those digits in mixed radix.
// Null is the digit after a coordinate's last.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../keys/key_forms.hpp"
#include "../meta/shapes.hpp"

namespace mapside::detail {

// 0 if keys of this type cannot be numbered.
template <class K>
consteval std::size_t coordinates_of() {
  if constexpr (Customised<K>) {
    return 0;
  } else if constexpr (std::is_integral_v<K>) {
    return sizeof(K) <= sizeof(std::uint64_t) ? 1 : 0;
  } else if constexpr (Optional<K>) {
    return std::is_integral_v<typename K::value_type>
               ? detail::coordinates_of<typename K::value_type>()
               : 0;
  } else if constexpr (Product<K>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      constexpr bool flat = ((detail::coordinates_of<std::tuple_element_t<I, K>>() == 1 &&
                              !Product<std::tuple_element_t<I, K>>) &&
                             ...);
      return flat && sizeof...(I) <= 4 ? sizeof...(I) : 0;
    }(indices_of<K>);
  } else {
    return 0;
  }
}

template <class K>
concept DenseKey = detail::coordinates_of<K>() != 0;

// The same order, without a sign.
template <std::integral Integer>
constexpr std::uint64_t ordinal_of(Integer number) noexcept {
  if constexpr (std::is_signed_v<Integer>) {
    return static_cast<std::uint64_t>(std::int64_t{number}) + (std::uint64_t{1} << 63);
  } else {
    return number;
  }
}

template <class K>
class DenseRange {
 public:
  // The range of the entries' keys, with a margin for those not seen yet.
  template <class Entries>
  void learn(const Entries& entries) noexcept {
    std::array<std::uint64_t, count> most{};
    first_.fill(~std::uint64_t{0});
    for (const auto* entry : entries) {
      for_each_coordinate(
          entry->first, [&](std::size_t i, std::uint64_t ordinal, bool present, bool /*nullable*/) {
            if (present && ordinal < first_[i]) first_[i] = ordinal;
            if (present && ordinal > most[i]) most[i] = ordinal;
          });
      // Two keys are enough to rule out most hashed or random ones.
      if (most[0] >= first_[0] && most[0] - first_[0] >= most_cells) break;
    }
    cells_ = 1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t width = most[i] < first_[i] ? 0 : most[i] - first_[i];
      if (width >= most_cells || cells_ >= most_cells) {
        cells_ = most_cells;
        return;
      }
      const std::uint64_t margin = width / 64 + (count == 1 ? 16 : 0);
      first_[i] -= margin;
      span_[i] = width + 2 * margin + 1;
      cells_ *= span_[i] + 1;
    }
  }

  [[nodiscard]] std::size_t cells() const noexcept {
    return cells_ >= most_cells ? unbounded : static_cast<std::size_t>(cells_);
  }

  // Returns false for a key outside the range.
  template <class Q>
  MAPSIDE_ALWAYS_INLINE bool locate(const Q& key, std::size_t& cell) const noexcept {
    std::uint64_t number = 0;
    bool inside = true;
    for_each_coordinate(key,
                        [&](std::size_t i, std::uint64_t ordinal, bool present, bool nullable) {
                          std::uint64_t digit = ordinal - first_[i];
                          inside &= digit < span_[i] || !present;
                          if (nullable && !present) digit = span_[i];
                          number = number * (span_[i] + 1) + digit;
                        });
    cell = static_cast<std::size_t>(number);
    return inside;
  }

 private:
  static constexpr std::size_t count = detail::coordinates_of<K>();
  static constexpr std::uint64_t most_cells = std::uint64_t{1} << 30;

  template <class Q, class Visit>
  MAPSIDE_ALWAYS_INLINE static void for_each_coordinate(const Q& key, const Visit& visit,
                                                        std::size_t index = 0) noexcept {
    if constexpr (Product<Q>) {
      visit_parts(key, visit, indices_of<Q>);
    } else if constexpr (Optional<Q>) {
      visit(index, key ? detail::ordinal_of(*key) : 0, key.has_value(), true);
    } else {
      visit(index, detail::ordinal_of(key), true, false);
    }
  }

  template <class Q, class Visit, std::size_t... I>
  MAPSIDE_ALWAYS_INLINE static void visit_parts(const Q& key, const Visit& visit,
                                                std::index_sequence<I...> /*parts*/) noexcept {
    (for_each_coordinate(std::get<I>(key), visit, I), ...);
  }

  std::array<std::uint64_t, count> first_{};
  std::array<std::uint64_t, count> span_{};
  std::uint64_t cells_ = 0;
};

}  // namespace mapside::detail
