// Exporter: rows behind an ArrowArrayStream. A batch is built when it is asked for.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <deque>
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

#include "../base/sizes.hpp"
#include "../cells/written.hpp"
#include "abi.hpp"
#include "batch_builder.hpp"
#include "utf8.hpp"

namespace mapside::detail::arrow {

// An input that is no range is read a slice at a time, and a slice may fill several batches.
template <class In>
class Pull {
  using Written = cell::Written<In>;

 public:
  explicit Pull(In& input) : source_(Written::source(input, {})) {}

  Held<ArrowArray> next(BatchBuilder<In>& builder) {
    EachRecord sink{Written::taker([&](const auto& row) {
                      if (builder.add(row)) full_.push_back(builder.take());
                    }),
                    [](std::size_t /*items*/) {}};
    constexpr std::size_t most = decltype(source_)::counts_records ? 4096 : 1;
    while (full_.empty() && !ended_)
      detail::slice_reader(source_, sink)(most, [&](std::size_t items) { ended_ = items == 0; });
    if (full_.empty()) return builder.take();
    Held<ArrowArray> first = std::move(full_.front());
    full_.pop_front();
    return first;
  }

 private:
  decltype(Written::source(std::declval<In&>(), {})) source_;
  std::deque<Held<ArrowArray>> full_;
  bool ended_ = false;
};

template <std::ranges::input_range In>
class Pull<In> {
 public:
  explicit Pull(In& rows) : at_(std::ranges::begin(rows)), end_(std::ranges::end(rows)) {}

  Held<ArrowArray> next(BatchBuilder<In>& builder) {
    auto at = std::move(at_);
    for (bool full = false; !full && at != end_; ++at)
      full = builder.add(cell::with_cells_of<std::ranges::range_value_t<In>>(*at));
    at_ = std::move(at);
    return builder.take();
  }

 private:
  std::ranges::iterator_t<In> at_;
  std::ranges::sentinel_t<In> end_;
};

template <class Rows>
class Exporter {
 public:
  Exporter(Rows rows, const std::vector<std::string>& names)
      : rows_(std::move(rows)), builder_(*rows_, names) {}

  static void publish(std::unique_ptr<Exporter> exporter, ArrowArrayStream& out) noexcept {
    out.get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) noexcept {
      return of(stream).guarded([&] { of(stream).builder_.export_schema(*schema); });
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
  static Exporter& of(ArrowArrayStream* stream) noexcept {
    return *static_cast<Exporter*>(stream->private_data);
  }

  void next(ArrowArray& out) {
    out = {};
    if (!rows_) return;
    if (!pull_) pull_.emplace(*rows_);
    Held<ArrowArray> batch = pull_->next(builder_);
    if (!batch) return drop_rows();
    out = std::exchange(*batch.get(), {});
  }

  void drop_rows() noexcept {
    pull_.reset();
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
  BatchBuilder<Rows> builder_;
  std::optional<Pull<Rows>> pull_;
  int status_ = 0;
  char message_[2048] = {};  // Of fixed size, so that a lack of memory can be reported too.
};

}  // namespace mapside::detail::arrow
