// Exporter: a range of rows behind an ArrowArrayStream. A batch is built when it is asked for.
//
// The schema cannot change once it is given, so rows with text or lists are first surveyed: text
// that is not UTF-8 makes its column binary, and a row too heavy for 32-bit offsets widens them.
// Rows that can be read only once get wide offsets, and their text is checked as it passes.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../input/input_traits.hpp"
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

template <class Rows>
class Exporter {
  using Row = std::ranges::range_value_t<Rows>;
  static constexpr bool rereadable = MultiPass<Rows> || IsResult<Rows>;

 public:
  Exporter(Rows rows, const std::vector<std::string>& names) : rows_(std::move(rows)) {
    arrow::describe<Row>(batch_.children, false);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!arrow::is_utf8(names[i]) || names[i].find('\0') != std::string::npos) {
        detail::fail<std::invalid_argument>(
            "mapside: to_arrow's name number {} is not UTF-8, or has a zero byte", {i + 1});
      }
      batch_.children[i].name = names[i];
    }
    if constexpr (Varies<Row> && rereadable) {
      bool heavy = false;
      for (const auto& row : *rows_)
        heavy |= Surveyor::survey<Row>(batch_.children.data(), row) > heavy_row;
      if (heavy) batch_.widen_offsets();
    } else {
      batch_.widen_offsets();
    }
    formats_ = formats_in(batch_);
  }

  static void publish(std::unique_ptr<Exporter> exporter, ArrowArrayStream& out) noexcept {
    out.get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) noexcept {
      return of(stream).guarded([&] { of(stream).batch_.export_schema(*schema); });
    };
    out.get_next = [](ArrowArrayStream* stream, ArrowArray* batch) noexcept {
      return of(stream).guarded([&] { of(stream).next(*batch); });
    };
    out.get_last_error = [](ArrowArrayStream* stream) noexcept -> const char* {
      return of(stream).status_ == 0 ? nullptr : of(stream).message_;
    };
    arrow::hand_over(std::move(exporter), out);
  }

 private:
  static constexpr std::size_t batch_rows = 65536;
  static constexpr std::uint64_t batch_weight = 4 * mebibyte;
  static constexpr std::uint64_t heavy_row = 0x7fff'ffff - batch_weight;

  static Exporter& of(ArrowArrayStream* stream) noexcept {
    return *static_cast<Exporter*>(stream->private_data);
  }

  void next(ArrowArray& out) {
    out = {};
    if (!rows_) return;
    if (!at_) at_.emplace(std::ranges::begin(*rows_));
    batch_.begin_batch();
    auto at = std::move(*at_);
    const auto end = std::ranges::end(*rows_);
    Builder* const columns = batch_.children.data();
    std::size_t count = 0;
    for (std::uint64_t weight = 0; at != end && count < batch_rows && weight < batch_weight; ++at) {
      const auto& row = *at;
      if constexpr (Varies<Row> && !rereadable) Surveyor::survey<Row>(columns, row);
      weight += Appender::append<Row>(columns, row);
      ++count;
    }
    if (!rereadable && formats_in(batch_) != formats_) {
      throw std::system_error(std::make_error_code(std::errc::illegal_byte_sequence),
                              "mapside: to_arrow met text that is not UTF-8 in rows that can be "
                              "read only once: make that column a std::vector<std::byte>");
    }
    batch_.length = count;
    if (count != 0) batch_.export_batch(out);
    at_.emplace(std::move(at));
    if (count == 0) drop_rows();
  }

  void drop_rows() noexcept {
    at_.reset();
    rows_.reset();
  }

  // No exception may reach the consumer. A failure is final, so that it is not taken for the end.
  template <class Work>
  int guarded(const Work& work) noexcept {
    if (status_ != 0) return status_;
    try {
      work();
      return 0;
    } catch (const std::bad_alloc& error) {
      return fail(ENOMEM, error.what());
    } catch (const std::system_error& error) {
      const std::error_condition cause = error.code().default_error_condition();
      const bool is_errno = cause && cause.category() == std::generic_category();
      return fail(is_errno ? cause.value() : EIO, error.what());
    } catch (const std::exception& error) {
      return fail(EINVAL, error.what());
    } catch (...) {
      return fail(EIO, "mapside: reading the rows threw something other than a std::exception");
    }
  }

  int fail(int status, std::string_view message) noexcept {
    arrow::copy_as_utf8(message, message_);
    drop_rows();
    return status_ = status;
  }

  std::optional<Rows> rows_;
  std::optional<std::ranges::iterator_t<Rows>> at_;
  Builder batch_{.format = "+s"};
  std::string formats_;
  int status_ = 0;
  char message_[2048] = {};  // Of fixed size, so that a lack of memory can be reported too.
};

}  // namespace mapside::detail::arrow
