// Seeded records. A draw function returns the number of each record's key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "digest.hpp"

using Random = std::mt19937_64;

template <class K>
using Records = std::vector<std::pair<K, std::uint64_t>>;

inline auto uniform(std::uint64_t keys) {
  return [keys](std::size_t /*index*/, Random& random) { return random() % keys; };
}

// Exponent 1.
inline auto zipf(std::size_t keys) {
  return [keys, cumulative = std::vector<double>()](std::size_t /*index*/, Random& random) mutable {
    for (double sum = 0; cumulative.size() < keys;)
      cumulative.push_back(sum += 1 / static_cast<double>(cumulative.size() + 1));
    const double point = std::uniform_real_distribution<double>(0, cumulative.back())(random);
    return static_cast<std::uint64_t>(std::ranges::lower_bound(cumulative, point) -
                                      cumulative.begin());
  };
}

inline std::uint64_t random_word(std::uint64_t number) { return scramble(number + 1); }

// 5 to 24 letters.
inline std::string random_text(std::uint64_t number) {
  std::uint64_t state = random_word(number);
  std::string text(5 + state % 20, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + (state = scramble(state + 1)) % 26);
  return text;
}

// Returns a function that makes the records.
template <class KeyOf, class Draw>
auto records_of(std::size_t count, KeyOf key_of, Draw draw, std::uint64_t seed = 1) {
  return [=] {
    Random random(seed);
    Draw next = draw;
    Records<decltype(key_of(0))> records;
    records.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      auto key = key_of(next(i, random));
      records.emplace_back(std::move(key), random() % 1000);
    }
    return records;
  };
}
