// A summary of a result that ignores the order of its rows, but not the order within a group.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>

struct Digest {
  std::uint64_t rows = 0;
  std::uint64_t sum = 0;
  bool operator==(const Digest&) const = default;
};

// A bijection that scatters its input (the finaliser of SplitMix64).
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

template <class T>
std::uint64_t fingerprint(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return std::hash<T>{}(value);
  } else {
    std::uint64_t print = 1;
    const auto add = [&](const auto& part) { print = scramble(print + fingerprint(part)); };
    if constexpr (std::ranges::range<T>) {
      for (const auto& part : value) add(part);
    } else {
      std::apply([&](const auto&... parts) { (add(parts), ...); }, value);
    }
    return print;
  }
}

template <class Rows>
Digest digest_of(const Rows& rows) {
  Digest digest;
  for (const auto& row : rows) digest = {digest.rows + 1, digest.sum + fingerprint(row)};
  return digest;
}

inline Digest digest_of(const Digest& digest) { return digest; }
