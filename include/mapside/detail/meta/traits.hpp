// Small type traits and stand-in types.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

namespace mapside::detail {

template <class...>
inline constexpr bool always_false = false;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

// A copy where that can stay in registers, and otherwise a reference.
template <class T>
using Cheaply =
    std::conditional_t<std::is_scalar_v<T> || is_instance<T, std::basic_string_view>, T, const T&>;

// The value of a record whose value does not matter.
struct Ignored {
  Ignored() = default;
  template <class T>
  explicit Ignored(const T& /*value*/) noexcept {}
};

struct Identity {
  template <class T>
  constexpr T&& operator()(T&& value) const noexcept {
    return std::forward<T>(value);
  }
};

// In strict ISO mode, libstdc++ does not count these as arithmetic.
#ifdef __SIZEOF_INT128__
template <class T>
concept WideInteger = std::same_as<T, __int128_t> || std::same_as<T, __uint128_t>;
#else
template <class T>
concept WideInteger = false;
#endif

template <class T>
T* address_of(T& object) noexcept {
  return __builtin_addressof(object);
}

}  // namespace mapside::detail
