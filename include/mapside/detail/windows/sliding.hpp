// Sliding: a fold's answer over a queue of states, by merges alone.
//
// It is two stacks. The newer one has the states as they came, and their merger. When the older
// runs out, it takes them all, and each becomes the merger of itself with all that are newer there.
// Where states own memory, that would take the square of the window. So only every block's merger
// is kept, and a block is worked out when its turn comes.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../engine/meter.hpp"

namespace mapside::detail {

template <class Fold, class State>
class Sliding {
 public:
  explicit Sliding(const Fold& fold) noexcept : fold_(fold) {}

  void clear() noexcept {
    newer_.clear();
    merger_.reset();
    older_.clear();
    blocks_.clear();
  }

  [[nodiscard]] std::size_t size() const noexcept { return older_.size() + newer_.size(); }

  MAPSIDE_ALWAYS_INLINE void push(State&& state) {
    if (merger_) {
      fold_.merge(*merger_, State(std::as_const(state)));
    } else {
      merger_.emplace(std::as_const(state));
    }
    newer_.push_back({std::move(state)});
  }

  MAPSIDE_ALWAYS_INLINE void pop() {
    if (older_.empty()) turn_over();
    older_.pop_back();
    if (older_.size() == worked_ && worked_ != 0) work_out_block();
  }

  // It is not empty.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE auto answer() const {
    if (older_.empty()) return fold_.finish(State(*merger_));
    State all(older_.back().state);
    if (merger_) fold_.merge(all, State(*merger_));
    return fold_.finish(std::move(all));
  }

 private:
  struct Held {
    State state;
  };

  void turn_over() {
    for (; !newer_.empty(); newer_.pop_back()) older_.push_back(std::move(newer_.back()));
    merger_.reset();
    block_ = settles<State>
                 ? older_.size()
                 : static_cast<std::size_t>(std::sqrt(static_cast<double>(older_.size()))) + 8;
    for (std::size_t first = 0; first + block_ < older_.size(); first += block_) {
      State block(std::as_const(older_[first + block_ - 1].state));
      for (std::size_t at = first + block_ - 1; at-- != first;)
        fold_.merge(block, State(std::as_const(older_[at].state)));
      if (first != 0) fold_.merge(block, State(std::as_const(blocks_.back().state)));
      blocks_.push_back({std::move(block)});
    }
    work_out_block();
  }

  // The oldest.
  void work_out_block() {
    worked_ = blocks_.size() * block_;
    if (!blocks_.empty()) {
      fold_.merge(older_[worked_].state, std::move(blocks_.back().state));
      blocks_.pop_back();
    }
    for (std::size_t at = worked_ + 1; at < older_.size(); ++at)
      fold_.merge(older_[at].state, State(std::as_const(older_[at - 1].state)));
  }

  const Fold& fold_;
  std::vector<Held> newer_;  // The newest last.
  std::optional<State> merger_;
  std::vector<Held> older_;  // The oldest last. From worked_ on, they are mergers.
  // For each block before worked_, the merger of it and all that are newer.
  std::vector<Held> blocks_;
  std::size_t block_ = 0;
  std::size_t worked_ = 0;
};

}  // namespace mapside::detail
