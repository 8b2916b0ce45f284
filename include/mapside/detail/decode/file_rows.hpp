// FileRows: the range that lines, and the call that reads any other format of file, returns.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../input/elements.hpp"
#include "../input/run_iterator.hpp"
#include "../io/file_list.hpp"
#include "../io/matching.hpp"
#include "format_reader.hpp"

namespace mapside::detail {

// An input range, which an operation reads with all its workers. A view lasts until the next row.
//
// It holds only the paths. Each operation, and each begin(), reads the files as they then are.
template <class Format, class Rows>
class FileRows {
  using Row = typename Rows::Row;
  using Reader = FormatReader<Format, Rows>;
  using Iterator =
      RunIterator<ReaderRuns<Reader>,
                  std::conditional_t<std::same_as<Row, std::string_view>, Row, const Row&>>;

 public:
  explicit FileRows(typename Format::Request request) noexcept : request_(std::move(request)) {}

  [[nodiscard]] Iterator begin() const {
    return Iterator(std::in_place, Reader(request_, {}, false));
  }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

  // For the library.
  [[nodiscard]] Reader mapside_elements(const ReadTerms& terms) const {
    return Reader(request_, terms, true);
  }
  [[nodiscard]] const auto& mapside_request() const noexcept { return request_; }
  [[nodiscard]] bool mapside_is_share() const noexcept { return request_.files.is_portion(); }
  [[nodiscard]] FileRows mapside_portion(Portion part) const {
    FileRows result = *this;
    result.request_.files = request_.files.portion(part);
    return result;
  }

 private:
  typename Format::Request request_;
};

}  // namespace mapside::detail
