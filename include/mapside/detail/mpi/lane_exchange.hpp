// Sending each lane of a shuffle to the rank that owns it.
//
// Blocks travel as the map side wrote them, so nothing here knows their types. Only the calling
// thread takes part.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "../base/sizes.hpp"
#include "../disk/disk_backend.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/shuffle.hpp"
#include "mailbox.hpp"

namespace mapside::detail {

// Rank r owns the lanes from first_lanes[r] to first_lanes[r + 1]. Moves this rank's from every
// rank's `sent` to `arrived`, and returns the bytes that it sent. check(block, lane, source) sees
// each block that comes from another rank.
inline std::uint64_t exchange_lanes(DiskBackend& backend, Communicator& comm,
                                    const std::vector<std::size_t>& first_lanes, Shuffle& sent,
                                    Shuffle& arrived,
                                    FunctionRef<void(Block&, std::size_t, std::size_t)> check) {
  const MemoryBudget& budget = backend.budget;
  const std::size_t inputs = sent.shape().inputs;
  LaneCutters cutters;
  std::uint64_t items_sent = 0;

  const auto deliver = [&](std::size_t source, const BlockHeader& header, std::string_view packed) {
    const auto lane = static_cast<std::size_t>(header.link / inputs);
    const Shelf shelf = Shelf::of_lane(lane - arrived.shape().first_lane, arrived.shape().lanes);
    BlockList blocks;
    Block* const block = cutters.cut(backend.pool, shelf, packed.size() - sizeof(Block), 1,
                                     4 * tuning.largest_block);
    Slab* const slab = block->slab;
    std::memcpy(static_cast<void*>(block), packed.data(), packed.size());
    block->slab = slab;
    blocks.append(block);
    check(*block, lane, source);
    arrived.append(lane, static_cast<std::size_t>(header.link % inputs), blocks, source);

    if (arrived.weight() > budget.limit() / 4) arrived.spill();
  };

  Mailbox mail(comm, bounded(budget.limit() / 16, 4 * kibibyte, Mailbox::default_round_bytes),
               deliver);
  Array<char> packed;
  // Each rank starts with its neighbour, so that they do not all send to the same one.
  for (std::size_t step = 1; step < comm.size(); ++step) {
    const std::size_t owner = (comm.rank() + step) % comm.size();
    for (std::size_t part = first_lanes[owner] * inputs; part < first_lanes[owner + 1] * inputs;
         ++part) {
      check_cancelled(backend.control.cancel);
      mail.address(owner, part);
      sent.drain(part / inputs, part % inputs, [&](Block& block) {
        const std::size_t bytes = sizeof(BlockHeader) + block.packed_bytes();
        if (packed.capacity() < bytes) packed = Array<char>(bytes);
        block.pack(packed.begin() + sizeof(BlockHeader));
        mail.write_block({.bytes = block.packed_bytes()}, packed.begin());
        items_sent += block.count;
      });
    }
  }
  mail.finish();
  if (comm.sum(items_sent - arrived.unread()) != 0)
    fail<std::logic_error>("mapside: internal error: not every record that was sent has arrived");

  for (std::size_t part = first_lanes[comm.rank()] * inputs;
       part < first_lanes[comm.rank() + 1] * inputs; ++part)
    arrived.adopt(sent, part / inputs, part % inputs, comm.rank());
  sent.check_all_read();
  return mail.sent_bytes();
}

}  // namespace mapside::detail
