// Landmarks: offsets in a file at which its readers have learnt a number, such as that of the line.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace mapside::detail {

class Landmarks {
 public:
  struct Mark {
    std::uint64_t offset;
    std::uint64_t number;
  };

  // No offset before the first is ever asked for.
  explicit Landmarks(Mark first) noexcept : first_(first) {}

  // Each reader keeps only its latest, so there are few.
  void add(Mark mark, std::optional<std::uint64_t> replaced = std::nullopt) {
    const std::lock_guard lock(mutex_);
    auto at = marks_.end();
    while (replaced && at != marks_.begin()) {
      if ((--at)->offset != *replaced) continue;
      *at = mark;
      return;
    }
    if (marks_.size() == most_marks) marks_.erase(marks_.begin());
    marks_.push_back(mark);
  }

  [[nodiscard]] Mark at_or_before(std::uint64_t offset) const {
    const std::lock_guard lock(mutex_);
    Mark best = first_;
    for (const Mark& mark : marks_) {
      if (mark.offset <= offset && mark.offset > best.offset) best = mark;
    }
    return best;
  }

 private:
  // More than there are slices being read at once. Forgetting one costs only time.
  static constexpr std::size_t most_marks = 1024;

  Mark first_;
  mutable std::mutex mutex_;
  std::vector<Mark> marks_;
};

}  // namespace mapside::detail
