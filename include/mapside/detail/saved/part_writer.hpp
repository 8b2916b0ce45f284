// PartWriter: rows to one part of a saved result. It buffers a few frames, however large a row is.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../in_memory.hpp"
#include "../../serializer.hpp"
#include "../base/sizes.hpp"
#include "../io/access.hpp"
#include "../workers/parallel_for.hpp"
#include "format.hpp"

namespace mapside::detail {

class PartWriter final : ByteSink {
 public:
  PartWriter(const Path& directory, PartId id, const std::atomic<bool>* cancel)
      : id_(id),
        cancel_(cancel),
        file_(create_like(text_of(directory / manifest_name), text_of(directory / id.file_name()),
                          name_of(directory / id.file_name()))) {}

  template <class Row>
  void add(const Row& row) {
    if constexpr (is_instance<Row, std::pair>) {
      Codec::encode(out_, row.first);
      Codec::encode(out_, row.second);
    } else {
      Codec::encode(out_, row);
    }
    constexpr std::size_t most_rows = bounded(2 * block_bytes / sizeof(Row), 1, max_block_rows);
    if (++block_rows_ == most_rows || Codec::position(out_) - block_start_ >= block_bytes)
        [[unlikely]]
      end_block();
  }

  // The part is on the disk when this returns.
  PartSize finish() {
    end_block();
    emit({reinterpret_cast<const char*>(index_.data()), index_.size() * sizeof(BlockSize)});
    flush();
    file_.sync();
    return {rows_, index_.size(), written_};
  }

 private:
  // A reader decodes a block at a time, so one should stay in its cache.
  static constexpr std::size_t block_bytes = 64 * kibibyte;
  static constexpr std::size_t write_bytes = 256 * kibibyte;
  static constexpr std::size_t sync_bytes = 4 * mebibyte;

  void consume(std::string_view frame) override {
    if (cancel_ != nullptr && cancel_->load(std::memory_order_relaxed)) throw Cancelled();
    if (!frame.empty()) emit(frame);
    if (buffer_.size() >= write_bytes) flush();
  }

  void emit(std::string_view bytes) {
    const std::uint64_t checksum = id_.checksum(written_ + buffer_.size(), bytes);
    append_word(buffer_.append(bytes), checksum);
  }

  void flush() {
    file_.write_at(written_, buffer_);
    if (written_ % sync_bytes + buffer_.size() >= sync_bytes) file_.begin_sync();
    written_ += buffer_.size();
    buffer_.clear();
  }

  void end_block() {
    if (block_rows_ == 0) return;
    Codec::drain(out_);
    index_.push_back({Codec::position(out_) - block_start_, block_rows_});
    block_start_ = Codec::position(out_);
    rows_ += std::exchange(block_rows_, 0);
  }

  PartId id_;
  const std::atomic<bool>* cancel_;
  File file_;
  Writer out_ = Codec::saving_writer(*this, frame_bytes);
  std::string buffer_;
  std::vector<BlockSize> index_;
  std::uint64_t written_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t block_start_ = 0;
  std::size_t block_rows_ = 0;
};

template <class Row, class Iterator, class Sentinel>
PartSize write_part(const Path& directory, PartId id, const std::atomic<bool>* cancel, Iterator at,
                    const Sentinel& end) {
  PartWriter part(directory, id, cancel);
  for (; at != end; ++at) part.add<Row>(*at);
  return part.finish();
}

// Rows that can be cut are written side by side, as consecutive parts.
template <class Rows>
std::vector<PartSize> write_parts(Rows& rows, const Path& directory, std::uint64_t save_id,
                                  const InMemory& place) {
  using Row = std::ranges::range_value_t<Rows>;
  if constexpr (std::ranges::random_access_range<Rows> && std::ranges::sized_range<Rows>) {
    constexpr std::size_t least_rows = 65536;
    constexpr std::size_t most_parts = 8;
    const auto count = static_cast<std::size_t>(std::ranges::size(rows));
    std::vector<PartSize> parts(bounded(count / least_rows, 1, most_parts));
    const auto start_of = [&, first = std::ranges::begin(rows)](std::size_t part) {
      return first + static_cast<std::ranges::range_difference_t<Rows>>(
                         cut_point(part, count, parts.size()));
    };
    detail::parallel_for(place, parts.size(), parts.size(), [&](std::size_t part) {
      parts[part] = detail::write_part<Row>(directory, {save_id, part}, place.cancel,
                                            start_of(part), start_of(part + 1));
    });
    return parts;
  } else {
    return {detail::write_part<Row>(directory, {save_id, 0}, place.cancel, std::ranges::begin(rows),
                                    std::ranges::end(rows))};
  }
}

}  // namespace mapside::detail
