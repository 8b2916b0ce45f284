// FileList: the files that a range reads, and which of their bytes.
//
// Here and in the readers, Listed is always ListedFile. As templates, they are compiled only in
// programs that read files.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../workers/place.hpp"
#include "listed_file.hpp"
#include "path_names.hpp"

namespace mapside::detail {

// Part `index` of `count` consecutive parts of equal size.
struct Portion {
  std::size_t index = 0;
  std::size_t count = 1;

  [[nodiscard]] constexpr std::uint64_t begin(std::uint64_t total) const noexcept {
    return total / count * index + total % count * index / count;
  }
  [[nodiscard]] constexpr std::uint64_t end(std::uint64_t total) const noexcept {
    return Portion{index + 1, count}.begin(total);
  }
  [[nodiscard]] constexpr Portion divided(Portion part) const noexcept {
    return {index * part.count + part.index, count * part.count};
  }
};

// The part of one file that is to be read.
template <class Listed = ListedFile>
struct FileStretch {
  Listed file;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

template <class Listed = ListedFile>
class FileList {
 public:
  using Entry = Listed;

  explicit FileList(std::vector<std::string> paths, const Decompression* decompression = nullptr)
      : paths_(std::make_shared<std::vector<std::string>>(std::move(paths))),
        decompression_(decompression) {}

  [[nodiscard]] bool is_portion() const noexcept { return portion_.count > 1; }

  // Checks every path.
  [[nodiscard]] std::vector<Listed> files(const std::atomic<bool>* cancel = nullptr) const {
    if (is_portion()) return divided_;
    std::vector<Listed> listed;
    listed.reserve(paths_->size());
    for (const std::string& path : *paths_) {
      check_cancelled(cancel);
      listed.emplace_back(path, spent_, decompression_);
    }
    return listed;
  }

  // Parts fit together only if they are cut from the same sizes, so those are fixed from now on.
  [[nodiscard]] FileList portion(Portion part) const {
    FileList result = *this;
    result.portion_ = portion_.divided(part);
    if (result.is_portion()) result.divided_ = files();
    for (const Listed& file : result.divided_) {
      if (file.has_size()) continue;
      throw std::invalid_argument("mapside: " + detail::in_quotes(file.path) +
                                  " is a pipe or device, which ranks cannot share: write it to a "
                                  "file, or read it on one rank");
    }
    return result;
  }

  // Leaves out the files with nothing to read, but for empty ones if `with_empty`. A compressed one
  // goes to the part with its middle.
  [[nodiscard]] std::vector<FileStretch<Listed>> stretches(const std::atomic<bool>* cancel,
                                                           bool with_empty = false) const {
    std::vector<Listed> listed = files(cancel);
    std::uint64_t total = 0;
    for (const Listed& file : listed) total += file.size;

    std::vector<FileStretch<Listed>> stretches;
    stretches.reserve(listed.size() / portion_.count);
    std::uint64_t start = 0;
    for (Listed& file : listed) {
      const auto within_file = [&](std::uint64_t offset) -> std::uint64_t {
        if (offset <= start) return 0;
        return offset - start < file.size ? offset - start : file.size;
      };
      std::uint64_t begin = within_file(portion_.begin(total));
      std::uint64_t end = within_file(portion_.end(total));
      start += file.size;
      if (file.compressed) {
        end = begin <= file.size / 2 && file.size / 2 < end ? file.size : 0;
        begin = 0;
      }
      if (!file.has_size() || begin != end || (with_empty && file.size == 0))
        stretches.push_back({std::move(file), begin, end});
    }
    return stretches;
  }

 private:
  std::shared_ptr<const std::vector<std::string>> paths_;
  const Decompression* decompression_;
  Portion portion_;
  std::vector<Listed> divided_;
  std::shared_ptr<SpentPipes> spent_ = std::make_shared<SpentPipes>();  // Shared with copies.
};

// What mapside::decompressed returns.
struct Decompressed {
  std::vector<std::string> paths;
  const Decompression* decompression;
};

// The ways to name the files of a reader of text.
template <class T>
concept FileNames = PathOrPaths<T> || std::same_as<std::remove_cvref_t<T>, Decompressed>;

template <class Names>
auto list_files(Names& names) {
  if constexpr (PathOrPaths<Names&>) {
    return FileList<>(detail::path_names(names));
  } else {
    return FileList<>(names.paths, names.decompression);
  }
}

}  // namespace mapside::detail
