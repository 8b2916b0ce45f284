// SavedElements: the reader (see input/elements.hpp) of a snapshot's rows. Each worker decodes its
// own, which the operation may then move from.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../input/elements.hpp"
#include "block_loader.hpp"
#include "snapshot.hpp"

namespace mapside::detail {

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

  class Runs {
   public:
    Runs(const SavedElements& reader, Slice slice) noexcept
        : snapshot_(reader.snapshot_), row_(slice.first), end_(slice.first + slice.items) {}

    // Goes on from where `earlier` has got to, and leaves that its last run.
    explicit Runs(const Runs* earlier) noexcept
        : snapshot_(earlier->snapshot_), row_(earlier->row_), end_(earlier->end_) {
      loader_.overflow = earlier->loader_.overflow;
    }

    Run<Row*> next() {
      if (row_ == end_) return {};
      const Snapshot::Block& block = snapshot_->block_with(row_);
      const auto start = static_cast<std::size_t>(block.first_row);
      loader_.load(block, smaller(block.rows, end_ - start), rows_);
      const std::size_t skipped = std::exchange(row_, start + rows_.size()) - start;
      return {rows_.begin() + skipped, rows_.size() - skipped};
    }

   private:
    std::shared_ptr<const Snapshot> snapshot_;
    std::size_t row_;
    std::size_t end_;
    BlockLoader loader_;
    Array<Row> rows_;
  };

  // For a forward iterator. Copies share the last run, which also outlasts a failure.
  class SharedRuns {
   public:
    explicit SharedRuns(SavedElements reader)
        : last_(std::make_shared<Runs>(reader, reader.take(unbounded))) {}

    Run<Row*> next() {
      auto fresh = std::make_shared<Runs>(last_.get());
      const Run<Row*> run = fresh->next();
      last_ = std::move(fresh);
      return run;
    }

   private:
    std::shared_ptr<const Runs> last_;
  };

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  std::size_t next_;
};

}  // namespace mapside::detail
