// Sources: every kind of input behind one interface.
//
//   serial, limits_slices, size(), Slice, take(n)   as in elements.hpp
//   counts_records                   an item is one record
//   read(slice, sink)                feeds the slice's records to the sink, in order
//
// A sink has add(key, value), add_run(iterator, count, access), which returns the iterator past the
// run, and end_items(n), which a source that does not count records calls as it finishes items.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <type_traits>
#include <utility>

#include "access.hpp"
#include "elements.hpp"
#include "emitter.hpp"

namespace mapside::detail {

template <class Access>
struct RecordFeed {
  static constexpr bool counts_records = true;

  template <class Iterator, class Sink>
  Iterator run(Iterator at, std::size_t count, Sink& sink) const {
    return sink.add_run(at, count, access);
  }

  template <class Element, class Sink>
  void one(Element&& element, Sink& sink) const {
    sink.add(access.key(element), access.value(element));
  }

  Access access;
};

template <class K, class V, class Stored, class F>
struct ChunkFeed {
  static constexpr bool counts_records = false;

  template <class Iterator, class Sink>
  Iterator run(Iterator at, std::size_t count, Sink& sink) const {
    Outlet<Sink> outlet(sink);
    for (; count != 0; --count, ++at) expand(*at, outlet);
    return at;
  }

  template <class Chunk, class Sink>
  void one(Chunk&& chunk, Sink& sink) const {
    Outlet<Sink> outlet(sink);
    expand(chunk, outlet);
  }

  template <class Chunk, class Sink>
  MAPSIDE_ALWAYS_INLINE void expand(Chunk&& chunk, Outlet<Sink>& outlet) const {
    Emitter<K, V, Stored, Sink> emit(outlet);
    std::invoke(*emit_chunk, chunk, emit);
    outlet.throw_if_closed();
  }

  const F* emit_chunk;
};

// A copy of such a source reads the same records again. One that cannot do that is move-only.
template <class Source>
concept Rereadable = !Source::serial && std::is_copy_constructible_v<Source>;

template <class Elements, class Feed>
class RangeSource {
 public:
  static constexpr bool serial = Elements::serial;
  static constexpr bool counts_records = Elements::counts_elements && Feed::counts_records;
  static constexpr bool limits_slices = LimitsSlices<Elements>;
  using Slice = typename Elements::Slice;

  RangeSource(Elements elements, Feed feed) : elements_(std::move(elements)), feed_(feed) {}

  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  Slice take(std::size_t items) { return elements_.take(items); }
  void throw_earlier_error() const { detail::throw_earlier_error_of(elements_); }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    if constexpr (serial) {
      elements_.read_each(slice, [&](auto&& element) {
        feed_.one(element, sink);
        if constexpr (!counts_records) sink.end_items(1);
      });
    } else if constexpr (Elements::counts_elements && !counts_records) {
      detail::read_slice(elements_, slice, [&](auto at, std::size_t count) {
        for (; count != 0; --count, ++at) {
          feed_.one(*at, sink);
          sink.end_items(1);
        }
        return at;
      });
    } else {
      const std::size_t items = slice.items;
      detail::read_slice(elements_, slice, [&](auto at, std::size_t count) {
        // A filter that lets nothing through must still notice a cancellation.
        if constexpr (!counts_records) {
          if (count == 0) sink.end_items(0);
        }
        return feed_.run(std::move(at), count, sink);
      });
      if constexpr (!counts_records) sink.end_items(items);
    }
  }

 private:
  Elements elements_;
  Feed feed_;
};

}  // namespace mapside::detail
