// Reading a source to its end: on the calling thread, or on all workers with no shuffle.
//
// Only the source says that the input has ended, by giving nothing when it is asked for something.
// Every reader keeps a Tally, and checks it before its operation returns.
#pragma once

#include <cstddef>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../input/elements.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/crew.hpp"

namespace mapside::detail {

class Tally {
 public:
  // `size` is the source's, or unbounded.
  explicit Tally(std::size_t size) noexcept : size_(size) {}

  void count(std::size_t asked, std::size_t given) noexcept {
    taken_ += given;
    ended_ = asked != 0 && given == 0;
  }

  [[nodiscard]] bool ended() const noexcept { return ended_; }

  void check() const {
    if (!ended_ || (size_ != unbounded && taken_ < size_))
      fail<std::logic_error>("mapside: internal error: an input was not read to its end");
  }

 private:
  std::size_t size_;
  std::size_t taken_ = 0;
  bool ended_ = false;
};

// Takes a slice of at most so many items, tells the callback how many it got, and then reads it.
// Calls must be ordered up to that callback, and may be concurrent after it.
using ReadSlice = FunctionRef<void(std::size_t most, FunctionRef<void(std::size_t)> taken)>;

template <class Source, class Sink>
auto slice_reader(Source& source, Sink& sink) {
  return [&](std::size_t most, FunctionRef<void(std::size_t)> taken) {
    auto slice = source.take(most);
    taken(slice.items);
    if (slice.items != 0) source.read(slice, sink);
  };
}

// A sink that calls take(key, value) for each record, and on_items(n) as items end.
template <class Take, class OnItems>
struct EachRecord {
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    take(std::forward<Q>(key), std::forward<Value>(value));
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    for (; count != 0; --count, ++at) {
      auto&& element = *at;
      auto&& key = access.key(element);
      take(std::forward<decltype(key)>(key), access.value(element));
    }
    return at;
  }

  void end_items(std::size_t items) { on_items(items); }

  Take take;
  OnItems on_items;
};

template <class Take, class OnItems>
EachRecord(Take, OnItems) -> EachRecord<Take, OnItems>;

// Feeds every record to the sink, on this thread. Items that are not records go one by one.
template <class Source, class Sink>
void read_all(Source& source, Sink& sink) {
  constexpr std::size_t most = Source::counts_records ? unbounded : 1;
  Tally tally(source.size());
  while (!tally.ended())
    detail::slice_reader(source, sink)(most, [&](std::size_t items) { tally.count(most, items); });
  tally.check();
}

// What untyped code knows of a source.
struct SourceSize {
  template <class Source>
  static SourceSize of(const Source& source) {
    return {source.size(), Source::counts_records, Source::serial, LimitsSlices<Source>};
  }

  // Reading and combining a record costs about half as much as shuffling it.
  [[nodiscard]] std::size_t useful_threads() const noexcept {
    if (serial) return 1;
    return smaller(
        counts_records && items != unbounded ? items / (2 * tuning.records_per_thread) : items,
        1024);
  }

  // For Progress.
  [[nodiscard]] std::size_t known_items() const noexcept { return items == unbounded ? 0 : items; }

  std::size_t items = unbounded;
  bool counts_records = true;
  bool serial = true;
  bool limits_slices = false;
};

// A phase on this thread that calls take(key, value) for each record. Where items are not records,
// end_item() follows each.
template <class Source, class Take>
void read_alone(
    Source& source, const Control& control, const Take& take,
    FunctionRef<void()> end_item = [] {}) {
  detail::run_alone(control, Progress::Phase::map, SourceSize::of(source).known_items(),
                    [&](Pace& pace) {
                      EachRecord sink{[&](auto&& key, auto&& value) {
                                        take(std::forward<decltype(key)>(key),
                                             std::forward<decltype(value)>(value));
                                        pace.step(Source::counts_records ? 1 : 0);
                                      },
                                      [&](std::size_t items) {
                                        if (items != 0) end_item();
                                        pace.advance(items);
                                      }};
                      detail::read_all(source, sink);
                    });
}

// Hands a source's slices to the workers that ask, and numbers them in input order.
class SliceDealer : Pinned {
 public:
  SliceDealer(const SourceSize& source, std::size_t threads) noexcept
      : tally_(source.items),
        most_(source.counts_records ? bounded(source.items / threads / 8, 1, 16 * tuning.window)
              : source.items == unbounded ? 16
                                          : source.items / threads / 32 + 1) {}

  // Calls begin(number) before it reads each slice that this worker gets.
  MAPSIDE_UNTYPED void deal(Worker worker, ReadSlice read, FunctionRef<void(std::size_t)> begin) {
    for (;;) {
      worker.advance();
      std::unique_lock held(mutex_);
      // The flag stays set if taking throws.
      if (tally_.ended() || std::exchange(taking_, true)) return;
      read(most_, [&](std::size_t items) {
        tally_.count(most_, items);
        const std::size_t number = dealt_++;
        taking_ = false;
        held.unlock();
        if (items != 0) begin(number);
      });
    }
  }

  // Once all workers have returned.
  void check() const { tally_.check(); }

 private:
  Tally tally_;
  std::size_t most_;
  std::mutex mutex_;
  std::size_t dealt_ = 0;
  bool taking_ = false;
};

}  // namespace mapside::detail
