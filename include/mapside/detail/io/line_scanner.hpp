// LineScanner: the lines that start within a stretch of one file.
//
// A line belongs to the stretch that holds its first byte. So a scanner skips the rest of a line
// that began earlier, and reads past its end to finish its own last line. However a file is cut,
// each line is then read exactly once. A file that has grown is read past its listed size in the
// same way, so a line that was half written then is not cut short.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "line_splitter.hpp"
#include "listed_file.hpp"
#include "text_formats.hpp"

namespace mapside::detail {

inline constexpr std::size_t max_line_bytes = 64 * mebibyte;
inline constexpr std::size_t line_margin = 64;  // So many bytes around a line may be read.

// As why_not_text, of at least a file's first line.
using CheckStart = const char* (*)(std::string_view start);

struct LineRules {
  std::size_t longest;
  bool steady;  // Where a stream's text is cut does not depend on how its bytes arrive.
  CheckStart check_start;
};

[[noreturn]] MAPSIDE_COLD inline void refuse_lines_of(const std::string& path,
                                                      const char* problem) {
  throw std::runtime_error("mapside: " + in_quotes(path) + ' ' + problem);
}

template <class Listed>
class LineScanner {
 public:
  // A stream is read whole, whatever `begin` and `end` are.
  LineScanner(const Listed& listed, std::uint64_t begin, std::uint64_t end, const LineRules& rules)
      : listed_(listed), rules_(rules) {
    listed.stream ? void(stream_ = listed.inflow()) : void(file_.emplace(listed.open()));
    read_first_line();
    if (listed.stream) return;
    skipping_ = begin != 0;
    position_ = skipping_ ? begin - 1 : 0;
    end_ = end;
    filled_ = 0;
  }

  // The next whole lines, valid until the next call. They are empty only at the end.
  std::string_view next_lines() {
    discard(handed_out_);
    while (!finished_ && (position_ < end_ || filled_ != 0)) {
      const bool past_end = position_ >= end_;
      const std::size_t known = searched_;
      if (known == filled_ && read_more(next_read_size()) == 0) return hand_out(filled_, true);
      searched_ = filled_;
      if (ends_with_returns_) turn_returns_to_feeds(known);

      const std::string_view fresh(text() + known, filled_ - known);
      const std::size_t newline = skipping_ || past_end ? fresh.find('\n') : fresh.rfind('\n');
      if (newline == std::string_view::npos) {
        if (skipping_) discard(filled_);
        if (filled_ > rules_.longest + byte_order_mark.size() + 1) fail_long_line();
      } else if (!skipping_) {
        return hand_out(known + newline + 1, past_end);
      } else {
        skipping_ = false;
        discard(newline + 1);
        const std::size_t last = std::string_view(text(), filled_).rfind('\n');
        if (last != std::string_view::npos) return hand_out(last + 1, false);
      }
    }
    return {};
  }

 private:
  static constexpr std::size_t read_bytes = 64 * kibibyte;
  static constexpr std::size_t first_line_bytes = mebibyte;

  char* text() noexcept { return buffer_.data() + line_margin; }

  void discard(std::size_t bytes) noexcept {
    filled_ -= bytes;
    searched_ -= bytes;
    std::memmove(text(), text() + bytes, filled_);
    handed_out_ = 0;
  }

  // CR ends the lines of a file whose start has no LF.
  void read_first_line() {
    for (std::size_t got = 0; filled_ < first_line_bytes &&
                              (got = read_more(bounded(filled_, kibibyte, read_bytes))) != 0;) {
      if (std::memchr(text() + filled_ - got, '\n', got) != nullptr) break;
    }
    const std::string_view start(text(), smaller(filled_, first_line_bytes));
    if (const char* const problem = rules_.check_start(start))
      detail::refuse_lines_of(listed_.path, problem);
    ends_with_returns_ = start.find('\n') == start.npos && start.find('\r') != start.npos;
  }

  void turn_returns_to_feeds(std::size_t from) {
    if (std::memchr(text() + from, '\n', filled_ - from) != nullptr)
      detail::refuse_lines_of(
          listed_.path,
          "has CR but no LF in its first MiB, and LF later: give it one kind of line ending");
    char* const end = text() + filled_;
    for (char* at = text() + from; at != end; ++at) *at = *at == '\r' ? '\n' : *at;
  }

  // Past the end, little is read at first: most lines are short.
  [[nodiscard]] std::size_t next_read_size() const noexcept {
    if (position_ >= end_) return bounded(filled_, kibibyte, read_bytes);
    return end_ - position_ < read_bytes ? static_cast<std::size_t>(end_ - position_) : read_bytes;
  }

  // Appends to the buffer, and returns how many bytes: none only at the end of the file.
  std::size_t read_more(std::size_t wanted) {
    if (const std::size_t needed = filled_ + wanted + 2 * line_margin; buffer_.size() < needed)
      buffer_.resize(needed + 2 * kibibyte);
    char* const fresh = text() + filled_;
    const std::size_t got = stream_ ? stream_->read(fresh, wanted, rules_.steady)
                                    : listed_.read(*file_, position_, fresh, wanted);
    position_ += got;
    filled_ += got;
    return got;
  }

  std::string_view hand_out(std::size_t bytes, bool last) {
    std::string_view lines(text(), bytes);
    if (position_ == filled_ && lines.starts_with(byte_order_mark))
      lines.remove_prefix(byte_order_mark.size());
    // Only the first line can have taken more than one read.
    if (std::string_view rest = lines;
        lines.size() > rules_.longest && take_line(rest).size() > rules_.longest)
      fail_long_line();
    if (bytes == filled_) text()[bytes] = '\n';  // Even the last line is followed by an ending.
    handed_out_ = bytes;
    finished_ = last;
    return lines;
  }

  [[noreturn]] MAPSIDE_COLD void fail_long_line() const {
    throw std::length_error("mapside: " + detail::in_quotes(listed_.path) +
                            " has a line of more than " + in_binary_units(rules_.longest) +
                            ", which starts at byte " + std::to_string(position_ - filled_) +
                            (rules_.longest < max_line_bytes ? cure_for_long_record : ""));
  }

  const Listed& listed_;
  const LineRules& rules_;
  std::optional<File> file_;
  std::unique_ptr<Inflow> stream_;  // In place of the file.
  bool ends_with_returns_ = false;
  bool skipping_ = false;
  bool finished_ = false;
  std::uint64_t position_ = 0;  // Of the byte that follows the buffer's.
  std::uint64_t end_ = ~std::uint64_t{0};
  std::string buffer_ = std::string(2 * line_margin, ' ');
  std::size_t filled_ = 0;
  std::size_t searched_ = 0;  // For line endings.
  std::size_t handed_out_ = 0;
};

}  // namespace mapside::detail
