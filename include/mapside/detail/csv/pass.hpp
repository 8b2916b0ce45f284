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
  Pass(Request request, bool steady)
      : request_(std::move(request)),
        slicer_(request_.files.stretches(), request_.sizes.block),
        steady_(steady) {
    for (const auto& [file, begin, end] : slicer_.stretches())
      tables_.push_back(file.stream ? nullptr : table_of(file));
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
      slice.parts.push_back({tables_[index], begin, end});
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

  // Fills the batch, and returns with how many rows: none only at the end of the slice.
  std::size_t next(Reading& reading, const Batch& batch) {
    for (;;) {
      if (const std::size_t count = reading.rows ? next_in_part(reading, batch) : 0) return count;
      if (reading.next_part == reading.slice.parts.size()) break;
      reading.rows.emplace(reading.slice.parts[reading.next_part++], request_, find_evidence);
    }
    const std::lock_guard lock(mutex_);
    unfinished_.erase(reading.slice.number);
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
        for (RowReader reader(part, request_, find_evidence); reader.next(batch, on_bad_row) != 0;)
          continue;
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

  [[nodiscard]] std::shared_ptr<Table> table_of(const ListedFile& file) const {
    const File input = file.open();
    std::string head;
    Layout layout = read_layout(file.path, request_, head, [&](std::size_t most) {
      const std::size_t size = head.size();
      head.resize(size + most);
      head.resize(size + file.read(input, size, &head[size], most));
      return head.size() != size;
    });
    return std::make_shared<Table>(std::make_shared<CsvFile>(file, std::move(layout)));
  }

  Request request_;
  FileSlicer<> slicer_;
  bool steady_;
  std::vector<std::shared_ptr<Table>> tables_;
  std::shared_ptr<CsvFile> streaming_;
  std::size_t taken_ = 0;
  std::mutex mutex_;
  std::map<std::size_t, std::vector<TablePart>> unfinished_;
  std::mutex telling_;
};

}  // namespace mapside::detail::csv
