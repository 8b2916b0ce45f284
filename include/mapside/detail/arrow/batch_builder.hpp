// BatchBuilder: rows to Arrow batches of one schema.
//
// The schema cannot change once it is given, so rows with text or lists are first surveyed: text
// that is not UTF-8 makes its column binary, and a row too heavy for 32-bit offsets widens them.
// Rows that can be read only once get wide offsets, and their text is checked as it passes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../cells/written.hpp"
#include "abi.hpp"
#include "appender.hpp"
#include "buffers.hpp"
#include "utf8.hpp"

namespace mapside::detail::arrow {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type.
inline std::string formats_in(const Builder& field) {
  std::string formats = field.format;
  for (const Builder& child : field.children) formats += formats_in(child);
  return formats;
}

template <class In>
consteval bool check_writable() {
  constexpr bool writable =
      cell::ColumnsOf<typename cell::Written<In>::Row>::template all<Writable>;
  static_assert(
      writable,
      "to_arrow and to_parquet write the types that from_arrow reads, enums, and optionals, pairs, "
      "tuples, plain structs and ranges of these: convert others with map_values");
  return writable;
}

template <class In>
class BatchBuilder {
  using Row = typename cell::Written<In>::Row;
  static constexpr bool rereadable = requires { requires MultiPass<In> || IsResult<In>; };

 public:
  BatchBuilder([[maybe_unused]] In& rows, const std::vector<std::string>& names) {
    arrow::describe<Row>(batch_.children, false);
    if (names.size() != batch_.children.size())
      fail<std::invalid_argument>("mapside: there are {} names, but the rows have {} columns",
                                  {names.size(), batch_.children.size()});
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!arrow::is_utf8(names[i]) || names[i].find('\0') != std::string::npos)
        fail<std::invalid_argument>(
            "mapside: column name number {} is not UTF-8, or has a zero byte", {i + 1});
      batch_.children[i].name = names[i];
    }
    if constexpr (Varies<Row> && rereadable) {
      bool heavy = false;
      for (const auto& row : rows)
        heavy |= Surveyor::survey<Row>(batch_.children.data(), row) > heavy_row;
      if (heavy) batch_.widen_offsets();
    } else {
      batch_.widen_offsets();
    }
    formats_ = formats_in(batch_);
  }

  void export_schema(ArrowSchema& out) const { batch_.export_schema(out); }

  // Returns whether the batch is now full. Given has the cells of a Row.
  template <class Given>
  MAPSIDE_ALWAYS_INLINE bool add(const Given& row) {
    if (batch_.length++ == 0) batch_.begin_batch();
    if constexpr (Varies<Row> && !rereadable) Surveyor::survey(batch_.children.data(), row);
    weight_ += Appender::append(batch_.children.data(), row);
    return batch_.length == batch_rows || weight_ >= batch_weight;
  }

  // Gives a released array if there are no rows.
  Held<ArrowArray> take() {
    if (!rereadable && formats_in(batch_) != formats_) {
      throw std::system_error(std::make_error_code(std::errc::illegal_byte_sequence),
                              "mapside: there is text that is not UTF-8 in rows that can be "
                              "read only once: make that column a std::vector<std::byte>");
    }
    Held<ArrowArray> array;
    if (batch_.length != 0) batch_.export_batch(*array.get());
    weight_ = 0;
    return array;
  }

 private:
  static constexpr std::size_t batch_rows = 65536;
  static constexpr std::uint64_t batch_weight = 4 * mebibyte;
  static constexpr std::uint64_t heavy_row = 0x7fff'ffff - batch_weight;

  Builder batch_{.format = "+s"};
  std::string formats_;
  std::uint64_t weight_ = 0;
};

}  // namespace mapside::detail::arrow
