// How a join in memory holds the values of an input that stays where the caller has it.
//
// Both forms forget the value's type, so that the joins of one source file share their tables,
// groups and reducers. The value must come as an lvalue of exactly the type that is asked back.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "../alloc/pages.hpp"
#include "../base/attributes.hpp"
#include "../input/input_traits.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// Its address.
class Lent {
 public:
  using mapside_stands_in = void;

  template <class V>
    requires(!std::same_as<V, Lent>)
  explicit Lent(const V& value) noexcept : value_(detail::address_of(value)) {}
  template <class V>
    requires(!std::same_as<V, Lent>)
  explicit Lent(const V&& temporary) = delete;

  template <class V>
  [[nodiscard]] const V& get() const noexcept {
    return *static_cast<const V*>(value_);
  }

 private:
  const void* value_;
};

// Its bytes.
template <std::size_t Size>
class Copied {
 public:
  using mapside_stands_in = void;

  template <class V>
    requires(!std::same_as<V, Copied> && sizeof(V) == Size)
  explicit Copied(const V& value) noexcept {
    std::memcpy(bytes_.data(), detail::address_of(value), Size);
  }

  template <class V>
  [[nodiscard]] V get() const noexcept {
    return std::bit_cast<V>(bytes_);
  }

 private:
  std::array<std::byte, Size> bytes_;
};

// The V that a held value stands for. Anything else stands for itself.
template <class V, class Held>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) value_in(Held&& held) noexcept {
  using Plain = std::remove_cvref_t<Held>;
  if constexpr (std::same_as<Plain, Lent> || std::same_as<Plain, Copied<sizeof(V)>>) {
    return held.template get<V>();
  } else {
    return std::forward<Held>(held);
  }
}

// For rows that get copies. Coming back to a value misses the cache, which costs more than carrying
// a cache line of plain bytes.
template <class In, bool InMemory, class V = ValueOf<In>>
using HeldValue = std::conditional_t<
    !InMemory || !ValuesInPlace<In> || std::is_scalar_v<V>, V,
    std::conditional_t<std::is_trivially_copyable_v<V> && std::is_copy_constructible_v<V> &&
                           std::is_trivially_move_constructible_v<V> && sizeof(V) <= cache_line,
                       Copied<sizeof(V)>, Lent>>;

}  // namespace mapside::detail
