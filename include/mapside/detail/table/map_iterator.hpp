// AppendOnlyMap's iterator: the null key, then the groups in a scattered order.
//
// Memory order is hash order. A table filled in another's hash order overfills one region long
// before it grows, and probing degrades. Striding by the golden ratio keeps every prefix of the
// iteration evenly spread; the stride is odd, so it visits each group once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "../base/errors.hpp"
#include "../keys/hash.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "tag_group.hpp"

namespace mapside::detail {

template <class Table, bool Const>
class MapIterator {
  using Slot = typename Table::Slot;

 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = typename Table::Entry;
  using difference_type = std::ptrdiff_t;
  using reference = std::conditional_t<Const, const value_type&, value_type&>;
  using pointer = std::remove_reference_t<reference>*;

  MapIterator() = default;
  MapIterator(const typename Table::Index& index, Slot* slot) noexcept
      : index_(index), slot_(slot) {}

  template <bool OtherConst>
    requires(Const && !OtherConst)
  MapIterator(const MapIterator<Table, OtherConst>& other) noexcept
      : index_(other.index_), slot_(other.slot_) {}

  static MapIterator first(const Table& table) noexcept {
    MapIterator result(table.index(), nullptr);
    if (table.index().has_null) {
      result.slot_ = table.index().slots + table.capacity();
    } else if (table.size() != 0) {
      result.enter(0);
    }
    return result;
  }

  reference operator*() const noexcept {
    detail::debug_check(slot_ != nullptr, "the end of a map was dereferenced");
    return Table::entry_in(*slot_);
  }
  pointer operator->() const noexcept { return detail::address_of(**this); }

  MapIterator& operator++() noexcept {
    const auto position = static_cast<std::size_t>(slot_ - index_.slots);
    if (position == index_.capacity()) {
      enter(0);
    } else if ((position + 1) % group_size != 0 && index_.tags[position + 1] != 0) {
      ++slot_;
    } else if (const std::size_t group = after(position & index_.group_mask); group != 0) {
      enter(group);
    } else {
      slot_ = nullptr;
    }
    return *this;
  }

  MapIterator operator++(int) noexcept {
    const MapIterator before = *this;
    ++*this;
    return before;
  }

  friend bool operator==(const MapIterator& a, const MapIterator& b) noexcept {
    return a.slot_ == b.slot_;
  }

 private:
  friend MapIterator<Table, true>;

  [[nodiscard]] std::size_t after(std::size_t group, std::size_t steps = 1) const noexcept {
    const auto stride =
        static_cast<std::size_t>(detail::multiply_wide(golden_ratio, index_.group_mask).high);
    return (group + steps * ((stride & index_.group_mask) | group_size)) & index_.group_mask;
  }

  // Groups fill from their first slot, so an empty first tag means an empty group.
  void enter(std::size_t group) noexcept {
    while (index_.tags[group] == 0) {
      group = after(group);
      if (group == 0) {
        slot_ = nullptr;
        return;
      }
    }
    slot_ = index_.slots + group;
    const std::size_t soon = after(group, 4);
    detail::prefetch(index_.tags + soon);
    for (std::size_t i = 0; i < group_size; i += 4) detail::prefetch(index_.slots + soon + i);
  }

  typename Table::Index index_;
  Slot* slot_ = nullptr;
};

}  // namespace mapside::detail
