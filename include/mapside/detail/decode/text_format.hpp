// TextFormat: the Format (see pass.hpp) of any kind of text. It cuts files into splits of three
// sorts.
//
//   A range of bytes  Plain files lie end to end, and an item is a block of them. The worker reads
//                     it.
//   Some text         A pipe or a compressed file has no offsets, so it is read as it is cut, and
//                     the workers only parse.
//   A whole file      The worker decompresses it, or what is left of it, beside the others. Later
//                     tasks may have to wait for a long one, so it takes a request for that many
//                     items.
//
// A Text knows the syntax. It has
//
//   Text(request, stretches, terms, steady), block_bytes()
//   Part                   the rows that start in a range of bytes, or that some text holds
//   part_of(stretch, begin, end)   for a range. Calls come in order
//   Stream(text, file)     next_rows(starts_part) gives about a block of whole rows, or nothing at
//                          the end, and part_of(rows) makes a Part of those since starts_part
//   margin                 the spare bytes at each end of those rows
//   Decoder(text, part)    as a Format's
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../io/file_list.hpp"
#include "pass.hpp"

namespace mapside::detail {

inline constexpr std::size_t file_block_bytes = 64 * kibibyte;

template <class Text>
class TextFormat {
  using Part = typename Text::Part;
  using Stream = typename Text::Stream;

 public:
  using Request = typename Text::Request;

  static constexpr bool limits_slices = true;

  struct Split {
    std::optional<Part> part = {};
    const ListedFile* whole = nullptr;   // In place of the part.
    std::shared_ptr<Stream> begun = {};  // If earlier splits have had the start of that.
  };

  TextFormat(const Request& request, const ReadTerms& terms, bool steady)
      : stretches_(request.files.stretches(terms.cancel)),
        text_(request, stretches_, terms, steady),
        stream_blocks_(steady ? 16 : 1) {
    bool streams = false;
    for (const auto& [file, begin, end] : stretches_) {
      bytes_ += end - begin;
      streams = streams || file.stream;
    }
    size_ = streams ? unbounded : blocks_in(bytes_);
    // With no size to go by, an operation cannot tell how much is one worker's share.
    most_blocks_ = streams ? blocks_in(bytes_) / 64 + 16 : size_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  Splits<Split> take(std::size_t items) {
    Splits<Split> slice;
    while (items != 0 && next_ < stretches_.size() && slice.items == 0) {
      if (!stretches_[next_].file.stream) {
        take_ranges(slice, std::uint64_t{text_.block_bytes()} * smaller(items, most_blocks_));
      } else if (!take_whole_files(slice, items)) {
        take_text(slice, smaller(items, stream_blocks_));
      }
    }
    return slice;
  }

  class Decoder {
   public:
    Decoder(const TextFormat& format, const Split& split, bool again) : text_(format.text_) {
      if (split.part) {
        decoder_.emplace(text_, *split.part);
      } else {
        stream_ =
            split.begun && !again ? split.begun : std::make_shared<Stream>(text_, *split.whole);
      }
    }

    [[nodiscard]] bool is_done() const noexcept {
      return !stream_ && (!decoder_ || decoder_->is_done());
    }

    template <class Batch>
    std::size_t next(Batch& batch, ReportBadRow report) {
      if (decoder_ && !decoder_->is_done()) return decoder_->next(batch, report);
      decoder_.reset();
      part_.reset();
      if (std::size_t blocks = 0; (part_ = gather(text_, stream_, 4, blocks)))
        decoder_.emplace(text_, *part_);
      return 0;
    }

   private:
    const Text& text_;
    std::shared_ptr<Stream> stream_;
    std::optional<Part> part_;
    std::optional<typename Text::Decoder> decoder_;
  };

 private:
  static constexpr std::size_t most_files = 256;   // In a slice, with the rest of their last block.
  static constexpr std::uint64_t usual_ratio = 4;  // Of text to its compressed bytes.

  [[nodiscard]] std::size_t blocks_in(std::uint64_t bytes) const noexcept {
    return static_cast<std::size_t>((bytes + text_.block_bytes() - 1) / text_.block_bytes());
  }

  void take_ranges(Splits<Split>& slice, std::uint64_t wanted) {
    std::uint64_t bytes = 0;
    while (bytes < wanted && next_ < stretches_.size() && !stretches_[next_].file.stream) {
      const std::uint64_t begin = stretches_[next_].begin + taken_;
      const std::uint64_t left = stretches_[next_].end - begin;
      const std::uint64_t length = left < wanted - bytes ? left : wanted - bytes;
      slice.each.push_back({text_.part_of(next_, begin, begin + length)});
      bytes += length;
      taken_ = length == left ? 0 : taken_ + length;
      if (length == left) ++next_;
      // A reader holds something for each file of a slice.
      if (slice.each.size() == most_files)
        wanted = std::uint64_t{text_.block_bytes()} * blocks_in(bytes);
    }
    slice.items = blocks_in(bytes);
  }

  // A file that is most of the input would leave the other workers with nothing to do.
  bool take_whole_files(Splits<Split>& slice, std::size_t items) {
    for (; slice.items < stream_blocks_ && next_ < stretches_.size(); ++next_) {
      const ListedFile& file = stretches_[next_].file;
      const std::size_t blocks = blocks_in(usual_ratio * file.size);
      if (!file.compressed || file.size > bytes_ / 3 * 2 || blocks > items - slice.items) break;
      note(RarePath::whole_file);
      slice.each.push_back({.whole = &file, .begun = std::move(stream_)});
      slice.items += blocks;
    }
    return slice.items != 0;
  }

  void take_text(Splits<Split>& slice, std::size_t items) {
    if (!stream_) stream_ = std::make_shared<Stream>(text_, stretches_[next_].file);
    if (auto part = gather(text_, stream_, items, slice.items))
      slice.each.push_back({std::move(part)});
    if (!stream_) ++next_;
  }

  // Up to `most` blocks of the stream, which it lets go at its end.
  static std::optional<Part> gather(const Text& text, std::shared_ptr<Stream>& stream,
                                    std::size_t most, std::size_t& blocks) {
    std::string rows;
    rows.reserve((most + 1) * text.block_bytes());
    rows.resize(Text::margin);
    std::string_view more;
    for (; blocks < most && rows.size() <= Text::margin + most * text.block_bytes() &&
           !(more = stream->next_rows(blocks == 0)).empty();
         ++blocks)
      rows.append(more);
    std::optional<Part> part;
    if (blocks != 0) part = stream->part_of(std::move(rows.append(Text::margin, ' ')));
    if (more.empty()) stream.reset();
    return part;
  }

  std::vector<FileStretch<>> stretches_;
  Text text_;
  std::size_t stream_blocks_;  // In a slice, at most.
  std::uint64_t bytes_ = 0;
  std::size_t size_ = 0;
  std::size_t most_blocks_ = 0;
  std::size_t next_ = 0;            // The stretch that take() has reached,
  std::uint64_t taken_ = 0;         // how much of it is gone,
  std::shared_ptr<Stream> stream_;  // and its reader, if it is a stream.
};

}  // namespace mapside::detail
