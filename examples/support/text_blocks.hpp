// Cuts files into blocks that workers can read side by side.
//
// A block owns the items (words or lines) that start inside it, so each is read exactly once.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

struct TextBlock {
  std::string path;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::optional<std::string> content = {};  // For a pipe, which cannot be read in parts.
};

[[noreturn]] inline void cannot_read(const std::string& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot read '" + path + "'");
}

inline std::ifstream open_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) cannot_read(path, errno);
  if (std::filesystem::is_directory(path)) cannot_read(path, EISDIR);
  return file;
}

inline std::vector<TextBlock> blocks_of(const std::vector<std::string>& paths) {
  constexpr std::uint64_t block_bytes = 1 << 18;
  std::vector<TextBlock> blocks;
  for (const std::string& path : paths) {
    std::ifstream file = open_file(path);
    const std::uint64_t size =
        std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
    if (size == 0) blocks.push_back({path, 0, 0, std::string(std::istreambuf_iterator(file), {})});
    for (std::uint64_t begin = 0; begin < size; begin += block_bytes) {
      blocks.push_back({path, begin, std::min(begin + block_bytes, size)});
    }
  }
  return blocks;
}

template <class IsSeparator>
std::string read_whole_items(const TextBlock& block, IsSeparator is_separator) {
  // The byte before the block tells whether an item starts at its first byte.
  const std::uint64_t from = block.begin == 0 ? 0 : block.begin - 1;
  std::string text(static_cast<std::size_t>(block.end - from), '\0');
  std::ifstream file = open_file(block.path);
  file.seekg(static_cast<std::streamoff>(from));
  if (!file.read(text.data(), std::ssize(text))) cannot_read(block.path, EIO);
  if (block.begin != 0) {
    const auto separator = std::ranges::find_if(text, is_separator);
    text.erase(text.begin(), separator == text.end() ? separator : separator + 1);
  }
  for (char next = 0; !text.empty() && !is_separator(text.back()) && file.get(next);) text += next;
  if (file.bad()) cannot_read(block.path, EIO);
  return text;
}

// The block's items, without the byte order mark that some editors put first.
template <class IsSeparator>
std::string text_of(const TextBlock& block, IsSeparator is_separator) {
  std::string text = block.content ? *block.content : read_whole_items(block, is_separator);
  if (block.begin != 0) return text;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw std::runtime_error("'" + block.path + "' is UTF-16: save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

inline constexpr auto is_space = [](char byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
};

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

template <class Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  for (auto end = text.begin();;) {
    const auto begin = std::find_if_not(end, text.end(), is_space);
    if (begin == text.end()) return;
    end = std::find_if(begin, text.end(), is_space);
    visit(std::string_view(begin, end));
  }
}

// Blank lines are visited too, so that lines can be counted.
template <class Visit>
void for_each_line(const TextBlock& block, const Visit& visit) {
  const std::string text = text_of(block, [](char byte) { return byte == '\n'; });
  if (const std::size_t at = text.find('\r');
      at < text.find('\n') && at + 1 < text.size() && !is_space(text[at + 1])) {
    throw std::runtime_error("'" + block.path + "' ends its lines with CR alone: use LF or CRLF");
  }
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    visit(trimmed(line));
  }
}

// Thrown by a parser that does not know which line it has.
struct MalformedLine : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// After a worker has met a MalformedLine: parses again, in order, to name the file's first one.
template <class Parse>
void report_first_malformed_line(const std::vector<TextBlock>& blocks, const Parse& parse) {
  std::uint64_t number = 0;
  for (const TextBlock& block : blocks) {
    for_each_line(block, [&](std::string_view line) {
      ++number;
      try {
        if (!line.empty()) parse(line);
      } catch (const MalformedLine& error) {
        throw std::runtime_error(block.path + ": line " + std::to_string(number) + ": " +
                                 error.what() + ", but found '" + std::string(line.substr(0, 120)) +
                                 "'");
      }
    });
  }
}
