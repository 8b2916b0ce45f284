// Batches: pulls a stream's batches and cuts or gathers them into slices.
//
// The slices share a batch, which is released when the last of them is destroyed, on whichever
// thread that is. The stream is released at its end, and is never called from two threads at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "abi.hpp"
#include "cells.hpp"
#include "column.hpp"

namespace mapside::detail::arrow {

// The bytes of a text or binary array's rows, roughly. For other formats, 0.
inline std::uint64_t text_bytes(std::string_view format, const ArrowArray& array) {
  const auto storage = arrow::storage_of_bytes(format);
  if (!storage || !storage->has_buffers(array.n_buffers) || array.buffers[1] == nullptr) return 0;
  const std::size_t first = offset_of(array);
  const auto rows = static_cast<std::size_t>(array.length);
  const void* const values = array.buffers[1];
  if (storage->kind == Storage::offsets32)
    return load<std::uint32_t>(values, first + rows) - load<std::uint32_t>(values, first);
  if (storage->kind == Storage::offsets64)
    return load<std::uint64_t>(values, first + rows) - load<std::uint64_t>(values, first);
  if (storage->kind == Storage::fixed_bytes) return std::uint64_t{storage->width} * rows;
  // Data buffers may be shared by many batches, so a sample of the views says more than they do.
  const std::size_t step = rows / 64 + 1;
  std::uint64_t bytes = 0;
  for (std::size_t row = 0; row < rows; row += step)
    bytes += std::uint64_t{load<std::uint32_t>(values, 4 * (first + row))} * step;
  return bytes;
}

// Two live arrays of one flat type have the same cells if they are the same part of the same
// buffers.
inline bool same_memory(const ArrowArray& a, const ArrowArray& b) noexcept {
  if (a.length != b.length || a.offset != b.offset || a.n_buffers != b.n_buffers ||
      validity_of(a) != validity_of(b))
    return false;
  // The last buffer of views lists the sizes of the others, and each export makes its own.
  const std::int64_t compared = a.n_buffers > 3 ? a.n_buffers - 1 : a.n_buffers;
  for (std::int64_t buffer = 1; buffer < compared; ++buffer) {
    if (a.buffers[buffer] != b.buffers[buffer]) return false;
  }
  return true;
}

// Roughly the memory that holding `array` keeps alive, beyond what `earlier` (if any) does.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type.
inline std::uint64_t weight_of(const ArrowSchema& field, const ArrowArray& array,
                               const ArrowArray* earlier) {
  if (array.length <= 0 || array.offset < 0) return 0;
  std::uint64_t bytes = 256 + text_bytes(field.format, array);
  std::uint64_t width = field.format[0] == 'v' ? 16 : field.format[0] == 'u' ? 4 : 8;
  arrow::with_integer_type(field.format[0], [&](auto zero) { width = sizeof zero; });
  if (const auto decimal = storage_of_decimal(field.format)) width = decimal->width;
  if (array.n_buffers > 1) bytes += width * static_cast<std::uint64_t>(array.length);
  for (std::int64_t i = 0; i < field.n_children && i < array.n_children; ++i) {
    bytes +=
        weight_of(*field.children[i], *array.children[i],
                  earlier != nullptr && i < earlier->n_children ? earlier->children[i] : nullptr);
  }
  if (field.dictionary != nullptr && array.dictionary != nullptr &&
      (earlier == nullptr || earlier->dictionary == nullptr ||
       !same_memory(*array.dictionary, *earlier->dictionary)))
    bytes += weight_of(*field.dictionary, *array.dictionary, nullptr);
  return bytes;
}

struct Piece {
  // Removes the rows that are decoded together, and returns their start and their number.
  std::pair<std::size_t, std::size_t> take_run() noexcept {
    const std::size_t taken = smaller(run_length, count);
    count -= taken;
    return {std::exchange(first, first + taken), taken};
  }

