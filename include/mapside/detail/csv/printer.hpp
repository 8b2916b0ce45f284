// Printer: rows to text that from_csv reads back to the same values.
#pragma once

#include <atomic>
#include <charconv>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../cells/flatten.hpp"
#include "../cells/float_digits.hpp"
#include "../cells/kinds.hpp"
#include "../keys/hash.hpp"
#include "format.hpp"
#include "quoting.hpp"

namespace mapside::detail::csv {

struct OneField {
  template <class T>
  static constexpr bool holds = cell::Value<T>;
};

// It has a std::vector, whose items each have columns.
template <class Row>
concept Spreads = !cell::ColumnsOf<Row>::template all<OneField>;

class Printer {
 public:
  Printer(const CsvFormat& format, std::size_t columns)
      : quoting_(format, columns),
        columns_(columns),
        separator_(quoting_.separator()),
        point_(format.decimal == 0 ? '.' : format.decimal),
        null_(format.nulls.empty() ? std::string_view() : format.nulls[0]) {}

  // What follows is not the first text in the file.
  void leave_start() noexcept { quoting_.leave_start(); }

  [[nodiscard]] std::string_view text() const noexcept { return {buffer_.data(), size_}; }
  void clear() noexcept { size_ = 0; }

  void add_header(const std::vector<std::string>& names) {
    for (const std::string& name : names) add_cell(quoting_.of_name(name));
    buffer_[size_ - 1] = '\n';
  }

  template <class Row>
  MAPSIDE_ALWAYS_INLINE void add_row(const Row& row) {
    const std::size_t start = size_;
    const std::size_t nulls = nulls_;
    if constexpr (Spreads<Row>) {
      fields_ = cell::ColumnsOf<Row>::count;
      shape_ = 1;
    }
    cell::flatten(row, *this);
    if constexpr (Spreads<Row>) check_shape();
    if (size_ - start == columns_ && nulls_ - nulls != columns_) [[unlikely]]
      Quoting::refuse("a row of empty texts");
    buffer_[size_ - 1] = '\n';
  }

  // For flatten. Each cell is followed by a separator.
  template <class T>
  MAPSIDE_ALWAYS_INLINE void add(const T& value, [[maybe_unused]] bool nullable) {
    if constexpr (cell::Text<T> || cell::Bytes<T>) {
      add_text({reinterpret_cast<const char*>(value.data()), value.size()}, nullable);
    } else if constexpr (!cell::Value<T>) {
      add_length<T>(value.size());
      for (const typename T::value_type& item : value) cell::flatten(item, *this);
    } else {
      char* const first = room(value_chars);
      char* const end = print(first, value);
      if (!quoting_.reviews_values()) [[likely]]
        return end_cell(end);
      add_cell(quoting_.of_value({first, static_cast<std::size_t>(end - first)}));
    }
  }

  template <class T>
  void add_null() {
    if constexpr (cell::Value<T>) {
      ++nulls_;
      add_cell(null_);
    } else {
      add_length<T>(0);
    }
  }

 private:
  static constexpr std::size_t value_chars = float_chars;

  template <class Vector>
  void add_length(std::size_t length) noexcept {
    fields_ += length * cell::ColumnsOf<typename Vector::value_type>::count - 1;
    shape_ = hash_word(length, shape_) | 1;
  }

  // Vectors of other lengths would put their items under the wrong names.
  void check_shape() {
    if (fields_ != columns_)
      fail<std::invalid_argument>(
          "mapside: to_csv got {} names, but a row has {} columns, counting the items of its "
          "vectors",
          {columns_, fields_});
    std::uint64_t first = first_shape_->load();
    if (first == 0 && first_shape_->compare_exchange_strong(first, shape_)) return;
    if (first != shape_)
      fail<std::invalid_argument>(
          "mapside: to_csv needs each vector to have the same length in every row");
  }

  MAPSIDE_ALWAYS_INLINE char* room(std::size_t count) {
    if (buffer_.size() - size_ <= count) [[unlikely]]
      buffer_.resize(2 * size_ + count + 1);
    return buffer_.data() + size_;
  }

  MAPSIDE_ALWAYS_INLINE void end_cell(char* end) noexcept {
    size_ = static_cast<std::size_t>(end + 1 - buffer_.data());
    *end = separator_;
  }

  static char* copy(std::string_view text, char* out) noexcept {
    return out + text.copy(out, text.size());
  }

