// Overflow: what a reducer's table could not take of a lane, in lanes of its own.
//
// They are chosen by fresh bits of the hash, and each is reduced in a later pass. Every pass
// finishes at least one key, so a job ends even if all hashes are equal.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/lane_writer.hpp"
#include "../shuffle/shuffle.hpp"
#include "backend.hpp"

namespace mapside::detail {

class Overflow final : public LaneWriter {
 public:
  // Calls pass(overflow, read) until nothing overflows. read(visit) is null the first time, and
  // afterwards shows the blocks that the pass is for.
  using Read = FunctionRef<void(BlockVisitor)>;
  MAPSIDE_UNTYPED static void run_passes(Backend& backend, std::size_t most_bytes,
                                         FunctionRef<void(LaneWriter&, const Read*)> pass) {
    // Deepest last. Recursion would overrun the stack under a constant hash.
    Array<std::unique_ptr<Overflow>> pending;
    const auto run = [&](std::size_t depth, const Read* read) {
      auto overflow = std::make_unique<Overflow>(backend, most_bytes, depth);
      pass(*overflow, read);
      // Only the first level may stay in memory, so the depth does not count against the limit.
      overflow->store(depth != 0 && most_bytes != unbounded);
      while (pending.size() != 0 && pending.end()[-1]->shuffle_.unread() == 0) pending.pop_back();
      if (overflow->shuffle_.unread() == 0) return;
      note(RarePath::overflow);
      pending.push_back(std::move(overflow));
    };

    run(0, nullptr);
    while (pending.size() != 0) {
      Overflow& deepest = *pending.end()[-1];
      if (deepest.next_lane_ == deepest.shuffle_.shape().lanes) deepest.shuffle_.check_all_read();
      const auto drain = [&](BlockVisitor visit) {
        deepest.shuffle_.drain(deepest.next_lane_++, 0, visit);
      };
      const Read read(drain);
      run(deepest.depth_ + 1, &read);
    }
  }

  Overflow(Backend& backend, std::size_t most_bytes, std::size_t depth) noexcept
      : LaneWriter(backend.pool, fan_out(most_bytes),
                   Router::for_overflow(fan_out(most_bytes), depth), most_bytes, backend.context),
        shuffle_(backend.pool, backend.spill, {.lanes = fan_out(most_bytes)}),
        depth_(depth) {}

 private:
  // Each lane should reach the disk a few kilobytes at a time.
  static std::size_t fan_out(std::size_t most_bytes) noexcept {
    return bounded(most_bytes / (8 * kibibyte), 4, 32);
  }

  void on_full() override { store(true); }

  void store(bool on_disk) {
    if (!holds_blocks()) return;
    hand_over([&](std::size_t lane, BlockList& blocks) { shuffle_.append(lane, 0, blocks); });
    if (on_disk) shuffle_.spill();
  }

  Shuffle shuffle_;
  std::size_t depth_;
  std::size_t next_lane_ = 0;
};

}  // namespace mapside::detail
