// Layers: tables of states, oldest first. A key's state is the merge of its entries in all of them.
//
// A table in here is never changed. Tables are merged by building a new one from copies, which
// then takes their place, so a member that throws changes nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <list>
#include <tuple>
#include <utility>

#include "../../append_only_map.hpp"
#include "../codec/scale.hpp"

namespace mapside::detail {

template <class Key, class Steps>
class Layers {
 public:
  using State = typename Steps::State;
  using Table = AppendOnlyMap<Key, State>;

  // Leaves `table` empty.
  void push(Table& table) {
    if (!table.empty()) layers_.emplace_back().table.swap(table);
  }

  // Leaves `later` empty.
  void append(Layers& later) noexcept { layers_.splice(layers_.end(), later.layers_); }

  // As push, but merges a layer with the later ones once they have paid for copying it: the first
  // when they weigh as much, which bounds their memory, and any other at three times its weight.
  void push_and_compact(Table& table, const Steps& steps) {
    if (table.empty()) return;
    const std::size_t pushed = weigh(table);
    push(table);
    auto first = std::prev(layers_.end());
    std::size_t merged = first->weight = pushed;
    std::size_t later = pushed;
    for (auto layer = first; layer != layers_.begin();) {
      --layer;
      const bool paid = later / (layer == layers_.begin() ? 1 : 3) >= layer->weight;
      later += layer->weight;
      if (paid) std::tie(first, merged) = std::pair(layer, later);
    }
    if (merged == pushed) return;
    try {
      merge_from(first, steps);
    } catch (...) {
      table.swap(layers_.back().table);
      layers_.pop_back();
      throw;
    }
    // A state that cannot be weighed may have kept all that went into it.
    first->weight = Scale::guesses_at<State>() ? merged : weigh(first->table);
  }

  // Leaves one table, with every key.
  const Table& flatten(const Steps& steps) {
    if (layers_.empty()) layers_.emplace_back();
    merge_from(layers_.begin(), steps);
    return layers_.front().table;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Layer& layer : layers_) visit(layer.table);
  }

 private:
  struct Layer {
    Table table;
    std::size_t weight = 0;  // Known only to push_and_compact.
  };

  static std::size_t weigh(const Table& table) {
    std::size_t bytes = table.size() * sizeof(typename Table::value_type);
    if constexpr (!Scale::weightless<State>) {
      for (const auto& entry : table) bytes += Scale::weigh<false>(entry.second);
    }
    return bytes;
  }

  void merge_from(typename std::list<Layer>::iterator first, const Steps& steps) {
    if (std::next(first) == layers_.end()) return;
    // Most keys that repeat are in the largest table.
    const Table& largest =
        std::max_element(first, layers_.end(), [](const Layer& a, const Layer& b) {
          return a.table.size() < b.table.size();
        })->table;
    std::size_t most_keys = largest.size();
    for (auto layer = first; layer != layers_.end(); ++layer) {
      if (&layer->table == &largest) continue;
      for (const auto& entry : layer->table) most_keys += 1 - largest.count(entry.first);
    }
    Table merged(most_keys);
    for (auto layer = first; layer != layers_.end(); ++layer) {
      for (const auto& [key, state] : layer->table) {
        const auto [entry, is_new] = merged.try_emplace(key, state);
        if (!is_new) steps.merge(entry->second, state);
      }
    }
    first->table = std::move(merged);
    layers_.erase(std::next(first), layers_.end());
  }

  std::list<Layer> layers_;
};

}  // namespace mapside::detail
