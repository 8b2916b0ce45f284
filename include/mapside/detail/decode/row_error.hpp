// RowError, which the header of each format includes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "../meta/function_ref.hpp"

namespace mapside {
namespace detail {

// What a format calls the parts of a file, in messages.
struct PartNames {
  const char* row = "line";
  const char* column = "column";
};

}  // namespace detail

// A row or header that cannot be read. what() has the path, line, column and field.
class RowError : public std::runtime_error {
 public:
  RowError(std::string path, std::uint64_t line, std::string column, const std::string& problem,
           detail::PartNames names = {})
      : std::runtime_error("mapside: '" + path + "', " + names.row + ' ' + std::to_string(line) +
                           (column.empty() ? "" : ", " + (names.column + (" '" + column)) + "'") +
                           ": " + problem),
        where_(std::make_shared<const Where>(Where{std::move(path), line, std::move(column)})) {}

  [[nodiscard]] const std::string& path() const noexcept { return where_->path; }
  // The line on which the row starts, from 1. In Parquet, the number of the row.
  [[nodiscard]] std::uint64_t line() const noexcept { return where_->line; }
  // Its name, or else its position from 0. Empty if the fault is in no one column.
  [[nodiscard]] const std::string& column() const noexcept { return where_->column; }

 private:
  struct Where {
    std::string path;
    std::uint64_t line;
    std::string column;
  };

  std::shared_ptr<const Where> where_;  // Shared, so that copying cannot throw.
};

// If set, it is told of each bad row, which is then skipped. Calls come one at a time, from any
// worker and in any order.
using OnBadRow = std::function<void(const RowError&)>;

namespace detail {

// What a decoder tells of a bad row. If that returns, the row is skipped.
using ReportBadRow = FunctionRef<void(const RowError&)>;

}  // namespace detail
}  // namespace mapside
