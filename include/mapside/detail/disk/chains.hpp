// Writing and reading chains of blocks in spill files.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../codec/blocks.hpp"
#include "spill_files.hpp"

namespace mapside::detail {

class ChainWriter : public BlockEncoder<ChainWriter> {
 public:
  ChainWriter(SpillFiles& files, std::size_t block_bytes)
      : BlockEncoder(block_bytes, &files), files_(&files), stream_(files.next_stream()) {}

  // What is added next follows `chain`.
  void resume(Chain chain) noexcept { chain_ = chain; }

  [[nodiscard]] Chain finish() {
    flush();
    return std::exchange(chain_, 0);
  }

  void write_block(BlockHeader header, char* block) {
    header.link = chain_;
    chain_ = files_->append(stream_, header, block);
  }

 private:
  SpillFiles* files_;
  std::size_t stream_;
  Chain chain_ = 0;
};

// A chain's blocks, first to last.
class ChainReader {
 public:
  ChainReader(const SpillFiles& files, Chain chain)
      : files_(&files), blocks_(files.locate(chain)) {}

  // Passes over the whole blocks within the first `items` items, and returns what is left of them.
  std::size_t skip(std::size_t items) noexcept {
    for (; !blocks_.empty() && blocks_.back().items <= items; blocks_.pop_back())
      items -= blocks_.back().items;
    return items;
  }

  bool next() {
    if (blocks_.empty()) return false;
    header_ = files_->load(blocks_.back(), buffer_);
    blocks_.pop_back();
    return true;
  }

  template <class Item>
  void decode(Array<Item>& items) const {
    detail::decode_block(
        {buffer_.begin() + sizeof header_, static_cast<std::size_t>(header_.bytes)},
        header_.count(), files_, items);
  }

 private:
  const SpillFiles* files_;
  std::vector<SpillFiles::Location> blocks_;
  BlockHeader header_;
  Array<char> buffer_;
};

}  // namespace mapside::detail
