// Arithmetic on sizes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mapside::detail {

inline constexpr std::size_t unbounded = ~std::size_t{0};
inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

constexpr std::size_t smaller(std::size_t a, std::size_t b) noexcept { return b < a ? b : a; }
constexpr std::size_t larger(std::size_t a, std::size_t b) noexcept { return b > a ? b : a; }
constexpr std::size_t bounded(std::size_t value, std::size_t low, std::size_t high) noexcept {
  return larger(low, smaller(value, high));
}
constexpr std::size_t round_up(std::size_t value, std::size_t power_of_two) noexcept {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// floor(index * total / parts) without overflow, for parts below 2^32.
constexpr std::size_t cut_point(std::size_t index, std::size_t total, std::size_t parts) noexcept {
  return total / parts * index +
         static_cast<std::size_t>(std::uint64_t{total % parts} * index / parts);
}

}  // namespace mapside::detail
