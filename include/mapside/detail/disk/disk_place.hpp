// The OnDisk place, apart from its machinery. Users include <mapside/on_disk.hpp>.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include "../../in_memory.hpp"
#include "../keys/owned.hpp"

namespace mapside {

// Made from a string (UTF-8 on Windows) or a std::filesystem::path. Naming that type here would
// make every user of the library compile <filesystem>.
class Directory {
 public:
  Directory() = default;

  template <std::convertible_to<std::string_view> Text>
  Directory(const Text& path) : path_(detail::own<std::string>(path)) {}

  template <class Path>
    requires requires(const Path& path) { path.u8string(); }
  Directory(const Path& path) {
    for (const auto unit : path.u8string()) path_.push_back(static_cast<char>(unit));
  }

  [[nodiscard]] const std::string& string() const noexcept { return path_; }

 private:
  std::string path_;
};

struct OnDisk {
  std::size_t memory_limit = std::size_t{256} << 20;  // Bytes, for all threads together.
  Directory directory = {};                           // Empty: the system's temporary directory.
  std::size_t threads = 0;
  const std::atomic<bool>* cancel = nullptr;
  std::function<void(const Progress&)> progress = {};
  std::uint64_t seed = 0;
};

}  // namespace mapside