  std::shared_ptr<const Held<ArrowArray>> batch;
  std::size_t first = 0;
  std::size_t count = 0;
  std::shared_ptr<void> note = {};  // What the reader worked out about the batch.
};

struct Slice {
  std::vector<Piece> pieces;
  std::size_t items = 0;
};

class Batches {
 public:
  explicit Batches(Held<ArrowArrayStream> stream) : stream_(std::move(stream)) {
    ArrowSchema schema{};
    check(stream_->get_schema(stream_.get(), &schema));
    *schema_.get() = schema;
    if (!schema_) throw std::invalid_argument("mapside: the Arrow stream gave no schema");
    if (std::string_view(schema.format) != "+s" || schema.dictionary != nullptr) {
      throw std::invalid_argument("mapside: from_arrow needs a stream of record batches, not of " +
                                  name_of(schema.format));
    }
  }

  template <class T>
  void select(std::string_view name) {
    columns_.push_back(Column::of<T>(*schema_, name));
  }

  [[nodiscard]] const Column& column(std::size_t index) const noexcept { return columns_[index]; }

  // Empty only at the end. note(batch, the batch before it or null) is called once for each batch.
  template <class Note>
  Slice take(std::size_t rows, const Note& note) {
    // The engine asks for many rows when it has a large table to flush after each slice.
    const std::size_t most_bytes =
        rows == unbounded ? least_bytes : larger(least_bytes, 3 * smaller(rows, 32 * mebibyte / 3));
    Slice slice;
    for (std::size_t bytes = 0; slice.items < rows && bytes < most_bytes;) {
      if (left_.count == 0) {
        const Piece earlier = std::exchange(left_, {});
        if (!pull()) break;
        const ArrowArray* const before = earlier.batch ? &**earlier.batch : nullptr;
        const std::uint64_t weight = weight_of(*schema_, **left_.batch, before) / left_.count + 1;
        row_bytes_ = weight < most_bytes ? static_cast<std::size_t>(weight) : most_bytes;
        left_.note = note(**left_.batch, before);
      }
      Piece& piece = slice.pieces.emplace_back(left_);
      piece.count =
          smaller(smaller(left_.count, rows - slice.items), (most_bytes - bytes) / row_bytes_ + 1);
      bytes += piece.count * row_bytes_;
      slice.items += piece.count;
      left_.first += piece.count;
      left_.count -= piece.count;
    }
    return slice;
  }

 private:
  static constexpr std::size_t least_bytes = 2 * mebibyte;

  // Makes left_ the next batch that has rows.
  bool pull() {
    while (stream_) {
      auto batch = std::make_shared<Held<ArrowArray>>();
      ArrowArray array{};
      check(stream_->get_next(stream_.get(), &array));
      *batch->get() = array;
      if (!*batch) {
        stream_.release();
      } else if (array.length != 0) {
        check(array);
        left_ = {std::move(batch), 0, static_cast<std::size_t>(array.length)};
        return true;
      }
    }
    return false;
  }

  // A stream that has failed is not called again, except to ask why and to release it.
  void check(int status) {
    if (status == 0) return;
    const char* const reason = stream_->get_last_error(stream_.get());
    std::string message = "mapside: the Arrow stream failed";
    if (reason != nullptr) message.append(": ").append(reason);
    stream_.release();
    throw std::system_error(status, std::generic_category(), message);
  }

  void check(const ArrowArray& batch) const {
    if (batch.length < 0 || batch.offset < 0 || batch.n_children != schema_->n_children)
      throw std::invalid_argument("mapside: an Arrow batch does not match its stream's schema");
    if (has_null(validity_of(batch), offset_of(batch), static_cast<std::size_t>(batch.length)))
      throw std::invalid_argument("mapside: an Arrow batch has a row that is null as a whole");
    for (const Column& column : columns_) column.check(batch);
  }

  Held<ArrowArrayStream> stream_;
  Held<ArrowSchema> schema_;
  std::vector<Column> columns_;
  // The rows of the latest batch that no slice has yet. The batch is held until the next arrives,
  // so that an equal address in the two means equal memory.
  Piece left_;
  std::size_t row_bytes_ = 1;  // Of that batch, on average.
};

}  // namespace mapside::detail::arrow
