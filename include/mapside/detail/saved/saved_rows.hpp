// The two ways through a snapshot's rows: an iterator for loops, and slices for an operation.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../meta/parts.hpp"
#include "block_loader.hpp"
#include "snapshot.hpp"

namespace mapside::detail {

// Copies share a decoded block, but each has its own position. A row is handed out as a copy, since
// a reference would end with the block; it is const so that `auto&` binds to it.
template <class Row>
class SavedIterator {
 public:
  using iterator_concept = std::forward_iterator_tag;
  using iterator_category = std::input_iterator_tag;
  using value_type = Row;
  using difference_type = std::ptrdiff_t;
  using reference = std::conditional_t<Copyable<Row>, const Row, Row&&>;
  using pointer = const Row*;

  SavedIterator() = default;

  SavedIterator(std::shared_ptr<const Snapshot> snapshot, std::size_t row)
      : snapshot_(std::move(snapshot)) {
    enter(row);
  }

  reference operator*() const {
    if constexpr (std::is_reference_v<reference>) {
      return std::move(current());
    } else {
      return current();
    }
  }
  pointer operator->() const noexcept { return detail::address_of(current()); }

  SavedIterator& operator++() {
    if (row_ + 1 - block_start_ == block_->size()) [[unlikely]] {
      enter(row_ + 1);
    } else {
      ++row_;
    }
    return *this;
  }

  SavedIterator operator++(int) {
    SavedIterator before = *this;
    ++*this;
    return before;
  }

  friend bool operator==(const SavedIterator& a, const SavedIterator& b) noexcept {
    return a.row_ == b.row_;
  }

 private:
  [[nodiscard]] Row& current() const noexcept { return (*block_)[row_ - block_start_]; }

  // If reading fails, the iterator stays where it was.
  void enter(std::size_t row) {
    if (row != snapshot_->end_row()) {
      const Snapshot::Block& block = snapshot_->block_with(row);
      const auto start = static_cast<std::size_t>(block.first_row);
      auto rows = std::make_shared<Array<Row>>();
      BlockLoader loader;
      loader.overflow = overflow_;
      loader.load(block, smaller(block.rows, snapshot_->end_row() - start), *rows);
      overflow_ = loader.overflow;
      block_ = std::move(rows);
      block_start_ = start;
    }
    row_ = row;
  }

  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<Array<Row>> block_;
  std::shared_ptr<CodecContext> overflow_;
  std::size_t block_start_ = 0;
  std::size_t row_ = 0;
};

// A reader in the sense of input/elements.hpp. Each worker decodes its own rows, which the
// operation may then move from.
template <class Row>
class SavedElements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = true;

  struct Slice {
    std::size_t first;
    std::size_t items;
  };

  explicit SavedElements(std::shared_ptr<const Snapshot> snapshot) noexcept
      : snapshot_(std::move(snapshot)), next_(snapshot_->first_row()) {}

  [[nodiscard]] std::size_t size() const noexcept {
    return snapshot_->end_row() - snapshot_->first_row();
  }

  Slice take(std::size_t items) noexcept {
    items = smaller(items, snapshot_->end_row() - next_);
    return {std::exchange(next_, next_ + items), items};
  }

  template <class Visit>
  void read(Slice& slice, const Visit& visit) const {
    BlockLoader loader;
    Array<Row> rows;
    for (std::size_t row = slice.first, end = row + slice.items; row != end;) {
      const Snapshot::Block& block = snapshot_->block_with(row);
      const auto start = static_cast<std::size_t>(block.first_row);
      loader.load(block, smaller(block.rows, end - start), rows);
      visit(rows.begin() + (row - start), start + rows.size() - row);
      row = start + rows.size();
    }
  }

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  std::size_t next_;
};

}  // namespace mapside::detail
