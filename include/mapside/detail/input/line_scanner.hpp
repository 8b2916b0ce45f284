// LineScanner: the lines that start within a stretch of one file.
//
// A line belongs to the stretch that holds its first byte. So a scanner skips the rest of a line
// that began earlier, and reads past its end to finish its own last line. However a file is cut,
// each line is then read exactly once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "input_file.hpp"
#include "line_splitter.hpp"

namespace mapside::detail {

inline constexpr std::size_t max_line_bytes = 64 * mebibyte;

// File is InputFile. As a template, this is compiled only in programs that read lines.
template <class File>
class LineScanner {
 public:
  // A stream is read whole, whatever `begin` and `end` are.
  LineScanner(const std::string& path, FileFacts facts, std::uint64_t begin, std::uint64_t end)
      : file_(path, facts),
        facts_(facts),
        skipping_(!facts.stream && begin != 0),
        position_(skipping_ ? begin - 1 : 0),
        end_(facts.stream ? ~std::uint64_t{0} : end) {}

  // The next whole lines, valid until the next call. They are empty only at the end.
  // If `steady`, where a stream's text is cut does not depend on how its bytes arrive.
  std::string_view next_lines(bool steady) {
    discard(handed_out_);
    while (!finished_ && (position_ < end_ || filled_ != 0)) {
      const bool past_end = position_ >= end_;
      const std::size_t known = filled_;
      const std::string_view fresh = read_more(steady);
      if (fresh.empty()) return hand_out(filled_, true);

      const std::size_t newline = skipping_ || past_end ? fresh.find('\n') : fresh.rfind('\n');
      if (newline == std::string_view::npos) {
        if (skipping_) filled_ = 0;
        if (filled_ > max_line_bytes + byte_order_mark.size() + 1) fail_long_line();
      } else if (!skipping_) {
        return hand_out(known + newline + 1, past_end);
      } else {
        skipping_ = false;
        discard(newline + 1);
        const std::size_t last = std::string_view(buffer_.data(), filled_).rfind('\n');
        if (last != std::string_view::npos) return hand_out(last + 1, false);
      }
    }
    return {};
  }

 private:
  static constexpr std::size_t read_bytes = 64 * kibibyte;

  void discard(std::size_t bytes) noexcept {
    filled_ -= bytes;
    std::memmove(buffer_.data(), buffer_.data() + bytes, filled_);
    handed_out_ = 0;
  }

  // Appends to the buffer and returns what it added, which is nothing at the end of the file.
  std::string_view read_more(bool steady) {
    std::size_t wanted = read_bytes;
    if (!facts_.stream) {
      // Past the end, little is read at first: most lines are short.
      const std::uint64_t left = (position_ < end_ ? end_ : facts_.size) - position_;
      if (position_ >= end_) wanted = bounded(filled_, kibibyte, read_bytes);
      if (left < wanted) wanted = static_cast<std::size_t>(left);
    }
    if (buffer_.size() < filled_ + wanted) buffer_.resize(filled_ + wanted + 2 * kibibyte);

    char* const fresh = buffer_.data() + filled_;
    if (!facts_.stream) file_.read_at(position_, fresh, wanted);
    const std::size_t got = facts_.stream ? file_.read_next(fresh, wanted, steady) : wanted;
    position_ += got;
    filled_ += got;
    return {fresh, got};
  }

  std::string_view hand_out(std::size_t bytes, bool last) {
    std::string_view text(buffer_.data(), bytes);
    if (position_ == filled_ && text.starts_with(byte_order_mark))
      text.remove_prefix(byte_order_mark.size());
    // Only the first line can have taken more than one read.
    if (std::string_view rest = text;
        text.size() > max_line_bytes && take_line(rest).size() > max_line_bytes)
      fail_long_line();
    handed_out_ = bytes;
    finished_ = last;
    return text;
  }

  [[noreturn]] MAPSIDE_COLD void fail_long_line() const {
    throw std::length_error("mapside: '" + file_.path() + "' has a line of more than " +
                            std::to_string(max_line_bytes / mebibyte) +
                            " MiB, which starts at byte " + std::to_string(position_ - filled_));
  }

  File file_;
  FileFacts facts_;
  bool skipping_;
  bool finished_ = false;
  std::uint64_t position_;  // Of the byte that follows the buffer's.
  std::uint64_t end_;
  std::string buffer_;
  std::size_t filled_ = 0;
  std::size_t handed_out_ = 0;
};

}  // namespace mapside::detail
