// BufferedSource: the records of an input of unknown length, kept so that they can be cut into
// slices.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/array.hpp"
#include "../base/crew.hpp"
#include "../base/sizes.hpp"
#include "../input/access.hpp"
#include "slices.hpp"

namespace mapside::detail {

// An item is one of the source's records, or whatever the source calls one.
template <class K, class V, bool CountsRecords>
class BufferedSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = CountsRecords;

  struct Slice {
    std::size_t first;
    std::size_t items;
  };

  template <class Source>
  BufferedSource(Source& source, const Control& control) : control_(&control) {
    item_ends_.push_back(0);
    detail::read_all(source, *this);
  }

  template <class Q, class Value>
  void add(Q&& key, Value&& value) {
    K stored = detail::own<K>(std::forward<Q>(key));
    records_.push_back({std::move(stored), detail::own<V>(std::forward<Value>(value))});
    control_->check_cancelled();
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    return detail::add_each(*this, std::move(at), count, access);
  }

  void end_items(std::size_t /*items*/) { item_ends_.push_back(records_.size()); }

  [[nodiscard]] std::size_t size() const noexcept {
    return CountsRecords ? records_.size() : item_ends_.size() - 1;
  }

  Slice take(std::size_t items) noexcept {
    items = detail::smaller(items, size() - next_);
    return {std::exchange(next_, next_ + items), items};
  }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    const auto start = [&](std::size_t item) { return CountsRecords ? item : item_ends_[item]; };
    sink.add_run(records_.begin() + start(slice.first),
                 start(slice.first + slice.items) - start(slice.first), PairAccess<K, true>{});
    if constexpr (!CountsRecords) sink.end_items(slice.items);
  }

 private:
  const Control* control_;
  Array<std::pair<K, V>> records_;
  Array<std::size_t> item_ends_;
  std::size_t next_ = 0;
};

}  // namespace mapside::detail
