// Streamed: the result of an operation on disk or on a cluster.
//
// A move-only input range of pair<const K, C>, partition by partition; of bare keys if C is void.
// It owns its files. All callbacks have run by the time it exists, so reading it can fail only if
// the disk does. A reference to a row lasts until its iterator moves on.
// The rows of a result that is not const may be changed or moved from, but each pass has its own.
// result_members.hpp has the members that it shares with Partitioned.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "detail/disk/disk_backend.hpp"
#include "detail/disk/stream_iterator.hpp"
#include "detail/result/owned_partition.hpp"
#include "detail/result/result_members.hpp"

namespace mapside {

template <class K, class C, class P = HashPartitioner>
class Streamed : public detail::Result<K, C, P, detail::DiskBackend> {
  using Base = detail::Result<K, C, P, detail::DiskBackend>;
  using Row = detail::RowOf<K, C>;

 public:
  using const_iterator = detail::StreamIterator<const Row>;
  using iterator = detail::StreamIterator<std::conditional_t<std::is_void_v<C>, const Row, Row>>;

  using Base::Base;

  // Each call starts again from the first row.
  [[nodiscard]] iterator begin() { return open<iterator>(); }
  [[nodiscard]] const_iterator begin() const { return open<const_iterator>(); }
  [[nodiscard]] iterator end() noexcept { return {}; }
  [[nodiscard]] const_iterator end() const noexcept { return {}; }

  // A view into this result, whose every begin() starts again. On an rvalue, the view takes the
  // result over.
  [[nodiscard]] auto partition(std::size_t index) && {
    return detail::OwnedPartition<Streamed>(std::move(*this), index);
  }
  [[nodiscard]] auto partition(std::size_t index) const& {
    const auto [first, last] = this->bounds_of(index);
    return detail::StreamView<Row>(this->parts_.rows.cursor(first, last), last - first);
  }

 private:
  template <class Iterator>
  [[nodiscard]] Iterator open() const {
    auto cursor =
        std::make_shared<detail::PieceCursor<Row>>(this->parts_.rows.cursor(0, this->size()));
    if constexpr (!std::same_as<Iterator, const_iterator>) cursor->hand_out_copies();
    return Iterator(std::move(cursor));
  }
};

}  // namespace mapside
