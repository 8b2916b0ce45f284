// KeyIndex: finds a result's rows by their keys. It is built when it is first asked for.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <type_traits>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../table/row_index.hpp"
#include "piece.hpp"

namespace mapside::detail {

// There are fewer than no_row rows. It takes under 12 bytes for each, and 4 more if a key repeats.
template <class K, class Row>
class KeyIndex {
 public:
  KeyIndex(const Piece* first, const Piece* end_marker, std::pmr::memory_resource* memory)
      : first_(first),
        rows_(first == nullptr ? 0 : static_cast<std::uint32_t>(end_marker->start)),
        firsts_(rows_, memory) {
    if (rows_ == 0) return;
    const auto pieces = static_cast<std::size_t>(end_marker - first);
    shift_ = static_cast<unsigned>(std::bit_width(larger(rows_ / pieces / 8, 31)));
    pieces_ = Array<std::uint32_t>(((rows_ - 1) >> shift_) + 1, memory);
    for (std::uint32_t piece = 0; piece < pieces; ++piece) {
      while (std::size_t{pieces_.size()} << shift_ < first[piece + 1].start)
        pieces_.emplace_back(piece);
    }
    // From the last row back, so that each goes before the others of its key.
    for (std::uint32_t row = rows_; row-- != 0;) {
      const std::uint32_t later = firsts_.replace(row, key_of());
      if (later == no_row) continue;
      if (gaps_.size() == 0) gaps_ = Array<std::uint32_t>::zeroed(rows_, memory);
      gaps_[row] = later - row;
    }
  }

  // Each of these gives no_row if there is none.
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint32_t first(const Q& key) const {
    return firsts_.find(key, key_of());
  }
  [[nodiscard]] std::uint32_t next(std::uint32_t row) const noexcept {
    return gaps_.size() == 0 || gaps_[row] == 0 ? no_row : row + gaps_[row];
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE const Piece* piece_of(std::uint32_t row) const noexcept {
    const Piece* piece = first_ + pieces_[row >> shift_];
    while (row - piece->start >= piece->count) ++piece;
    return piece;
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Row& operator[](std::uint32_t row) const noexcept {
    const Piece* const piece = piece_of(row);
    return static_cast<Row*>(piece->data)[row - piece->start];
  }

 private:
  [[nodiscard]] auto key_of() const noexcept {
    return [this](std::uint32_t row) -> const K& {
      if constexpr (std::is_same_v<Row, K>) {
        return (*this)[row];
      } else {
        return (*this)[row].first;
      }
    };
  }

  const Piece* first_;
  std::uint32_t rows_;
  unsigned shift_ = 0;
  Array<std::uint32_t> pieces_;  // Of the rows whose numbers are multiples of 1 << shift_.
  RowIndex<K> firsts_;
  Array<std::uint32_t> gaps_;  // To the next row of the same key, or 0.
};

// An object that any thread may be the first to want. Its type is known only to those who do.
class OnDemand {
 public:
  OnDemand() = default;
  OnDemand(OnDemand&& other) noexcept { *this = std::move(other); }
  OnDemand& operator=(OnDemand&& other) noexcept {
    owner_ = std::exchange(other.owner_, nullptr);
    other.ready_ = nullptr;
    ready_ = owner_.get();
    return *this;
  }
  ~OnDemand() = default;

  template <class T, class... Args>
  MAPSIDE_ALWAYS_INLINE const T& get(const Args&... args) const {
    const void* const ready = ready_.load(std::memory_order_acquire);
    return *static_cast<const T*>(ready != nullptr ? ready : make<T>(args...));
  }

 private:
  template <class T, class... Args>
  MAPSIDE_NOINLINE const void* make(Args... args) const {
    const std::lock_guard lock(mutex_);
    if (!owner_) owner_ = std::make_shared<const T>(args...);
    return ready_ = owner_.get();
  }

  mutable std::atomic<const void*> ready_ = nullptr;
  mutable std::shared_ptr<const void> owner_;
  mutable std::mutex mutex_;
};

}  // namespace mapside::detail
