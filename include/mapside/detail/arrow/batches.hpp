// Batches: pulls a stream's batches and cuts or gathers them into slices.
//
// The stream is released at its end, and is never called from two threads at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../decode/pass.hpp"
#include "abi.hpp"
#include "cells.hpp"
#include "column.hpp"
#include "dictionaries.hpp"

namespace mapside::detail::arrow {

// The bytes of a text or binary array's rows, roughly. For other formats, 0.
inline std::uint64_t text_bytes(std::string_view format, const ArrowArray& array) {
  const Storage storage = storage_of(format);
  if (storage.meaning != Storage::bytes || !storage.has_buffers(array.n_buffers) ||
      array.buffers[1] == nullptr)
    return 0;
  const std::size_t first = offset_of(array);
  const auto rows = static_cast<std::size_t>(array.length);
  const void* const values = array.buffers[1];
  if (storage.kind == Storage::offsets32)
    return load<std::uint32_t>(values, first + rows) - load<std::uint32_t>(values, first);
  if (storage.kind == Storage::offsets64)
    return load<std::uint64_t>(values, first + rows) - load<std::uint64_t>(values, first);
  if (storage.kind == Storage::fixed_bytes) return std::uint64_t{storage.width} * rows;
  // Data buffers may be shared by many batches, so a sample of the views says more than they do.
  const std::size_t step = rows / 64 + 1;
  std::uint64_t bytes = 0;
  for (std::size_t row = 0; row < rows; row += step)
    bytes += std::uint64_t{load<std::uint32_t>(values, 4 * (first + row))} * step;
  return bytes;
}

// Roughly the memory that holding `array` keeps alive, beyond what `earlier` (if any) does.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type.
inline std::uint64_t weight_of(const ArrowSchema& field, const ArrowArray& array,
                               const ArrowArray* earlier) {
  if (array.length <= 0 || array.offset < 0) return 0;
  std::uint64_t bytes = 256 + text_bytes(field.format, array);
  std::uint64_t width = field.format[0] == 'v' ? 16 : field.format[0] == 'u' ? 4 : 8;
  arrow::with_integer_type(field.format[0], [&](auto zero) { width = sizeof zero; });
  if (const Storage storage = storage_of(field.format); storage.kind == Storage::decimal)
    width = storage.width;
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

class Batches {
 public:
  Batches(Held<ArrowArrayStream> stream, const std::vector<std::string>& wanted)
      : stream_(std::move(stream)) {
    ArrowSchema schema{};
    check(stream_->get_schema(stream_.get(), &schema));
    *schema_.get() = schema;
    if (!schema_) throw std::invalid_argument("mapside: the Arrow stream gave no schema");
    if (std::string_view(schema.format) != "+s" || schema.dictionary != nullptr) {
      throw std::invalid_argument("mapside: from_arrow needs a stream of record batches, not of " +
                                  name_of(schema.format));
    }
    std::vector<std::string> names;
    for (const ArrowSchema* const field :
         std::span(schema.children, static_cast<std::size_t>(schema.n_children)))
      names.emplace_back(field->name == nullptr ? "" : field->name);
    for (const std::string& name : wanted)
      columns_.emplace_back(schema, find_column(names, name), name);
  }

  [[nodiscard]] const std::vector<Column>& columns() const noexcept { return columns_; }

  // Empty only at the end.
  Splits<Piece> take(std::size_t rows, bool with_notes) {
    // The engine asks for many rows when it has a large table to flush after each slice.
    const std::size_t most_bytes =
        rows == unbounded ? least_bytes : larger(least_bytes, 3 * smaller(rows, 32 * mebibyte / 3));
    Splits<Piece> slice;
    for (std::size_t bytes = 0; slice.items < rows && bytes < most_bytes;) {
      if (left_.count == 0) {
        const Piece earlier = std::exchange(left_, {});
        if (!pull()) break;
        const ArrowArray* const before = earlier.batch ? &**earlier.batch : nullptr;
        const std::uint64_t weight = weight_of(*schema_, **left_.batch, before) / left_.count + 1;
        row_bytes_ = weight < most_bytes ? static_cast<std::size_t>(weight) : most_bytes;
        if (with_notes) add_note(left_, columns_[0], earlier);
      }
      Piece& piece = slice.each.emplace_back(left_);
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
