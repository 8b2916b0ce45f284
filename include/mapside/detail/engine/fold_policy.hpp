// FoldPolicy: when the shuffle is made smaller during the map phase, and how.
//
// Compacting costs time in proportion to the keys so far, so the shuffle may grow with them. Memory
// then follows the answer, and data whose keys hardly repeat is never compacted at all.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/sizes.hpp"
#include "../base/tuning.hpp"

namespace mapside::detail {

enum class FoldKind : std::uint8_t {
  none,
  sample,   // Compact a few lanes, to count what that gains.
  compact,  // Combine each lane's items into one combiner a key.
  spill,
};

class FoldPolicy {
 public:
  // What does not fit under `ceiling` is spilled.
  FoldPolicy(bool compacts, bool items_own_memory, std::size_t ceiling) noexcept
      : compacts_(compacts),
        halves_(items_own_memory ? 3 : 5),
        ceiling_(ceiling),
        threshold_(allowance(0)) {}

  [[nodiscard]] bool ever_folds() const noexcept { return compacts_ || ceiling_ != unbounded; }

  [[nodiscard]] FoldKind on_growth(std::size_t weight) const noexcept {
    return weight < threshold_ ? FoldKind::none : compacts_ ? FoldKind::sample : FoldKind::spill;
  }

  // For a shuffle that is about to be sent, where every item costs more than memory.
  FoldKind before_sending() noexcept {
    sending_ = true;
    return compacts_ ? FoldKind::sample : FoldKind::none;
  }

  // `compacted` is what the shuffle would weigh, going by the sample.
  FoldKind after_sample(std::size_t weight, std::size_t compacted) noexcept {
    const bool shrinks = compacted < weight - weight / 8;
    if (sending_) return shrinks ? FoldKind::compact : FoldKind::none;
    threshold_ = allowance(compacted);
    if (weight < threshold_ - threshold_ / 16) return FoldKind::none;
    return shrinks || ceiling_ == unbounded ? FoldKind::compact : FoldKind::spill;
  }

  FoldKind after_compaction(std::size_t weight) noexcept {
    threshold_ = allowance(weight);
    return weight > ceiling_ - ceiling_ / 8 ? FoldKind::spill : FoldKind::none;
  }

 private:
  // With the rows, and the blocks on their way, this stays within 4 times the answer. Items that
  // own memory get less, because what one thread's heap has freed is of no use to another's.
  [[nodiscard]] std::size_t allowance(std::size_t compacted) const noexcept {
    if (!compacts_ || compacted > unbounded / 4) return ceiling_;
    return smaller(tuning.fold_bytes + compacted / 2 * halves_, ceiling_);
  }

  bool compacts_;
  bool sending_ = false;
  std::size_t halves_;
  std::size_t ceiling_;
  std::size_t threshold_;
};

}  // namespace mapside::detail
