// BestFew: the best n of the items that it is offered. It gathers a few more, and then selects.
//
// It works in place, in pieces that are freed one by one as the items are given out. Any order at
// all keeps it within its bounds, and after an exception it may only be destroyed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"
#include "../table/table_salt.hpp"
#include "../workers/crew.hpp"

namespace mapside::detail {

// beats(a, b) orders any two items, so no pivot changes the outcome.
template <class T, class Beats>
class BestFew {
  // Items are swapped by destroying and constructing, which needs no assignment and must not fail.
  static constexpr bool boxed = !std::is_nothrow_move_constructible_v<T>;
  using Slot = std::conditional_t<boxed, std::unique_ptr<T>, T>;

 public:
  BestFew(std::size_t n, const Beats& beats, std::pmr::memory_resource* memory) noexcept
      : n_(n), spare_(larger(n / 8, smaller(n, per_piece / 2))), beats_(beats), memory_(memory) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  // What an item must beat, or null.
  [[nodiscard]] const T* threshold() const noexcept { return threshold_; }
  // Whether it is time to trim.
  [[nodiscard]] bool is_full() const noexcept { return size_ > n_ && size_ - n_ >= spare_; }

  void swap(BestFew& other) noexcept {
    pieces_.swap(other.pieces_);
    std::swap(size_, other.size_);
    std::swap(threshold_, other.threshold_);
  }

  // n must not be 0.
  void add(T&& item) {
    if (size_ / per_piece == pieces_.size())
      pieces_.push_back(Array<Slot>(size_ == 0 ? 0 : per_piece, memory_));
    Array<Slot>& piece = pieces_[size_ / per_piece];
    if (piece.size() == piece.capacity()) {
      piece.reserve(smaller(4 * size_ + 16, per_piece));
      if (threshold_ != nullptr) threshold_ = detail::address_of(item_at(n_ - 1));
    }
    if constexpr (boxed) {
      piece.emplace_back(std::make_unique<T>(std::move(item)));
    } else {
      piece.emplace_back(std::move(item));
    }
    ++size_;
  }

  // Leaves at most n, and shows the others to on_drop.
  template <class OnDrop>
  void trim(Pace& pace, const OnDrop& on_drop) {
    if (size_ <= n_) return;
    for (std::size_t first = 0, last = size_; last - first > 1;) {
      const std::size_t pivot = partition(first, last, pace);
      if (pivot == n_ - 1) break;
      pivot < n_ ? first = pivot + 1 : last = pivot;
    }
    while (size_ != n_) {
      on_drop(item_at(--size_));
      pieces_[size_ / per_piece].pop_back();
    }
    threshold_ = detail::address_of(item_at(n_ - 1));
  }

  // Puts the best first.
  void sort(Pace& pace) { sort(0, size_, pace); }

  // Calls take(T&&) for each item, and leaves none.
  template <class Take>
  void drain(Pace& pace, const Take& take) {
    for (std::size_t index = 0; index != size_; pace.step(0)) {
      take(std::move(item_at(index)));
      if (++index % per_piece == 0) pieces_[index / per_piece - 1] = {};
    }
    pieces_.clear();
    size_ = 0;
    threshold_ = nullptr;
  }

 private:
  static constexpr std::size_t per_piece = larger(huge_page / sizeof(Slot), 2);

  [[nodiscard]] Slot& slot_at(std::size_t index) const noexcept {
    return pieces_[index / per_piece][index % per_piece];
  }

  [[nodiscard]] T& item_at(std::size_t index) const noexcept {
    if constexpr (boxed) {
      return *slot_at(index);
    } else {
      return slot_at(index);
    }
  }

  void exchange(std::size_t one, std::size_t other) noexcept {
    if (one == other) return;
    const auto put = [](Slot& place, Slot& slot) {
      std::destroy_at(detail::address_of(place));
      std::construct_at(detail::address_of(place), std::move(slot));
    };
    Slot& a = slot_at(one);
    Slot& b = slot_at(other);
    Slot held(std::move(a));
    put(a, b);
    put(b, held);
  }

  // Around the median of three random items. Returns where that has gone.
  std::size_t partition(std::size_t first, std::size_t last, Pace& pace) {
    const auto draw = [&] { return first + pick(++draws_, 0, last - first); };
    std::size_t middle = draw();
    if (last - first > 16) {
      std::size_t better = draw();
      std::size_t worse = draw();
      if (beats_(item_at(worse), item_at(better))) std::swap(better, worse);
      if (beats_(item_at(middle), item_at(better))) middle = better;
      if (beats_(item_at(worse), item_at(middle))) middle = worse;
    }
    exchange(first, middle);
    const T& pivot = item_at(first);
    std::size_t front = first + 1;
    for (; front < last; pace.step(0)) {
      while (front < last && beats_(item_at(front), pivot)) ++front, pace.step(0);
      while (front + 1 < last && !beats_(item_at(last - 1), pivot)) --last, pace.step(0);
      if (front + 1 >= last) break;
      exchange(front++, --last);
    }
    exchange(first, front - 1);
    return front - 1;
  }

  // Recurses into the smaller side, which bounds the stack.
  void sort(std::size_t first, std::size_t last, Pace& pace) {
    for (; last - first > 1; pace.step()) {
      const std::size_t pivot = partition(first, last, pace);
      if (pivot - first < last - pivot) {
        sort(std::exchange(first, pivot + 1), pivot, pace);
      } else {
        sort(pivot + 1, std::exchange(last, pivot), pace);
      }
    }
    pace.step(last - first);
  }

  std::size_t n_;
  std::size_t spare_;
  Beats beats_;
  std::pmr::memory_resource* memory_;
  Array<Array<Slot>> pieces_;
  std::size_t size_ = 0;
  const T* threshold_ = nullptr;
  std::uint64_t draws_ = detail::secret_salt(this);
};

}  // namespace mapside::detail
