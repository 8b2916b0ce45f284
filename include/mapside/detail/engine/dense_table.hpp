// DenseTable: combiners in an array, for keys that have small numbers and so need no hashing.
//
// It stands in front of a CombineTable, and a key is never in both.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <new>
#include <type_traits>
#include <utility>

#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/prefetch.hpp"
#include "../base/sizes.hpp"
#include "combine_table.hpp"

namespace mapside::detail {

// Codes below `size` stand for keys, for as long as `identity` stays the same.
struct Dictionary {
  std::uint64_t identity = 0;
  std::size_t size = 0;
};

template <class K, class C>
class DenseTable : Pinned {
  struct Occupant {
    K key;
    std::uint32_t cell;
  };

 public:
  static constexpr std::size_t bytes_per_cell = sizeof(C) + 1 + sizeof(Occupant);

  ~DenseTable() { close(); }

  [[nodiscard]] bool is_open() const noexcept { return cells_ != 0; }
  [[nodiscard]] std::size_t size() const noexcept { return occupants_.size(); }

  // It must be closed.
  void open(std::size_t cells) {
    // One more cell, never taken, stands for keys that have none.
    if (cells >= taken_.size()) {
      combiners_ = Array<C>(cells);
      occupants_ = Array<Occupant>(cells);
      taken_ = Array<bool>::zeroed(cells + 1);
    }
    cells_ = cells;
  }

  void put(std::size_t cell, K&& key, C&& combiner) {
    Occupant& occupant =
        occupants_.emplace_back(Occupant{std::move(key), static_cast<std::uint32_t>(cell)});
    ::new (static_cast<void*>(combiners_.begin() + occupant.cell)) C(std::move(combiner));
    taken_[cell] = true;
  }

  template <class Q, class Value, class Fns>
  MAPSIDE_ALWAYS_INLINE void add(std::size_t cell, const Q& key, Value&& value, const Fns& fns) {
    if (taken_[cell]) [[likely]] {
      fns.merge_value(combiners_[cell], std::forward<Value>(value));
    } else {
      start(cell, key, std::forward<Value>(value), fns);
    }
  }

  // Keys that `bounds` does not hold go to outside(key, value).
  template <class Iterator, class Access, class Range, class Fns, class Outside>
  Iterator add_in_range(Iterator at, std::size_t count, const Access& access, const Range& bounds,
                        const Fns& fns, const Outside& outside) {
    const auto add_anywhere = [&](auto& element) {
      K key(access.key(element));
      if (std::size_t cell = 0; bounds.locate(key, cell)) [[likely]] {
        add(cell, key, access.value(element), fns);
      } else {
        outside(std::move(key), access.value(element));
      }
    };
    if constexpr (CheapToReread<Iterator, Access> && std::copyable<Iterator>) {
      return add_in_batches(at, count, access, fns, CellInRange<Range>{bounds, cells_},
                            add_anywhere);
    } else {
      return add_in_turn(std::move(at), count, add_anywhere);
    }
  }

  template <class Iterator, class Access, class Fns>
  Iterator add_coded(Iterator at, std::size_t count, const Access& access, const Fns& fns) {
    const CellByCode cell_of{cells_ > 4096 && size() < cells_ - cells_ / 16};
    return add_in_batches(at, count, access, fns, cell_of, [&](auto& element) {
      auto&& key = access.key(element);
      start(access.code(element), key, access.value(element), fns);
    });
  }

  // Shows a few combiners that are spread over the table.
  template <class Visit>
  void sample(std::size_t count, const Visit& visit) const {
    for (std::size_t i = 0; i < count && size() != 0; ++i)
      visit(combiners_[occupants_[detail::cut_point(i, size(), count)].cell]);
  }

  // Moves every entry to take(K&&, C&&), in the order first seen, and closes the table.
  template <class Take>
  void drain(const Take& take) {
    for (std::size_t i = 0, count = size(); i < count; ++i) {
      detail::prefetch(combiners_.begin() + occupants_[smaller(i + 16, count - 1)].cell);
      take(std::move(occupants_[i].key), std::move(combiners_[occupants_[i].cell]));
    }
    close();
  }

