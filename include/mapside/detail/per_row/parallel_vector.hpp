// Building a std::vector on a place's threads.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "../../in_memory.hpp"
#include "../alloc/pages.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/parallel_for.hpp"

namespace mapside::detail {

// The elements of a std::vector<bool> share words.
template <class T>
concept FilledInParallel =
    std::default_initializable<T> && std::is_move_assignable_v<T> && !std::same_as<T, bool>;

// Calls visit(first, last) for ranges that cover 0 to `size`. Each begins at a multiple of 64.
template <class Place>
void parallel_ranges(const Place& place, std::size_t size,
                     FunctionRef<void(std::size_t, std::size_t)> visit) {
  const std::size_t step = round_up(4 * tuning.records_per_thread, 64);
  const std::size_t tasks = (size + step - 1) / step;
  detail::parallel_for(place, tasks, tasks, [&](std::size_t task) {
    visit(task * step, smaller(size, (task + 1) * step));
  });
}

// Only the caller can size a vector, but faulting its pages in, which costs more, can be shared.
template <class T>
std::vector<T> blank_vector(std::size_t size, const InMemory& place) {
  std::vector<T> result;
  result.reserve(size);
  constexpr std::size_t step = 2 * huge_page;
  if (const std::size_t bytes = size * sizeof(T); bytes >= 2 * step) {
    auto* const memory = reinterpret_cast<std::byte*>(result.data());
    detail::advise_huge_pages(memory, bytes);
    detail::parallel_for(place, bytes / step, bytes / step, [&](std::size_t task) {
      detail::advise_filling(memory + task * step, step);
    });
  }
  result.resize(size);
  return result;
}

// The vector of make(0) ... make(size - 1).
template <class T, class Make>
std::vector<T> generated_vector(std::size_t size, const InMemory& place, const Make& make) {
  std::vector<T> result;
  if constexpr (FilledInParallel<T>) {
    result = detail::blank_vector<T>(size, place);
    detail::parallel_ranges(place, size, [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) result[i] = T(make(i));
    });
  } else {
    result.reserve(size);
    for (std::size_t i = 0; i < size; ++i) result.push_back(make(i));
  }
  return result;
}

}  // namespace mapside::detail
