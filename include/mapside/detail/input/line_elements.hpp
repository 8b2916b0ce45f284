// LineElements: the reader (see elements.hpp) of the lines of several files.
//
// The files lie end to end, and an item is a block of those bytes. A slice of files is a pair of
// offsets, which its worker reads itself. A stream has no offsets, so take() reads its text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../base/sizes.hpp"
#include "line_scanner.hpp"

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
};

// The part of one file that is to be read.
struct FileStretch {
  std::string path;
  FileFacts facts;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Checks every path, and leaves out the files with nothing to read.
template <class File>
std::vector<FileStretch> stretches_of(const std::vector<std::string>& paths, Portion portion) {
  std::vector<FileStretch> files;
  std::uint64_t total = 0;
  for (const std::string& path : paths) {
    const FileFacts facts = File::inspect(path);
    if (facts.stream && portion.count > 1) {
      throw std::invalid_argument("mapside: '" + path +
                                  "' is a pipe or device, which ranks cannot share: write it to a "
                                  "file, or read it on one rank");
    }
    files.push_back({path, facts});
    total += facts.size;
  }

  std::vector<FileStretch> stretches;
  std::uint64_t start = 0;
  for (auto& file : files) {
    const auto within_file = [&](std::uint64_t offset) -> std::uint64_t {
      if (offset <= start) return 0;
      return offset - start < file.facts.size ? offset - start : file.facts.size;
    };
    file.begin = within_file(portion.begin(total));
    file.end = within_file(portion.end(total));
    start += file.facts.size;
    if (file.facts.stream || file.begin != file.end) stretches.push_back(std::move(file));
  }
  return stretches;
}

template <class File>
class LineElements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = false;
  static constexpr bool transient = true;

  struct Slice {
    std::size_t items = 0;
    std::size_t stretch = 0;  // The first, which is read from `begin`.
    std::uint64_t begin = 0;
    std::uint64_t bytes = 0;
    std::string text = {};  // From a stream, in place of the above.
  };

  LineElements(const std::vector<std::string>& paths, Portion portion)
      : stretches_(detail::stretches_of<File>(paths, portion)) {
    std::uint64_t bytes = 0;
    bool streams = false;
    for (const auto& stretch : stretches_) {
      bytes += stretch.end - stretch.begin;
      streams = streams || stretch.facts.stream;
    }
    size_ = streams ? unbounded : blocks_in(bytes);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  Slice take(std::size_t items) {
    const std::uint64_t wanted =
        std::uint64_t{block_bytes} * smaller(items, size_ == unbounded ? stream_blocks : size_);
    Slice slice;
    while (wanted != 0 && next_ < stretches_.size() && slice.items == 0) {
      slice = stretches_[next_].facts.stream ? take_text(static_cast<std::size_t>(wanted))
                                             : take_offsets(wanted);
    }
    return slice;
  }

  template <class Visit>
  void read(Slice& slice, const Visit& visit) const {
    split(slice.text, visit);
    std::uint64_t left = slice.bytes;
    for (std::size_t index = slice.stretch; left != 0; ++index) {
      const auto& stretch = stretches_[index];
      const std::uint64_t begin = index == slice.stretch ? slice.begin : stretch.begin;
      const std::uint64_t end = stretch.end - begin < left ? stretch.end : begin + left;
      LineScanner<File> scanner(stretch.path, stretch.facts, begin, end);
      for (std::string_view text; !(text = scanner.next_lines(true)).empty();) split(text, visit);
      left -= end - begin;
    }
  }

 private:
  static constexpr std::size_t block_bytes = 64 * kibibyte;
  static constexpr std::size_t stream_blocks = 16;  // In one slice, at most.

  static std::size_t blocks_in(std::uint64_t bytes) noexcept {
    return static_cast<std::size_t>((bytes + block_bytes - 1) / block_bytes);
  }

  Slice take_offsets(std::uint64_t wanted) noexcept {
    Slice slice{.stretch = next_, .begin = stretches_[next_].begin + taken_};
    while (slice.bytes < wanted && next_ < stretches_.size() && !stretches_[next_].facts.stream) {
      const std::uint64_t left = stretches_[next_].end - stretches_[next_].begin - taken_;
      if (left > wanted - slice.bytes) {
        taken_ += wanted - slice.bytes;
        slice.bytes = wanted;
      } else {
        slice.bytes += left;
        taken_ = 0;
        ++next_;
      }
    }
    slice.items = blocks_in(slice.bytes);
    return slice;
  }

  Slice take_text(std::size_t wanted) {
    const auto& stretch = stretches_[next_];
    if (!stream_) stream_ = std::make_unique<LineScanner<File>>(stretch.path, stretch.facts, 0, 0);
    Slice slice;
    slice.text.reserve(wanted + block_bytes);
    while (stream_ && slice.items * block_bytes < wanted && slice.text.size() < wanted) {
      const std::string_view text = stream_->next_lines(true);
      if (text.empty()) {
        stream_.reset();
        ++next_;
      } else {
        slice.text.append(text);
        ++slice.items;
      }
    }
    return slice;
  }

  template <class Visit>
  static void split(std::string_view text, const Visit& visit) {
    if (text.empty()) return;
    std::string_view batch[320];
    while (!text.empty()) {
      const std::size_t count = detail::take_lines(text, batch);
      visit(static_cast<const std::string_view*>(batch), count);
    }
  }

  std::vector<FileStretch> stretches_;
  std::size_t size_ = 0;
  std::size_t next_ = 0;     // The stretch that take() has reached,
  std::uint64_t taken_ = 0;  // and how much of it is gone.
  std::unique_ptr<LineScanner<File>> stream_;
};

// One pass over the lines, on one thread. Copies share their position.
template <class File>
class LineIterator {
 public:
  using value_type = std::string_view;
  using reference = std::string_view;
  using pointer = const std::string_view*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;

  LineIterator() = default;
  LineIterator(const std::vector<std::string>& paths, Portion portion)
      : pass_(std::make_shared<Pass>()) {
    pass_->stretches = detail::stretches_of<File>(paths, portion);
    ++*this;
  }

  std::string_view operator*() const noexcept { return pass_->line; }
  pointer operator->() const noexcept { return &pass_->line; }

  LineIterator& operator++() {
    Pass& pass = *pass_;
    while (pass.text.empty()) {
      if (pass.scanner) pass.text = pass.scanner->next_lines(false);
      if (!pass.text.empty()) break;
      if (pass.next == pass.stretches.size()) {
        pass_.reset();
        return *this;
      }
      const auto& [path, facts, begin, end] = pass.stretches[pass.next++];
      pass.scanner = std::make_unique<LineScanner<File>>(path, facts, begin, end);
    }
    pass.line = detail::take_line(pass.text);
    return *this;
  }
  void operator++(int) { ++*this; }

  friend bool operator==(const LineIterator&, const LineIterator&) = default;

 private:
  struct Pass {
    std::vector<FileStretch> stretches;
    std::size_t next = 0;
    std::unique_ptr<LineScanner<File>> scanner;
    std::string_view text;
    std::string_view line;
  };

  std::shared_ptr<Pass> pass_;
};

}  // namespace mapside::detail
