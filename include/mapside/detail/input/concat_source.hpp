// ConcatSource: several sources, one after another.
//
// The engine cuts an input by items, which it takes to be of like weight. So unless every part
// counts records, an item here is a run of a part's own: a few thousand of its records, or enough
// of its other items that a very long part does not crowd a short one into a single task.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "elements.hpp"

namespace mapside::detail {

// Passes records on, and keeps a part's count of items from the sink.
template <class Sink>
struct RecordsOnly {
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    sink.add(std::forward<Q>(key), std::forward<Value>(value));
  }
  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    return sink.add_run(std::move(at), count, access);
  }
  // The sink still gets its chance to notice a cancellation.
  void end_items(std::size_t /*items*/) { sink.end_items(0); }

  Sink& sink;
};

// A serial source feeds its sink one record at a time.
template <class Sink>
struct OneByOne {
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    sink.add(std::forward<Q>(key), std::forward<Value>(value));
  }
  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    for (; count != 0; --count, ++at) {
      auto&& element = *at;
      sink.add(access.key(element), access.value(element));
    }
    return at;
  }
  void end_items(std::size_t items) { sink.end_items(items); }

  Sink& sink;
};

template <class... Parts>
class ConcatSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = (Parts::counts_records && ...);

  struct Slice {
    std::tuple<std::optional<typename Parts::Slice>...> parts;
    std::size_t items = 0;
  };

  explicit ConcatSource(Parts... parts)
      : cursors_{cursor_of(parts)...}, parts_(std::move(parts)...) {
    for (const Cursor& cursor : cursors_)
      size_ = size_ == unbounded || cursor.left == unbounded ? unbounded : size_ + cursor.items();
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  Slice take(std::size_t items) {
    Slice slice;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      static_cast<void>((take_from<I>(slice, items) && ...));
    }(std::index_sequence_for<Parts...>{});
    return slice;
  }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::in_order(*this, I,
                        [&] { read_part(std::get<I>(parts_), std::get<I>(slice.parts), sink); }),
       ...);
    }(std::index_sequence_for<Parts...>{});
    if constexpr (!counts_records) sink.end_items(slice.items);
  }

  void throw_earlier_error(std::size_t parts = sizeof...(Parts)) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((I < parts ? detail::throw_earlier_error_of(std::get<I>(parts_)) : void()), ...);
    }(std::index_sequence_for<Parts...>{});
  }

 private:
  static constexpr std::size_t longest_run = 4096;

  // In a part's own items.
  struct Cursor {
    [[nodiscard]] std::size_t items() const noexcept { return (left + run - 1) / run; }

    std::size_t left;
    std::size_t run;
  };

  template <class Part>
  static Cursor cursor_of(const Part& part) {
    const std::size_t size = part.size();
    if (counts_records || size == unbounded) return {size, 1};
    return {size, Part::counts_records ? longest_run : bounded(size / longest_run, 1, longest_run)};
  }

  // Returns whether the part is used up, so that the slice may go on into the next.
  template <std::size_t I>
  bool take_from(Slice& slice, std::size_t items) {
    Cursor& cursor = cursors_[I];
    if (cursor.left == 0 || slice.items == items) return cursor.left == 0;
    const std::size_t runs = detail::smaller(items - slice.items, cursor.items());
    const std::size_t wanted = detail::smaller(runs * cursor.run, cursor.left);
    auto piece = detail::in_order(*this, I, [&] { return std::get<I>(parts_).take(wanted); });
    if (piece.items == 0) {
      cursor.left = 0;
      return true;
    }
    if (cursor.left != unbounded) cursor.left -= piece.items;
    slice.items += Cursor{piece.items, cursor.run}.items();
    std::get<I>(slice.parts).emplace(std::move(piece));
    return cursor.left == 0;
  }

  template <class Part, class Sink>
  static void read_part(const Part& part, std::optional<typename Part::Slice>& piece, Sink& sink) {
    if (!piece) return;
    if constexpr (Part::counts_records) {
      part.read(*piece, sink);
    } else {
      RecordsOnly<Sink> records{sink};
      part.read(*piece, records);
    }
  }

  std::array<Cursor, sizeof...(Parts)> cursors_;
  std::tuple<Parts...> parts_;
  std::size_t size_ = 0;
};

// If only the calling thread may read one part, it reads them all.
template <class... Parts>
  requires(Parts::serial || ...)
class ConcatSource<Parts...> {
 public:
  static constexpr bool serial = true;
  static constexpr bool counts_records = (Parts::counts_records && ...);

  struct Slice {
    std::size_t items;
  };

  explicit ConcatSource(Parts... parts) : parts_(std::move(parts)...) {}

  static std::size_t size() noexcept { return unbounded; }
  Slice take(std::size_t /*items*/) noexcept { return {std::exchange(left_, 0)}; }

  template <class Sink>
  void read(Slice& /*slice*/, Sink& sink) const {
    OneByOne<Sink> records{sink};
    std::apply([&](Parts&... part) { (read_part(part, records), ...); }, parts_);
  }

 private:
  template <class Part, class Sink>
  static void read_part(Part& part, Sink& sink) {
    for (;;) {
      auto piece = part.take(Part::serial ? unbounded : 4096);
      if (piece.items == 0) return;
      part.read(piece, sink);
      if constexpr (Part::counts_records && !counts_records) sink.end_items(1);
    }
  }

  mutable std::tuple<Parts...> parts_;  // One thread reads, once.
  std::size_t left_ = unbounded;
};

}  // namespace mapside::detail
