// Request: the arguments of from_csv.
#pragma once

#include <cstddef>

#include "../base/sizes.hpp"
#include "../cells/selection.hpp"
#include "../decode/text_format.hpp"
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
  cell::Selection columns;
  Sizes sizes = {};
};

}  // namespace mapside::detail::csv
