// WavePolicy: when the stores that have gathered are folded, and how.
//
// Folding a wave costs time in proportion to the keys so far, so a wave may grow with them. Memory
// then follows the answer, and data whose keys hardly repeat is never folded at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

// A backend's terms for the map phase of one input.
struct WaveLimits {
  std::size_t store_bytes = unbounded;  // A task hands its store over at this weight.
  std::size_t table_bytes = 0;          // Of one worker's table.
  std::size_t ceiling = unbounded;      // What does not fit under it is spilled.
  bool compacts = false;
  bool compacts_after_spill = false;  // That would merge a key's later values before its first.
  bool compacts_at_end = false;       // Where every record that is left costs more than memory.
  bool returns_heap = false;          // Folds give what they free back to the system.

  [[nodiscard]] bool folds() const noexcept { return compacts || ceiling != unbounded; }

  // For any number of workers, together a constant and a little for each.
  static std::size_t store_bytes_for(std::size_t workers) noexcept {
    return 1280 * kibibyte + 3 * mebibyte / workers;
  }
  static std::size_t table_bytes_for(std::size_t workers) noexcept {
    return 768 * kibibyte + 22 * mebibyte / larger(workers, 2);
  }
};

enum class FoldKind : std::uint8_t {
  none,
  sample,   // Compact the first few lanes, to see what that gains.
  compact,  // Combine each lane's records into one combiner a key.
  spill,
};

class WavePolicy {
 public:
  explicit WavePolicy(const WaveLimits& limits) noexcept
      : limits_(limits), threshold_(allowance(0)) {}

  [[nodiscard]] const WaveLimits& limits() const noexcept { return limits_; }

  [[nodiscard]] FoldKind on_growth(std::size_t resident) const noexcept {
    if (resident < threshold_) return FoldKind::none;
    return limits_.compacts ? FoldKind::sample : FoldKind::spill;
  }

  // Call until it returns none.
  FoldKind on_end(std::size_t resident) noexcept {
    if (resident == 0) return FoldKind::none;
    if (!std::exchange(ended_, true) && limits_.compacts && limits_.compacts_at_end)
      return FoldKind::sample;
    // The rest would follow anyway; here it is written in parallel.
    return spilled_ ? FoldKind::spill : FoldKind::none;
  }

  // `compacted` is the estimated weight after compaction.
  MAPSIDE_NOINLINE FoldKind after_sample(std::size_t resident, std::size_t compacted) noexcept {
    const bool shrinks = compacted < resident / 8 * 7;
    if (ended_) return shrinks ? FoldKind::compact : FoldKind::none;
    threshold_ = allowance(compacted);
    if (resident < threshold_ / 16 * 15) return FoldKind::none;
    return shrinks || limits_.ceiling == unbounded ? FoldKind::compact : FoldKind::spill;
  }

  FoldKind after_compaction(std::size_t resident) noexcept {
    threshold_ = allowance(resident);
    return resident > limits_.ceiling / 8 * 7 ? FoldKind::spill : FoldKind::none;
  }

  void after_spill() noexcept {
    spilled_ = true;
    limits_.compacts = limits_.compacts && limits_.compacts_after_spill;
    threshold_ = limits_.ceiling;
  }

 private:
  static constexpr std::size_t first_wave = 16 * mebibyte;

  [[nodiscard]] std::size_t allowance(std::size_t compacted) const noexcept {
    if (!limits_.compacts || compacted > unbounded / 4) return limits_.ceiling;
    return smaller(first_wave + compacted / 2 * 5, limits_.ceiling);
  }

  WaveLimits limits_;
  std::size_t threshold_;
  bool spilled_ = false;
  bool ended_ = false;
};

}  // namespace mapside::detail
