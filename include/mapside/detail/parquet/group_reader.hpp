// GroupReader: the batches of one row group, through Arrow C++.
#pragma once

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "file.hpp"

namespace mapside::detail::parquet {

// Some leaves of a row group, each as a flat array.
class LeafReader {
 public:
  LeafReader(const ParquetFile& file, int group, std::vector<int> leaves,
             ::arrow::TimeUnit::type int96_unit)
      : leaves_(std::move(leaves)) {
    std::ranges::sort(leaves_);
    leaves_.erase(std::unique(leaves_.begin(), leaves_.end()), leaves_.end());
    ::parquet::ArrowReaderProperties properties(false);
    properties.set_pre_buffer(false);
    properties.set_coerce_int96_timestamp_unit(int96_unit);
    const auto described = file.footer().RowGroup(group);
    for (const int leaf : leaves_)
      properties.set_read_dictionary(leaf, is_all_coded(*described->ColumnChunk(leaf)));
    reader_ = file.reader(properties);
    batches_ = checked(reader_->GetRecordBatchReader({group}, leaves_));
  }

  // Throws unless there are so many more.
  void read(std::int64_t rows) {
    reader_->set_batch_size(rows);
    const std::shared_ptr<::arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch || batch->num_rows() != rows)
      throw ::parquet::ParquetException("a row group has fewer rows than its footer says");
    arrays_.clear();
    for (const auto& column : batch->columns()) add_leaves(column, arrays_);
  }

  [[nodiscard]] const std::shared_ptr<::arrow::Array>& operator[](int leaf) const {
    return arrays_.at(static_cast<std::size_t>(std::ranges::find(leaves_, leaf) - leaves_.begin()));
  }

 private:
  // Asking for a dictionary where there is none would have Arrow build one.
  static bool is_all_coded(const ::parquet::ColumnChunkMetaData& chunk) {
    using ::parquet::Encoding;
    const auto is_coded = [](Encoding::type each) {
      return each == Encoding::RLE_DICTIONARY || each == Encoding::PLAIN_DICTIONARY;
    };
    return chunk.type() == ::parquet::Type::BYTE_ARRAY &&
           std::ranges::any_of(chunk.encodings(), is_coded) &&
           std::ranges::all_of(chunk.encoding_stats(),
                               [&](const ::parquet::PageEncodingStats& pages) {
                                 return pages.page_type == ::parquet::PageType::DICTIONARY_PAGE ||
                                        is_coded(pages.encoding);
                               });
  }

  // The fields of a null struct are null.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the type.
  static void add_leaves(const std::shared_ptr<::arrow::Array>& array,
                         ::arrow::ArrayVector& leaves) {
    if (array->type_id() != ::arrow::Type::STRUCT) return leaves.push_back(array);
    for (const auto& field : checked(static_cast<const ::arrow::StructArray&>(*array).Flatten()))
      add_leaves(field, leaves);
  }

  std::vector<int> leaves_;
  std::unique_ptr<::parquet::arrow::FileReader> reader_;
  std::unique_ptr<::arrow::RecordBatchReader> batches_;
  ::arrow::ArrayVector arrays_;
};

class GroupReader {
 public:
  GroupReader(const ParquetFile& file, std::size_t group)
      : file_(file),
        reader_(file, static_cast<int>(group), file.leaves(), ::arrow::TimeUnit::MICRO),
        left_(static_cast<std::int64_t>(file.first_row_of(group + 1) - file.first_row_of(group))) {
    std::vector<int> old_times = file.leaves();
    std::erase_if(old_times, [&](int leaf) { return !has_type(leaf, ::parquet::Type::INT96); });
    if (!old_times.empty())
      nanoseconds_.emplace(file, static_cast<int>(group), old_times, ::arrow::TimeUnit::NANO);
  }

  // The columns that were asked for, in that order. Returns false at the end.
  bool next(ArrowArray& array, ArrowSchema& schema) {
    if (left_ == 0) return false;
    const std::int64_t rows = (std::min)(wanted_, left_);
    left_ -= rows;
    reader_.read(rows);
    if (nanoseconds_) nanoseconds_->read(rows);
    ::arrow::ArrayVector columns;
    ::arrow::FieldVector fields;
    std::int64_t text_bytes = 1;
    for (const int leaf : file_.leaves()) {
      const auto& column = columns.emplace_back(
          has_type(leaf, ::parquet::Type::INT96) ? exact_times(leaf) : reader_[leaf]);
      fields.push_back(::arrow::field("", column->type()));
      if (!::arrow::is_primitive(column->type_id()) &&
          column->type_id() != ::arrow::Type::DICTIONARY)
        text_bytes += ::arrow::util::TotalBufferSize(*column);
    }
    // The footer does not tell what text takes once it is decoded.
    wanted_ = std::clamp(rows * batch_bytes / text_bytes, std::int64_t{1}, most_rows);
    check(::arrow::ExportRecordBatch(
        *::arrow::RecordBatch::Make(::arrow::schema(fields), rows, columns), &array, &schema));
    return true;
  }

 private:
  static constexpr std::int64_t most_rows = 32768;
  static constexpr std::int64_t batch_bytes = 1 << 20;

  [[nodiscard]] bool has_type(int leaf, ::parquet::Type::type type) const {
    return file_.footer().schema()->Column(leaf)->physical_type() == type;
  }

  // An INT96 has nanoseconds in any year. Arrow drops the last digits in one unit, and wraps around
  // in the other.
  [[nodiscard]] const std::shared_ptr<::arrow::Array>& exact_times(int leaf) const {
    const auto& coarse = static_cast<const ::arrow::TimestampArray&>(*reader_[leaf]);
    const auto& fine = static_cast<const ::arrow::TimestampArray&>(*(*nanoseconds_)[leaf]);
    bool has_digits = false;
    bool wraps = false;
    for (std::int64_t row = 0; row < coarse.length(); ++row) {
      if (coarse.IsNull(row)) continue;
      has_digits |= static_cast<std::uint64_t>(coarse.Value(row)) * 1000 !=
                    static_cast<std::uint64_t>(fine.Value(row));
      wraps |= coarse.Value(row) >= INT64_MAX / 1000 || coarse.Value(row) < INT64_MIN / 1000;
    }
    if (has_digits && wraps)
      throw ::parquet::ParquetException(
          "an INT96 column has both nanoseconds and years outside 1678 to 2261");
    return has_digits ? (*nanoseconds_)[leaf] : reader_[leaf];
  }

  const ParquetFile& file_;
  LeafReader reader_;
  std::optional<LeafReader> nanoseconds_;
  std::int64_t left_;
  std::int64_t wanted_ = 256;
};

}  // namespace mapside::detail::parquet
