// lines: the lines of text files, read by all the workers of an operation.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/input/line_elements.hpp"
#include "detail/input/path_names.hpp"

namespace mapside {

// An input range of std::string_view: each file's lines, in order, without their LF or CRLF and
// without a byte order mark at the start of the file. A view lasts until the next line is read.
//
// It holds only the paths. Each operation, and each begin(), reads the files as they then are,
// and throws std::system_error for one that cannot be read, or std::length_error for a line of
// more than 64 MiB. Both name the file.
template <class File = detail::InputFile>
class Lines {
 public:
  explicit Lines(std::vector<std::string> paths) noexcept : paths_(std::move(paths)) {}

  [[nodiscard]] detail::LineIterator<File> begin() const { return {paths_, portion_}; }
  [[nodiscard]] detail::LineIterator<File> end() const noexcept { return {}; }

  [[nodiscard]] detail::LineElements<File> mapside_elements() const { return {paths_, portion_}; }

  // The lines that start in one part of these lines' bytes.
  [[nodiscard]] Lines mapside_portion(detail::Portion part) const {
    Lines result = *this;
    result.portion_ = portion_.divided(part);
    return result;
  }

 private:
  std::vector<std::string> paths_;
  detail::Portion portion_;
};

// The lines of a range of files, one file after another.
template <detail::PathRange Paths>
[[nodiscard]] auto lines(Paths&& paths) {
  return Lines<>(detail::path_names(paths));
}

template <class Name = detail::PathName>
[[nodiscard]] auto lines(std::initializer_list<std::type_identity_t<Name>> paths) {
  return Lines<>(detail::path_names(paths));
}

// The lines of one file or pipe.
template <detail::PathLike Path>
[[nodiscard]] auto lines(const Path& path) {
  return Lines<>(detail::path_names(path));
}

}  // namespace mapside
