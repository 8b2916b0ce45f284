// Where the committed saved results are.
#pragma once

#include <cstdlib>

#include "saved_support.hpp"

namespace saved_tests {

inline fs::path fixtures() { return fs::path(MAPSIDE_TESTS_DIR) / "saved" / "fixtures"; }

// The fixture's directory. On request, one that does not exist yet is saved from make_rows().
template <class MakeRows>
fs::path fixture(const std::string& name, const MakeRows& make_rows) {
  fs::path directory = fixtures() / name;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread changes the environment.
  if (std::getenv("MAPSIDE_NEW_FIXTURES") != nullptr && !fs::exists(directory))
    mapside::save(make_rows(), directory);
  return directory;
}

}  // namespace saved_tests