  void add_cell(std::string_view cell) { end_cell(copy(cell, room(cell.size()))); }

  MAPSIDE_ALWAYS_INLINE void add_text(std::string_view text, bool nullable) {
    char* const out = room(text.size());
    if (quoting_.copy_if_plain(text, out)) return end_cell(out + text.size());
    add_cell(quoting_.of_text(text, nullable));
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE char* print(char* out, T value) const {
    if constexpr (std::same_as<T, bool>) {
      return copy(value ? "true" : "false", out);
    } else if constexpr (std::integral<T>) {
      return std::to_chars(out, out + value_chars, +value).ptr;
    } else if constexpr (std::floating_point<T>) {
      return detail::print_float(out, value, point_);
    } else if constexpr (is_decimal<T>) {
      char digits[max_decimal_chars];
      char* const end = digits + max_decimal_chars;
      const char* const first = detail::print_decimal(end, value.units, decimal_scale<T>, point_);
      return copy({first, static_cast<std::size_t>(end - first)}, out);
    } else if constexpr (std::same_as<T, std::chrono::year_month_day>) {
      if (!value.ok()) fail<std::range_error>("mapside: to_csv met a date that does not exist");
      return print(out, std::chrono::sys_days(value));
    } else if constexpr (cell::Month<T>) {
      return print(out, value / 1) - 3;
    } else if constexpr (cell::Duration<T>) {
      return print(out, value.count());
    } else {
      out = print_time(out, static_cast<std::int64_t>(value.time_since_epoch().count()),
                       T::period::num, T::period::den);
      if (cell::UtcTime<T> && T::period::num % 86400 != 0) *out++ = 'Z';
      return out;
    }
  }

  MAPSIDE_ALWAYS_INLINE static char* print_digits(char* out, std::uint64_t number,
                                                  std::size_t count) noexcept {
    for (std::size_t i = count; i-- != 0; number /= 10)
      out[i] = static_cast<char>('0' + number % 10);
    return out + count;
  }

  // A tick is span / rate seconds.
  MAPSIDE_ALWAYS_INLINE static char* print_time(char* out, std::int64_t ticks, std::int64_t span,
                                                std::int64_t rate) {
    constexpr std::int64_t days_before_1970 = 719'528;
    constexpr std::int64_t days_after = 2'932'897;
    const std::int64_t whole = ticks / rate - (ticks % rate < 0 ? 1 : 0);
    if (whole < -days_before_1970 * 86400 / span || whole > (days_after * 86400 - 1) / span)
      fail<std::range_error>("mapside: to_csv met a date outside the years 0000 to 9999");
    const auto seconds = static_cast<std::uint64_t>(whole * span + days_before_1970 * 86400);
    const std::chrono::year_month_day date(std::chrono::sys_days(
        std::chrono::days(static_cast<int>(seconds / 86400) - days_before_1970)));
    const auto part = [&](char mark, std::uint64_t number, std::size_t count = 2) {
      *out = mark;
      out = print_digits(out + 1, number, count);
    };
    out = print_digits(out, static_cast<unsigned>(static_cast<int>(date.year())), 4);
    part('-', static_cast<unsigned>(date.month()));
    part('-', static_cast<unsigned>(date.day()));
    if (span % 86400 == 0) return out;
    part('T', seconds % 86400 / 3600);
    part(':', seconds % 3600 / 60);
    part(':', seconds % 60);
    if (rate == 1) return out;
    const int places = 1000 % rate == 0 ? 3 : 1'000'000 % rate == 0 ? 6 : 9;
    part('.',
         static_cast<std::uint64_t>((ticks % rate + rate) % rate * (power_of_ten(places) / rate)),
         static_cast<std::size_t>(places));
    return out;
  }

  Quoting quoting_;
  std::size_t columns_;
  char separator_;
  char point_;
  std::string_view null_;
  std::string buffer_;
  std::size_t size_ = 0;
  std::size_t nulls_ = 0;
  std::size_t fields_ = 0;   // Of the latest row, if it spreads,
  std::uint64_t shape_ = 0;  // and a hash of the lengths of its vectors.
  std::shared_ptr<std::atomic<std::uint64_t>> first_shape_ =
      std::make_shared<std::atomic<std::uint64_t>>();  // Shared with copies.
};

}  // namespace mapside::detail::csv
