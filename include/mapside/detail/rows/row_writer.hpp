// RowWriter: where one worker writes rows, and how it gets idle workers to write some for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../shuffle/block.hpp"
#include "../shuffle/lane_writer.hpp"
#include "../workers/crew.hpp"
#include "rows.hpp"

namespace mapside::detail {

class RowWriter : Pinned {
 public:
  // A writer for each worker that has begun.
  using Team = Array<std::unique_ptr<RowWriter>>;

  RowWriter(Worker running, SlabPool& slabs, const ObjectType& type) noexcept
      : worker(running), pool(slabs), row_type(type), list_(type.destroy) {}

  MAPSIDE_NOINLINE virtual ~RowWriter() { close_piece(); }

  // The next rows belong to `lane`, after those of the lower-numbered tasks.
  MAPSIDE_UNTYPED void begin(std::size_t lane, std::size_t task = 0) {
    continue_at(lane, std::uint64_t{task} << 32);
  }

  // So many more rows are coming.
  void expect(std::size_t rows) noexcept {
    expected_bytes_ = rows * row_type.size;
    expected_bytes_ -= smaller(expected_bytes_, static_cast<std::size_t>(block_end_ - next_));
  }

  template <class Row, class... Args>
  MAPSIDE_ALWAYS_INLINE Row& emplace(Args&&... args) {
    if (next_ == end_) [[unlikely]]
      open_piece();
    Row* const row = ::new (static_cast<void*>(next_)) Row(std::forward<Args>(args)...);
    next_ = reinterpret_cast<std::byte*>(row + 1);
    return *row;
  }

  // Calls write(first, last, writer) for runs that cover [0, count), with the same rows in the same
  // order however they are cut and whoever writes them. Their cost may be anything.
  MAPSIDE_UNTYPED void spread(std::size_t count,
                              FunctionRef<void(std::size_t, std::size_t, RowWriter&)> write) {
    for (std::size_t done = 0, step = 1; done < count;
         step = smaller(4 * step, smaller(count / 16 + 1, longest_run))) {
      if (team != nullptr && count - done > 1 && worker.crew().has_idle_workers())
        return share(done, count - done, write);
      const std::size_t last = smaller(done + step, count);
      write(std::exchange(done, last), last, *this);
      worker.advance();
    }
  }

  // What has been written so far.
  virtual PieceList& close() {
    close_piece();
    return list_;
  }

  const Worker worker;
  SlabPool& pool;
  const ObjectType row_type;
  Team* team = nullptr;  // Null if all rows must be written here.

 protected:
  [[nodiscard]] Piece piece_here() const noexcept {
    return {.lane = lane_, .order = order_, .writer = worker.index()};
  }
  [[nodiscard]] std::size_t block_bytes() const noexcept { return list_.blocks.weight; }

 private:
  static constexpr std::size_t longest_run = 4096;

  void continue_at(std::size_t lane, std::uint64_t order) {
    close();
    lane_ = lane;
    order_ = order;
  }

  // The room that is left stays for the next piece.
  MAPSIDE_UNTYPED void close_piece() noexcept {
    if (open_ == nullptr) return;
    open_->count =
        static_cast<std::size_t>(next_ - static_cast<std::byte*>(open_->data)) / row_type.size;
    open_ = nullptr;
    end_ = next_;
  }

  MAPSIDE_UNTYPED void open_piece() {
    close_piece();
    if (next_ == block_end_) {
      // Blocks grow with the rows, so that the last one's unused end stays a small part of them.
      const std::size_t wanted =
          larger(expected_bytes_ != 0 ? expected_bytes_ : 8 * row_type.size, block_bytes() / 4);
      const std::size_t bytes =
          larger(smaller(wanted, 64 * kibibyte) / row_type.size, 1) * row_type.size;
      Block* const block =
          cutter_.cut(pool, Shelf::of_rows(), bytes, row_type.alignment, block_bytes() / 4);
      list_.blocks.append(block);
      end_ = next_ = block->items();
      block_end_ = next_ + bytes;
      expected_bytes_ -= smaller(expected_bytes_, bytes);
    }
    open_ = &list_.add(piece_here());
    open_->data = next_;
    // While all rows fit in the cache, small chunks are better left for the next call.
    if (row_type.destroy != nullptr && block_bytes() >= swept_bytes_ + 128 * kibibyte &&
        block_bytes() >= 16 * mebibyte / (team == nullptr ? 1 : team->size())) {
      swept_bytes_ = block_bytes();
      open_->broom = detail::new_broom();
    }
    end_ = block_end_;
  }

  MAPSIDE_UNTYPED void share(std::size_t first, std::size_t count,
                             FunctionRef<void(std::size_t, std::size_t, RowWriter&)> write) {
    const std::size_t parts = smaller(count, 32 * team->size());
    const std::size_t lane = lane_;
    const std::uint64_t order = order_;
    Team* const writers = team;
    worker.crew().share(worker, parts, [&, lane, order](std::size_t part, Worker helper) {
      RowWriter& writer = *(*writers)[helper.index()];
      writer.continue_at(lane, order + 1 + part);
      writer.team = nullptr;
      const std::size_t end = first + cut_point(part + 1, count, parts);
      for (std::size_t at = first + cut_point(part, count, parts); at < end;
           at += smaller(longest_run, end - at)) {
        write(at, at + smaller(longest_run, end - at), writer);
        helper.advance();
      }
    });
    team = writers;
    continue_at(lane, order + parts + 1);
  }

  PieceList list_;
  BlockCutter cutter_;
  Piece* open_ = nullptr;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;  // Equal to next_ while no piece is open.
  std::byte* block_end_ = nullptr;
  std::size_t expected_bytes_ = 0;
  std::size_t swept_bytes_ = 0;
  std::size_t lane_ = 0;
  std::uint64_t order_ = 0;
};

}  // namespace mapside::detail
