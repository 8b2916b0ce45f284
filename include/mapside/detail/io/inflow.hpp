// Inflow: bytes that are read in order, from a pipe, a file or a decompressor.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "../base/lifetime.hpp"

namespace mapside::detail {

class Inflow : Pinned {
 public:
  virtual ~Inflow() = default;

  // Returns how many bytes: none only at the end. If `steady`, it gives all `count` that there are,
  // so that the answer does not depend on how the bytes arrive.
  virtual std::size_t read(char* bytes, std::size_t count, bool steady) = 0;
};

// What compressed.hpp adds to a list of files.
struct Decompression {
  bool (*is_needed)(std::string_view start_of_file);
  // Bytes that are not compressed pass through.
  std::unique_ptr<Inflow> (*apply)(std::unique_ptr<Inflow> raw, const std::string& path);
};

}  // namespace mapside::detail
