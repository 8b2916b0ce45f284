// Elements: how a range is cut into slices that workers read side by side.
//
// An item is the unit of cutting: an element, or a block of them. A reader has
//
//   serial           only the calling thread may read, and it takes one slice for everything
//   counts_elements  an item is one element
//   limits_slices    optional. If size() is unknown, no slice is too much for one worker's share,
//                    however many items are asked for
//   size()           the number of items, or unbounded if that is not known in advance
//   take(n)          the next Slice: at most n items, fewer if more would hold much memory. Its
//                    member `items` is 0 only at the end. Calls are ordered, on any thread
//   Runs(reader, slice)  decodes a slice. Its next() gives a Run, which lasts until the next call.
//                    Different slices are read concurrently, each once
//   read(slice, f)   instead of Runs, if the elements are there already: as read_slice
//   read_each(slice, f)  instead of either, if serial: calls f(element)
//   throw_earlier_error()  optional. Called while handling an exception from input that follows all
//                    the slices taken so far. It throws if an error in one of those comes first
//
// A range with a way of its own returns such a reader from a member mapside_elements(terms).
#pragma once

#include <atomic>
#include <cstddef>
#include <iterator>
#include <ranges>
#include <type_traits>

#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// What an operation asks of the readers of its input.
struct ReadTerms {
  const std::atomic<bool>* cancel = nullptr;  // For long work that gives a sink nothing.
  std::size_t longest_record = unbounded;     // The bytes of a line or row that a worker may hold.
  std::size_t block = tuning.window;          // The elements that a filter tests for each item.
};

// An empty one is the end, unless the reader has `paused` among text that gives no elements.
template <class Iterator>
struct Run {
  Iterator first{};
  std::size_t count = 0;
  bool paused = false;
};

// Calls visit(iterator, count), which returns the iterator past those elements, for each run.
template <class Reader, class Visit>
void read_slice(const Reader& reader, typename Reader::Slice& slice, const Visit& visit) {
  if constexpr (requires { typename Reader::Runs; }) {
    typename Reader::Runs runs(reader, slice);
    for (auto run = runs.next(); run.count != 0 || run.paused; run = runs.next())
      visit(run.first, run.count);
  } else {
    reader.read(slice, visit);
  }
}

template <std::ranges::forward_range Range>
class MultiPassElements {
  using Iterator = std::ranges::iterator_t<Range>;

 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = true;

  struct Slice {
    Iterator first;
    std::size_t items;
  };

  explicit MultiPassElements(Range& range)
      : size_(static_cast<std::size_t>(std::ranges::distance(range))),
        left_(size_),
        next_(std::ranges::begin(range)) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  Slice take(std::size_t items) {
    Slice slice{next_, smaller(items, left_)};
    left_ -= slice.items;
    if (left_ != 0)
      std::ranges::advance(next_, static_cast<std::iter_difference_t<Iterator>>(slice.items));
    return slice;
  }

  template <class Visit>
  static void read(Slice& slice, const Visit& visit) {
    visit(slice.first, slice.items);
  }

 private:
  std::size_t size_;
  std::size_t left_;
  Iterator next_;
};

template <std::ranges::input_range Range>
class SinglePassElements {
 public:
  static constexpr bool serial = true;
  static constexpr bool counts_elements = true;

  struct Slice {
    std::size_t items;
  };

  explicit SinglePassElements(Range& range) noexcept : range_(detail::address_of(range)) {}

  static std::size_t size() noexcept { return unbounded; }
  Slice take(std::size_t /*items*/) noexcept { return {std::exchange(left_, 0)}; }

  template <class Visit>
  void read_each(Slice& /*slice*/, const Visit& visit) const {
    auto at = std::ranges::begin(*range_);
    for (const auto end = std::ranges::end(*range_); at != end; ++at) visit(*at);
  }

 private:
  Range* range_;
  std::size_t left_ = unbounded;
};

template <class Reader>
concept LimitsSlices = requires { requires Reader::limits_slices; };

template <class Reader>
void throw_earlier_error_of(const Reader& reader) {
  if constexpr (requires { reader.throw_earlier_error(); }) reader.throw_earlier_error();
}

// Runs one of the reader's steps. If it throws, an error before `position` goes first, since other
// workers may not yet have reached that.
template <class Reader, class Step>
auto in_order(const Reader& reader, std::size_t position, const Step& step) {
  try {
    return step();
  } catch (...) {
    reader.throw_earlier_error(position);
    throw;
  }
}

template <class Range>
auto elements_of(Range& range, [[maybe_unused]] const ReadTerms& terms) {
  if constexpr (requires { range.mapside_elements(terms); }) {
    return range.mapside_elements(terms);
  } else if constexpr (std::ranges::forward_range<Range>) {
    return MultiPassElements<Range>(range);
  } else {
    return SinglePassElements<Range>(range);
  }
}

template <class Range>
using ElementsOf = decltype(detail::elements_of(std::declval<Range&>(), {}));

}  // namespace mapside::detail
