// A random-access iterator over resident pieces. Stepping is constant time; jumping searches
// the pieces. It stays valid when the result is moved.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "../base/errors.hpp"
#include "../meta/traits.hpp"
#include "../rows/rows.hpp"

namespace mapside::detail {

template <class Row>
class RowIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<Row>;
  using difference_type = std::ptrdiff_t;
  using reference = Row&;
  using pointer = Row*;

  RowIterator() = default;

  RowIterator(const Rows<value_type>& rows, std::size_t position) noexcept
      : first_(rows.first_piece()), end_marker_(rows.end_marker()) {
    seek(position);
  }

  // At a position in this piece.
  RowIterator(const Rows<value_type>& all, const Piece* piece, std::size_t position) noexcept
      : row_(static_cast<Row*>(piece->data) + (position - piece->start)),
        piece_(piece),
        first_(all.first_piece()),
        end_marker_(all.end_marker()) {}

  template <std::same_as<value_type> Mutable>
    requires std::is_const_v<Row>
  RowIterator(const RowIterator<Mutable>& other) noexcept
      : row_(other.row_),
        piece_(other.piece_),
        first_(other.first_),
        end_marker_(other.end_marker_) {}

  Row& operator*() const noexcept {
    detail::debug_check(row_ != nullptr, "the end of a result was dereferenced");
    return *row_;
  }
  Row* operator->() const noexcept { return detail::address_of(**this); }
  Row& operator[](difference_type offset) const noexcept { return *(*this + offset); }

  RowIterator& operator++() noexcept {
    if (++row_ == rows() + piece_->count) [[unlikely]] {
      ++piece_;
      row_ = rows();
    }
    return *this;
  }

  RowIterator& operator--() noexcept {
    if (row_ == rows()) {
      --piece_;
      row_ = rows() + piece_->count;
    }
    --row_;
    return *this;
  }

  RowIterator operator++(int) noexcept {
    const RowIterator before = *this;
    ++*this;
    return before;
  }

  RowIterator operator--(int) noexcept {
    const RowIterator before = *this;
    --*this;
    return before;
  }

  RowIterator& operator+=(difference_type offset) noexcept {
    seek(static_cast<std::size_t>(position() + offset));
    return *this;
  }
  RowIterator& operator-=(difference_type offset) noexcept { return *this += -offset; }

  friend RowIterator operator+(RowIterator at, difference_type offset) noexcept {
    return at += offset;
  }
  friend RowIterator operator+(difference_type offset, RowIterator at) noexcept {
    return at += offset;
  }
  friend RowIterator operator-(RowIterator at, difference_type offset) noexcept {
    return at -= offset;
  }
  friend difference_type operator-(const RowIterator& a, const RowIterator& b) noexcept {
    return a.position() - b.position();
  }
  friend bool operator==(const RowIterator& a, const RowIterator& b) noexcept {
    return a.row_ == b.row_;
  }
  friend std::strong_ordering operator<=>(const RowIterator& a, const RowIterator& b) noexcept {
    return a.position() <=> b.position();
  }

 private:
  friend RowIterator<const Row>;

  [[nodiscard]] Row* rows() const noexcept { return static_cast<Row*>(piece_->data); }

  [[nodiscard]] difference_type position() const noexcept {
    return piece_ == nullptr ? 0 : static_cast<difference_type>(piece_->start) + (row_ - rows());
  }

  void seek(std::size_t target) noexcept {
    debug_check(target <= (first_ == nullptr ? 0 : end_marker_->start),
                "an index is out of range for its result");
    if (first_ == nullptr) return;
    piece_ = target == end_marker_->start ? end_marker_ : piece_at(first_, end_marker_, target);
    row_ = rows() + (target - piece_->start);
  }

  Row* row_ = nullptr;
  const Piece* piece_ = nullptr;
  const Piece* first_ = nullptr;
  const Piece* end_marker_ = nullptr;
};

}  // namespace mapside::detail
