// FileSlicer: cuts several files into the slices of a reader (see elements.hpp).
//
// The files lie end to end, and an item is a block of those bytes. A slice of files is a pair of
// offsets, which its worker reads itself. A stream has no offsets, so its slices hold their text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "file_list.hpp"

namespace mapside::detail {

inline constexpr std::size_t file_block_bytes = 64 * kibibyte;

struct FileSlice {
  std::size_t items = 0;
  std::size_t stretch = 0;  // The first, which is read from `begin`.
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  std::string text = {};  // From a stream, in place of the above two.
};

template <class Listed = ListedFile>
class FileSlicer {
 public:
  using Stretches = std::vector<FileStretch<Listed>>;

  // Unless `steady`, a stream's text is passed on as it comes.
  FileSlicer(Stretches stretches, bool steady, std::size_t block_bytes = file_block_bytes)
      : stretches_(std::move(stretches)),
        block_bytes_(block_bytes),
        stream_blocks_(steady ? 16 : 1) {
    std::uint64_t bytes = 0;
    bool streams = false;
    for (const auto& stretch : stretches_) {
      bytes += stretch.end - stretch.begin;
      streams = streams || stretch.file.stream;
    }
    file_blocks_ = blocks_in(bytes);
    size_ = streams ? unbounded : file_blocks_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const Stretches& stretches() const noexcept { return stretches_; }

  // next_text(file) gives about a block of a stream, or nothing once it has ended.
  template <class NextText>
  FileSlice take(std::size_t items, const NextText& next_text) {
    FileSlice slice;
    while (items != 0 && next_ < stretches_.size() && slice.items == 0) {
      slice = stretches_[next_].file.stream
                  ? take_text(smaller(items, stream_blocks_), next_text)
                  : take_offsets(std::uint64_t{block_bytes_} * smaller(items, file_blocks_));
    }
    return slice;
  }

  struct Part {
    std::size_t stretch;
    std::uint64_t begin;
    std::uint64_t end;
  };

  // Removes the first file's part from a slice that has bytes.
  Part take_part(FileSlice& slice) const noexcept {
    const std::uint64_t in_file = stretches_[slice.stretch].end - slice.begin;
    const std::uint64_t bytes = in_file < slice.bytes ? in_file : slice.bytes;
    const Part part{slice.stretch, slice.begin, slice.begin + bytes};
    if ((slice.bytes -= bytes) != 0) slice.begin = stretches_[++slice.stretch].begin;
    return part;
  }

 private:
  static constexpr std::size_t most_files = 256;  // In a slice, with the rest of their last block.

  [[nodiscard]] std::size_t blocks_in(std::uint64_t bytes) const noexcept {
    return static_cast<std::size_t>((bytes + block_bytes_ - 1) / block_bytes_);
  }

  FileSlice take_offsets(std::uint64_t wanted) noexcept {
    FileSlice slice{.stretch = next_, .begin = stretches_[next_].begin + taken_};
    while (slice.bytes < wanted && next_ < stretches_.size() && !stretches_[next_].file.stream) {
      const std::uint64_t left = stretches_[next_].end - stretches_[next_].begin - taken_;
      if (left > wanted - slice.bytes) {
        taken_ += wanted - slice.bytes;
        slice.bytes = wanted;
      } else {
        slice.bytes += left;
        taken_ = 0;
        // A reader holds something for each file of a slice.
        if (++next_ - slice.stretch == most_files)
          wanted = std::uint64_t{block_bytes_} * blocks_in(slice.bytes);
      }
    }
    slice.items = blocks_in(slice.bytes);
    return slice;
  }

  template <class NextText>
  FileSlice take_text(std::size_t items, const NextText& next_text) {
    FileSlice slice{.stretch = next_};
    for (; slice.items < items && slice.text.size() < items * block_bytes_; ++slice.items) {
      const std::string_view text = next_text(stretches_[next_].file);
      if (text.empty()) {
        ++next_;
        break;
      }
      if (slice.text.empty()) slice.text.reserve((items + 1) * block_bytes_);
      slice.text.append(text);
    }
    return slice;
  }

  Stretches stretches_;
  std::size_t block_bytes_;
  std::size_t stream_blocks_;  // In a slice, at most.
  std::size_t file_blocks_ = 0;
  std::size_t size_ = 0;
  std::size_t next_ = 0;     // The stretch that take() has reached,
  std::uint64_t taken_ = 0;  // and how much of it is gone.
};

}  // namespace mapside::detail
