// Reporting errors, and misuse in builds without NDEBUG.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>

#include "attributes.hpp"

namespace mapside::detail {

// Replaces each "{}" with the next number.
MAPSIDE_COLD inline std::string format(std::string_view text,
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
[[noreturn]] MAPSIDE_COLD void fail(const char* text,
                                    std::initializer_list<std::size_t> numbers = {}) {
  throw Error(format(text, numbers));
}

// Ends the program with a message unless `holds`. With NDEBUG it does nothing.
MAPSIDE_ALWAYS_INLINE inline void debug_check([[maybe_unused]] bool holds,
                                              [[maybe_unused]] const char* misuse) noexcept {
#ifndef NDEBUG
  if (holds) [[likely]]
    return;
  static_cast<void>(std::fprintf(stderr, "mapside: %s\n", misuse));
  std::abort();
#endif
}

}  // namespace mapside::detail
