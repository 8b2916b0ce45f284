// The n records with the greatest values, or the greatest keys.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../engine/reading.hpp"
#include "../keys/key_order.hpp"
#include "../meta/traits.hpp"
#include "../rows/result_source.hpp"

namespace mapside::detail {

// A result's rows have const keys, which a vector could not assign.
template <class T>
struct Assignable : std::type_identity<T> {};
template <class K, class V>
struct Assignable<std::pair<const K, V>> : std::type_identity<std::pair<K, V>> {};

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

// key_before, for a rank that is offered in any form. The natural order needs no copy of a view.
template <class Less, class T, class Offered>
bool ranks_below([[maybe_unused]] const Less& less, const T& kept, const Offered& offered) {
  if constexpr (natural_direction<Less, T> == 1 && std::same_as<Owned<Offered>, T> &&
                !CString<Offered>) {
    return !detail::is_null_key<T>(offered) &&
           (detail::is_null_key<T>(kept) || detail::natural_less(kept, offered));
  } else {
    return detail::key_before(less, kept, detail::as_stored<T>(offered));
  }
}

template <bool ByKey, class Q, class Value>
const auto& rank_of(const Q& key, const Value& value) noexcept {
  if constexpr (ByKey) {
    return key;
  } else {
    return value;
  }
}

// One worker's sink. Its slices come in input order, so a later record never wins a tie.
template <class K, class V, class Less, bool ByKey, bool CountsRecords>
class TopRecords {
 public:
  struct Candidate {
    [[nodiscard]] const auto& rank() const noexcept { return detail::rank_of<ByKey>(key, value); }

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
      return detail::key_before(less, b.rank(), a.rank()) ||
             (a.slice < b.slice && !detail::key_before(less, a.rank(), b.rank()));
    });
  }

  template <class Q, class Value>
  void add(Q&& key, Value&& value) {
    if (++records_ % 4096 == 0) worker_.advance(CountsRecords ? 4096 : 0);
    if (n_ == 0 || (trimmed_ && !detail::ranks_below(less_, best[n_ - 1].rank(),
                                                     detail::rank_of<ByKey>(key, value))))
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

template <class K, class V, bool ByKey, class B, class Source, class Less>
std::vector<std::pair<K, V>> top_records(B& backend, Source& source, std::size_t n,
                                         const Less& less) {
  using Top = TopRecords<K, V, Less, ByKey, Source::counts_records>;
  const std::size_t threads = backend.control.threads_for(detail::useful_threads(source));
  SliceDealer dealer(SourceSize::of(source), threads);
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
    return detail::key_before(less, detail::rank_of<ByKey>(b.first, b.second),
                              detail::rank_of<ByKey>(a.first, a.second));
  });
  return rows;
}

}  // namespace mapside::detail
