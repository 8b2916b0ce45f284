// Layers: tables of states, oldest first. A key's state is the merge of its entries in all of them.
//
// A table in here is never changed. Tables are merged by building a new one from copies, which
// then takes their place, so a member that throws changes nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <list>
#include <utility>

#include "../../append_only_map.hpp"

namespace mapside::detail {

template <class Key, class Steps>
class Layers {
 public:
  using State = typename Steps::State;
  using Table = AppendOnlyMap<Key, State>;

  // Leaves `table` empty.
  void push(Table& table) {
    if (!table.empty()) tables_.push_back(std::move(table));
  }

  // Leaves `later` empty.
  void append(Layers& later) noexcept { tables_.splice(tables_.end(), later.tables_); }

  // As push, but merges the table with the layers that are not much larger. Each layer is then over
  // twice the size of the next, so together they have less than twice the entries of the first.
  void push_and_compact(Table& table, const Steps& steps) {
    if (table.empty()) return;
    push(table);
    auto first = std::prev(tables_.end());
    for (std::size_t entries = first->size();
         first != tables_.begin() && std::prev(first)->size() <= 2 * entries;)
      entries += (--first)->size();
    try {
      merge_from(first, steps);
    } catch (...) {
      table = std::move(tables_.back());
      tables_.pop_back();
      throw;
    }
  }

  // Leaves one table, with every key.
  const Table& flatten(const Steps& steps) {
    if (tables_.empty()) tables_.emplace_back();
    merge_from(tables_.begin(), steps);
    return tables_.front();
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Table& table : tables_) visit(table);
  }

 private:
  void merge_from(typename std::list<Table>::iterator first, const Steps& steps) {
    if (std::next(first) == tables_.end()) return;
    // Entries arrive in the order of their hashes, and would crowd one end of a table that had to
    // grow on the way. Most keys that repeat are in the largest table.
    const Table& largest = *std::max_element(
        first, tables_.end(), [](const Table& a, const Table& b) { return a.size() < b.size(); });
    std::size_t most_keys = largest.size();
    for (auto table = first; table != tables_.end(); ++table) {
      if (&*table == &largest) continue;
      for (const auto& entry : *table) most_keys += 1 - largest.count(entry.first);
    }
    Table merged(most_keys);
    for (auto table = first; table != tables_.end(); ++table) {
      for (const auto& [key, state] : *table) {
        const auto [entry, is_new] = merged.try_emplace(key, state);
        if (!is_new) steps.merge(entry->second, state);
      }
    }
    *first = std::move(merged);
    tables_.erase(std::next(first), tables_.end());
  }

  std::list<Table> tables_;
};

}  // namespace mapside::detail
