// What the word counts share: their records and their output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "text.hpp"

template <class Visit>
void for_each_word(std::string_view line, const Visit& visit) {
  const std::string_view text = without_mark(line);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw MalformedLine(line, "text");
  const auto in_word = [&](char byte) {
    if (static_cast<unsigned char>(byte) > ' ') [[likely]]
      return true;
    if (byte == ' ') return false;
    if (byte == '\0') throw MalformedLine(line, "text");
    return !is_space(byte);
  };
  for (auto end = text.begin();;) {
    const auto begin = std::find_if_not(end, text.end(), is_space);
    if (begin == text.end()) return;
    end = std::find_if_not(begin, text.end(), in_word);
    visit(std::string_view(begin, end));
  }
}

// A view is enough: the map copies a word only the first time that it sees it.
inline constexpr auto emit_words = [](std::string_view line, auto& emit) {
  for_each_word(line, [&](std::string_view word) { emit(word, 1); });
};

inline void check_text(std::string_view line) {
  for_each_word(line, [](std::string_view /*word*/) {});
}

// Most frequent first, and ties in byte order.
inline void print_counts(std::vector<std::pair<std::string, std::uint64_t>> counts) {
  std::ranges::sort(counts, [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  for (const auto& [word, count] : counts) std::cout << count << '\t' << word << '\n';
}
