// A stream's rows, as the engine reads them (see input/elements.hpp) and as a loop does.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../input/run_iterator.hpp"
#include "../input/zip_iterator.hpp"
#include "batches.hpp"
#include "column.hpp"

namespace mapside::detail::arrow {

template <class... Ts>
using ColumnsIterator = ZipIterator<std::tuple<Cell<const Ts*, false>...>, const Ts*...>;

// Decodes runs of rows. Each run replaces the one before.
template <class... Ts>
class RunDecoder {
 public:
  // Removes a run from the piece.
  Run<ColumnsIterator<Ts...>> operator()(const Batches& batches, Piece& piece) {
    const auto [first, count] = piece.take_run();
    return {decode(batches, **piece.batch, first, count, std::index_sequence_for<Ts...>{}), count};
  }

 private:
  template <std::size_t... I>
  ColumnsIterator<Ts...> decode(const Batches& batches, const ArrowArray& batch, std::size_t first,
                                std::size_t count, std::index_sequence<I...> /*columns*/) {
    return ColumnsIterator<Ts...>{
        0, batches.column(I).read(batch, first, count, std::get<I>(space_))...};
  }

  std::tuple<std::unique_ptr<Ts[]>...> space_;
};

inline constexpr auto no_note = [](const ArrowArray& /*batch*/, const ArrowArray* /*earlier*/) {
  return nullptr;
};

template <class... Ts>
class Elements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = true;
  using Slice = arrow::Slice;

  explicit Elements(std::unique_ptr<Batches> batches) noexcept : batches_(std::move(batches)) {}

  static std::size_t size() noexcept { return unbounded; }
  Slice take(std::size_t items) { return batches_->take(items, no_note); }

  class Runs {
   public:
    Runs(const Elements& reader, Slice& slice) noexcept
        : batches_(*reader.batches_), left_(slice.pieces) {}

    Run<ColumnsIterator<Ts...>> next() {
      // A batch is let go as soon as it has been read.
      for (; !left_.empty() && left_.front().count == 0; left_ = left_.subspan(1))
        left_.front() = {};
      if (left_.empty()) return {};
      return decode_(batches_, left_.front());
    }

   private:
    const Batches& batches_;
    std::span<Piece> left_;
    RunDecoder<Ts...> decode_;
  };

 private:
  std::unique_ptr<Batches> batches_;
};

// For a loop, which is given rows where the engine reads columns.
template <class... Ts>
class RowRuns {
 public:
  explicit RowRuns(Elements<Ts...> reader) : columns_(std::move(reader)) {}

  Run<const std::tuple<Ts...>*> next() {
    auto run = columns_.next();
    rows_.resize(run.count);
    for (auto& row : rows_) row = *run.first++;
    return {rows_.data(), run.count};
  }

 private:
  ReaderRuns<Elements<Ts...>> columns_;
  std::vector<std::tuple<Ts...>> rows_;
};

}  // namespace mapside::detail::arrow
