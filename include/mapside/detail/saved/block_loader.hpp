// BlockLoader: decodes the blocks of a snapshot. No byte reaches the codec before its frame's
// checksum has passed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "../../serializer.hpp"
#include "../alloc/array.hpp"
#include "../meta/traits.hpp"
#include "format.hpp"
#include "snapshot.hpp"

namespace mapside::detail {

// Whether a run of rows is the same in memory as in a file.
template <class Row>
consteval bool loaded_whole() {
  if constexpr (is_instance<Row, std::pair>) {
    using First = typename Row::first_type;
    using Second = typename Row::second_type;
    return detail::is_verbatim<First>() && detail::is_verbatim<Second>() &&
           sizeof(Row) == sizeof(First) + sizeof(Second);
  } else {
    return detail::is_verbatim<Row>();
  }
}

class BlockLoader final : ByteSource {
 public:
  // Where groups that are too large for memory go: the same file for a loader and its successors.
  using ByteSource::overflow;

  // Replaces `rows` with the block's first `count`.
  template <class Row>
  void load(const Snapshot::Block& block, std::size_t count, Array<Row>& rows) {
    part_ = block.part;
    offset_ = block.offset;
    left_ = block.bytes;
    rows.clear();
    if (rows.capacity() < count) rows = Array<Row>(count);
    Reader in = Codec::loading_reader(*this, block.bytes);
    try {
      if constexpr (detail::loaded_whole<Row>()) {
        in.read_bytes(rows.append_raw(count), count * sizeof(Row));
      } else {
        for (std::size_t i = 0; i < count; ++i) decode_row(in, rows);
      }
      if (count == block.rows) Codec::expect_end(in);
    } catch (const DecodeError& error) {
      std::string_view cause = error.what();
      cause.remove_prefix(cause.find(' ') + 1);
      throw BadFile(part_->file.name(),
                    "is corrupted, or was saved with other types: " + std::string(cause));
    }
  }

 private:
  template <class Row>
  static void decode_row(Reader& in, Array<Row>& rows) {
    if constexpr (is_instance<Row, std::pair>) {
      auto key = Codec::decode<typename Row::first_type>(in);
      rows.emplace_back(std::move(key), Codec::decode<typename Row::second_type>(in));
    } else {
      rows.emplace_back(Codec::decode<Row>(in));
    }
  }

  std::string_view produce() override {
    const std::size_t size = left_ < frame_bytes ? static_cast<std::size_t>(left_) : frame_bytes;
    if (frame_.capacity() < size + checksum_bytes)
      frame_ = Array<char>(size + size / 8 + checksum_bytes);
    part_->read_checked(offset_, frame_.begin(), size);
    offset_ += size + checksum_bytes;
    left_ -= size;
    return {frame_.begin(), size};
  }

  const Snapshot::Part* part_ = nullptr;
  std::uint64_t offset_ = 0;
  std::uint64_t left_ = 0;
  Array<char> frame_;
};

}  // namespace mapside::detail
