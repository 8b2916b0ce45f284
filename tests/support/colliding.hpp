// Keys that are made to collide under the default salt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mapside/key_traits.hpp>
#include <string>
#include <vector>

// All have one hash: their last 16 bytes make a factor zero, which wipes out all before them.
inline std::vector<std::string> colliding_texts(std::size_t count) {
  const std::uint64_t zeroing = mapside::detail::default_salt * mapside::detail::golden_ratio;
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < count; ++i) {
    std::string text = std::to_string(i);
    text.resize(16, '.');
    for (int byte = 0; byte < 8; ++byte) text += static_cast<char>(zeroing >> 8 * byte);
    texts.push_back(text + "12345678");
  }
  return texts;
}

// Their hashes differ, but lead to one group in any table of up to 2^`bits` slots.
template <class Hash = mapside::KeyHash<std::uint64_t>>
std::vector<std::uint64_t> crowding_numbers(std::size_t count, int bits, const Hash& hash = {}) {
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t number = 0; numbers.size() < count; ++number) {
    if ((hash(number) >> 28) % (std::uint64_t{1} << (bits - 4)) == 0) numbers.push_back(number);
  }
  return numbers;
}
