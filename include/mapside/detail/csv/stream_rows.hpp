// StreamRows: a pipe's layout, and then its text in runs of whole rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "../base/sizes.hpp"
#include "../input/file_slices.hpp"
#include "layout.hpp"
#include "marks.hpp"

namespace mapside::detail::csv {

class StreamRows {
 public:
  // If `steady`, where the text is cut does not depend on how its bytes arrive.
  StreamRows(const FileStretch& file, const Request& request, bool steady)
      : file_(file.path, file.facts), sizes_(request.sizes), steady_(steady) {
    layout_ = read_layout(file.path, request, text_, [&](std::size_t n) { return read_more(n); });
    marker_.separator = layout_.separator;
    hand_out(std::exchange(layout_.first_row, 0));
  }

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  // Where the latest text starts.
  [[nodiscard]] std::uint64_t line() const noexcept { return line_; }

  // Lasts until the next call, and is empty only at the end.
  std::string_view next_rows() {
    text_.erase(0, std::exchange(handed_out_, 0));
    for (;;) {
      // A reader of this text takes the second half of a CRLF for a line of its own.
      line_ = lines_.line - (text_.starts_with('\n') ? lines_.after_return : 0);
      const std::size_t size = text_.size();
      text_.append(padding, ' ');
      const std::size_t end = last_row_end({text_.data() + marked_, size - marked_}, marker_);
      text_.resize(size);
      const std::size_t earlier = std::exchange(marked_, size);
      if (end != std::string_view::npos) return hand_out(earlier + end + 1);
      if (const std::size_t blank = smaller(text_.find_first_not_of("\r\n"), size); blank != 0)
        return hand_out(blank);
      // The text is now one unfinished row. If that is too long, its reader says so.
      if (size > sizes_.row) ended_ = true;
      if (!read_more(sizes_.block)) return hand_out(size);
    }
  }

 private:
  bool read_more(std::size_t count) {
    if (ended_) return false;
    const std::size_t size = text_.size();
    text_.resize(size + count);
    text_.resize(size + file_.read_next(&text_[size], count, steady_));
    return text_.size() != size;
  }

  std::string_view hand_out(std::size_t count) {
    text_.append(padding, ' ');
    lines_.add({text_.data(), count});
    text_.resize(text_.size() - padding);
    marked_ -= smaller(marked_, count);
    handed_out_ = count;
    return {text_.data(), count};
  }

  InputFile file_;
  const Sizes& sizes_;
  bool steady_;
  bool ended_ = false;
  Layout layout_;
  std::string text_;
  std::size_t handed_out_ = 0;
  std::size_t marked_ = 0;  // How much of the text the marker has seen.
  Marker marker_{};
  LineCounter lines_;
  std::uint64_t line_ = 1;
};

}  // namespace mapside::detail::csv
