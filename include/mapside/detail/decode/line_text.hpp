// LineText: the Text (see text_format.hpp) whose rows are lines.
//
// Its Decoder gives the lines themselves. A format with a row in each line decodes them further.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../io/landmarks.hpp"
#include "../io/line_scanner.hpp"
#include "text_format.hpp"

namespace mapside::detail {

template <class Listed = ListedFile>
struct LineRequest {
  FileList<Listed> files;
};

struct LineBatch {
  using Row = std::string_view;

  LineBatch() = default;
  template <class Listed>
  explicit LineBatch(const LineRequest<Listed>& /*request*/) noexcept {}

  LineBatch& untyped() noexcept { return *this; }
  [[nodiscard]] const Row* finish(std::size_t /*count*/) const noexcept { return lines; }

  Row lines[320];
};

template <class Listed = ListedFile>
class LineText {
 public:
  using Request = LineRequest<Listed>;

  static constexpr std::size_t margin = line_margin;

  struct Part {
    const Listed* file;
    std::uint64_t begin;
    std::uint64_t end;
    std::shared_ptr<Landmarks> numbers;  // Of the first line to start at or after an offset.
    std::shared_ptr<const std::string> text = {};  // If the file is a stream.
  };

  // If `numbered`, a decoder may be asked for the number of a line.
  LineText(const auto& /*request*/, const std::vector<FileStretch<Listed>>& stretches,
           const ReadTerms& terms, bool steady, CheckStart check_start = why_not_text,
           bool numbered = false)
      : stretches_(stretches),
        rules_{smaller(terms.longest_record, max_line_bytes), steady, check_start},
        numbered_(numbered) {
    for (const auto& [file, begin, end] : stretches) {
      if (file.not_text != nullptr) detail::refuse_lines_of(file.path, file.not_text);
    }
  }

  static constexpr std::size_t block_bytes() noexcept { return file_block_bytes; }

  Part part_of(std::size_t stretch, std::uint64_t begin, std::uint64_t end) {
    if (numbered_ && begin == stretches_[stretch].begin)
      numbers_ = std::make_shared<Landmarks>(Landmarks::Mark{0, 1});
    return {&stretches_[stretch].file, begin, end, numbers_};
  }

  class Stream {
   public:
    Stream(const LineText& text, const Listed& file)
        : file_(file), scanner_(file, 0, 0, text.rules_), numbered_(text.numbered_) {}

    std::string_view next_rows(bool starts_part) {
      if (starts_part) first_line_ = line_;
      const std::string_view lines = scanner_.next_lines();
      if (numbered_) line_ += count_feeds(lines);
      return lines;
    }

    [[nodiscard]] Part part_of(std::string lines) const {
      return {&file_, 0, 0, std::make_shared<Landmarks>(Landmarks::Mark{0, first_line_}),
              std::make_shared<const std::string>(std::move(lines))};
    }

   private:
    const Listed& file_;
    LineScanner<Listed> scanner_;
    bool numbered_;
    std::uint64_t line_ = 1;
    std::uint64_t first_line_ = 1;
  };

  class Decoder {
   public:
    Decoder(const LineText& text, const Part& part) : rules_(text.rules_), part_(part) {
      if (part.text) {
        left_ = std::string_view(*part.text).substr(margin, part.text->size() - 2 * margin);
      } else {
        scanner_.emplace(*part.file, part.begin, part.end, rules_);
      }
    }

    [[nodiscard]] bool is_done() const noexcept { return left_.empty() && !scanner_; }

    // Each line has `margin` bytes on either side that may be read.
    std::size_t next(LineBatch& batch, ReportBadRow /*report*/) {
      given_ += std::exchange(latest_, 0);
      if (left_.empty() && (left_ = scanner_->next_lines()).empty()) {
        scanner_.reset();
        if (first_line_ != 0) part_.numbers->add({part_.end, first_line_ + given_});
        return 0;
      }
      return latest_ = detail::take_lines(left_, batch.lines);
    }

    [[nodiscard]] const std::string& path() const noexcept { return part_.file->path; }

    // Of a line in the latest batch. Those before the part are counted only now, for an error.
    std::uint64_t number_of(std::size_t index) {
      if (first_line_ == 0) {
        auto [from, number] = part_.numbers->at_or_before(part_.begin);
        if (from != part_.begin) {
          LineScanner<Listed> earlier(*part_.file, from, part_.begin, rules_);
          for (std::string_view lines; !(lines = earlier.next_lines()).empty();)
            number += count_feeds(lines);
          part_.numbers->add({part_.begin, number});
        }
        first_line_ = number;
      }
      return first_line_ + given_ + index;
    }

   private:
    const LineRules& rules_;
    const Part& part_;
    std::optional<LineScanner<Listed>> scanner_;
    std::string_view left_;
    std::uint64_t first_line_ = 0;  // 0 until it is needed.
    std::uint64_t given_ = 0;       // Before the latest batch.
    std::size_t latest_ = 0;
  };

 private:
  const std::vector<FileStretch<Listed>>& stretches_;
  LineRules rules_;
  bool numbered_;
  std::shared_ptr<Landmarks> numbers_;  // Of the latest file.
};

}  // namespace mapside::detail
