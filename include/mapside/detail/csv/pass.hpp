// Pass: one reading of the files, cut into slices for any number of workers.
//
// The error that it throws is the first bad row's: a worker that meets one first goes through the
// earlier slices that are still unfinished.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../input/elements.hpp"
#include "../io/file_slices.hpp"
#include "evidence.hpp"
#include "find_layout.hpp"
#include "format.hpp"
#include "row_reader.hpp"
#include "stream_rows.hpp"
#include "table.hpp"

namespace mapside::detail::csv {

class Pass {
 public:
  struct Slice {
    std::size_t items = 0;
    std::size_t number = 0;
    std::vector<TablePart> parts = {};
  };

  // Reads the header of every file but a stream.
  Pass(Request request, const ReadTerms& terms, bool steady)
      : request_(std::move(request)),
        slicer_(request_.files.stretches(terms.cancel), steady, request_.sizes.block),
        steady_(steady) {
    request_.sizes.held = terms.longest_record;
    layouts_.reserve(slicer_.stretches().size());
    for (const auto& [file, begin, end] : slicer_.stretches()) {
      check_cancelled(terms.cancel);
      layouts_.push_back(file.stream ? Layout{} : read_layout(file, file.open(), request_));
      // Only errors need the names, and there may be many files.
      layouts_.back().header = std::vector<std::string>();
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return slicer_.size(); }

  Slice take(std::size_t items) {
    std::shared_ptr<CsvFile> source;
    std::uint64_t first_line = 1;
    FileSlice cut = slicer_.take(items, [&](const ListedFile& file) {
      if (!streaming_) {
        auto rows = std::make_unique<StreamRows>(file, request_, steady_);
        const Layout& layout = rows->layout();
        streaming_ = std::make_shared<CsvFile>(file, layout, std::move(rows));
      }
      const std::string_view text = streaming_->stream->next_rows(!source);
      if (text.empty()) {
        streaming_.reset();
      } else if (!source) {
        source = streaming_;
        first_line = source->stream->line();
      }
      return text;
    });

    Slice slice{cut.items, taken_++};
    if (const std::size_t size = cut.text.size(); source)
      slice.parts.push_back(
          {std::make_shared<Table>(source, std::move(cut.text), first_line), 0, size});
    while (cut.bytes != 0) {
      const auto [index, begin, end] = slicer_.take_part(cut);
      slice.parts.push_back({table_of(index), begin, end});
    }
    const std::lock_guard lock(mutex_);
    unfinished_.emplace(slice.number, slice.parts);
    return slice;
  }

  // How far one slice has been read.
  struct Reading {
    const Slice& slice;
    std::size_t next_part = 0;
    std::optional<RowReader> rows = {};
  };

  // As RowReader::next. `reading` is left with no rows only at the end of the slice.
  std::size_t next(Reading& reading, const Batch& batch) {
    if (reading.rows && !reading.rows->is_done()) return next_in_part(reading, batch);
    reading.rows.reset();
    if (reading.next_part != reading.slice.parts.size()) {
      reading.rows.emplace(reading.slice.parts[reading.next_part++], request_, find_evidence);
    } else {
      const std::lock_guard lock(mutex_);
      unfinished_.erase(reading.slice.number);
    }
    return 0;
  }

  // Returns if the slices before this number have none.
  void throw_earlier_error(std::size_t number, const Batch& batch) {
    std::unique_lock lock(mutex_);
    const std::map earlier(unfinished_.begin(), unfinished_.lower_bound(number));
    lock.unlock();
    const auto on_bad_row = [&](const CsvError& error) {
      if (!request_.format.on_bad_row) throw error;
    };
    for (const auto& [its_number, parts] : earlier) {
      for (const TablePart& part : parts) {
        for (RowReader reader(part, request_, find_evidence); !reader.is_done();)
          reader.next(batch, on_bad_row);
      }
    }
  }

 private:
  std::size_t next_in_part(Reading& reading, const Batch& batch) {
    try {
      return reading.rows->next(batch, [&](const CsvError& error) {
        if (!request_.format.on_bad_row) throw error;
        const std::lock_guard lock(telling_);
        request_.format.on_bad_row(error);
      });
    } catch (const CsvError&) {
      throw_earlier_error(reading.slice.number, batch);
      throw;
    }
  }

  // The slices of one file share its table, and come one after another.
  const std::shared_ptr<Table>& table_of(std::size_t index) {
    const ListedFile& file = slicer_.stretches()[index].file;
    if (!latest_ || &latest_->file->listed != &file)
      latest_ =
          std::make_shared<Table>(std::make_shared<CsvFile>(file, std::move(layouts_[index])));
    return latest_;
  }

  Request request_;
  FileSlicer<> slicer_;
  bool steady_;
  std::vector<Layout> layouts_;
  std::shared_ptr<Table> latest_;
  std::shared_ptr<CsvFile> streaming_;
  std::size_t taken_ = 0;
  std::mutex mutex_;
  std::map<std::size_t, std::vector<TablePart>> unfinished_;
  std::mutex telling_;
};

}  // namespace mapside::detail::csv
