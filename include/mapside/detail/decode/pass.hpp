// Pass: one reading of some files, cut into slices for any number of workers. A Format has
//
//   Format(request, terms, steady)  lists the files. If `steady`, where a pipe is cut does not
//                          depend on how its bytes arrive
//   size(), take(n)        as a reader's (see input/elements.hpp), but take gives Splits
//   counts_rows, limits_slices   optional, and as a reader's
//   Split                  a part of a file that can be decoded without the others
//   Decoder(format, split, again)   `again` says that another decoder may have the same split
//     is_done()
//     next(batch, report)  reads a little further, and returns how many rows that has put in the
//                          batch: perhaps none. Their views last until the next call
//
// The error that a Pass throws is the first bad row's: a worker that meets one first goes through
// the earlier slices that are still unfinished.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "../base/lifetime.hpp"
#include "../input/elements.hpp"
#include "../workers/place.hpp"
#include "row_error.hpp"

namespace mapside::detail {

template <class Split>
struct Splits {
  std::size_t items = 0;
  std::vector<Split> each = {};
  std::size_t number = 0;  // Among the slices of its Pass.
};

template <class Format>
class Pass : Pinned {
 public:
  using Request = typename Format::Request;
  using Slice = Splits<typename Format::Split>;
  using Decoder = typename Format::Decoder;
  // Calls the decoder's next.
  using Step = FunctionRef<std::size_t(Decoder&, ReportBadRow)>;

  Pass(Request its_request, const ReadTerms& terms, bool steady)
      : request(std::move(its_request)), format_(request, terms, steady), cancel_(terms.cancel) {
    if constexpr (requires { request.format.on_bad_row; }) {
      if (request.format.on_bad_row) on_bad_row_ = &request.format.on_bad_row;
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return format_.size(); }

  Slice take(std::size_t items) {
    Slice slice = format_.take(items);
    slice.number = taken_++;
    const std::lock_guard lock(mutex_);
    unfinished_.push_back(slice);
    return slice;
  }

  // How far one slice has been read.
  struct Reading {
    const Slice& slice;
    std::size_t next_split = 0;
    std::optional<Decoder> decoder = {};
  };

  // `reading` is left with no decoder only at the end of the slice.
  std::size_t next(Reading& reading, Step step) {
    if (reading.decoder && !reading.decoder->is_done()) {
      return step(*reading.decoder, [&](const RowError& error) {
        if (on_bad_row_ == nullptr) throw error;
        const std::lock_guard lock(telling_);
        (*on_bad_row_)(error);
      });
    }
    reading.decoder.reset();
    if (reading.next_split != reading.slice.each.size()) {
      reading.decoder.emplace(format_, reading.slice.each[reading.next_split++], false);
    } else {
      const std::lock_guard lock(mutex_);
      std::erase_if(unfinished_,
                    [&](const Slice& slice) { return slice.number == reading.slice.number; });
    }
    return 0;
  }

  // Returns if the slices before this number have no error.
  void throw_earlier_error(std::size_t number, Step step) {
    std::unique_lock lock(mutex_);
    const std::vector<Slice> unfinished = unfinished_;
    lock.unlock();
    const auto report = [&](const RowError& error) {
      if (on_bad_row_ == nullptr) throw error;
    };
    for (const Slice& slice : unfinished) {
      if (slice.number >= number) return;
      for (const auto& split : slice.each) {
        for (Decoder decoder(format_, split, true); !decoder.is_done(); check_cancelled(cancel_))
          step(decoder, report);
      }
    }
  }

  const Request request;

 private:
  Format format_;
  const std::atomic<bool>* cancel_;
  const OnBadRow* on_bad_row_ = nullptr;
  std::size_t taken_ = 0;
  std::mutex mutex_;
  std::vector<Slice> unfinished_;
  std::mutex telling_;
};

}  // namespace mapside::detail
