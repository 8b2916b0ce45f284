// Writer: Arrow batches to the bytes of a Parquet file, through Arrow C++.
#pragma once

#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "../arrow/abi.hpp"
#include "../base/lifetime.hpp"
#include "../io/write_path.hpp"
#include "file.hpp"

namespace mapside::detail::parquet {

class Writer : Pinned {
 public:
  // Takes the schema. `path` is for messages.
  Writer(const std::string& path, Write write, ArrowSchema& schema)
      : path_(path), output_(std::make_shared<Output>(write)) {
    attempt([&] {
      schema_ = checked(::arrow::ImportSchema(&schema));
      if (!schema_->HasDistinctFieldNames())
        throw std::invalid_argument("mapside: to_parquet needs a name of its own for each column");
      ::parquet::WriterProperties::Builder options;
      options.max_row_group_length(group_rows)->enable_page_checksum();
      if (::arrow::util::Codec::IsAvailable(::arrow::Compression::SNAPPY))
        options.compression(::arrow::Compression::SNAPPY);
      file_ = checked(::parquet::arrow::FileWriter::Open(
          *schema_, ::arrow::default_memory_pool(), output_, options.build(),
          ::parquet::ArrowWriterProperties::Builder().store_schema()->build()));
    });
  }

  // Arrow's writer adds a footer when it is destroyed, which would make some rows pass for all.
  ~Writer() { output_->is_abandoned = true; }

  void add(arrow::Held<ArrowArray> array) {
    if (!array) return;
    attempt([&] {
      const auto batch = checked(::arrow::ImportRecordBatch(array.get(), schema_));
      if (group_bytes_ > most_group_bytes) {
        check(file_->NewBufferedRowGroup());
        group_bytes_ = 0;
      }
      check(file_->WriteRecordBatch(*batch));
      group_bytes_ += ::arrow::util::TotalBufferSize(*batch);
    });
  }

  void finish() {
    attempt([&] { check(file_->Close()); });
  }

 private:
  // A group is held until it is complete, and is the least that one worker reads.
  static constexpr std::int64_t group_rows = 1 << 18;
  static constexpr std::int64_t most_group_bytes = 32 << 20;

  // No exception may pass through Arrow.
  class Output final : public ::arrow::io::OutputStream {
   public:
    explicit Output(detail::Write write) noexcept : write_(write) {}

    using OutputStream::Write;
    ::arrow::Status Write(const void* bytes, std::int64_t count) override {
      try {
        if (!is_abandoned && !failure)
          write_({static_cast<const char*>(bytes), static_cast<std::size_t>(count)});
      } catch (...) {
        failure = std::current_exception();
      }
      position_ += count;
      return {};
    }
    [[nodiscard]] ::arrow::Result<std::int64_t> Tell() const override { return position_; }
    ::arrow::Status Close() override { return {}; }
    [[nodiscard]] bool closed() const override { return false; }

    bool is_abandoned = false;
    std::exception_ptr failure;

   private:
    detail::Write write_;
    std::int64_t position_ = 0;
  };

  void attempt(FunctionRef<void()> work) {
    parquet::naming_file("write", path_, work);
    if (output_->failure) std::rethrow_exception(output_->failure);
  }

  const std::string& path_;
  std::shared_ptr<Output> output_;
  std::shared_ptr<::arrow::Schema> schema_;
  std::unique_ptr<::parquet::arrow::FileWriter> file_;
  std::int64_t group_bytes_ = 0;
};

}  // namespace mapside::detail::parquet
