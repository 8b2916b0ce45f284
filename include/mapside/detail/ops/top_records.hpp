// The n records with the greatest values.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/reading.hpp"
#include "../engine/result_source.hpp"
#include "../keys/key_order.hpp"

namespace mapside::detail {

// Keeps the greatest n, greatest first. before(a, b) orders two elements.
template <class Vector, class Before>
void keep_first(Vector& items, std::size_t n, const Before& before) {
  // Sorting pointers needs no assignable records.
  std::vector<typename Vector::pointer> order;
  order.reserve(items.size());
  for (auto& item : items) order.push_back(detail::address_of(item));
  detail::merge_sort(order, [&](const auto* a, const auto* b) { return before(*a, *b); });
  Vector kept(items.get_allocator());
  kept.reserve(detail::smaller(n, order.size()));
  for (std::size_t i = 0; i < n && i < order.size(); ++i) kept.push_back(std::move(*order[i]));
  items.swap(kept);
}

// One worker's sink. Its slices come in input order, so a later record never wins a tie.
template <class K, class V, class Less, bool CountsRecords>
class TopRecords {
 public:
  struct Candidate {
    K key;
    V value;
    std::size_t slice;
  };
  using Candidates = std::vector<Candidate, PageAllocator<Candidate>>;

  TopRecords(std::size_t n, const Less& less, Worker worker,
             std::pmr::memory_resource* memory) noexcept
      : best(PageAllocator<Candidate>(memory)), n_(n), less_(less), worker_(worker) {}

  static void trim(Candidates& candidates, std::size_t n, const Less& less) {
    detail::keep_first(candidates, n, [&](const Candidate& a, const Candidate& b) {
      return detail::key_before(less, b.value, a.value) ||
             (a.slice < b.slice && !detail::key_before(less, a.value, b.value));
    });
  }

  template <class Q, class Value>
  void add(Q&& key, Value&& value) {
    if (++records_ % 4096 == 0) worker_.advance(CountsRecords ? 4096 : 0);
    if (n_ == 0 || (trimmed_ && !detail::key_before(less_, std::as_const(best)[n_ - 1].value,
                                                    detail::as_stored<V>(value))))
      return;
    K stored = detail::own<K>(std::forward<Q>(key));
    best.push_back({std::move(stored), detail::own<V>(std::forward<Value>(value)), slice});
    if (best.size() / 2 < n_) return;
    trim(best, n_, less_);
    trimmed_ = true;
  }

  Candidates best;
  std::size_t slice = 0;

 private:
  std::size_t n_;
  const Less& less_;
  Worker worker_;
  std::size_t records_ = 0;
  bool trimmed_ = false;
};

template <class K, class V, class B, class Source, class Less>
std::vector<std::pair<K, V>> top_records(B& backend, Source& source, std::size_t n,
                                         const Less& less) {
  using Top = TopRecords<K, V, Less, Source::counts_records>;
  const std::size_t threads = backend.control.threads_for(detail::useful_threads(source));
  SliceDealer dealer(source, threads);
  typename Top::Candidates best;
  std::mutex merging;
  Crew(backend.control, Progress::Phase::map, source.size() == unbounded ? 0 : source.size())
      .run(threads, 0, Source::counts_records, [&](Worker worker) {
        Top mine(n, less, worker, backend.control.memory);
        EachRecord sink{[&](auto&& key, auto&& value) {
                          mine.add(std::forward<decltype(key)>(key),
                                   std::forward<decltype(value)>(value));
                        },
                        [&](std::size_t items) { worker.advance(items); }};
        dealer.deal(worker, detail::slice_reader(source, sink),
                    [&](std::size_t number) { mine.slice = number; });
        const std::lock_guard lock(merging);
        for (auto& candidate : mine.best) best.push_back(std::move(candidate));
        Top::trim(best, n, less);
      });
  dealer.check();

  std::vector<std::pair<K, V>> rows;
  rows.reserve(best.size());
  for (auto& candidate : best)
    rows.emplace_back(std::move(candidate.key), std::move(candidate.value));
  if constexpr (B::distributed) backend.gather_all(rows);
  detail::keep_first(rows, n, [&](const auto& a, const auto& b) {
    return detail::key_before(less, b.second, a.second);
  });
  return rows;
}

}  // namespace mapside::detail
