// Small language helpers that the other headers share.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#if defined(_MSC_VER) && !defined(__clang__) && defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace mapside::detail {

inline constexpr std::size_t unbounded = ~std::size_t{0};
inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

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

template <class From, class To>
concept Narrows = std::is_arithmetic_v<std::remove_cvref_t<From>> && std::is_arithmetic_v<To> &&
                  !requires(std::remove_cvref_t<From> from) { To{from}; };

template <class T>
T* address_of(T& object) noexcept {
  return __builtin_addressof(object);
}

constexpr std::size_t smaller(std::size_t a, std::size_t b) noexcept { return b < a ? b : a; }
constexpr std::size_t larger(std::size_t a, std::size_t b) noexcept { return b > a ? b : a; }
constexpr std::size_t bounded(std::size_t value, std::size_t low, std::size_t high) noexcept {
  return larger(low, smaller(value, high));
}
constexpr std::size_t round_up(std::size_t value, std::size_t power_of_two) noexcept {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// floor(index * total / parts) without overflow, for parts below 2^32.
constexpr std::size_t cut_point(std::size_t index, std::size_t total, std::size_t parts) noexcept {
  return total / parts * index + total % parts * index / parts;
}

// A hint only: the address need not be valid.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(address);
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// Goes through an integer, since pointer arithmetic may not leave an array.
[[gnu::always_inline]] inline void prefetch_ahead(const void* address, std::size_t bytes) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes));
}

// Replaces each "{}" with the next number.
[[gnu::cold, gnu::noinline]] inline std::string format(std::string_view text,
                                                       std::initializer_list<std::size_t> numbers) {
  std::string result;
  for (const std::size_t number : numbers) {
    const std::size_t hole = text.find("{}");
    result.append(text.data(), hole).append(std::to_string(number));
    text.remove_prefix(hole + 2);
  }
  return result.append(text);
}

template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* text,
                                                 std::initializer_list<std::size_t> numbers = {}) {
  throw Error(format(text, numbers));
}

// A non-owning callable, so that thread and I/O code is compiled once rather than per job.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::same_as<F, FunctionRef>)
  FunctionRef(const F& function) noexcept
      : object_(address_of(function)), call_([](const void* object, Args... args) -> Result {
          return (*static_cast<const F*>(object))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Args...);
};

// Base of objects that others point to, or that only ever live in one place.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

template <class F>
class OnExit : Pinned {
 public:
  explicit OnExit(F action) : action_(std::move(action)) {}
  ~OnExit() { action_(); }

 private:
  F action_;
};

}  // namespace mapside::detail
