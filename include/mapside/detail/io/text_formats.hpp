// The one check that a reader of text was not given something else.
#pragma once

#include <cstddef>
#include <string_view>

namespace mapside::detail {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
inline constexpr std::size_t longest_signature = 262;

// What is wrong with a file that starts so, or null. Only the first line counts, because that is
// all that a pipe is sure to have delivered.
inline const char* why_not_text(std::string_view start) noexcept {
  using namespace std::string_view_literals;
  struct Format {
    std::string_view signature;  // ? stands for any byte.
    const char* problem;
  };
  constexpr const char* wide = "is UTF-16 or UTF-32: save it as UTF-8, or convert it with iconv";
  constexpr const char* gzip =
      "is compressed with gzip: wrap its path in mapside::decompressed, from "
      "<mapside/compressed.hpp>";
  constexpr const char* zstd =
      "is compressed with zstd: wrap its path in mapside::decompressed, from "
      "<mapside/compressed.hpp>";
  constexpr const char* bzip2 = "is compressed with bzip2: unpack it, or pipe it in through bzcat";
  constexpr const char* xz = "is compressed with xz: unpack it, or pipe it in through xzcat";
  constexpr const char* zlib = "is compressed with zlib: unpack it";
  constexpr const char* parquet = "is Parquet, and not text: read it with mapside::from_parquet";
  static constexpr Format formats[] = {
      {"\x1f\x8b", gzip},
      {"\x1f\x9d", "is compressed with compress: unpack it, or pipe it in through zcat"},
      {"\x28\xb5\x2f\xfd", zstd},
      {"?\x2a\x4d\x18", zstd},
      {"BZh?1AY&SY", bzip2},
      {"BZh?\x17\x72\x45\x38", bzip2},
      {"\xfd\x37zXZ", xz},
      {"\x5d\0\0"sv, xz},
      {"LZIP\1", "is compressed with lzip: unpack it"},
      {"\x04\x22\x4d\x18", "is compressed with lz4: unpack it, or pipe it in through lz4cat"},
      {"\xff\6\0\0sNaPpY"sv, "is compressed with Snappy: unpack it"},
      {"\x78\x01", zlib},
      {"\x78\x9c", zlib},
      {"\x78\xda", zlib},
      {"PK\3\4", "is a zip archive or a workbook: unpack it, or save it as text"},
      {"7z\xbc\xaf", "is a 7z archive: unpack it"},
      {"Rar!\x1a\7", "is a RAR archive: unpack it"},
      {"\xd0\xcf\x11\xe0", "is a workbook or a document of Office: save it as text"},
      {"PAR1\x15", parquet},
      {"PAR1\0"sv, parquet},
      {"ARROW1\0"sv, "is an Arrow file, and not text: read it through from_arrow"},
      {"\xff\xfe", wide},
      {"\xfe\xff", wide},
      {"\0\0\xfe\xff"sv, wide},
  };
  const std::string_view line = start.substr(0, start.find('\n'));
  for (const auto& [signature, problem] : formats) {
    std::size_t same = 0;
    while (same < signature.size() && same < line.size() &&
           (signature[same] == '?' || signature[same] == line[same]))
      ++same;
    if (same == signature.size()) return problem;
  }
  if (line.size() >= longest_signature && line.substr(256, 6) == "\0ustar"sv)
    return "is a tar archive: unpack it";
  // With no mark, every other byte of UTF-16 is 0 for as long as the text is Latin.
  bool alternates = line.size() >= 2;
  for (std::size_t at = 1; at < line.size() && at < 4; ++at)
    alternates = alternates && (line[at] == 0) != (line[at - 1] == 0);
  return alternates ? wide : nullptr;
}

}  // namespace mapside::detail
