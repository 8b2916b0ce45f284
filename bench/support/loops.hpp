// What users write without mapside, and the calls that replace it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <mapside/mapside.hpp>

#include "data.hpp"

template <template <class...> class Map>
inline constexpr auto sum_loop = []<class Range>(const Range& records) {
  Map<typename Range::value_type::first_type, std::uint64_t> sums;
  for (const auto& [key, value] : records) sums[key] += value;
  return sums;
};

template <template <class...> class Map>
inline constexpr auto group_loop = []<class Range>(const Range& records) {
  Map<typename Range::value_type::first_type, std::vector<std::uint64_t>> groups;
  for (const auto& [key, value] : records) groups[key].push_back(value);
  return groups;
};

// A lambda, to show that std::plus gets nothing special.
inline constexpr auto add = [](std::uint64_t a, std::uint64_t b) { return a + b; };

inline auto reduce_on(std::size_t threads) {
  return [threads](const auto& records) {
    return mapside::reduce_by_key(records, add, {.threads = threads});
  };
}

inline auto group_on(std::size_t threads) {
  return [threads](const auto& records) {
    return mapside::group_by_key(records, {.threads = threads});
  };
}
