// BlockSpill: the shuffle's blocks on disk, packed side by side into the records of a chain.
#pragma once

#include <cstddef>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../shuffle/shuffle.hpp"
#include "spill_files.hpp"

namespace mapside::detail {

class BlockSpill final : public Spill {
 public:
  BlockSpill(SpillFiles& files, SlabPool& pool, std::size_t record_bytes) noexcept
      : files_(files), pool_(pool), record_bytes_(record_bytes) {}

  Chain append(Chain chain, BlockList& blocks) override {
    const std::size_t stream = files_.next_stream();
    Array<char> record;
    while (blocks.first() != nullptr) {
      const std::size_t room =
          larger(blocks.first()->packed_bytes(), smaller(blocks.weight, record_bytes_));
      if (record.capacity() < sizeof(BlockHeader) + room) {
        record = {};
        record = Array<char>(sizeof(BlockHeader) + room);
      }
      std::size_t bytes = 0;
      for (; blocks.first() != nullptr && bytes + blocks.first()->packed_bytes() <= room;
           blocks.drop_first(&pool_)) {
        blocks.first()->pack(record.begin() + sizeof(BlockHeader) + bytes);
        bytes += blocks.first()->packed_bytes();
      }
      chain = files_.append(stream, {.link = chain, .bytes = bytes}, record.begin());
    }
    return chain;
  }

  void read(Chain chain, std::size_t most, BlockVisitor visit) override {
    static_assert(sizeof(BlockHeader) % alignof(Block) == 0);
    Array<char> record;
    for (auto records = files_.locate(chain); !records.empty() && most != 0; records.pop_back()) {
      const BlockHeader header = files_.load(records.back(), record);
      for (std::size_t offset = 0; offset < header.bytes && most != 0; --most) {
        auto& block = *reinterpret_cast<Block*>(record.begin() + sizeof header + offset);
        offset += block.bytes;
        visit(block);
      }
    }
  }

 private:
  SpillFiles& files_;
  SlabPool& pool_;
  std::size_t record_bytes_;
};

}  // namespace mapside::detail
