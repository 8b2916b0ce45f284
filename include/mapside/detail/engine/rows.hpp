// Rows: the content of a result, as pieces in lane order, and RowWriter, which produces them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#include "../base/arena.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../table/probe_table.hpp"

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
  std::uint64_t order = 0;  // Within its lane.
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

  PieceList(Destroy destroy, Arena arena) noexcept : arena_(std::move(arena)), destroy_(destroy) {}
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

  MAPSIDE_NOINLINE Piece& add_piece(const Piece& added) { return pieces_.push_back(added); }

  // Takes the pieces of `count` writers, and puts them in order before an end marker.
  MAPSIDE_NOINLINE void gather(std::size_t count, FunctionRef<PieceList&(std::size_t)> writer) {
    std::size_t total = 1;
    for (std::size_t i = 0; i < count; ++i) total += writer(i).pieces_.size();
    pieces_ = Array<Piece>(total);
    for (std::size_t i = 0, serial = 0; i < count; ++i) {
      PieceList& list = writer(i);
      for (const Piece& piece : list.pieces_) {
        if (piece.count != 0) pieces_.emplace_back(piece).start = serial++;
      }
      list.pieces_ = {};
      arena_.adopt(list.arena_);
    }
    std::qsort(pieces_.begin(), pieces_.size(), sizeof(Piece),
               [](const void* left, const void* right) {
                 const Piece& a = *static_cast<const Piece*>(left);
                 const Piece& b = *static_cast<const Piece*>(right);
                 if (a.lane != b.lane) return a.lane < b.lane ? -1 : 1;
                 if (a.order != b.order) return a.order < b.order ? -1 : 1;
                 return a.start < b.start ? -1 : a.start > b.start ? 1 : 0;
               });
    pieces_.emplace_back().lane = unbounded;
    std::size_t position = 0;
    for (Piece& piece : pieces_) piece.start = std::exchange(position, position + piece.count);
  }

  // The position of the first row in this lane or a later one. Also right after a move.
  [[nodiscard]] MAPSIDE_NOINLINE std::size_t lane_start(std::size_t lane) const noexcept {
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
PieceList make_piece_list(Arena arena = {}) noexcept {
  if constexpr (std::is_trivially_destructible_v<Row>) {
    return {nullptr, std::move(arena)};
  } else {
    return {destroy_rows<Row>, std::move(arena)};
  }
}

// One worker's rows in memory.
template <class Row>
class RowWriter : Pinned {
 public:
  template <class B>
  explicit RowWriter(B& backend) noexcept
      : list_(detail::make_piece_list<Row>(Arena(backend.pool(), SlabPool::shelves - 1, 0))) {}
  ~RowWriter() { close(); }

  // The next rows belong to `lane`, after those of a lower `order`.
  void begin(std::size_t lane, std::uint64_t order) noexcept {
    close();
    lane_ = lane;
    order_ = order;
    written_ = 0;
  }

  // So many more rows are coming.
  void expect(std::size_t count) noexcept {
    expected_ = count - smaller(count, static_cast<std::size_t>(end_ - next_));
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE Row& emplace(Args&&... args) {
    if (next_ == end_) [[unlikely]]
      open();
    Row* const row = ::new (static_cast<void*>(next_)) Row(std::forward<Args>(args)...);
    next_ = row + 1;
    return *row;
  }

  // The room that is left stays for the next piece.
  PieceList& close() noexcept {
    if (open_ != nullptr) {
      open_->count = static_cast<std::size_t>(next_ - static_cast<Row*>(open_->data));
      written_ += open_->count;
      spare_end_ = std::exchange(end_, next_);
    }
    open_ = nullptr;
    return list_;
  }

 protected:
  [[nodiscard]] Piece piece_here() const noexcept { return {nullptr, 0, lane_, 0, 0, order_}; }
  [[nodiscard]] Arena& arena() noexcept { return list_.arena(); }

 private:
  MAPSIDE_NOINLINE void open() {
    close();
    if (next_ == spare_end_) {
      const std::size_t wanted = expected_ != 0 ? expected_ : larger(written_ / 2, 8);
      const std::size_t room = arena().room() / (sizeof(Row) + 1);
      const std::size_t capacity =
          smaller(wanted, room > 8 ? room : larger(128 * kibibyte / sizeof(Row), 1));
      end_ = next_ = reinterpret_cast<Row*>(arena().allocate(capacity * sizeof(Row), alignof(Row)));
      spare_end_ = next_ + capacity;
    }
    open_ = &list_.add_piece(piece_here());
    open_->data = next_;
    end_ = spare_end_;
    expected_ -= smaller(expected_, static_cast<std::size_t>(end_ - next_));
  }

  PieceList list_;
  Piece* open_ = nullptr;
  Row* next_ = nullptr;
  Row* end_ = nullptr;
  Row* spare_end_ = nullptr;
  std::size_t lane_ = 0;
  std::uint64_t order_ = 0;
  std::size_t written_ = 0;
  std::size_t expected_ = 0;
  // Keeps neighbouring workers off each other's cache lines. Aligning instead would slow malloc.
  // In a union it draws no warning as an unused field; GCC 11 rejects [[maybe_unused]] here.
  union {
    std::byte padding_[2 * cache_line];
  };
};

template <class Row>
class Rows {
 public:
  Rows() = default;

  template <class Sink, class B>
  Rows(Array<Sink>& sinks, const B& /*backend*/) {
    list_.gather(sinks.size(), [&](std::size_t i) -> PieceList& { return sinks[i].close(); });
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

  // Joins neighbouring lanes. `target` must not decrease as the lane grows.
  void merge_lanes(FunctionRef<std::size_t(std::size_t)> target) {
    for (Piece& piece : list_.pieces()) {
      if (piece.count != 0) piece.lane = target(piece.lane);
    }
  }

 private:
  PieceList list_ = detail::make_piece_list<Row>();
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
