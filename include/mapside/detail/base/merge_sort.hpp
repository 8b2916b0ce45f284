// A stable sort for the library's own use. libstdc++ 12's std::stable_sort draws a deprecation
// warning from newer Clang in every user's build, and ignores over-alignment.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

namespace mapside::detail {

template <class T, class Allocator, class Less>
void merge_sort(std::vector<T, Allocator>& items, const Less& less) {
  constexpr std::ptrdiff_t first_width = 8;
  const std::ptrdiff_t size = std::ssize(items);
  for (std::ptrdiff_t i = 1; i < size; ++i) {
    const auto run = items.begin() + i / first_width * first_width;
    for (auto at = items.begin() + i; at != run && less(*at, at[-1]); --at)
      std::iter_swap(at, at - 1);
  }
  std::vector<T, Allocator> merged(items.get_allocator());
  if (size > first_width) merged.reserve(items.size());
  for (std::ptrdiff_t width = first_width; width < size; width *= 2) {
    const auto at = [&](std::ptrdiff_t position) {
      return std::make_move_iterator(items.begin() + (std::min)(position, size));
    };
    for (std::ptrdiff_t left = 0; left < size; left += 2 * width) {
      std::merge(at(left), at(left + width), at(left + width), at(left + 2 * width),
                 std::back_inserter(merged), less);
    }
    items.swap(merged);
    merged.clear();
  }
}

}  // namespace mapside::detail
