// TaskReader: cuts one worker's next map task from a source, and feeds it to that worker's map
// side.
//
// A task is one slice of the planned length or, where slices are fixed, a run of those.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/array.hpp"
#include "../base/sizes.hpp"
#include "task_planner.hpp"

namespace mapside::detail {

// The fixed slices of an input, or none.
struct Slicing {
  Slicing(std::size_t wanted, std::size_t total) noexcept
      : slices(smaller(wanted, larger(total, 1))), items(total) {}

  [[nodiscard]] std::size_t length_of(std::size_t slice) const noexcept {
    return slices == 1 ? items
                       : cut_point(slice + 1, items, slices) - cut_point(slice, items, slices);
  }

  std::size_t slices;
  std::size_t items;
  std::size_t next = 0;
};

template <class Source>
class TaskReader {
 public:
  TaskReader(Source& source, Slicing& slicing) noexcept : source_(source), slicing_(slicing) {}

  [[nodiscard]] std::size_t items() const noexcept { return items_; }

  // For one worker at a time. Returns the task's items, or 0 at the end of the input.
  std::size_t cut(const TaskPlan& plan) {
    outlook_ = plan.outlook;
    // An empty answer means the end of the input, so the source is never asked for nothing.
    const std::size_t wanted = larger(plan.items, 1);
    items_ = slicing_.slices == 0 ? take(wanted) : 0;
    for (std::size_t i = 0; i < wanted && slicing_.next < slicing_.slices; ++i)
      items_ += take(slicing_.length_of(slicing_.next++));
    return items_;
  }

  // Leaves the last slice for the caller to end.
  template <class Mapper>
  void read(Mapper& mapper) {
    const bool is_only_slice = slicing_.slices == 1;
    for (bool begun = false; pieces_.size() != 0;) {
      for (Piece& piece : pieces_) {
        if (piece.starts != 0 && !(begun && is_only_slice)) {
          if (std::exchange(begun, true)) mapper.end_slice();
          mapper.begin_slice(Source::counts_records ? piece.starts : unbounded, outlook_);
        }
        source_.read(piece.slice, mapper);
      }
      pieces_.clear();
      // Its length may be unknown, so it is cut as it is read.
      if (is_only_slice) take(unbounded);
    }
  }

 private:
  // A source may give fewer items than were asked for, so a slice may come in pieces.
  struct Piece {
    typename Source::Slice slice;
    std::size_t starts;  // The length of the slice that it starts, or 0.
  };

  std::size_t take(std::size_t length) {
    std::size_t taken = 0;
    do {
      auto slice = source_.take(length - taken);
      const std::size_t count = slice.items;
      if (count == 0) break;
      pieces_.push_back({std::move(slice), taken != 0 ? 0 : slicing_.slices != 0 ? length : count});
      taken += count;
    } while (slicing_.slices > 1 && taken < length);
    return taken;
  }

  Source& source_;
  Slicing& slicing_;
  Array<Piece> pieces_;
  std::size_t items_ = 0;
  Outlook outlook_ = Outlook::unknown;
};

}  // namespace mapside::detail
