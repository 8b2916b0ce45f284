// DenseTable: combiners in an array, for keys that have small numbers and so need no hashing.
//
// It stands in front of a CombineTable, and a key is never in both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../os/prefetch.hpp"
#include "combine_table.hpp"

namespace mapside::detail {

// Codes below `size` stand for keys, for as long as `identity` stays the same.
struct Dictionary {
  std::uint64_t identity = 0;
  std::size_t size = 0;
};

template <class Key, class C>
class DenseTable : Pinned {
  struct Occupant {
    Key key;
    std::uint32_t cell;
  };

 public:
  static constexpr std::size_t bytes_per_cell = sizeof(C) + 1 + sizeof(Occupant);

  MAPSIDE_NOINLINE ~DenseTable() { close(); }

  [[nodiscard]] std::size_t size() const noexcept { return occupants_.size(); }

  // One more cell, never taken, for the keys that have none.
  [[nodiscard]] std::size_t nowhere() const noexcept { return cells_; }

  // The combiner in a cell, or null.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE C* find(std::size_t cell) const noexcept {
    return taken_[cell] ? combiners_.begin() + cell : nullptr;
  }

  // It must be closed.
  MAPSIDE_NOINLINE void open(std::size_t cells, std::pmr::memory_resource* memory) {
    if (cells >= taken_.size()) {
      // The next task's range may be a little wider.
      const std::size_t room = cells + cells / 32;
      Array<C>(room, memory).swap(combiners_);
      Array<Occupant>(room, memory).swap(occupants_);
      Array<bool>::zeroed(room + 1, memory).swap(taken_);
    }
    cells_ = cells;
  }

  void put(std::size_t cell, Key&& key, C&& combiner) {
    occupants_.emplace_back(Occupant{std::move(key), static_cast<std::uint32_t>(cell)});
    ::new (static_cast<void*>(combiners_.begin() + cell)) C(std::move(combiner));
    taken_[cell] = true;
  }

  // cell_of(access, element, key) numbers a key. If that cell is not taken, the record goes to
  // add_other(cell, key, value), and if that returns true, the run ends there and `count` says so.
  template <class Iterator, class Access, class Fns, class CellOf, class AddOther>
  MAPSIDE_NOINLINE Iterator add_run(Iterator from, std::size_t& count, const Access& given,
                                    const Fns& fns, const CellOf& numbering,
                                    const AddOther& add_other) {
    const Access access = given;
    const CellOf cell_of = numbering;
    C* const combiners = combiners_.begin();
    const bool* const taken = taken_.begin();
    Iterator at = std::move(from);

    for (std::size_t left = count; left != 0;) {
      std::size_t batch = left;
      if constexpr (CheapToReread<Iterator, Access>) {
        if (cells_ * sizeof(C) > tuning.cached_table_bytes) {
          batch = smaller(left, prefetch_batch);
          prefetch_cells(at, batch, access, cell_of);
        }
      }
      for (left -= batch; batch != 0; --batch, ++at) {
        detail::prefetch_input(at);
        auto&& element = *at;
        auto&& key = access.key(element);
        const std::size_t cell = cell_of(access, element, key);
        if (taken[cell]) [[likely]] {
          fns.merge_value(combiners[cell], access.value(element));
        } else if (add_other(cell, std::forward<decltype(key)>(key), access.value(element))) {
          stop_after_this(count, left, batch);
        }
      }
    }
    return detail::handed_back(at);
  }

  // Shows each entry to visit(Key&, C&), in the order first seen.
  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_entry(const Visit& visit) const {
    for (std::size_t i = 0, count = size(); i < count; ++i) {
      detail::prefetch(combiners_.begin() + occupants_[smaller(i + 16, count - 1)].cell);
      visit(occupants_[i].key, combiners_[occupants_[i].cell]);
    }
  }

  MAPSIDE_NOINLINE void close() noexcept {
    for (const Occupant& occupant : occupants_) {
      if (std::exchange(taken_[occupant.cell], false)) combiners_[occupant.cell].~C();
    }
    occupants_.clear();
    cells_ = 0;
  }

 private:
  template <class Iterator, class Access, class CellOf>
  MAPSIDE_ALWAYS_INLINE void prefetch_cells(Iterator at, std::size_t count, const Access& access,
                                            const CellOf& cell_of) const {
    const C* const combiners = combiners_.begin();
    for (; count != 0; --count, ++at) {
      auto&& element = *at;
      const C* const combiner = combiners + cell_of(access, element, access.key(element));
      detail::prefetch(combiner);
      if constexpr (sizeof(C) > 16)
        detail::prefetch_ahead(combiner, smaller(sizeof(C) - 1, cache_line));
    }
  }

  Array<C> combiners_;  // Raw storage: a cell holds a combiner where it is taken.
  Array<bool> taken_;
  Array<Occupant> occupants_;
  std::size_t cells_ = 0;
};

}  // namespace mapside::detail
