// Piece: what a result's rows are held in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mapside::detail {

// Consecutive rows of one lane. Never empty, except the end marker.
struct Piece {
  void* data = nullptr;  // Null when the rows are on disk, at `chain`.
  std::size_t count = 0;
  std::size_t lane = 0;
  std::size_t start = 0;  // The first row's position in the result.
  std::uint64_t chain = 0;
  std::uint64_t order = 0;  // Within its lane.
  std::size_t writer = 0;
  void* broom = nullptr;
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

}  // namespace mapside::detail
