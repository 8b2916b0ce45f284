// Reading and writing text that is compressed with gzip or zstd. This header needs ISA-L and
// libzstd (in CMake, mapside::compressed), and is not part of mapside.hpp.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>

#include "detail/compressed/streams.hpp"
#include "detail/io/file_list.hpp"
#include "detail/io/matching.hpp"
#include "detail/io/write_path.hpp"

namespace mapside {

// In place of the paths of lines, from_csv or from_json_lines. Each file or pipe is known for gzip
// or zstd by its content, and any other is read as it is. Reading throws std::runtime_error for one
// that is cut short or fails its checksum.
template <detail::PathOrPaths Paths = std::initializer_list<detail::PathName>>
[[nodiscard]] detail::Decompressed decompressed(Paths&& paths) {
  return {detail::path_names(paths), &detail::compression::by_content};
}

// In place of the path of to_csv. Throws std::invalid_argument unless it ends in .gz or .zst.
template <detail::PathLike Path>
[[nodiscard]] detail::TextPath compressed(const Path& path) {
  namespace compression = detail::compression;
  std::string name = detail::PathName(path).text;
  if (detail::has_extension(name, ".gz"))
    return {std::move(name), compression::compress<compression::GzipWriter>};
  if (detail::has_extension(name, ".zst"))
    return {std::move(name), compression::compress<compression::ZstdWriter>};
  throw std::invalid_argument("mapside: compressed needs a path that ends in .gz or .zst, not " +
                              detail::in_quotes(name));
}

}  // namespace mapside
