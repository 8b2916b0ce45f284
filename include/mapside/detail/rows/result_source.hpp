// ResultSource: an earlier result as an input, which may already lie where a job wants it.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "../base/sizes.hpp"
#include "../input/input_traits.hpp"
#include "../meta/traits.hpp"
#include "result_parts.hpp"
#include "rows.hpp"

namespace mapside::detail {

template <class R, bool Moves>
class ResultSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = true;
  using Access = RowAccess<Moves, typename R::key_type, typename R::mapped_type>;

  struct Slice {
    std::size_t first;
    std::size_t items;
  };

  explicit ResultSource(const R& result) noexcept : result_(detail::address_of(result)) {}

  [[nodiscard]] std::size_t size() const noexcept { return result_->size(); }
  [[nodiscard]] const Layout& layout() const noexcept {
    return ResultAccess::parts(*result_).layout;
  }
  [[nodiscard]] const auto& rows() const noexcept { return ResultAccess::parts(*result_).rows; }

  [[nodiscard]] const auto& partitioner() const noexcept { return result_->partitioner(); }

  Slice take(std::size_t items) noexcept {
    const Slice slice{next_, detail::smaller(items, size() - next_)};
    next_ += slice.items;
    return slice;
  }

  template <class P>
  [[nodiscard]] bool partitioned_by([[maybe_unused]] const P& partitioner) const {
    if constexpr (std::same_as<P, typename R::partitioner_type> && std::equality_comparable<P>) {
      return result_->partitioner() == partitioner &&
             layout().partitions == static_cast<std::size_t>(partitioner.num_partitions());
    } else {
      return false;
    }
  }

  // In the partitions from `first` to `last`.
  [[nodiscard]] std::size_t rows_in(std::size_t first, std::size_t last) const noexcept {
    return rows().lane_start(layout().first_lane_of(last)) -
           rows().lane_start(layout().first_lane_of(first));
  }

  // From now on, reading tells the sink each record's lane or partition. That is for a reader who
  // has found that they are its own, and never holds for a part of some larger input.
  void announce_lanes() noexcept { announces_ = true; }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    rows().visit(slice.first, slice.first + slice.items,
                 [&]([[maybe_unused]] std::size_t lane, auto* run, std::size_t length) {
                   if constexpr (requires { sink.assume_partition(lane); }) {
                     if (announces_) sink.assume_partition(lane >> layout().bucket_bits);
                   }
                   if constexpr (requires { sink.begin_lane(lane); }) {
                     if (announces_) sink.begin_lane(lane);
                   }
                   sink.add_run(run, length, Access{});
                 });
  }

  template <class OnValues>
  void read_lane(std::size_t lane, const OnValues& on_values) const {
    rows().visit(rows().lane_start(lane), rows().lane_start(lane + 1),
                 [&](std::size_t /*lane*/, auto* run, std::size_t length) {
                   on_values(run, length, Access{});
                 });
  }

 private:
  const R* result_;
  std::size_t next_ = 0;
  bool announces_ = false;
};

template <class Source>
concept HasLanes = requires(const std::remove_cvref_t<Source>& source) { source.layout(); };

}  // namespace mapside::detail
