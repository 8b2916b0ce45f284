// Reading and writing Arrow streams, through the C stream interface alone: nothing is linked.
//
// This header includes <arrow/c/abi.h>, unless ARROW_C_DATA_INTERFACE and ARROW_C_STREAM_INTERFACE
// show that the structs are already declared. It is not part of mapside.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/arrow/abi.hpp"
#include "detail/arrow/decoder.hpp"
#include "detail/arrow/exporter.hpp"
#include "detail/arrow/pair_source.hpp"
#include "detail/base/errors.hpp"
#include "detail/decode/format_reader.hpp"
#include "detail/input/run_iterator.hpp"

namespace mapside {

// What from_arrow returns: a move-only, single-pass range of std::tuple<Ts...> or of one struct,
// which an operation reads with all its workers. A second read throws std::logic_error.
//
// A std::string_view in a row lasts until the next row. Whatever is left of the stream is released
// when the operation that reads it ends, or else when this range is destroyed.
template <class... Ts>
class ArrowRows {
  using Row = typename detail::cell::RowOf<detail::TypeList<Ts...>>::type;
  using Request = detail::arrow::StreamFormat::Request;
  using Reader = detail::FormatReader<detail::arrow::StreamFormat, detail::arrow::TypedRows<Row>>;
  using Iterator = detail::RunIterator<detail::ReaderRuns<Reader>, const Row&>;

 public:
  explicit ArrowRows(Request request) : request_(std::make_unique<Request>(std::move(request))) {
    const detail::arrow::TypedRows<Row> rows(*request_);
    detail::arrow::fill(rows.untyped(), {request_->batches->columns(), {}, 0});
  }

  [[nodiscard]] Iterator begin() { return loop_ = Iterator(std::in_place, mapside_elements({})); }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

  // For the library.
  [[nodiscard]] Reader mapside_elements(const detail::ReadTerms& terms) {
    return Reader(mapside_request(), terms, true);
  }
  [[nodiscard]] Request mapside_request() {
    if (!request_) detail::fail<std::logic_error>("mapside: an Arrow stream can be read only once");
    return std::move(*std::exchange(request_, nullptr));
  }

 private:
  std::unique_ptr<Request> request_;
  Iterator loop_;  // Keeps the latest row when a loop is left.
};

// The named columns of a stream of record batches, as from_csv takes and gives them. It takes the
// stream even if it throws, and leaves *stream marked as released.
//
// Throws std::invalid_argument if a name is missing or repeated in the stream, or if a column is of
// another kind than its type; reading throws it for a value that does not fit, and for a null whose
// type is not a std::optional. The producer's errors arrive as std::system_error, with its code and
// message.
//
// Worker threads call the stream and release its batches. A stream from Python takes Python's lock
// for that, so a binding must let go of the lock first, or the operation hangs. With pybind11:
//
//   pybind11::gil_scoped_release unlocked;
template <class... Ts, detail::cell::Choice... Columns>
[[nodiscard]] auto from_arrow(ArrowArrayStream* stream, const Columns&... columns) {
  using Members = typename detail::cell::RowOf<detail::TypeList<Ts...>>::Members;
  if constexpr (detail::arrow::check_columns<Members, Columns...>()) {
    if (stream == nullptr || stream->release == nullptr)
      detail::fail<std::invalid_argument>("mapside: from_arrow got a null or released stream");
    detail::arrow::Held<ArrowArrayStream> taken(*stream);
    detail::cell::Selection asked = detail::cell::select(Members{}, columns...);
    auto batches = std::make_shared<detail::arrow::Batches>(std::move(taken), asked.names);
    return ArrowRows<Ts...>({std::move(batches), std::move(asked)});
  }
}

// Makes *out a stream of the rows of a result, or of any other range or input. The stream owns an
// rvalue, and a copy of an lvalue. The caller must release it, or pass it to a consumer.
//
// Pairs, tuples and plain structs become a column for each element, at any depth; optionals become
// nulls; groups and other ranges become lists. Throws std::invalid_argument unless there is one
// name for each column, in UTF-8. If it throws, *out is as it was.
template <detail::cell::Writable Rows>
void to_arrow(Rows&& rows, const std::vector<std::string>& names, ArrowArrayStream* out) {
  using Kept = std::remove_cvref_t<Rows>;
  static_assert(std::constructible_from<Kept, Rows>,
                "to_arrow's stream outlives the call, so it must own the rows: pass them with "
                "std::move");
  if constexpr (detail::arrow::check_writable<Kept>() && std::constructible_from<Kept, Rows>) {
    if (out == nullptr) detail::fail<std::invalid_argument>("mapside: to_arrow got a null stream");
    using Exporter = detail::arrow::Exporter<Kept>;
    Exporter::publish(std::make_unique<Exporter>(std::forward<Rows>(rows), names), *out);
  }
}

}  // namespace mapside
