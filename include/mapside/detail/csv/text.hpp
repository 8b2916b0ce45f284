// The Text (see decode/text_format.hpp) of CSV.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../decode/file_rows.hpp"
#include "../decode/text_format.hpp"
#include "evidence.hpp"
#include "find_layout.hpp"
#include "row_reader.hpp"
#include "stream_rows.hpp"
#include "table.hpp"

namespace mapside::detail::csv {

class Text {
 public:
  using Request = csv::Request;
  using Part = TablePart;

  static constexpr std::size_t margin = 0;

  // Reads the header of every file but a stream.
  Text(Request request, const std::vector<FileStretch<>>& stretches, const ReadTerms& terms,
       bool steady)
      : request_(std::move(request)), stretches_(stretches), steady_(steady) {
    request_.sizes.held = terms.longest_record;
    layouts_.reserve(stretches.size());
    for (const auto& [file, begin, end] : stretches) {
      check_cancelled(terms.cancel);
      layouts_.push_back(file.stream ? Layout{} : read_layout(file, file.open(), request_));
      // Only errors need the names, and there may be many files.
      layouts_.back().header = std::vector<std::string>();
    }
  }

  [[nodiscard]] std::size_t block_bytes() const noexcept { return request_.sizes.block; }

  // The parts of one file share its table.
  Part part_of(std::size_t stretch, std::uint64_t begin, std::uint64_t end) {
    if (const auto& [file, first, last] = stretches_[stretch]; begin == first)
      latest_ =
          std::make_shared<Table>(std::make_shared<CsvFile>(file, std::move(layouts_[stretch])));
    return {latest_, begin, end};
  }

  class Stream {
   public:
    Stream(const Text& text, const ListedFile& file) {
      auto rows = std::make_unique<StreamRows>(file, text.request_, text.steady_);
      const Layout& layout = rows->layout();
      file_ = std::make_shared<CsvFile>(file, layout, std::move(rows));
    }

    std::string_view next_rows(bool starts_part) {
      const std::string_view rows = file_->stream->next_rows(starts_part);
      if (starts_part) first_line_ = file_->stream->line();
      return rows;
    }

    [[nodiscard]] Part part_of(std::string rows) const {
      const std::size_t size = rows.size();
      return {std::make_shared<Table>(file_, std::move(rows), first_line_), 0, size};
    }

   private:
    std::shared_ptr<CsvFile> file_;
    std::uint64_t first_line_ = 1;
  };

  struct Decoder : RowReader {
    Decoder(const Text& text, const Part& part) : RowReader(part, text.request_, find_evidence) {}
  };

 private:
  Request request_;
  const std::vector<FileStretch<>>& stretches_;
  bool steady_;
  std::vector<Layout> layouts_;
  std::shared_ptr<Table> latest_;
};

template <class Row>
using Rows = FileRows<TextFormat<Text>, cell::TypedRows<Cells, Row>>;

}  // namespace mapside::detail::csv