 private:
  static constexpr std::size_t batch_size = 64;

  template <class Range>
  struct CellInRange {
    MAPSIDE_ALWAYS_INLINE std::size_t operator()(const auto& access, auto& element) const {
      if (std::size_t cell = 0; range.locate(access.key(element), cell)) [[likely]]
        return cell;
      return nowhere;
    }

    Range range;
    std::size_t nowhere;
  };

  struct CellByCode {
    MAPSIDE_ALWAYS_INLINE std::size_t operator()(const auto& access, auto& element) const {
      if constexpr (std::is_lvalue_reference_v<decltype(access.key(element))>) {
        if (fetches_keys) detail::prefetch(detail::address_of(access.key(element)));
      }
      return access.code(element);
    }

    bool fetches_keys;  // From a large dictionary, while many of its cells are yet to be started.
  };

  template <class Iterator, class Add>
  MAPSIDE_NOINLINE static Iterator add_in_turn(Iterator from, std::size_t count,
                                               const Add& add_one) {
    Iterator at = std::move(from);
    for (; count != 0; --count, ++at) {
      auto&& element = *at;
      add_one(element);
    }
    return detail::handed_back(at);
  }

  // Finding a batch's cells first lets their cache misses overlap, and keeps both loops small.
  // An element whose cell is not taken goes to `add_other`.
  template <class Iterator, class Access, class Fns, class CellOf, class AddOther>
  MAPSIDE_NOINLINE Iterator add_in_batches(Iterator from, std::size_t count, const Access& access,
                                           const Fns& fns, const CellOf& locate,
                                           const AddOther& add_other) {
    const CellOf cell_of = locate;
    C* const combiners = combiners_.begin();
    const bool* const taken = taken_.begin();
    const bool far = cells_ * sizeof(C) > 128 * kibibyte;
    Iterator at = from;
    for (std::uint32_t cells[batch_size]; count != 0;) {
      const std::size_t batch = smaller(count, batch_size);
      Iterator ahead = at;
      for (std::size_t i = 0; i < batch; ++i, ++ahead) {
        detail::prefetch_input(ahead);
        auto&& element = *ahead;
        const std::size_t cell = cell_of(access, element);
        cells[i] = static_cast<std::uint32_t>(cell);
        if (far) prefetch_cell(combiners + cell);
      }
      for (std::size_t i = 0; i < batch; ++i, ++at) {
        if (taken[cells[i]]) [[likely]] {
          auto&& element = *at;
          fns.merge_value(combiners[cells[i]], access.value(element));
        } else {
          add_in_turn(Iterator(at), 1, add_other);
        }
      }
      count -= batch;
    }
    return detail::handed_back(at);
  }

  MAPSIDE_ALWAYS_INLINE static void prefetch_cell(const C* combiner) noexcept {
    detail::prefetch(combiner);
    if constexpr (sizeof(C) > 16)
      detail::prefetch_ahead(combiner, smaller(sizeof(C) - 1, cache_line));
  }

  // The key is owned first, since it may be a view into the value.
  template <class Q, class Value, class Fns>
  MAPSIDE_ALWAYS_INLINE void start(std::size_t cell, const Q& key, Value&& value, const Fns& fns) {
    K stored = detail::own<K>(key);
    put(cell, std::move(stored), fns.create(std::forward<Value>(value)));
  }

  void close() noexcept {
    for (const Occupant& occupant : occupants_) {
      if (std::exchange(taken_[occupant.cell], false)) combiners_[occupant.cell].~C();
    }
    occupants_.clear();
    cells_ = 0;
  }

  Array<C> combiners_;  // Raw storage: a cell holds a combiner where it is taken.
  Array<bool> taken_;
  Array<Occupant> occupants_;
  std::size_t cells_ = 0;
};

}  // namespace mapside::detail
