// ParquetFile: a file's footer, and a row group's batches through Arrow C++.
#pragma once

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../arrow/column.hpp"
#include "../io/listed_file.hpp"

namespace mapside::detail::parquet {

// Arrow reports some errors as a Status, and throws others.
template <class Work>
auto naming_file(const char* action, const std::string& path, const Work& work) {
  const auto message = [&](const std::string& cause) {
    return "mapside: cannot " + (action + (' ' + in_quotes(path))) + " as Parquet: " + cause;
  };
  try {
    return work();
  } catch (const ::parquet::ParquetStatusException& error) {
    if (error.status().IsOutOfMemory()) throw std::bad_alloc();
    throw std::runtime_error(message(error.status().message()));
  } catch (const ::parquet::ParquetException& error) {
    throw std::runtime_error(message(error.what()));
  } catch (const arrow::ColumnError& error) {
    throw std::invalid_argument(message("the column '" + error.column() + "' " + error.problem()));
  }
}

inline void check(const ::arrow::Status& status) {
  if (!status.ok()) throw ::parquet::ParquetStatusException(status);
}

template <class T>
T checked(::arrow::Result<T> result) {
  parquet::check(result.status());
  return result.MoveValueUnsafe();
}

// What all readers of one file share.
class ParquetFile {
 public:
  ParquetFile(const ListedFile& file, const std::vector<std::string>& asked) : listed(file) {
    footer_ = open()->metadata();
    std::vector<std::string> names;
    for (int leaf = 0; leaf < footer_->num_columns(); ++leaf)
      names.push_back(footer_->schema()->Column(leaf)->path()->ToDotString());
    for (const std::string& name : asked) {
      // A list or a struct is several steps above its leaves.
      const auto is_within = [&](const std::string& leaf) { return leaf.starts_with(name + '.'); };
      const bool is_nested =
          cell::columns_named(names, name).empty() && std::ranges::any_of(names, is_within);
      if (!is_nested) leaves_.push_back(static_cast<int>(arrow::find_column(names, name)));
      if (is_nested || footer_->schema()->Column(leaves_.back())->max_repetition_level() != 0)
        arrow::refuse_column(
            name, "is nested: only the fields of a struct can be read, as in 'user.name'");
    }
    first_rows_.push_back(0);
    for (int group = 0; group < footer_->num_row_groups(); ++group)
      first_rows_.push_back(first_rows_.back() +
                            static_cast<std::uint64_t>(footer_->RowGroup(group)->num_rows()));
  }

  [[nodiscard]] std::size_t groups() const noexcept { return first_rows_.size() - 1; }
  [[nodiscard]] std::uint64_t first_row_of(std::size_t group) const noexcept {
    return first_rows_[group];
  }

  class GroupReader {
   public:
    GroupReader(const ParquetFile& file, std::size_t group) {
      const int number = static_cast<int>(group);
      const auto described = file.footer_->RowGroup(number);
      ::parquet::ArrowReaderProperties properties(false);
      properties.set_pre_buffer(false);
      // Spark's old timestamps have microseconds, and years that nanoseconds would not reach.
      const auto& notes = file.footer_->key_value_metadata();
      if (notes && notes->Contains("org.apache.spark.version"))
        properties.set_coerce_int96_timestamp_unit(::arrow::TimeUnit::MICRO);
      std::int64_t bytes = 0;
      for (const int leaf : file.leaves_) {
        const auto chunk = described->ColumnChunk(leaf);
        properties.set_read_dictionary(leaf, is_all_coded(*chunk));
        bytes += chunk->total_uncompressed_size();
      }
      properties.set_batch_size(std::clamp<std::int64_t>(
          described->num_rows() / (bytes / batch_bytes + 1) + 1, 1, most_rows));

      std::vector<int> leaves = file.leaves_;
      std::ranges::sort(leaves);
      leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
      ::parquet::arrow::FileReaderBuilder builder;
      check(builder.Open(file.bytes(), reader_properties(), file.footer_));
      reader_ = checked(builder.properties(properties)->Build());
      batches_ = checked(reader_->GetRecordBatchReader({number}, leaves));
      for (const int leaf : file.leaves_)
        places_.push_back(
            static_cast<std::size_t>(std::ranges::find(leaves, leaf) - leaves.begin()));
    }

    // The columns that were asked for, in that order. Returns false at the end.
    bool next(ArrowArray& array, ArrowSchema* schema) {
      std::shared_ptr<::arrow::RecordBatch> batch;
      do {
        check(batches_->ReadNext(&batch));
      } while (batch && batch->num_rows() == 0);
      if (!batch) return false;
      ::arrow::ArrayVector leaves;
      for (const auto& column : batch->columns()) add_leaves(column, leaves);
      ::arrow::ArrayVector columns;
      ::arrow::FieldVector fields;
      for (const std::size_t place : places_)
        fields.push_back(::arrow::field("", columns.emplace_back(leaves.at(place))->type()));
      check(::arrow::ExportRecordBatch(
          *::arrow::RecordBatch::Make(::arrow::schema(fields), batch->num_rows(), columns), &array,
          schema));
      return true;
    }

   private:
    static constexpr std::int64_t most_rows = 32768;
    static constexpr std::int64_t batch_bytes = 1 << 20;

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

    std::unique_ptr<::parquet::arrow::FileReader> reader_;
    std::unique_ptr<::arrow::RecordBatchReader> batches_;
    std::vector<std::size_t> places_;  // Of each column among the leaves that are read.
  };

  const ListedFile& listed;

 private:
  // With a buffer, a row group is read a page at a time.
  static ::parquet::ReaderProperties reader_properties() {
    ::parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    return properties;
  }

  [[nodiscard]] std::shared_ptr<::arrow::io::ReadableFile> bytes() const {
    const File file = listed.open();
    const int copy = os::duplicate(file.number());
    if (copy < 0) file.fail("read");
    return checked(::arrow::io::ReadableFile::Open(copy));
  }

  [[nodiscard]] std::unique_ptr<::parquet::ParquetFileReader> open() const {
    if (listed.stream)
      throw ::parquet::ParquetException("it is a pipe or device: write it to a file first");
    return ::parquet::ParquetFileReader::Open(bytes(), reader_properties());
  }

  std::shared_ptr<::parquet::FileMetaData> footer_;
  std::vector<int> leaves_;  // For each column that was asked for.
  std::vector<std::uint64_t> first_rows_;
};

}  // namespace mapside::detail::parquet
