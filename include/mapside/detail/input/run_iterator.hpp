// RunIterator: the one iterator of the ranges that make their elements as they are read.
//
// It walks what Runs::next() gives. If the Runs can be copied, each copy of the iterator has its
// own position. Otherwise copies share one, and the range is read once for each begin().
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"
#include "elements.hpp"

namespace mapside::detail {

template <class Runs, class Reference, class Value = std::remove_cvref_t<Reference>>
class RunIterator {
  static constexpr bool multi_pass = std::copyable<Runs>;

 public:
  using value_type = Value;
  using reference = Reference;
  using pointer = std::add_pointer_t<
      std::conditional_t<std::is_reference_v<Reference>, Reference, const Reference>>;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;
  using iterator_concept =
      std::conditional_t<multi_pass, std::forward_iterator_tag, std::input_iterator_tag>;

  // The end.
  RunIterator() = default;

  // The arguments are those of the Runs.
  template <class... Args>
  explicit RunIterator(std::in_place_t /*tag*/, Args&&... args) {
    if constexpr (multi_pass) {
      at_ = Position(std::forward<Args>(args)...);
    } else {
      at_ = std::make_shared<Position>(std::forward<Args>(args)...);
    }
    refill();
  }

  Reference operator*() const { return static_cast<Reference>(*at_->left.first); }
  pointer operator->() const noexcept { return at_->left.first; }

  RunIterator& operator++() {
    if (auto& left = at_->left; left.count > 1) [[likely]] {
      ++left.first;
      --left.count;
    } else {
      refill();
    }
    return *this;
  }

  auto operator++(int) {
    if constexpr (multi_pass) {
      RunIterator before = *this;
      ++*this;
      return before;
    } else {
      ++*this;
    }
  }

  friend bool operator==(const RunIterator& a, const RunIterator& b) noexcept {
    return a.at_ == b.at_;
  }

 private:
  struct Position {
    template <class... Args>
    explicit Position(Args&&... args)
      requires std::constructible_from<Runs, Args...>
        : runs(std::forward<Args>(args)...) {}

    friend bool operator==(const Position& a, const Position& b) noexcept {
      return a.given - a.left.count == b.given - b.left.count;
    }

    Runs runs;
    decltype(std::declval<Runs&>().next()) left = {};
    std::size_t given = 0;
  };

  // If reading fails, the iterator does not look finished.
  void refill() {
    at_->left = at_->runs.next();
    at_->given += at_->left.count;
    if (at_->left.count == 0) at_.reset();
  }

  std::conditional_t<multi_pass, std::optional<Position>, std::shared_ptr<Position>> at_;
};

// All the runs of a reader (see elements.hpp), one slice after another on this thread.
template <class Reader>
class ReaderRuns : Pinned {
  using SliceRuns = typename Reader::Runs;

 public:
  explicit ReaderRuns(Reader reader) : reader_(std::move(reader)) {}

  auto next() {
    for (;;) {
      if (runs_) {
        const auto run = runs_->next();
        if (run.count != 0) return run;
        if (run.paused) continue;
        runs_.reset();
      }
      slice_ = {};
      slice_ = reader_.take(Reader::counts_elements && reader_.size() == unbounded ? most_awaited
                                                                                   : unbounded);
      if (slice_.items == 0) return decltype(runs_->next()){};
      runs_.emplace(reader_, slice_);
    }
  }

 private:
  // From a stream, elements are passed on about as they come.
  static constexpr std::size_t most_awaited = 1024;

  Reader reader_;
  typename Reader::Slice slice_;
  std::optional<SliceRuns> runs_;
};

}  // namespace mapside::detail
