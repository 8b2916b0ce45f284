// Table: the bytes of one file, or of whole rows from a stream, and where a row starts among them.
//
// A line break may be inside quotes, so the bytes at a cut do not tell where a row starts. That is
// proved and never guessed: the syntax is followed from further back, both as inside quotes and as
// outside, until the two agree, or one has a row too long to be accepted, or the start of a row
// that is already known has been reached. No worker waits for another.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../io/landmarks.hpp"
#include "../io/listed_file.hpp"
#include "column_reading.hpp"
#include "layout.hpp"
#include "marks.hpp"
#include "stream_rows.hpp"

namespace mapside::detail::csv {

// What all readers of one file share.
struct CsvFile {
  CsvFile(const ListedFile& file, Layout its_layout, std::unique_ptr<StreamRows> rows = nullptr)
      : listed(file), layout(std::move(its_layout)), stream(std::move(rows)) {}

  const ListedFile& listed;
  const Layout layout;
  const std::unique_ptr<StreamRows> stream;
  std::mutex mutex;  // For the evidence, which is found once for each column that needs it.
  std::vector<std::optional<Evidence>> evidence{layout.fields.size()};
};

struct Table {
  explicit Table(std::shared_ptr<CsvFile> its_file, std::string its_text = {},
                 std::uint64_t first_line = 1)
      : file(std::move(its_file)),
        text(std::move(its_text)),
        row_starts({file->layout.first_row, 0}),
        lines({0, first_line}) {}

  const std::shared_ptr<CsvFile> file;
  const std::string text;  // If the file is a stream.
  Landmarks row_starts;
  Landmarks lines;
};

// The rows that start within a stretch of a table.
struct TablePart {
  std::shared_ptr<Table> table;
  std::uint64_t begin;
  std::uint64_t end;
  const File* open = nullptr;  // The table's file, if the reader may borrow it.
};

// One reader's access to a Table.
class OpenTable : Pinned {
 public:
  OpenTable(const TablePart& part, const Sizes& sizes)
      : table_(*part.table), layout_(table_.file->layout), sizes_(sizes), file_(part.open) {
    if (file_ == nullptr && !table_.file->stream)
      file_ = &own_file_.emplace(table_.file->listed.open());
  }

  // Null for a stream.
  [[nodiscard]] const File* file() const noexcept { return file_; }

  // Returns how many bytes, which is less than `count` only at the end.
  std::size_t read(std::uint64_t offset, char* bytes, std::size_t count) const {
    if (file_ != nullptr) return table_.file->listed.read(*file_, offset, bytes, count);
    return table_.text.copy(bytes, count, static_cast<std::size_t>(offset));
  }

  // The first row that starts in [begin, end), or else `end`.
  std::uint64_t first_row_in(std::uint64_t begin, std::uint64_t end) {
    if (begin <= layout_.first_row) return layout_.first_row;
    Marker marker = marker_at(begin - 1);
    std::size_t step = sizes_.first_look;
    for (std::uint64_t at = begin - 1; at < end; step = sizes_.read) {
      const std::string_view text = chunk(at, end, step);
      for (std::size_t i = 0; i < text.size(); i += 64) {
        const std::uint64_t ends = marker.next(&text[i], smaller(text.size() - i, 64)).line_breaks;
        if (ends != 0) return at + i + static_cast<unsigned>(std::countr_zero(ends)) + 1;
      }
      at += text.size();
    }
    return end;
  }

  // Spares later readers from looking further back than this.
  void publish_row_start(std::uint64_t offset) {
    table_.row_starts.add({offset, 0}, std::exchange(published_row_, offset));
  }

  // Lines are counted only for errors. `offset` starts a row that is not empty.
  std::uint64_t line_at(std::uint64_t offset) {
    const auto [from, line] = table_.lines.at_or_before(offset);
    LineCounter counter{line};
    for (std::uint64_t at = from; at < offset;) {
      const std::string_view text = chunk(at, offset, sizes_.read);
      counter.add(text);
      at += text.size();
    }
    table_.lines.add({offset, counter.line}, std::exchange(published_line_, offset));
    return counter.line;
  }

 private:
  static constexpr std::size_t none = std::string_view::npos;

  struct Reading {
    Marker marker;
    std::uint64_t row_start;  // The present row started here or earlier.
    bool possible = true;
  };

  // Has `padding` after it, and lasts until the next call.
  std::string_view chunk(std::uint64_t begin, std::uint64_t end, std::size_t most) {
    const auto count = static_cast<std::size_t>(end - begin < most ? end - begin : most);
    if (chunk_.size() < count + padding) chunk_.resize(count + padding);
    read(begin, chunk_.data(), count);
    return {chunk_.data(), count};
  }

  // The state in which a serial reader would meet the byte at `offset`.
  Marker marker_at(std::uint64_t offset) {
    // Where there are quotes, the readings soon agree. Where there are none, it takes a whole row.
    const std::uint64_t whole_row = std::uint64_t{sizes_.row} + 2 * sizes_.read;
    for (std::uint64_t back = sizes_.first_look;; back = back < whole_row ? whole_row : 4 * back) {
      const std::uint64_t known = table_.row_starts.at_or_before(offset).offset;
      const bool exact = offset - known <= back;
      std::uint64_t at = exact ? known : offset - back;
      Reading outside{{layout_.syntax}, at};
      Reading inside{{layout_.syntax, 1}, at, !exact && layout_.syntax.quote != 0};
      // At a line break, these are the only two states.
      if (!exact && (at = line_break_in(at, offset)) == offset) continue;
      while (at < offset) {
        const std::string_view text = chunk(at, offset, sizes_.read);
        follow(outside, text, at);
        follow(inside, text, at);
        at += text.size();
      }
      // If neither is possible, an earlier reader is about to fail.
      if (!inside.possible) return outside.marker;
      if (!outside.possible || inside.marker.agrees_with(outside.marker)) return inside.marker;
    }
  }

  // The first, or else `end`.
  std::uint64_t line_break_in(std::uint64_t at, std::uint64_t end) {
    for (std::string_view text; at < end; at += text.size()) {
      text = chunk(at, end, sizes_.first_look);
      if (const std::size_t found = text.find_first_of("\r\n"); found != none) return at + found;
    }
    return end;
  }

  void follow(Reading& reading, std::string_view text, std::uint64_t at) const {
    if (!reading.possible) return;
    const bool ends_row = last_row_end(text, reading.marker) != none;
    if (ends_row || reading.marker.inside == 0) reading.row_start = at + text.size();
    reading.possible = at + text.size() - reading.row_start <= sizes_.row;
  }

  Table& table_;
  const Layout& layout_;
  const Sizes& sizes_;
  const File* file_;
  std::optional<File> own_file_;
  std::string chunk_;
  std::optional<std::uint64_t> published_row_;
  std::optional<std::uint64_t> published_line_;
};

}  // namespace mapside::detail::csv
