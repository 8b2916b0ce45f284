// The n records with the greatest values, or the greatest keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "../base/merge_sort.hpp"
#include "../base/sizes.hpp"
#include "../engine/backend.hpp"
#include "../engine/reading.hpp"
#include "../input/record_checks.hpp"
#include "../keys/key_order.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "../rows/result_source.hpp"

namespace mapside::detail {

// The part of a record that is compared. A key is only the rank of its value, and is not returned.
enum class Compared : std::uint8_t { key, value };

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

template <Compared By, class Q, class Value>
const auto& rank_of(const Q& key, const Value& value) noexcept {
  if constexpr (By == Compared::key) {
    return key;
  } else {
    return value;
  }
}

// One worker's sink. Its slices come in input order, so a later record never wins a tie.
template <class K, class V, class Less, Compared By, bool CountsRecords>
class TopRecords {
 public:
  struct Candidate {
    [[nodiscard]] const auto& rank() const noexcept { return detail::rank_of<By>(key, value); }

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
    if (--until_review_ == 0) {
      until_review_ = tuning.window;
      worker_.advance(CountsRecords ? tuning.window : 0);
    }
    if (n_ == 0 || (trimmed_ && !detail::ranks_below(less_, best[n_ - 1].rank(),
                                                     detail::rank_of<By>(key, value))))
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
  std::size_t until_review_ = tuning.window;
  bool trimmed_ = false;
};

template <class K, class V, Compared By, class B, class Source, class Less>
std::vector<std::pair<K, V>> select_top(B& backend, Source& source, std::size_t n,
                                        const Less& less) {
  using Top = TopRecords<K, V, Less, By, Source::counts_records>;
  const SourceSize size = SourceSize::of(source);
  const std::size_t threads = backend.control.threads_for(size.useful_threads());
  SliceDealer dealer(size, threads);
  typename Top::Candidates best;
  std::mutex merging;
  Crew(backend.control, Progress::Phase::map, size.known_items())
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
    return detail::key_before(less, detail::rank_of<By>(b.first, b.second),
                              detail::rank_of<By>(a.first, a.second));
  });
  return rows;
}

template <Compared By, class In, class V, class Less, class Where>
auto top_records(In& records, std::size_t n, const Less& less, const Where& place) {
  using B = BackendOf<Where>;
  using K = KeyOf<In>;
  if constexpr (!detail::check_not_pushed<IsPushed<In>>() || !detail::check_records<In, K, V>()) {
    return;
  } else if constexpr (detail::check_order<Less, std::conditional_t<By == Compared::key, K, V>>()) {
    auto rows = B::session(place, [&](B& backend) {
      auto source = detail::source_of<In, K, V>(records);
      return detail::select_top<K, V, By>(backend, source, n, less);
    });
    if constexpr (By == Compared::value) {
      return rows;
    } else {
      std::vector<V> values;
      values.reserve(rows.size());
      for (auto& row : rows) values.push_back(std::move(row.second));
      return values;
    }
  }
}

}  // namespace mapside::detail
