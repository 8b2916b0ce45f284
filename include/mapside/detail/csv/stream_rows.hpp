// StreamRows: a stream's layout, and then its text in runs of whole rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "../base/sizes.hpp"
#include "../io/listed_file.hpp"
#include "find_layout.hpp"
#include "marks.hpp"

namespace mapside::detail::csv {

class StreamRows {
 public:
  // If `steady`, where the text is cut does not depend on how its bytes arrive.
  StreamRows(const ListedFile& file, const Request& request, bool steady)
      : bytes_(file.inflow()), sizes_(request.sizes), steady_(steady) {
    layout_ = read_layout(file.path, request, text_, [&](std::size_t count) {
      // Each read is followed by a search of all the text.
      return read_more(count, steady || text_.size() > sizes_.block);
    });
    marker_.syntax = layout_.syntax;
    lines_.add(hand_out(std::exchange(layout_.first_row, 0)));
    while (steady && !start_complete_) extend_start();
  }

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  // Where the latest text starts.
  [[nodiscard]] std::uint64_t line() const noexcept { return line_; }

  // Lasts until the next call, and is empty only at the end.
  std::string_view next_rows(bool starts_table) {
    std::string_view rows = start_from(delivered_);
    delivered_ += rows.size();
    if (rows.empty()) rows = cut_rows();
    // Its reader would take the rest of a line ending for a line of its own.
    while (starts_table && lines_.after_return != 0 && !rows.empty() &&
           layout_.continues_ending(rows[0])) {
      lines_.add(rows.substr(0, 1));
      rows.remove_prefix(1);
      if (rows.empty()) return next_rows(true);
    }
    line_ = lines_.line;
    lines_.add(rows);
    return rows;
  }

  // The rows of the start are kept, and read ahead if need be. This is empty only past them. If
  // `steady` they are all at hand, and any thread may ask.
  std::string_view start_from(std::size_t offset) {
    if (offset == start_.size() && !start_complete_) extend_start();
    return std::string_view(start_).substr(offset);
  }

 private:
  void extend_start() {
    const std::string_view rows = cut_rows();
    start_.append(rows);
    start_complete_ = rows.empty() || start_.size() >= sizes_.start;
  }

  std::string_view cut_rows() {
    text_.erase(0, std::exchange(handed_out_, 0));
    for (;;) {
      const std::size_t size = text_.size();
      text_.append(padding, ' ');
      const std::size_t end = last_row_end({text_.data() + marked_, size - marked_}, marker_);
      text_.resize(size);
      const std::size_t earlier = std::exchange(marked_, size);
      if (end != std::string_view::npos) return hand_out(earlier + end + 1);
      if (const std::size_t blank = smaller(text_.find_first_not_of("\r\n"), size); blank != 0)
        return hand_out(blank);
      // The text is now one unfinished row. If that is too long, its reader says so.
      if (size > sizes_.longest()) ended_ = true;
      if (!read_more(sizes_.block, steady_)) return hand_out(size);
    }
  }

  bool read_more(std::size_t count, bool steady) {
    if (ended_) return false;
    const std::size_t size = text_.size();
    text_.resize(size + count);
    text_.resize(size + bytes_->read(&text_[size], count, steady));
    return text_.size() != size;
  }

  std::string_view hand_out(std::size_t count) noexcept {
    marked_ -= smaller(marked_, count);
    handed_out_ = count;
    return {text_.data(), count};
  }

  std::unique_ptr<Inflow> bytes_;
  const Sizes& sizes_;
  bool steady_;
  bool ended_ = false;
  Layout layout_;
  std::string text_;
  std::size_t handed_out_ = 0;
  std::size_t marked_ = 0;  // How much of the text the marker has seen.
  Marker marker_{};
  std::string start_;
  bool start_complete_ = false;
  std::size_t delivered_ = 0;  // Of the start.
  LineCounter lines_;
  std::uint64_t line_ = 1;
};

}  // namespace mapside::detail::csv
