// Stable sorts by a 64-bit number.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../workers/crew.hpp"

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

// The least and the greatest. There is an item.
template <class T, class NumberOf>
std::pair<std::uint64_t, std::uint64_t> bounds_of_numbers(const T* items, std::size_t count,
                                                          const NumberOf& number_of) {
  std::uint64_t least = number_of(items[0]);
  std::uint64_t most = least;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t number = number_of(items[i]);
    least = number < least ? number : least;
    most = number > most ? number : most;
  }
  return {least, most};
}

// For runs that fit in the cache. `spare` has room for `count` items. Two passes order the highest
// bits that differ; what ties on them is then usually short. poll() is called before each pass.
template <class T, class NumberOf, class Poll>
void radix_sort(T* items, T* spare, std::size_t count, const NumberOf& number_of,
                const Poll& poll) {
  constexpr unsigned widest_digit = 11;
  constexpr std::size_t short_run = 24;
  if (count <= short_run) return detail::insertion_sort(items, count, number_of);
  const auto [least, most] = detail::bounds_of_numbers(items, count, number_of);
  if (least == most) return;
  const auto bits = static_cast<unsigned>(std::bit_width(most - least));
  const auto digit_bits = static_cast<unsigned>(
      smaller((bits + 1) / 2,
              smaller(static_cast<std::size_t>(std::bit_width(count)) / 2 + 3, widest_digit)));
  const unsigned shift = bits > 2 * digit_bits ? bits - 2 * digit_bits : 0;
  const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
  const auto top_of = [=, base = least](const T& item) {
    return static_cast<std::size_t>((number_of(item) - base) >> shift);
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

// The same for any count. The highest bits that differ cut many items into runs, and idle workers
// help.
template <class T, class NumberOf>
void shared_radix_sort(T* items, T* spare, std::size_t count, const NumberOf& number_of,
                       Worker worker) {
  const auto sort_run = [&](std::size_t first, std::size_t last, Worker sorter) {
    detail::radix_sort(items + first, spare + first, last - first, number_of, [&] {
      if (count > tuning.window) sorter.advance();
    });
  };
  if (count < 64 * tuning.window) return sort_run(0, count, worker);

  note(RarePath::shared_sort);
  constexpr std::size_t parts = 32;
  constexpr std::size_t runs = 256;
  const auto in_parts = [&](const auto& visit) {
    worker.crew().share(worker, parts, [&](std::size_t part, Worker helper) {
      const std::size_t end = cut_point(part + 1, count, parts);
      for (std::size_t at = cut_point(part, count, parts); at < end; ++at) visit(part, items[at]);
      helper.advance();
    });
  };
  const auto [least, most] = detail::bounds_of_numbers(items, count, number_of);
  const auto shift = static_cast<unsigned>(std::bit_width((most - least) / runs));
  Array<std::size_t> places = Array<std::size_t>::zeroed(parts * runs);
  const auto place_of = [&, base = least](std::size_t part, const T& item) -> std::size_t& {
    return places[part * runs + static_cast<std::size_t>((number_of(item) - base) >> shift)];
  };
  in_parts([&](std::size_t part, const T& item) { ++place_of(part, item); });
  for (std::size_t i = 0, start = 0; i < parts * runs; ++i)
    start += std::exchange(places[i % parts * runs + i / parts], start);
  in_parts([&](std::size_t part, const T& item) {
    ::new (static_cast<void*>(spare + place_of(part, item)++)) T(item);
  });
  const std::size_t* const ends = &places[(parts - 1) * runs];
  worker.crew().share(worker, runs, [&](std::size_t run, Worker helper) {
    const std::size_t first = run == 0 ? 0 : ends[run - 1];
    for (std::size_t at = first; at < ends[run]; ++at) items[at] = spare[at];
    sort_run(first, ends[run], helper);
  });
}

}  // namespace mapside::detail
