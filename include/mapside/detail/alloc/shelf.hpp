// Shelf: which bytes share slabs. This is the whole policy.
//
// A slab is used again only once all its bytes are back, so those that come back together must lie
// together. Each request to a SlabPool names a shelf, and a slab serves one shelf at a time.
#pragma once

#include <cstddef>

#include "../base/tuning.hpp"

namespace mapside::detail {

class Shelf {
 public:
  static constexpr std::size_t quarters = 4;
  static constexpr std::size_t apart = 8;
  static constexpr std::size_t for_lanes = quarters + apart;  // These come first.
  static constexpr std::size_t count = for_lanes + 1;

  // Rows outlast the shuffle.
  static constexpr Shelf of_rows() noexcept { return Shelf(for_lanes); }

  // Lanes are read in order, so each quarter's slabs are free before the next quarter is read.
  static constexpr Shelf of_lane(std::size_t lane, std::size_t lanes) noexcept {
    return Shelf(lane * quarters / lanes);
  }

  // For a lane that holds `lane_weight` of a task's `task_weight`. A heavy lane would hold its
  // quarter up. The blocks of a task that others wait behind are folded before theirs, which would
  // keep any slab that they shared from being used again. So both are set apart.
  static Shelf in_task(std::size_t lane, std::size_t lanes, std::size_t lane_weight,
                       std::size_t task_weight, bool keeps_others_waiting) noexcept {
    if (lanes > 1 && lane_weight > 2 * tuning.largest_block && lane_weight > task_weight / apart)
      return Shelf(quarters + lane % apart);
    return Shelf(of_lane(lane, lanes).index_ + (keeps_others_waiting ? quarters : 0));
  }

  [[nodiscard]] constexpr std::size_t index() const noexcept { return index_; }

 private:
  constexpr explicit Shelf(std::size_t index) noexcept : index_(index) {}

  std::size_t index_;
};

}  // namespace mapside::detail
