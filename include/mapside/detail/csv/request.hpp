// Request: the arguments of from_csv.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../base/sizes.hpp"
#include "../io/file_slices.hpp"
#include "format.hpp"

namespace mapside::detail::csv {

// Tests make these tiny.
struct Sizes {
  std::size_t block = file_block_bytes;
  std::size_t read = 128 * kibibyte;
  std::size_t first_look = 2 * kibibyte;  // Back from a cut.
  std::size_t row = 16 * mebibyte;
  std::size_t held = unbounded;  // A longer row is refused too, but cuts are proved without this.
  std::size_t start = mebibyte;  // The rows that start this early are evidence for their columns.

  [[nodiscard]] std::size_t longest() const noexcept { return smaller(row, held); }
};

struct Request {
  FileList<> files;
  CsvFormat format;
  std::vector<std::string> names = {};
  std::vector<std::size_t> positions = {};  // If there are no names.
  bool all_optional = false;                // Then a row may have nothing but nulls.
  Sizes sizes = {};
};

}  // namespace mapside::detail::csv
