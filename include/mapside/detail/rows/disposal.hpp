// Destroying millions of rows that each own a little of the heap, which can take as long as making
// them did. All of this is for glibc's allocator, which gives each thread an arena.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include "../../compact_buffer.hpp"
#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../meta/parts.hpp"

namespace mapside::detail {

#ifdef __GLIBC__
inline constexpr bool has_arenas = true;
#else
inline constexpr bool has_arenas = false;
#endif

// An arena sets small freed chunks aside, and merges them all when it next frees 64 KiB at once
// (FASTBIN_CONSOLIDATION_THRESHOLD in malloc.c). After millions, each is a cache miss. So a writer
// leaves such an allocation, never touched, among its rows now and then. It may be null.
inline void* new_broom() noexcept { return has_arenas ? std::malloc(64 * kibibyte) : nullptr; }
inline void sweep(void* broom) noexcept { std::free(broom); }

// A part whose destructor may be the user's, and so may care which thread runs it.
struct UnknownDestructor {
  template <class T>
  static constexpr bool skips = std::is_trivially_destructible_v<T> || std::same_as<T, std::string>;
  template <class T>
  static constexpr bool holds =
      !(Optional<T> || Product<T> || is_instance<T, CompactBuffer> ||
        requires { requires std::same_as<T, std::vector<typename T::value_type>>; });
};

// Calls dispose(0) ... dispose(count - 1), each on a thread of its own if it can. A Crew would use
// thread-local storage, which may block while a library is being unloaded.
MAPSIDE_UNTYPED void dispose_on_threads(std::size_t count,
                                        FunctionRef<void(std::size_t)> dispose) noexcept {
  Array<std::thread> helpers;
  try {
    helpers.reserve(count - 1);
    while (helpers.size() != count - 1) helpers.emplace_back(dispose, helpers.size());
  } catch (...) {  // NOLINT(bugprone-empty-catch): the rest is done here.
  }
  for (std::size_t index = helpers.size(); index != count; ++index) dispose(index);
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace mapside::detail
