// A stable sort by a 64-bit number, for runs that fit in the cache.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

template <class T, class NumberOf>
void insertion_sort(T* items, std::size_t count, const NumberOf& number_of) {
  for (std::size_t i = 1; i < count; ++i) {
    if (number_of(items[i]) >= number_of(items[i - 1])) continue;
    const T item = items[i];
    std::size_t at = i;
    for (; at != 0 && number_of(item) < number_of(items[at - 1]); --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

// `spare` has room for `count` items. Two passes order the highest bits that differ; what ties on
// them is then usually short. poll() is called before each pass.
template <class T, class NumberOf, class Poll>
void radix_sort(T* items, T* spare, std::size_t count, const NumberOf& number_of,
                const Poll& poll) {
  constexpr unsigned widest_digit = 11;
  constexpr std::size_t short_run = 24;
  if (count <= short_run) return detail::insertion_sort(items, count, number_of);
  std::uint64_t least = number_of(items[0]);
  std::uint64_t most = least;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t number = number_of(items[i]);
    least = number < least ? number : least;
    most = number > most ? number : most;
  }
  if (least == most) return;
  const auto bits = static_cast<unsigned>(std::bit_width(most - least));
  const auto digit_bits = static_cast<unsigned>(
      smaller((bits + 1) / 2,
              smaller(static_cast<std::size_t>(std::bit_width(count)) / 2 + 3, widest_digit)));
  const unsigned shift = bits > 2 * digit_bits ? bits - 2 * digit_bits : 0;
  const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
  const auto top_of = [=](const T& item) {
    return static_cast<std::size_t>((number_of(item) - least) >> shift);
  };
  {
    Array<std::size_t> starts = Array<std::size_t>::zeroed(2 * (mask + 1));
    std::size_t* const low = starts.begin();
    std::size_t* const high = low + mask + 1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t top = top_of(items[i]);
      ++low[top & mask];
      ++high[top >> digit_bits];
    }
    for (std::size_t digit = 0, lows = 0, highs = 0; digit <= mask; ++digit) {
      lows += std::exchange(low[digit], lows);
      highs += std::exchange(high[digit], highs);
    }
    poll();
    for (std::size_t i = 0; i < count; ++i)
      ::new (static_cast<void*>(spare + low[top_of(items[i]) & mask]++)) T(items[i]);
    poll();
    for (std::size_t i = 0; i < count; ++i)
      items[high[top_of(spare[i]) >> digit_bits]++] = spare[i];
  }
  if (shift == 0) return;
  std::size_t previous = top_of(items[0]);
  for (std::size_t at = 1; at < count; ++at) {
    const std::size_t top = top_of(items[at]);
    if (std::exchange(previous, top) != top) [[likely]]
      continue;
    const std::size_t first = at - 1;
    while (at + 1 < count && top_of(items[at + 1]) == top) ++at;
    detail::radix_sort(items + first, spare, at + 1 - first, number_of, poll);
  }
}

}  // namespace mapside::detail
