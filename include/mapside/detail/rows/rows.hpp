// Rows: the content of a result, as pieces in lane order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../meta/traits.hpp"
#include "../shuffle/block.hpp"
#include "../table/probe_table.hpp"
#include "disposal.hpp"
#include "key_index.hpp"
#include "piece.hpp"

namespace mapside::detail {

// A result with C = void holds bare keys.
template <class K, class C>
using RowOf = std::conditional_t<std::is_void_v<C>, K, std::pair<const K, C>>;

// Pieces with the memory and the rows that they point to. Untyped, to be compiled once.
class PieceList {
 public:
  explicit PieceList(Destroy destroy = nullptr) noexcept : destroy_(destroy) {}
  MAPSIDE_NOINLINE PieceList(PieceList&&) noexcept = default;
  PieceList(const PieceList&) = delete;
  PieceList& operator=(const PieceList&) = delete;

  PieceList& operator=(PieceList&& other) noexcept {
    PieceList taken(std::move(other));
    const PieceList old(std::move(*this));
    blocks.append(taken.blocks);
    pieces_ = std::move(taken.pieces_);
    destroy_ = taken.destroy_;
    threads_ = taken.threads_;
    return *this;
  }

  MAPSIDE_NOINLINE ~PieceList() {
    if (destroy_ == nullptr) return;
    detail::dispose_on_threads(pieces_.size() == 0 ? 1 : threads_, [this](std::size_t thread) {
      for (const Piece& piece : pieces_) {
        if (piece.writer % threads_ != thread) continue;
        if (piece.data != nullptr) destroy_(piece.data, piece.count);
        detail::sweep(piece.broom);
      }
    });
  }

  // Many rows will be destroyed by as many threads as wrote them. They must be in order.
  MAPSIDE_UNTYPED void dispose_as_written() noexcept {
    for (const Piece& piece : pieces_) threads_ = larger(threads_, piece.writer + 1);
    threads_ = bounded(lane_start(unbounded) / (4 * tuning.records_per_thread), 1, threads_);
    if (threads_ > 1) note(RarePath::shared_disposal);
  }

  [[nodiscard]] const Array<Piece>& pieces() const noexcept { return pieces_; }
  MAPSIDE_UNTYPED Piece& add(const Piece& added) { return pieces_.push_back(added); }

  MAPSIDE_UNTYPED void adopt(PieceList& other) {
    if (pieces_.size() == 0) {
      pieces_.swap(other.pieces_);
    } else {
      pieces_.reserve(pieces_.size() + other.pieces_.size() + 1);
      for (const Piece& piece : other.pieces_) pieces_.emplace_back(piece);
      other.pieces_ = {};
    }
    blocks.append(other.blocks);
  }

  // Sorts the pieces by lane and order, stably, and adds the end marker.
  MAPSIDE_UNTYPED void put_in_order() {
    add({.lane = unbounded});
    for (std::size_t i = 0; i < pieces_.size(); ++i) pieces_[i].start = i;
    if (pieces_.size() > 2) {
      std::qsort(pieces_.begin(), pieces_.size(), sizeof(Piece),
                 [](const void* left, const void* right) {
                   const Piece& a = *static_cast<const Piece*>(left);
                   const Piece& b = *static_cast<const Piece*>(right);
                   if (a.lane != b.lane) return a.lane < b.lane ? -1 : 1;
                   if (a.order != b.order) return a.order < b.order ? -1 : 1;
                   return a.start < b.start ? -1 : a.start > b.start ? 1 : 0;
                 });
    }
    std::size_t position = 0;
    for (Piece& piece : pieces_) piece.start = std::exchange(position, position + piece.count);
  }

  // The position of the first row in this lane or a later one. Also right after a move.
  [[nodiscard]] MAPSIDE_UNTYPED std::size_t lane_start(std::size_t lane) const noexcept {
    if (pieces_.size() == 0) return 0;
    std::size_t first = 0;
    for (std::size_t last = pieces_.size() - 1; first != last;) {
      const std::size_t middle = first + (last - first) / 2;
      if (pieces_[middle].lane < lane) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return pieces_[first].start;
  }

  BlockList blocks;

 private:
  Array<Piece> pieces_;
  Destroy destroy_;
  std::size_t threads_ = 1;
};

template <class Row>
class Rows {
 public:
  Rows() = default;

  template <class B>
  Rows(PieceList&& list, [[maybe_unused]] const B& backend) noexcept : list_(std::move(list)) {
    if constexpr (has_arenas && !std::is_trivially_destructible_v<Row> &&
                  !detail::any_part<UnknownDestructor, Row>()) {
      if (backend.control.executor == nullptr) list_.dispose_as_written();
    }
  }

  [[nodiscard]] std::size_t lane_start(std::size_t lane) const noexcept {
    return list_.lane_start(lane);
  }
  [[nodiscard]] std::size_t size() const noexcept {
    return first_piece() == nullptr ? 0 : end_marker()->start;
  }

  [[nodiscard]] const Piece* first_piece() const noexcept { return list_.pieces().begin(); }
  [[nodiscard]] const Piece* end_marker() const noexcept {
    return list_.pieces().size() == 0 ? first_piece() : list_.pieces().end() - 1;
  }

  // Calls visit(lane, rows, count) for each run of the rows at positions [first, last).
  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit_run) const {
    if (first == last) return;
    for (const Piece* piece = detail::piece_at(first_piece(), end_marker(), first); first < last;
         ++piece) {
      const std::size_t count = smaller(last, piece->start + piece->count) - first;
      visit_run(piece->lane, static_cast<Row*>(piece->data) + (first - piece->start), count);
      first += count;
    }
  }

  // There must be fewer than no_row rows.
  template <class K>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE const KeyIndex<K, Row>& index(
      std::pmr::memory_resource* memory) const {
    return index_.get<KeyIndex<K, Row>>(first_piece(), end_marker(), memory);
  }

  // Joins neighbouring lanes. `target` must not decrease as the lane grows.
  void merge_lanes(FunctionRef<std::size_t(std::size_t)> target) {
    for (Piece& piece : list_.pieces()) {
      if (piece.count != 0) piece.lane = target(piece.lane);
    }
  }

 private:
  PieceList list_;
  OnDemand index_;
};

// A row's key and value, as rvalues if Moves.
template <bool Moves, class K, class C>
struct RowAccess {
  static constexpr bool rereadable = true;

  MAPSIDE_ALWAYS_INLINE static decltype(auto) key(RowOf<K, C>& row) noexcept {
    if constexpr (std::is_void_v<C>) {
      return static_cast<std::conditional_t<Moves, K&&, const K&>>(row);
    } else if constexpr (Moves) {
      return detail::take_key(row);
    } else {
      return (row.first);
    }
  }

  MAPSIDE_ALWAYS_INLINE static decltype(auto) value([[maybe_unused]] RowOf<K, C>& row) noexcept {
    if constexpr (std::is_void_v<C>) {
      return Ignored{};
    } else {
      return static_cast<std::conditional_t<Moves, C&&, const C&>>(row.second);
    }
  }
};

// Adds a row to an output of bare keys or of pairs.
template <class C, class Output, class Key, class Value>
MAPSIDE_ALWAYS_INLINE inline void write_row(Output& out, Key&& key,
                                            [[maybe_unused]] Value&& value) {
  if constexpr (std::is_void_v<C>) {
    out.emplace(std::forward<Key>(key));
  } else {
    out.emplace(std::forward<Key>(key), std::forward<Value>(value));
  }
}

}  // namespace mapside::detail
