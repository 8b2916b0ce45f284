// What Linux says of this process's memory.
#pragma once

#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>

inline constexpr std::size_t mebibyte = 1 << 20;

inline std::size_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string name; status >> name;) {
    if (std::size_t kibibytes = 0; name == field && status >> kibibytes) return kibibytes * 1024;
  }
  throw std::runtime_error("no " + field + " in /proc/self/status");
}
