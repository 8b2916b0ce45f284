// FormatReader: the typed front of a Pass, which is a reader (see input/elements.hpp).
//
// Rows is a batch of typed rows. It is made from the request, a decoder fills its untyped(), and
// finish(count) then gives the first row.
#pragma once

#include <cstddef>
#include <memory>

#include "../input/elements.hpp"
#include "pass.hpp"

namespace mapside::detail {

template <class Format, class Rows>
class FormatReader {
  using Decoder = typename Format::Decoder;

 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = requires { requires Format::counts_rows; };
  static constexpr bool limits_slices = LimitsSlices<Format>;

  using Request = typename Format::Request;
  using Typed = Rows;
  using Slice = typename Pass<Format>::Slice;

  FormatReader(const Request& request, const ReadTerms& terms, bool steady)
      : pass_(std::make_unique<Pass<Format>>(request, terms, steady)) {}

  [[nodiscard]] const Request& request() const noexcept { return pass_->request; }
  [[nodiscard]] std::size_t size() const noexcept { return pass_->size(); }

  Slice take(std::size_t items) {
    return detail::in_order(*this, unbounded, [&] { return pass_->take(items); });
  }

  void throw_earlier_error(std::size_t slice = unbounded) const {
    try {
      throw;
    } catch (const RowError&) {
      Rows rows(pass_->request);
      pass_->throw_earlier_error(slice, Fill{rows});
    } catch (...) {
      return;  // Only bad rows have an order.
    }
  }

  // A slice's decoders, one step at a time.
  class Steps {
   public:
    Steps(const FormatReader& reader, const Slice& slice) : reader_(reader), reading_{slice} {}

    std::size_t next(typename Pass<Format>::Step step) {
      return detail::in_order(reader_, reading_.slice.number,
                              [&] { return reader_.pass_->next(reading_, step); });
    }
    [[nodiscard]] bool have_more() const noexcept { return reading_.decoder.has_value(); }

   private:
    const FormatReader& reader_;
    typename Pass<Format>::Reading reading_;
  };

  class Runs {
   public:
    Runs(const FormatReader& reader, const Slice& slice)
        : steps_(reader, slice), rows_(reader.pass_->request) {}

    Run<const typename Rows::Row*> next() {
      const std::size_t count = steps_.next(Fill{rows_});
      return {rows_.finish(count), count, steps_.have_more()};
    }

   private:
    Steps steps_;
    Rows rows_;
  };

 private:
  struct Fill {
    std::size_t operator()(Decoder& decoder, ReportBadRow report) const {
      return decoder.next(rows.untyped(), report);
    }
    Rows& rows;
  };

  std::unique_ptr<Pass<Format>> pass_;
};

}  // namespace mapside::detail
