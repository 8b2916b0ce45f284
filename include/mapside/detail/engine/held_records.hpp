// HeldRecords: a source's records, read on the calling thread and kept. It is a Source again, whose
// items are those of the first.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/sizes.hpp"
#include "../input/access.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/crew.hpp"
#include "reading.hpp"

namespace mapside::detail {

template <class K, class V, bool CountsRecords = true>
class HeldRecords {
 public:
  using Record = std::pair<K, V>;

  static constexpr bool serial = false;
  static constexpr bool counts_records = CountsRecords;

  struct Slice {
    std::size_t first;
    std::size_t items;
  };

  // on_record(record) may throw to refuse it, and then no room is made ahead of the records.
  template <class Source, class OnRecord = Identity>
  HeldRecords(Source& source, const Control& control, const OnRecord& on_record = {})
      : records(Source::counts_records && std::same_as<OnRecord, Identity>
                    ? SourceSize::of(source).known_items()
                    : 0,
                control.memory) {
    const auto keep = [&](auto&& key, auto&& value) {
      // The key is owned first, since it may be a view into the value.
      K stored = detail::own<K>(std::forward<decltype(key)>(key));
      on_record(records.push_back(
          Record(std::move(stored), detail::own<V>(std::forward<decltype(value)>(value)))));
    };
    const auto end_item = [&] {
      if (!CountsRecords) item_ends_.push_back(records.size());
    };
    end_item();
    detail::read_alone(source, control, keep, end_item);
  }

  [[nodiscard]] std::size_t size() const noexcept {
    return CountsRecords ? records.size() : item_ends_.size() - 1;
  }

  Slice take(std::size_t items) noexcept {
    items = detail::smaller(items, size() - next_);
    return {std::exchange(next_, next_ + items), items};
  }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    const auto start = [&](std::size_t item) { return CountsRecords ? item : item_ends_[item]; };
    sink.add_run(records.begin() + start(slice.first),
                 start(slice.first + slice.items) - start(slice.first), PairAccess<K, true>{});
    if constexpr (!CountsRecords) sink.end_items(slice.items);
  }

  Array<Record> records;

 private:
  Array<std::size_t> item_ends_;
  std::size_t next_ = 0;
};

}  // namespace mapside::detail
