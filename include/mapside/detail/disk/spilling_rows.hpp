// The rows of a result under a memory limit: resident while they fit, on disk from then on.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "../engine/rows.hpp"
#include "chains.hpp"
#include "stream_iterator.hpp"

namespace mapside::detail {

template <class Row>
class SpillingRowWriter : public RowWriter<Row> {
  using Base = RowWriter<Row>;

 public:
  template <class Backend>
  explicit SpillingRowWriter(Backend& backend)
      : Base(backend),
        chain_(*backend.result_files(), backend.budget().block_bytes()),
        limit_(backend.row_limit()),
        on_disk_(limit_ == 0) {}

  [[nodiscard]] std::size_t bytes() noexcept { return this->arena().used() + heap_bytes_; }

  void begin_lane(std::size_t lane) {
    close();
    Base::begin_lane(lane);
  }

  void expect(std::size_t count) {
    if (!on_disk_ && bytes() + count * sizeof(Row) <= limit_) Base::expect(count);
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE void emplace(Args&&... args) {
    if (on_disk_) {
      chain_.add(Row(std::forward<Args>(args)...));
      ++spilled_rows_;
    } else {
      heap_bytes_ += Codec::heap_bytes(Base::emplace(std::forward<Args>(args)...));
      on_disk_ = bytes() > limit_;
    }
  }

  PieceList& close() {
    PieceList& list = Base::close();
    if (spilled_rows_ != 0) {
      const Chain chain = chain_.finish();
      list.add_piece(Piece{nullptr, std::exchange(spilled_rows_, 0), this->lane(), 0, chain});
    }
    return list;
  }

 private:
  ChainWriter chain_;
  std::size_t limit_;
  bool on_disk_;
  std::size_t heap_bytes_ = 0;
  std::size_t spilled_rows_ = 0;
};

template <class Row>
class SpilledRows : public Rows<Row> {
 public:
  template <class Backend>
  SpilledRows(Array<SpillingRowWriter<Row>>& writers, std::size_t lanes, Backend& backend)
      : SpilledRows(writers, lanes, backend, total_bytes(writers)) {}

  [[nodiscard]] std::size_t metered_bytes() const noexcept { return metered_bytes_; }

  [[nodiscard]] PieceCursor<Row> cursor(std::size_t first, std::size_t last) const noexcept {
    return {files_.get(), piece_at(this->first_piece(), this->end_marker(), first), first, last};
  }

  template <class Visit>
  void visit(std::size_t first, std::size_t last, const Visit& visit_run) const {
    PieceCursor<Row> rows = cursor(first, last);
    for (auto run = rows.next(); run.count != 0; run = rows.next())
      visit_run(rows.lane(), run.first, run.count);
  }

 private:
  template <class Backend>
  SpilledRows(Array<SpillingRowWriter<Row>>& writers, std::size_t lanes, Backend& backend,
              std::size_t bytes)
      : Rows<Row>(writers, lanes, backend), files_(backend.result_files()), metered_bytes_(bytes) {}

  static std::size_t total_bytes(Array<SpillingRowWriter<Row>>& writers) {
    std::size_t bytes = 0;
    for (auto& writer : writers) bytes += writer.bytes();
    return bytes;
  }

  std::shared_ptr<SpillFiles> files_;
  std::size_t metered_bytes_;
};

}  // namespace mapside::detail
