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
#include "detail/arrow/batches.hpp"
#include "detail/arrow/coded_source.hpp"
#include "detail/arrow/exporter.hpp"
#include "detail/arrow/rows.hpp"
#include "detail/base/errors.hpp"
#include "detail/input/input_traits.hpp"

namespace mapside {

// What from_arrow returns: a move-only, single-pass range of std::tuple<Ts...>, which an operation
// reads with all its workers. A second read throws std::logic_error.
//
// A std::string_view in a row lasts until the next row. Whatever is left of the stream is released
// when the operation that reads it ends, or else when this range is destroyed.
template <class... Ts>
class ArrowRows {
  using Iterator = detail::RunIterator<detail::arrow::RowRuns<Ts...>, const std::tuple<Ts...>&>;

 public:
  explicit ArrowRows(std::unique_ptr<detail::arrow::Batches> batches) noexcept
      : batches_(std::move(batches)) {}

  [[nodiscard]] Iterator begin() { return loop_ = Iterator(std::in_place, mapside_elements({})); }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

  // For the engine.
  [[nodiscard]] detail::arrow::Elements<Ts...> mapside_elements(
      const detail::ReadTerms& /*terms*/) {
    return detail::arrow::Elements<Ts...>(mapside_take_batches());
  }
  [[nodiscard]] std::unique_ptr<detail::arrow::Batches> mapside_take_batches() {
    if (!batches_) detail::fail<std::logic_error>("mapside: an Arrow stream can be read only once");
    return std::move(batches_);
  }

 private:
  std::unique_ptr<detail::arrow::Batches> batches_;
  Iterator loop_;  // Keeps the latest row when a loop is left.
};

namespace detail {

template <class In, class T, class V>
  requires cell::Text<cell::ValueOf<T>>
struct InputTraits<In, ArrowRows<T, V>> {
  using Key = T;
  using Value = V;
  using Keys = Provenance<EndingOf<In>>;
  using Values = Keys;

  template <class K>
  static auto source(In& input, Checked /*proof*/) {
    return arrow::CodedSource<T, V, K>(input.mapside_take_batches());
  }
};

}  // namespace detail

// The named columns of a stream of record batches, read as Ts. It takes the stream even if it
// throws, and leaves *stream marked as released.
//
// Throws std::invalid_argument if a name is missing or repeated in the stream, or if a column does
// not convert exactly; reading throws it for a null whose type is not a std::optional, and
// for a decimal that its Decimal cannot hold. The producer's errors arrive as std::system_error,
// with its code and message.
//
// Worker threads call the stream and release its batches. A stream from Python takes Python's lock
// for that, so a binding must let go of the lock first, or the operation hangs. With pybind11:
//
//   pybind11::gil_scoped_release unlocked;
template <class... Ts, std::convertible_to<std::string_view>... Names>
[[nodiscard]] auto from_arrow(ArrowArrayStream* stream, const Names&... names) {
  constexpr bool named = sizeof...(Ts) != 0 && sizeof...(Ts) == sizeof...(Names);
  static_assert(named, "from_arrow needs one type and one name for each column");
  constexpr bool readable = (detail::arrow::Leaf<detail::cell::ValueOf<Ts>> && ...);
  static_assert(readable,
                "from_arrow reads a column as bool, a number, a Decimal, std::string_view, "
                "std::string, std::vector<std::byte>, a std::chrono date, a time point or "
                "duration in s, ms, us or ns, or a std::optional of one of these");
  if constexpr (named && readable) {
    if (stream == nullptr || stream->release == nullptr)
      detail::fail<std::invalid_argument>("mapside: from_arrow got a null or released stream");
    detail::arrow::Held<ArrowArrayStream> taken(*stream);
    auto batches = std::make_unique<detail::arrow::Batches>(std::move(taken));
    (batches->template select<Ts>(names), ...);
    return ArrowRows<Ts...>(std::move(batches));
  }
}

// Makes *out a stream of the rows of a result, or of any other range. The stream owns an rvalue
// range, and a copy of an lvalue one. The caller must release it, or pass it to a consumer.
//
// Pairs, tuples and plain structs become a column for each element, at any depth; optionals become
// nulls; groups and other ranges become lists. Throws std::invalid_argument unless there is one
// name for each column, in UTF-8. If it throws, *out is as it was.
template <std::ranges::input_range Rows>
void to_arrow(Rows&& rows, const std::vector<std::string>& names, ArrowArrayStream* out) {
  using Kept = std::remove_cvref_t<Rows>;
  using Columns = detail::cell::ColumnsOf<std::ranges::range_value_t<Rows>>;
  constexpr bool writable = Columns::template all<detail::arrow::Writable>;
  static_assert(writable,
                "to_arrow writes the types that from_arrow reads, enums, and optionals, pairs, "
                "tuples, plain structs and ranges of these: convert others with map_values");
  static_assert(std::constructible_from<Kept, Rows>,
                "to_arrow's stream outlives the call, so it must own the rows: pass them with "
                "std::move");
  if constexpr (writable && std::constructible_from<Kept, Rows>) {
    if (out == nullptr) detail::fail<std::invalid_argument>("mapside: to_arrow got a null stream");
    if (names.size() != Columns::count) {
      detail::fail<std::invalid_argument>(
          "mapside: to_arrow got {} names, but the rows have {} columns",
          {names.size(), Columns::count});
    }
    using Exporter = detail::arrow::Exporter<Kept>;
    Exporter::publish(std::make_unique<Exporter>(std::forward<Rows>(rows), names), *out);
  }
}

}  // namespace mapside
