// Format 1 of saved results: its constants, its file names and its manifest. docs/saved_format.md
// specifies it, and nothing here may change.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../codec/format_name.hpp"
#include "../io/replacement.hpp"
#include "../meta/traits.hpp"
#include "xxh64.hpp"

namespace mapside::detail {

inline constexpr std::uint32_t saved_version = 1;
inline constexpr std::string_view saved_magic = "mapside\n";
inline constexpr std::string_view manifest_name = "mapside.manifest";
inline constexpr std::string_view lock_name = "mapside.lock";
inline constexpr std::size_t frame_bytes = 128 * kibibyte;
inline constexpr std::size_t checksum_bytes = 8;
inline constexpr std::size_t max_block_rows = 65536;

// A pair's members are stored one by one, so a row with a const key is the same as one without.
template <class Row>
std::string row_format_name() {
  if constexpr (is_instance<Row, std::pair>) {
    return Namer<>::list("tuple", TypeList<typename Row::first_type, typename Row::second_type>{});
  } else {
    return detail::format_name<Row>();
  }
}

// What the names of one save's files start with.
inline std::string file_prefix(std::uint64_t save_id) {
  std::string name = "mapside-";
  for (int shift = 60; shift >= 0; shift -= 4) name += "0123456789abcdef"[(save_id >> shift) & 15];
  return name + '.';
}

// Whether a save could have given a part, or a manifest that is not yet in place, this name.
inline bool is_name_from_a_save(std::string_view name) {
  const std::size_t prefix = file_prefix(0).size();
  if (name.size() <= prefix || !name.starts_with("mapside-") ||
      name.find_first_not_of("0123456789abcdef", 8) != prefix - 1 || name[prefix - 1] != '.')
    return false;
  name.remove_prefix(prefix);
  const std::size_t digits = name.find_first_not_of("0123456789");
  return name == "pending" ||
         (digits != 0 && digits < name.size() && name.substr(digits) == ".part");
}

struct PartId {
  std::uint64_t save_id = 0;
  std::uint64_t number = 0;

  [[nodiscard]] std::string file_name() const {
    return file_prefix(save_id) + std::to_string(number) + ".part";
  }

  // Good bytes fail it in any other save, part or place.
  [[nodiscard]] std::uint64_t checksum(std::uint64_t offset,
                                       std::string_view bytes) const noexcept {
    const std::array<std::uint64_t, 3> place{save_id, number, offset};
    return xxh64(bytes, xxh64({reinterpret_cast<const char*>(place.data()), sizeof place}, 0));
  }
};

// An entry of a part's index.
struct BlockSize {
  std::uint64_t bytes = 0;  // Without the checksums.
  std::uint64_t rows = 0;
};

// An entry of the manifest.
struct PartSize {
  std::uint64_t rows = 0;
  std::uint64_t blocks = 0;
  std::uint64_t file_bytes = 0;
};

template <class Word>
void append_word(std::string& bytes, Word word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

// A file's content is not what it should be.
class BadFile : public std::runtime_error {
 public:
  BadFile(const std::string& name, const std::string& problem)
      : std::runtime_error("mapside: " + name + ' ' + problem) {}
};

inline void read_whole(const File& file, std::uint64_t offset, char* bytes, std::size_t count) {
  if (file.read_at(offset, bytes, count) != count) throw BadFile(file.name(), "is truncated");
}

class NewerFormat : public BadFile {
 public:
  using BadFile::BadFile;
};

struct Manifest {
  static constexpr std::size_t header_bytes = 32;
  static constexpr std::size_t max_bytes = 16 * mebibyte;

  std::uint64_t save_id = 0;
  std::string row_format;
  std::vector<PartSize> parts;

  [[nodiscard]] std::string bytes() const {
    std::string all(saved_magic);
    append_word(all, saved_version);
    append_word(all, static_cast<std::uint32_t>(row_format.size()));
    append_word(all, save_id);
    append_word(all, std::uint64_t{parts.size()});
    all += row_format;
    for (const PartSize& part : parts) append_word(all, part);
    append_word(all, xxh64(all, 0));
    if (all.size() > max_bytes)
      fail<std::length_error>("mapside: {} parts are too many for a saved result", {parts.size()});
    return all;
  }

  static Manifest read(const Path& directory) {
    const File file = File::to_read(text_of(directory / manifest_name));
    const std::uint64_t size = file.size();
    std::string all(size < max_bytes ? static_cast<std::size_t>(size) : max_bytes + 1, '\0');
    read_whole(file, 0, all.data(), all.size());
    return parse(all, file.name());
  }

 private:
  // The version comes first: a later format may differ in everything after it.
  static Manifest parse(std::string_view all, const std::string& name) {
    if (!saved_magic.starts_with(all.substr(0, saved_magic.size())))
      throw BadFile(name, "is corrupted, or is not the manifest of a saved result");
    const auto version = all.size() < 12 ? saved_version : word_at<std::uint32_t>(&all[8]);
    if (version > saved_version) {
      throw NewerFormat(name, "has format version " + std::to_string(version) +
                                  ", which is newer than this mapside reads (1), or is corrupted");
    }
    if (all.size() < header_bytes + checksum_bytes) throw BadFile(name, "is truncated");

    const std::size_t end = all.size() - checksum_bytes;
    const std::size_t name_bytes = word_at<std::uint32_t>(&all[12]);
    const auto part_count = word_at<std::uint64_t>(&all[24]);
    if (word_at<std::uint64_t>(&all[end]) != xxh64(all.substr(0, end), 0))
      throw BadFile(name, "is corrupted or truncated (checksum mismatch)");
    if (version == 0 || name_bytes > end - header_bytes || part_count > max_bytes ||
        part_count * sizeof(PartSize) != end - header_bytes - name_bytes)
      throw BadFile(name, "is corrupted (its fields disagree with its size)");

    Manifest manifest{
        word_at<std::uint64_t>(&all[16]), std::string(all.substr(header_bytes, name_bytes)), {}};
    for (std::size_t at = header_bytes + name_bytes; at != end; at += sizeof(PartSize)) {
      manifest.parts.push_back({word_at<std::uint64_t>(&all[at]),
                                word_at<std::uint64_t>(&all[at + 8]),
                                word_at<std::uint64_t>(&all[at + 16])});
    }
    return manifest;
  }
};

}  // namespace mapside::detail
