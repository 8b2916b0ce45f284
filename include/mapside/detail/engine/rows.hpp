// Rows: the content of a result, as pieces in lane order, and RowWriter, which produces them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "../base/arena.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

// A result with C = void holds bare keys.
template <class K, class C>
using RowOf = std::conditional_t<std::is_void_v<C>, K, std::pair<const K, C>>;

// Consecutive rows of one lane. Never empty, except the end marker.
struct Piece {
  void* data = nullptr;  // Null when the rows are on disk, at `chain`.
  std::size_t count = 0;
  std::size_t lane = 0;
  std::size_t start = 0;  // The first row's position in the result.
  std::uint64_t chain = 0;
};

// The piece that holds `position`, or the end marker.
inline const Piece* piece_at(const Piece* first, const Piece* end_marker,
                             std::size_t position) noexcept {
  while (first != end_marker) {
    const Piece* const middle = first + (end_marker - first + 1) / 2;
    if (middle->start <= position) {
      first = middle;
    } else {
      end_marker = middle - 1;
    }
  }
  return first;
}

// Pieces with the memory and the rows that they point to. Untyped, to be compiled once.
class PieceList {
 public:
  using Destroy = void (*)(const Piece&) noexcept;

  PieceList(Destroy destroy, std::size_t slab_limit) noexcept
      : arena_(slab_limit), destroy_(destroy) {}
  PieceList(PieceList&&) noexcept = default;
  PieceList& operator=(PieceList&& other) noexcept {
    PieceList taken(std::move(other));
    std::swap(pieces_, taken.pieces_);
    std::swap(arena_, taken.arena_);
    return *this;
  }
  PieceList(const PieceList&) = delete;
  PieceList& operator=(const PieceList&) = delete;

  MAPSIDE_NOINLINE ~PieceList() {
    if (destroy_ == nullptr) return;
    for (const Piece& piece : pieces_) {
      if (piece.data != nullptr) destroy_(piece);
    }
  }

  [[nodiscard]] Array<Piece>& pieces() noexcept { return pieces_; }
  [[nodiscard]] const Array<Piece>& pieces() const noexcept { return pieces_; }
  [[nodiscard]] Arena& arena() noexcept { return arena_; }

  MAPSIDE_NOINLINE Piece& add_piece(const Piece& added) {
    if (pieces_.size() == pieces_.capacity()) {
      Array<Piece> bigger(2 * pieces_.size() + 2);
      for (const Piece& piece : pieces_) bigger.emplace_back(piece);
      pieces_ = std::move(bigger);
    }
    return pieces_.emplace_back(added);
  }

  // Takes the pieces of `count` writers, each lane from one of them, and puts them in lane order.
  // Returns the position of each lane's first row, and then the number of rows.
  MAPSIDE_NOINLINE Array<std::size_t> gather(std::size_t count, std::size_t lanes,
                                             FunctionRef<PieceList&(std::size_t)> writer) {
    auto offsets = Array<std::size_t>::zeroed(lanes + 1);
    const auto for_each_piece = [&](FunctionRef<void(const Piece&)> visit) {
      for (std::size_t i = 0; i < count; ++i) {
        for (const Piece& piece : writer(i).pieces_) {
          if (piece.count != 0) visit(piece);
        }
      }
    };
    for_each_piece([&](const Piece& piece) { ++offsets[piece.lane + 1]; });
    for (std::size_t lane = 0; lane < lanes; ++lane) offsets[lane + 1] += offsets[lane];
    pieces_ = Array<Piece>::zeroed(offsets[lanes] + 1);
    for_each_piece([&](const Piece& piece) { pieces_[offsets[piece.lane]++] = piece; });
    for (std::size_t i = 0; i < count; ++i) {
      writer(i).pieces_.clear();
      arena_.adopt(writer(i).arena_);
    }
    pieces_[pieces_.size() - 1].lane = lanes;
    number_rows(offsets);
    return offsets;
  }

  // The end marker's lane must be the number of lanes.
  void number_rows(Array<std::size_t>& lane_starts) noexcept {
    std::size_t position = 0;
    std::size_t lane = 0;
    for (Piece& piece : pieces_) {
      for (; lane <= piece.lane; ++lane) lane_starts[lane] = position;
      piece.start = position;
      position += piece.count;
    }
  }

 private:
  Array<Piece> pieces_;
  Arena arena_;
  Destroy destroy_;
};

