// Reading a source on all threads, for work that needs no shuffle.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "backend.hpp"

namespace mapside::detail {

// add_run for a sink that takes its records one by one.
template <class Sink, class Iterator, class Access>
MAPSIDE_ALWAYS_INLINE inline Iterator add_each(Sink& sink, Iterator at, std::size_t count,
                                               const Access& access) {
  for (; count != 0; --count, ++at) {
    auto&& element = *at;
    sink.add(access.key(element), access.value(element));
  }
  return at;
}

// Feeds every record to the sink, on this thread. Items that are not records go one by one.
template <class Source, class Sink>
void read_all(Source& source, Sink& sink) {
  for (;;) {
    auto slice = source.take(Source::counts_records ? unbounded : 1);
    if (slice.items == 0) return;
    source.read(slice, sink);
  }
}

template <class Source>
std::size_t useful_threads(const Source& source) {
  if (Source::serial) return 1;
  return detail::smaller(Source::counts_records && source.size() != unbounded
                             ? source.size() / records_per_thread
                             : source.size(),
                         1024);
}

// Hands a source's slices to the workers that ask, and numbers them in input order.
template <class Source>
class SliceDealer : Pinned {
 public:
  SliceDealer(Source& source, std::size_t threads)
      : source_(detail::address_of(source)),
        items_(Source::counts_records       ? detail::bounded(source.size() / threads / 8, 1, 65536)
               : source.size() == unbounded ? 16
                                            : source.size() / threads / 32 + 1) {}

  // Calls begin(number) and then feeds the sink, for each slice that this worker gets.
  template <class Sink, class Begin>
  void deal(Worker worker, Sink& sink, const Begin& begin) {
    for (;;) {
      worker.advance();
      std::unique_lock held(mutex_);
      if (exhausted_) return;
      // Stays set if taking throws.
      exhausted_ = true;
      auto slice = source_->take(items_);
      const std::size_t number = dealt_++;
      if (slice.items == 0) return;
      exhausted_ = false;
      held.unlock();
      begin(number);
      source_->read(slice, sink);
    }
  }

 private:
  Source* source_;
  std::size_t items_;
  std::mutex mutex_;
  std::size_t dealt_ = 0;
  bool exhausted_ = false;
};

}  // namespace mapside::detail
