// The rows of a result under a memory limit: resident while they fit, on disk from then on.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../rows/row_writer.hpp"
#include "../rows/rows.hpp"
#include "chains.hpp"
#include "memory_budget.hpp"
#include "stream_iterator.hpp"

namespace mapside::detail {

// The memory that all workers' rows may take together. It grows as the shuffle is read.
struct RowAllowance {
  // Returns whether the rows still fit.
  bool charge(std::size_t bytes) noexcept {
    // The shuffle's slabs come free a quarter at a time.
    const std::size_t held =
        shuffle == nullptr ? 0 : (shuffle->weight() + quarter - 1) / quarter * quarter;
    return used.fetch_add(bytes, std::memory_order_relaxed) + bytes <= budget.row_bytes(held);
  }

  const MemoryBudget& budget;
  const Shuffle* shuffle = nullptr;
  std::size_t quarter = 1;
  std::atomic<std::size_t> used{0};
  // The bytes of all rows, resident or not. Unlike `used`, it does not depend on who wrote which.
  std::atomic<std::uint64_t> offered{0};
};

class SpillingRowWriter final : public RowWriter {
 public:
  // With no allowance, every row goes to the disk.
  SpillingRowWriter(Worker running, SlabPool& slabs, const ObjectType& type, SpillFiles& files,
                    std::size_t chain_bytes, RowAllowance* allowance)
      : RowWriter(running, slabs, type),
        chain_(files, chain_bytes),
        allowance_(allowance),
        on_disk_(allowance == nullptr) {}

  template <class Row, class... Args>
  MAPSIDE_ALWAYS_INLINE void write(Args&&... args) {
    if (on_disk_) {
      const Row row(std::forward<Args>(args)...);
      if (allowance_ != nullptr) offered_ += sizeof(Row) + Scale::weigh(row);
      chain_.add(row);
      ++spilled_rows_;
    } else {
      const std::size_t heap = Scale::weigh(emplace<Row>(std::forward<Args>(args)...));
      offered_ += sizeof(Row) + heap;
      const std::size_t bytes = block_bytes() + (heap_bytes_ += heap);
      if (bytes - charged_ > tuning.largest_block / 4)
        on_disk_ = !allowance_->charge(bytes - std::exchange(charged_, bytes));
    }
  }

  PieceList& close() override {
    PieceList& list = RowWriter::close();
    if (offered_ != 0) allowance_->offered += std::exchange(offered_, 0);
    if (spilled_rows_ != 0) {
      Piece piece = piece_here();
      piece.chain = chain_.finish();
      piece.count = std::exchange(spilled_rows_, 0);
      list.add(piece);
    }
    return list;
  }

 private:
  ChainWriter chain_;
  RowAllowance* allowance_;
  bool on_disk_;
  std::uint64_t offered_ = 0;
  std::size_t heap_bytes_ = 0;
  std::size_t charged_ = 0;
  std::size_t spilled_rows_ = 0;
};

template <class Row>
class SpilledRows : public Rows<Row> {
 public:
  template <class B>
  SpilledRows(PieceList&& list, const B& backend)
      : Rows<Row>(std::move(list), backend),
        files_(backend.result_files),
        metered_bytes_(static_cast<std::size_t>((std::min)(
            backend.row_allowance.offered.load(), std::uint64_t{backend.budget.row_bytes(0)}))) {}

  // At least what the resident rows take, and the same in every run.
  [[nodiscard]] std::size_t metered_bytes() const noexcept { return metered_bytes_; }

  [[nodiscard]] PieceCursor<Row> cursor(std::size_t first, std::size_t last) const noexcept {
    return {files_.get(), detail::piece_at(this->first_piece(), this->end_marker(), first), first,
            last};
  }

  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit_run) const {
    PieceCursor<Row> rows = cursor(first, last);
    for (auto run = rows.next(); run.count != 0; run = rows.next())
      visit_run(rows.lane(), run.first, run.count);
  }

 private:
  std::shared_ptr<SpillFiles> files_;
  std::size_t metered_bytes_;
};

}  // namespace mapside::detail
