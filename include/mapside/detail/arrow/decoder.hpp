// Decoding pieces of Arrow batches, for a stream and for a Parquet file.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "../cells/typed_rows.hpp"
#include "../decode/row_error.hpp"
#include "../meta/function_ref.hpp"
#include "batches.hpp"
#include "column.hpp"

namespace mapside::detail::arrow {

// Up to run_length rows of a piece. With none, only the types are checked.
struct RowSpan {
  const std::vector<Column>& columns;
  const Piece& piece;
  std::size_t count;
};

// See cells/typed_rows.hpp.
struct Cells {
  using Convert = void (*)(const Column&, const RowSpan&, const cell::Target&);

  static constexpr std::size_t batch_rows = run_length;
  template <class T>
  static constexpr bool reads = cell::Value<T>;

  template <class T>
  static void convert(const Column& column, const RowSpan& rows, const cell::Target& target) {
    column.require<cell::ValueOf<T>>();
    if (rows.count != 0) column.read<T>(**rows.piece.batch, rows.piece.first, rows.count, target);
  }

  static void convert_parsed(const Column& column, const RowSpan& rows,
                             const cell::Target& target) {
    std::vector<std::optional<std::string_view>> texts(rows.count);
    convert<std::optional<std::string_view>>(column, rows, cell::Target::of(texts.data()));
    for (std::size_t row = 0; row < rows.count; ++row) {
      char* const cell = target.from(row).cells;
      if (!texts[row]) {
        target.parser->set_null == nullptr ? column.refuse_null() : target.parser->set_null(cell);
      } else if (const Problem problem = (*target.parser)(*texts[row], cell, *target.message)) {
        throw BadValue(column.name(), "has " + shown(*texts[row]) + ", which " + problem);
      }
    }
  }
};

inline void fill(const cell::Batch<Cells>& batch, const RowSpan& rows) {
  for (const auto& filler : batch) filler.convert(rows.columns[filler.asked], rows, filler.target);
}

// The base of a Decoder (see decode/pass.hpp). Derived has columns(), next_piece(), which gives one
// with no rows at the end, on_bad_value(error, row, report), which may return to skip the row, and
// guarded(work), which may reword what that throws.
template <class Derived>
class PieceDecoder {
 public:
  [[nodiscard]] bool is_done() const noexcept { return done_; }

  std::size_t next(const cell::Batch<Cells>& batch, ReportBadRow report) {
    return decode([&](const RowSpan& rows) { arrow::fill(batch, rows); }, report);
  }

  // As next. A run in which use(rows) meets a BadValue is tried again row by row.
  std::size_t decode(FunctionRef<void(const RowSpan&)> use, ReportBadRow report) {
    return static_cast<Derived&>(*this).guarded([&] { return step(use, report); });
  }

 private:
  std::size_t step(FunctionRef<void(const RowSpan&)> use, ReportBadRow report) {
    auto& self = static_cast<Derived&>(*this);
    if (left_.count == 0) {
      left_ = {};
      left_ = self.next_piece();
      done_ = left_.count == 0;
      return 0;
    }
    const std::size_t count = singly_ != 0 ? 1 : smaller(left_.count, run_length);
    bool good = true;
    try {
      use({self.columns(), left_, count});
    } catch (const BadValue& error) {
      if (count != 1) {
        singly_ = count;
        return 0;
      }
      self.on_bad_value(error, rows_, report);
      good = false;
    }
    if (singly_ != 0) --singly_;
    rows_ += count;
    left_.first += count;
    left_.count -= count;
    return good ? count : 0;
  }

  Piece left_;
  std::size_t singly_ = 0;
  std::uint64_t rows_ = 0;  // So far.
  bool done_ = false;
};

// The Format (see decode/pass.hpp) of from_arrow.
class StreamFormat {
 public:
  struct Request {
    std::shared_ptr<Batches> batches;
    cell::Selection columns;
    bool coded = false;  // The first column's dictionaries are to be noted.
  };
  using Split = Piece;

  static constexpr bool counts_rows = true;

  StreamFormat(const Request& request, const ReadTerms& /*terms*/, bool /*steady*/) noexcept
      : request_(request) {}

  static std::size_t size() noexcept { return unbounded; }
  Splits<Piece> take(std::size_t rows) { return request_.batches->take(rows, request_.coded); }

  class Decoder : public PieceDecoder<Decoder> {
   public:
    Decoder(const StreamFormat& format, Piece piece, bool /*again*/) noexcept
        : batches_(*format.request_.batches), piece_(std::move(piece)) {}

    [[nodiscard]] const std::vector<Column>& columns() const noexcept { return batches_.columns(); }
    Piece next_piece() noexcept { return std::exchange(piece_, {}); }
    static std::size_t guarded(FunctionRef<std::size_t()> work) { return work(); }
    [[noreturn]] static void on_bad_value(const BadValue& error, std::uint64_t /*row*/,
                                          ReportBadRow /*report*/) {
      throw error;
    }

   private:
    const Batches& batches_;
    Piece piece_;
  };

 private:
  const Request& request_;
};

template <class Row>
using TypedRows = cell::TypedRows<Cells, Row>;

// Whether the members of a row can be read from the columns.
template <class Members, class... Choices>
consteval bool check_columns() {
  constexpr bool named = (cell::ByName<Choices> && ...);
  static_assert(named, "from_arrow and from_parquet take their columns by name");
  constexpr cell::Fit fit = cell::fit_of<Cells, Choices...>(Members{});
  static_assert(fit != cell::Fit::unreadable,
                "from_arrow and from_parquet read a column as bool, a number, a Decimal, "
                "std::string_view, std::string, std::vector<std::byte>, a std::chrono date, time "
                "point or duration, or a std::optional of one of these; or a row as one plain "
                "struct of them");
  return named && fit == cell::Fit::fits;
}

}  // namespace mapside::detail::arrow
