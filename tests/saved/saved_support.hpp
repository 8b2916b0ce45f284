// Rows and file helpers for the tests of saved results.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mapside/saved.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace saved_tests {

namespace fs = std::filesystem;

using Totals = std::vector<std::pair<std::string, std::int64_t>>;

inline Totals totals_of(const std::string& prefix, std::int64_t count) {
  Totals rows;
  for (std::int64_t i = 0; i < count; ++i) rows.emplace_back(prefix + std::to_string(i), i * i);
  return rows;
}

template <class Range>
auto rows_of(const Range& loaded) {
  return std::vector<typename Range::value_type>(loaded.begin(), loaded.end());
}

inline Totals load_totals(const fs::path& directory) {
  return rows_of(mapside::load<std::string, std::int64_t>(directory));
}

// Sorted, so the parts come first and the manifest last.
inline std::vector<fs::path> files_in(const fs::path& directory) {
  std::vector<fs::path> files(fs::directory_iterator(directory), {});
  std::ranges::sort(files);
  return files;
}

inline std::string content_of(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void overwrite(const fs::path& file, const std::string& content) {
  fs::remove(file);
  std::ofstream(file, std::ios::binary) << content;
}

// The rows, with a call of `before(index)` as each is read.
inline auto watched(const Totals& rows, std::function<void(std::size_t)> before) {
  return rows | std::views::transform([&rows, before = std::move(before)](const auto& row) {
           before(static_cast<std::size_t>(&row - rows.data()));
           return row;
         });
}

}  // namespace saved_tests
