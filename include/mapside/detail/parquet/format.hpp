// ParquetFormat, and the Format (see decode/pass.hpp) of Parquet. An item is a row group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../arrow/decoder.hpp"
#include "../arrow/pair_source.hpp"
#include "../decode/file_rows.hpp"
#include "file.hpp"
#include "group_reader.hpp"

namespace mapside {

struct ParquetFormat {
  OnBadRow on_bad_row = {};
};

namespace detail::parquet {

class Format {
 public:
  struct Request {
    FileList<> files;
    ParquetFormat format;
    cell::Selection columns;
    bool coded = false;  // The first column's dictionaries are to be noted.
  };

  struct Split {
    std::shared_ptr<const ParquetFile> file;
    std::size_t group;
  };

  // Reads every footer, but keeps only the latest: there may be many files.
  Format(const Request& request, const ReadTerms& terms, bool /*steady*/)
      : request_(request), stretches_(request.files.stretches(terms.cancel, true)) {
    for (const auto& [file, begin, end] : stretches_) {
      check_cancelled(terms.cancel);
      // Spark leaves this mark beside its files.
      const bool is_mark = file.size == 0 && ('/' + file.path).ends_with("/_SUCCESS");
      const Portion whole{0, is_mark ? 0 : open(file)->groups()};
      // A file's groups are taken to divide its bytes evenly, and go with the part that has their
      // middle.
      const auto groups_before = [&, size = file.size](std::uint64_t offset) {
        std::size_t count = 0;
        while (count < whole.count && Portion{2 * count + 1, 2 * whole.count}.begin(size) < offset)
          ++count;
        return count;
      };
      left_.push_back({groups_before(begin), groups_before(end)});
      size_ += left_.back().end - left_.back().begin;
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  Splits<Split> take(std::size_t items) {
    Splits<Split> slice;
    for (std::size_t files = 0;
         slice.items < items && next_ < left_.size() && files < most_files;) {
      if (left_[next_].begin == left_[next_].end) {
        ++next_;
        files += slice.items != 0 ? 1 : 0;
      } else {
        slice.each.push_back({open(stretches_[next_].file), left_[next_].begin++});
        ++slice.items;
      }
    }
    return slice;
  }

  class Decoder : public arrow::PieceDecoder<Decoder> {
   public:
    Decoder(const Format& format, const Split& split, bool /*again*/) noexcept
        : request_(format.request_), split_(split) {}

    [[nodiscard]] const std::vector<arrow::Column>& columns() const noexcept { return columns_; }

    arrow::Piece next_piece() {
      if (!reader_) reader_.emplace(*split_.file, split_.group);
      auto batch = std::make_shared<arrow::Held<ArrowArray>>();
      arrow::Held<ArrowSchema> schema;
      if (!reader_->next(*batch->get(), *schema.get())) return {};
      columns_.clear();
      for (std::size_t i = 0; i < request_.columns.size(); ++i)
        columns_.emplace_back(*schema, i, request_.columns.names[i]);
      const auto count = static_cast<std::size_t>((*batch)->length);
      arrow::Piece piece{std::move(batch), 0, count};
      if (request_.coded) arrow::add_note(piece, columns_[0], latest_);
      return latest_ = piece;
    }

    template <class Work>
    std::size_t guarded(const Work& work) const {
      return parquet::naming_file("read", split_.file->listed.path, work);
    }

    void on_bad_value(const arrow::BadValue& error, std::uint64_t row, ReportBadRow report) const {
      report({split_.file->listed.path,
              split_.file->first_row_of(split_.group) + row + 1,
              error.column(),
              "it " + error.problem(),
              {.row = "row"}});
    }

   private:
    const Request& request_;
    const Split& split_;
    std::optional<GroupReader> reader_;
    std::vector<arrow::Column> columns_;
    arrow::Piece latest_;
  };

 private:
  static constexpr std::size_t most_files = 64;  // In a slice, which holds their footers.

  struct Groups {
    std::size_t begin;
    std::size_t end;
  };

  const std::shared_ptr<const ParquetFile>& open(const ListedFile& file) {
    if (!latest_ || &latest_->listed != &file) {
      latest_ = parquet::naming_file("read", file.path, [&] {
        return std::make_shared<const ParquetFile>(file, request_.columns.names);
      });
    }
    return latest_;
  }

  const Request& request_;
  std::vector<FileStretch<>> stretches_;
  std::vector<Groups> left_;  // For each stretch.
  std::size_t size_ = 0;
  std::size_t next_ = 0;
  std::shared_ptr<const ParquetFile> latest_;
};

template <class Row>
using Rows = FileRows<Format, arrow::TypedRows<Row>>;

}  // namespace detail::parquet
}  // namespace mapside
