// SortPlan: how the records of one lane are put in order, stably.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../engine/dense_range.hpp"
#include "../keys/key_order.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "radix_sort.hpp"
#include "sorter.hpp"

namespace mapside::detail {

// Keys that a number puts in their natural order: wholly, or for text by its first bytes.
template <class K, class Order>
concept RadixOrdered = natural_direction<Order, K> != 0 && !Customised<K> &&
                       ((std::is_integral_v<K> && sizeof(K) <= 8) || std::same_as<K, double> ||
                        std::same_as<K, float> || std::same_as<K, std::string>);

// Text is numbered from byte `skipped` on.
template <class K>
MAPSIDE_ALWAYS_INLINE inline std::uint64_t ascending_number(
    const K& key, [[maybe_unused]] std::size_t skipped = 0) noexcept {
  if constexpr (std::is_integral_v<K>) {
    return detail::ordinal_of(key);
  } else if constexpr (std::is_floating_point_v<K>) {
    if (key != key) return ~std::uint64_t{0};
    const auto bits = std::bit_cast<std::uint64_t>(key == 0 ? 0.0 : static_cast<double>(key));
    return bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63;
  } else {
    std::uint64_t number = 0;
    for (std::size_t i = skipped; i < skipped + 8; ++i)
      number = number << 8 | (i < key.size() ? static_cast<unsigned char>(key[i]) : 0U);
    return number;
  }
}

template <class K, class V, class Order>
struct SortPlan {
  using Key = K;
  using Combiner = void;
  using Output = V;
  using Record = std::pair<K, V>;
  template <class B>
  using Reducer = Sorter<B, SortPlan>;
  static constexpr bool hashes = false;
  static constexpr bool may_be_costly = false;

  static constexpr bool sorts_records = std::is_trivially_copy_constructible_v<Record> &&
                                        std::is_trivially_destructible_v<Record> &&
                                        std::is_copy_assignable_v<Record> && sizeof(Record) <= 32;

  struct Handle {
    std::uint64_t number;
    Record* record;
  };
  using Sorted = std::conditional_t<sorts_records, Record, Handle>;

  template <class T>
  using Vector = std::vector<T, PageAllocator<T>>;

  // One worker's, kept from lane to lane.
  struct Buffers {
    explicit Buffers(std::pmr::memory_resource* memory)
        : records(PageAllocator<Record>(memory)), handles(PageAllocator<Handle>(memory)) {}

    Vector<Record> records;
    Vector<Handle> handles;
    Array<Sorted> spare;
  };

  [[nodiscard]] bool before(const K& a, const K& b) const {
    return detail::key_before(*order, a, b);
  }

  // Moves the records to take(Record&) in order, and empties the buffers.
  template <class Take>
  void drain_sorted(Buffers& buffers, Worker worker, const Take& take) const {
    std::size_t taken = 0;
    const auto take_and_poll = [&](Record& record) {
      take(record);
      if (++taken % 8192 == 0) worker.advance();
    };
    if constexpr (sorts_records) {
      sort(
          buffers.records, buffers, worker,
          [](const Record& record) -> const K& { return record.first; },
          [](const Record& record) { return number_of(record.first, 0); });
      for (Record& record : buffers.records) take_and_poll(record);
    } else {
      const std::size_t skipped = common_prefix(buffers.records);
      buffers.handles.reserve(buffers.records.size());
      for (Record& record : buffers.records)
        buffers.handles.push_back({number_of(record.first, skipped), detail::address_of(record)});
      sort(
          buffers.handles, buffers, worker,
          [](const Handle& handle) -> const K& { return handle.record->first; },
          [](const Handle& handle) { return handle.number; });
      for (const Handle& handle : buffers.handles) take_and_poll(*handle.record);
      buffers.handles.clear();
    }
    buffers.records.clear();
  }

  const Order* order;

 private:
  static constexpr bool by_radix = RadixOrdered<K, Order>;

  MAPSIDE_ALWAYS_INLINE static std::uint64_t number_of(
      [[maybe_unused]] const K& key, [[maybe_unused]] std::size_t skipped) noexcept {
    if constexpr (!by_radix) {
      return 0;
    } else {
      const std::uint64_t number = detail::ascending_number(key, skipped);
      return natural_direction<Order, K> == 1 ? number : ~number;
    }
  }

  static std::size_t common_prefix([[maybe_unused]] const Vector<Record>& records) noexcept {
    std::size_t common = 0;
    if constexpr (by_radix && is_string<K>) {
      if (!records.empty()) common = records[0].first.size();
      for (const Record& record : records) {
        std::size_t same = 0;
        for (const std::size_t most = detail::smaller(common, record.first.size());
             same < most && record.first[same] == records[0].first[same];)
          ++same;
        common = same;
      }
    }
    return common;
  }

  template <class KeyOf, class NumberOf>
  void sort(Vector<Sorted>& items, [[maybe_unused]] Buffers& buffers, Worker worker,
            const KeyOf& key_of, [[maybe_unused]] const NumberOf& number) const {
    std::size_t comparisons = 0;
    [[maybe_unused]] const auto less = [&](const Sorted& a, const Sorted& b) {
      if (++comparisons % 16384 == 0) worker.advance();
      return before(key_of(a), key_of(b));
    };
    if constexpr (by_radix) {
      if (buffers.spare.capacity() < items.size())
        buffers.spare =
            Array<Sorted>(items.size() + items.size() / 8, items.get_allocator().memory);
      detail::radix_sort(items.data(), buffers.spare.begin(), items.size(), number,
                         [&] { worker.advance(); });
      if constexpr (is_string<K>) {
        Vector<Sorted> ties(items.get_allocator());
        for (auto first = items.begin(), last = first; first != items.end(); first = last) {
          while (last != items.end() && number(*last) == number(*first)) ++last;
          if (std::is_sorted(first, last, less)) continue;
          ties.assign(first, last);
          detail::merge_sort(ties, less);
          std::copy(ties.begin(), ties.end(), first);
        }
      }
    } else {
      detail::merge_sort(items, less);
    }
  }
};

}  // namespace mapside::detail
