// lines: the lines of text files, read by all the workers of an operation.
#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "detail/input/run_iterator.hpp"
#include "detail/io/line_elements.hpp"
#include "detail/io/path_names.hpp"

namespace mapside {

// An input range of std::string_view: each file's lines, in order, without their endings and
// without a byte order mark at the start of the file. A view lasts until the next line is read.
//
// It holds only the paths. Each operation, and each begin(), reads the files as they then are.
// docs/inputs.md lists what that throws.
template <class Listed = detail::ListedFile>
class Lines {
  using Reader = detail::LineElements<Listed>;
  using Iterator = detail::RunIterator<detail::ReaderRuns<Reader>, std::string_view>;

 public:
  explicit Lines(detail::FileList<Listed> files) noexcept : files_(std::move(files)) {}

  [[nodiscard]] Iterator begin() const {
    return Iterator(std::in_place, Reader(files_, {}, false));
  }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

  // For the library.
  [[nodiscard]] auto mapside_elements(const detail::ReadTerms& terms) const {
    return Reader(files_, terms, true);
  }
  [[nodiscard]] const auto& mapside_files() const noexcept { return files_; }
  [[nodiscard]] Lines mapside_portion(detail::Portion part) const {
    return Lines(files_.portion(part));
  }
  [[nodiscard]] bool mapside_is_share() const noexcept { return files_.is_portion(); }

 private:
  detail::FileList<Listed> files_;
};

// The lines of a range of files, one file after another.
template <detail::PathRange Paths>
[[nodiscard]] auto lines(Paths&& paths) {
  return Lines(detail::FileList(detail::path_names(paths)));
}

template <class Name = detail::PathName>
[[nodiscard]] auto lines(std::initializer_list<std::type_identity_t<Name>> paths) {
  return Lines(detail::FileList(detail::path_names(paths)));
}

// The lines of one file or pipe.
template <detail::PathLike Path>
[[nodiscard]] auto lines(const Path& path) {
  return Lines(detail::FileList(detail::path_names(path)));
}

}  // namespace mapside