template <class Row>
void destroy_rows(const Piece& piece) noexcept {
  for (std::size_t i = 0; i < piece.count; ++i) static_cast<Row*>(piece.data)[i].~Row();
}

template <class Row>
PieceList make_piece_list(std::size_t slab_limit = Arena::default_slab_limit) noexcept {
  if constexpr (std::is_trivially_destructible_v<Row>) {
    return {nullptr, slab_limit};
  } else {
    return {destroy_rows<Row>, slab_limit};
  }
}

// One worker's output, a lane at a time.
template <class Row>
class RowWriter : Pinned {
 public:
  template <class Backend>
  explicit RowWriter(const Backend& backend) noexcept
      : list_(make_piece_list<Row>(backend.slab_limit())) {}
  ~RowWriter() { close(); }

  void begin_lane(std::size_t lane) noexcept {
    close();
    lane_ = lane;
    lane_rows_ = 0;
  }

  // Exactly `count` more rows are coming.
  void expect(std::size_t count) {
    if (count != 0) open(count);
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE Row& emplace(Args&&... args) {
    if (next_ == end_) [[unlikely]]
      open(bounded(lane_rows_ / 4, 8, larger(64 * kibibyte / sizeof(Row), 8)));
    Row* const row = ::new (static_cast<void*>(next_)) Row(std::forward<Args>(args)...);
    next_ = row + 1;
    return *row;
  }

  PieceList& close() noexcept {
    if (open_ != nullptr) {
      open_->count = static_cast<std::size_t>(next_ - static_cast<Row*>(open_->data));
      lane_rows_ += open_->count;
    }
    open_ = nullptr;
    next_ = end_ = nullptr;
    return list_;
  }

 protected:
  [[nodiscard]] Arena& arena() noexcept { return list_.arena(); }
  [[nodiscard]] std::size_t lane() const noexcept { return lane_; }

 private:
  MAPSIDE_NOINLINE void open(std::size_t capacity) {
    open_ = &close().add_piece(
        Piece{arena().allocate(capacity * sizeof(Row), alignof(Row)), 0, lane_, 0, 0});
    next_ = static_cast<Row*>(open_->data);
    end_ = next_ + capacity;
  }

  PieceList list_;
  Piece* open_ = nullptr;
  Row* next_ = nullptr;
  Row* end_ = nullptr;
  std::size_t lane_ = 0;
  std::size_t lane_rows_ = 0;
  // Keeps neighbouring workers off each other's cache lines. Aligning instead would slow malloc.
  [[maybe_unused]] std::byte padding_[2 * cache_line];
};

template <class Row>
class Rows {
 public:
  Rows() = default;

  template <class Writer, class Backend>
  Rows(Array<Writer>& writers, std::size_t lanes, const Backend& /*backend*/)
      : lane_starts_(list_.gather(writers.size(), lanes, [&](std::size_t i) -> PieceList& {
          return writers[i].close();
        })) {}

  // Also right for a moved-from object, which has no lanes.
  [[nodiscard]] std::size_t lane_start(std::size_t lane) const noexcept {
    return lane_starts_.size() == 0 ? 0 : lane_starts_[smaller(lane, lane_starts_.size() - 1)];
  }
  [[nodiscard]] std::size_t size() const noexcept { return lane_start(unbounded); }

  [[nodiscard]] const Piece* first_piece() const noexcept { return list_.pieces().begin(); }
  [[nodiscard]] const Piece* end_marker() const noexcept {
    return list_.pieces().size() == 0 ? first_piece() : list_.pieces().end() - 1;
  }

  // Calls visit(lane, rows, count) for each run of the rows at positions [first, last).
  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit_run) const {
    if (first == last) return;
    for (const Piece* piece = piece_at(first_piece(), end_marker(), first); first < last; ++piece) {
      const std::size_t count = smaller(last, piece->start + piece->count) - first;
      visit_run(piece->lane, static_cast<Row*>(piece->data) + (first - piece->start), count);
      first += count;
    }
  }

  // Joins neighbouring lanes. `target` must not decrease as the lane grows.
  void merge_lanes(std::size_t lanes, FunctionRef<std::size_t(std::size_t)> target) {
    lane_starts_ = Array<std::size_t>::zeroed(lanes + 1);
    for (Piece& piece : list_.pieces()) piece.lane = piece.count == 0 ? lanes : target(piece.lane);
    list_.number_rows(lane_starts_);
  }

 private:
  PieceList list_ = make_piece_list<Row>();
  Array<std::size_t> lane_starts_;
};

}  // namespace mapside::detail
