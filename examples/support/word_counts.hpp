// What the word counts share: their records and their output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "text_blocks.hpp"

// A view is enough: the map copies a word only the first time that it sees it.
inline constexpr auto emit_words = [](const TextBlock& block, auto& emit) {
  for_each_word(text_of(block, is_space), [&](std::string_view word) { emit(word, 1); });
};

// Most frequent first, and ties in byte order.
inline void print_counts(std::vector<std::pair<std::string, std::uint64_t>> counts) {
  std::ranges::sort(counts, [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  for (const auto& [word, count] : counts) std::cout << count << '\t' << word << '\n';
}
