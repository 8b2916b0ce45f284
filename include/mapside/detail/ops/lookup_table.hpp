// LookupTable: the small input of a join, held whole, with each key's values side by side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/combine_table.hpp"
#include "../engine/dense_range.hpp"
#include "../engine/slices.hpp"

namespace mapside::detail {

// A sink that keeps a source's records.
template <class K, class V, class B>
class HeldRecords {
 public:
  using Record = std::pair<K, V>;

  template <class Source>
  HeldRecords(B& backend, Source& source) : backend_(&backend) {
    detail::read_all(source, *this);
  }

  template <class Q, class Value>
  void add(Q&& key, Value&& value) {
    K stored = detail::own<K>(std::forward<Q>(key));
    weigh(records.emplace_back(std::move(stored), detail::own<V>(std::forward<Value>(value))));
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    return detail::add_each(*this, std::move(at), count, access);
  }

  static void end_items(std::size_t /*items*/) noexcept {}

  // Adds the records of the other processes.
  void gather() {
    backend_->gather_all(records);
    bytes_ = 0;
    for (const Record& record : records) weigh(record);
  }

  std::vector<Record, PageAllocator<Record>> records;

 private:
  // The records and the table that is made of them exist side by side.
  void weigh(const Record& record) {
    bytes_ += 2 * sizeof(Record) + 2 * sizeof(K) + 24 + B::Weigher::of(record.first) +
              B::Weigher::of(record.second);
    backend_->hold(bytes_, "the broadcast table");
    backend_->control().check_cancelled();
  }

  B* backend_;
  std::size_t bytes_ = 0;
};

template <class K, class V>
class LookupTable : Pinned {
 public:
  template <class Records>
  LookupTable(Records records, std::uint64_t seed)
      : runs_(records.size(), KeyHash<K>(seed)), values_(records.size()) {
    if (records.size() >= ~std::uint32_t{0})
      fail<std::length_error>("mapside: a broadcast table holds at most {} rows",
                              {~std::uint32_t{0} - 1});
    // The map was sized for all records, so its entries stay where they are.
    Array<Run*> run_of(records.size());
    for (auto& record : records) ++run_of.emplace_back(&runs_[std::move(record.first)])->count;
    std::uint32_t end = 0;
    for (auto& entry : runs_) entry.second.first = end += entry.second.count;
    auto order = Array<std::uint32_t>::zeroed(records.size());
    for (std::size_t i = records.size(); i-- != 0;)
      order[--run_of[i]->first] = static_cast<std::uint32_t>(i);
    for (const std::uint32_t index : order) values_.emplace_back(std::move(records[index].second));
    if constexpr (DenseKey<K>) index_directly();
  }

  // In input order.
  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::span<const V> values_of(const Q& key) const {
    Run run;
    if (cells_.size() == 0) {
      if (const auto found = runs_.find(key); found != runs_.end()) run = found->second;
    } else if constexpr (DenseKey<K>) {
      if (std::size_t cell = 0; range_.locate(detail::as_stored<K>(key), cell)) run = cells_[cell];
    }
    return {values_.begin() + run.first, run.count};
  }

 private:
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void index_directly() {
    Array<const std::pair<const K, Run>*> entries(runs_.size());
    for (const auto& entry : runs_) entries.emplace_back(&entry);
    range_.learn(entries);
    if (runs_.empty() || range_.cells() > 2 * runs_.size() + 1024) return;
    cells_ = Array<Run>::zeroed(range_.cells());
    for (const auto& [key, run] : runs_) {
      std::size_t cell = 0;
      range_.locate(key, cell);
      cells_[cell] = run;
    }
  }

  EngineMap<K, Run> runs_;
  Array<V> values_;
  std::conditional_t<DenseKey<K>, DenseRange<K>, Ignored> range_;
  Array<Run> cells_;
};

}  // namespace mapside::detail
