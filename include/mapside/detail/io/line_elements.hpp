// LineElements: the reader (see elements.hpp) of the lines of several files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string_view>
#include <vector>

#include "file_slices.hpp"
#include "line_scanner.hpp"

namespace mapside::detail {

template <class Listed>
std::vector<FileStretch<Listed>> stretches_of_text(const FileList<Listed>& files) {
  auto stretches = files.stretches();
  for (const auto& [file, begin, end] : stretches) {
    if (file.not_text != nullptr) detail::refuse_lines_of(file.path, file.not_text);
  }
  return stretches;
}

template <class Listed>
class LineElements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = false;

  using Slice = FileSlice;

  explicit LineElements(const FileList<Listed>& files)
      : slicer_(detail::stretches_of_text(files)) {}

  [[nodiscard]] std::size_t size() const noexcept { return slicer_.size(); }

  Slice take(std::size_t items) {
    return slicer_.take(items, [&](const Listed& file) {
      if (!stream_) stream_ = std::make_unique<LineScanner<Listed>>(file, 0, 0, true);
      const std::string_view text = stream_->next_lines();
      if (text.empty()) stream_.reset();
      return text;
    });
  }

  template <class Visit>
  void read(Slice& slice, const Visit& visit) const {
    split(slice.text, visit);
    slicer_.for_each_part(slice, [&](std::size_t index, std::uint64_t begin, std::uint64_t end) {
      LineScanner<Listed> scanner(slicer_.stretches()[index].file, begin, end, true);
      for (std::string_view text; !(text = scanner.next_lines()).empty();) split(text, visit);
    });
  }

 private:
  template <class Visit>
  static void split(std::string_view text, const Visit& visit) {
    if (text.empty()) return;
    std::string_view batch[320];
    while (!text.empty()) {
      const std::size_t count = detail::take_lines(text, batch);
      visit(static_cast<const std::string_view*>(batch), count);
    }
  }

  FileSlicer<Listed> slicer_;
  std::unique_ptr<LineScanner<Listed>> stream_;
};

// One pass over the lines, on one thread. Copies share their position.
template <class Listed>
class LineIterator {
 public:
  using value_type = std::string_view;
  using reference = std::string_view;
  using pointer = const std::string_view*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;

  LineIterator() = default;
  explicit LineIterator(const FileList<Listed>& files) : pass_(std::make_shared<Pass>()) {
    pass_->stretches = detail::stretches_of_text(files);
    ++*this;
  }

  std::string_view operator*() const noexcept { return pass_->line; }
  pointer operator->() const noexcept { return &pass_->line; }

  LineIterator& operator++() {
    Pass& pass = *pass_;
    while (pass.text.empty()) {
      if (pass.scanner) pass.text = pass.scanner->next_lines();
      if (!pass.text.empty()) break;
      if (pass.next == pass.stretches.size()) {
        pass_.reset();
        return *this;
      }
      const auto& [file, begin, end] = pass.stretches[pass.next++];
      pass.scanner = std::make_unique<LineScanner<Listed>>(file, begin, end, false);
    }
    pass.line = detail::take_line(pass.text);
    return *this;
  }
  void operator++(int) { ++*this; }

  friend bool operator==(const LineIterator&, const LineIterator&) = default;

 private:
  struct Pass {
    std::vector<FileStretch<Listed>> stretches;
    std::size_t next = 0;
    std::unique_ptr<LineScanner<Listed>> scanner;
    std::string_view text;
    std::string_view line;
  };

  std::shared_ptr<Pass> pass_;
};

}  // namespace mapside::detail
