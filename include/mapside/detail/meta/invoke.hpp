// std::invoke without its two layers of calls, which GCC stops inlining in a large file.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"

namespace mapside::detail {

template <class F, class... Args>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) invoke(const F& f, Args&&... args) {
  if constexpr (std::is_member_pointer_v<F>) {
    return std::invoke(f, std::forward<Args>(args)...);
  } else {
    return f(std::forward<Args>(args)...);
  }
}

}  // namespace mapside::detail
