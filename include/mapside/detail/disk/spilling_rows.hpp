// The rows of a result under a memory limit: resident while they fit, on disk from then on.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../engine/rows.hpp"
#include "chains.hpp"
#include "stream_iterator.hpp"

namespace mapside::detail {

// The memory that all workers' rows may take together.
struct RowAllowance {
  // Returns whether the rows still fit.
  bool charge(std::size_t bytes) noexcept {
    return used.fetch_add(bytes, std::memory_order_relaxed) + bytes <=
           limit.load(std::memory_order_relaxed);
  }

  std::atomic<std::size_t> used{0};
  std::atomic<std::size_t> limit{0};
};

template <class Row>
class SpillingRowWriter : public RowWriter<Row> {
  using Base = RowWriter<Row>;

 public:
  template <class B>
  explicit SpillingRowWriter(B& backend)
      : Base(backend),
        chain_(*backend.result_files(), backend.budget().block_bytes()),
        allowance_(&backend.row_allowance()),
        on_disk_(allowance_->limit == 0) {}

  [[nodiscard]] std::size_t bytes() noexcept { return this->arena().used() + heap_bytes_; }

  void begin(std::size_t lane, std::uint64_t order) {
    close();
    Base::begin(lane, order);
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE void emplace(Args&&... args) {
    if (on_disk_) {
      chain_.add(Row(std::forward<Args>(args)...));
      ++spilled_rows_;
    } else {
      heap_bytes_ += Codec::heap_bytes(Base::emplace(std::forward<Args>(args)...));
      if (bytes() - charged_ > 8 * kibibyte)
        on_disk_ = !allowance_->charge(bytes() - std::exchange(charged_, bytes()));
    }
  }

  PieceList& close() {
    PieceList& list = Base::close();
    if (spilled_rows_ != 0) {
      Piece piece = this->piece_here();
      piece.chain = chain_.finish();
      piece.count = std::exchange(spilled_rows_, 0);
      list.add_piece(piece);
    }
    return list;
  }

 private:
  ChainWriter chain_;
  RowAllowance* allowance_;
  bool on_disk_;
  std::size_t heap_bytes_ = 0;
  std::size_t charged_ = 0;
  std::size_t spilled_rows_ = 0;
};

template <class Row>
class SpilledRows : public Rows<Row> {
 public:
  template <class B>
  SpilledRows(Array<SpillingRowWriter<Row>>& sinks, B& backend)
      : Rows<Row>(sinks, backend),
        files_(backend.result_files()),
        metered_bytes_(backend.row_allowance().used) {}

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
