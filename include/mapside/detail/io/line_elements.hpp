// LineElements: the reader (see input/elements.hpp) of the lines of several files.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "../input/elements.hpp"
#include "file_slices.hpp"
#include "line_scanner.hpp"

namespace mapside::detail {

template <class Listed>
class LineElements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = false;

  using Slice = FileSlice;

  // If `steady`, where a stream is cut does not depend on how its bytes arrive.
  LineElements(const FileList<Listed>& files, const ReadTerms& terms, bool steady)
      : slicer_(files.stretches(terms.cancel), steady),
        longest_(smaller(terms.longest_record, max_line_bytes)),
        steady_(steady) {
    for (const auto& [file, begin, end] : slicer_.stretches()) {
      if (file.not_text != nullptr) detail::refuse_lines_of(file.path, file.not_text);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return slicer_.size(); }

  Slice take(std::size_t items) {
    return slicer_.take(items, [&](const Listed& file) {
      if (!stream_) stream_ = std::make_unique<LineScanner<Listed>>(file, 0, 0, longest_, steady_);
      const std::string_view text = stream_->next_lines();
      if (text.empty()) stream_.reset();
      return text;
    });
  }

  class Runs {
   public:
    Runs(const LineElements& reader, Slice& slice) noexcept
        : reader_(reader), left_(slice), text_(slice.text) {}

    Run<const std::string_view*> next() {
      while (text_.empty()) {
        if (scanner_ && !(text_ = scanner_->next_lines()).empty()) break;
        if (left_.bytes == 0) return {};
        const auto [index, begin, end] = reader_.slicer_.take_part(left_);
        scanner_.emplace(reader_.slicer_.stretches()[index].file, begin, end, reader_.longest_,
                         true);
      }
      return {lines_, detail::take_lines(text_, lines_)};
    }

   private:
    const LineElements& reader_;
    Slice& left_;
    std::string_view text_;
    std::optional<LineScanner<Listed>> scanner_;
    std::string_view lines_[320];
  };

 private:
  FileSlicer<Listed> slicer_;
  std::size_t longest_;
  bool steady_;
  std::unique_ptr<LineScanner<Listed>> stream_;
};

}  // namespace mapside::detail
