// Arguments, errors and exit status for the examples.
#pragma once

#include <charconv>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

using Arguments = std::vector<std::string>;

inline std::uint64_t parse_count(const std::string& text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::invalid_argument("'" + text + "' is not a whole number from 0 to 2^64 - 1");
  }
  return count;
}

inline int run_program(int argc, char** argv, void (*program)(const Arguments&)) noexcept {
  try {
    std::ios::sync_with_stdio(false);
    program(Arguments(argv + 1, argv + argc));
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << std::string(error.what()) + '\n';
    return 1;
  }
}
