// Asking for memory ahead of its use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>

#if defined(_MSC_VER) && !defined(__clang__) && defined(_M_X64)
#include <xmmintrin.h>
#endif

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// A hint only: the address need not be valid.
MAPSIDE_ALWAYS_INLINE inline void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(address);
  // GCC drops the call of a function that does nothing else.
  __asm__ volatile("");
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// Goes through an integer, since pointer arithmetic may not leave an array.
MAPSIDE_ALWAYS_INLINE inline void prefetch_ahead(const void* address, std::size_t bytes) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes));
}

// Input is read once, front to back, and hardware prefetching stops at every page boundary.
// Asks for what lies well beyond at[offset], which must exist.
template <class Iterator>
MAPSIDE_ALWAYS_INLINE inline void prefetch_input([[maybe_unused]] const Iterator& at,
                                                 [[maybe_unused]] std::ptrdiff_t offset = 0) {
  if constexpr (std::contiguous_iterator<Iterator>) {
    constexpr std::size_t size = sizeof(*at);
    constexpr std::size_t distance = bounded(64 * size, 2 * kibibyte, 8 * kibibyte);
    // The base of a reverse iterator may be the end, which has an address but no element.
    const auto* const element = std::to_address(at) + offset;
    detail::prefetch_ahead(element, distance);
    if constexpr (size > 64) detail::prefetch_ahead(element, distance + 64);
  } else if constexpr (requires { at.mapside_prefetch(offset); }) {
    at.mapside_prefetch(offset);
  } else if constexpr (requires {
                         requires std::contiguous_iterator<
                             std::remove_cvref_t<decltype(at.base())>>;
                       }) {
    detail::prefetch_input(at.base(), offset);
  }
}

// The same, but for records whose Access knows how far away those after them lie.
template <class Iterator, class Access>
MAPSIDE_ALWAYS_INLINE inline void prefetch_records(const Iterator& at,
                                                   [[maybe_unused]] const Access& access) {
  if constexpr (requires { access.distance_to_next; }) {
    detail::prefetch_ahead(at, access.distance_to_next);
  } else {
    detail::prefetch_input(at);
  }
}

}  // namespace mapside::detail
