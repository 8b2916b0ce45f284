// ParquetFile: a file's footer, and the columns that were asked of it.
#pragma once

#include <arrow/io/file.h>
#include <parquet/arrow/reader.h>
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
    names.reserve(static_cast<std::size_t>(footer_->num_columns()));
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
    if (!std::ranges::is_sorted(first_rows_) ||
        !std::cmp_equal(first_rows_.back(), footer_->num_rows()))
      throw ::parquet::ParquetException("its row groups do not add up to its rows");
  }

  [[nodiscard]] std::size_t groups() const noexcept { return first_rows_.size() - 1; }
  [[nodiscard]] std::uint64_t first_row_of(std::size_t group) const noexcept {
    return first_rows_[group];
  }

  [[nodiscard]] const ::parquet::FileMetaData& footer() const noexcept { return *footer_; }
  [[nodiscard]] const std::vector<int>& leaves() const noexcept { return leaves_; }

  [[nodiscard]] std::unique_ptr<::parquet::arrow::FileReader> reader(
      const ::parquet::ArrowReaderProperties& properties) const {
    ::parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(bytes(), reader_properties(), footer_));
    return checked(builder.properties(properties)->Build());
  }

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
