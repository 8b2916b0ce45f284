// The n records with the greatest values, or the greatest keys.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../codec/scale.hpp"
#include "../engine/backend.hpp"
#include "../engine/reading.hpp"
#include "../input/record_checks.hpp"
#include "../keys/key_order.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "../rows/result_source.hpp"
#include "best_few.hpp"

namespace mapside::detail {

// The part of a record that is compared. A key is only the rank of its value, and is not returned.
enum class Compared : std::uint8_t { key, value };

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

// The best records so far: of one worker, or of those that have handed theirs in.
template <class K, class V, class Less, Compared By, bool Weighs>
class TopRecords {
  struct Candidate {
    [[nodiscard]] const auto& rank() const noexcept { return detail::rank_of<By>(key, value); }

    K key;
    V value;
    std::uint64_t order;  // Ascends with the input.
  };

  struct Beats {
    bool operator()(const Candidate& a, const Candidate& b) const {
      return a.order < b.order ? !detail::key_before(less, a.rank(), b.rank())
                               : detail::key_before(less, b.rank(), a.rank());
    }

    const Less& less;
  };

 public:
  using Row = std::conditional_t<By == Compared::value, std::pair<K, V>, V>;

  TopRecords(std::size_t n, const Less& less, std::pmr::memory_resource* memory) noexcept
      : best_(n, Beats{less}, memory), n_(n), less_(less) {}

  // What it holds, if it Weighs.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

  // Slices must ascend. One has room for 2^36 records.
  void begin_slice(std::size_t number) noexcept { next_order_ = std::uint64_t{number} << 36; }

  // Returns whether it is kept. It is the latest, so it wins no tie.
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE bool offer(Q&& key, Value&& value, Pace& pace) {
    const Candidate* const worst = best_.threshold();
    if (worst != nullptr
            ? !detail::ranks_below(less_, worst->rank(), detail::rank_of<By>(key, value))
            : n_ == 0)
      return false;
    K stored = detail::own<K>(std::forward<Q>(key));
    keep({std::move(stored), detail::own<V>(std::forward<Value>(value)), next_order_++}, pace);
    return true;
  }

  // Leaves `other` empty.
  void take_from(TopRecords& other, Pace& pace) {
    if (best_.size() < other.best_.size()) {
      best_.swap(other.best_);
      std::swap(bytes_, other.bytes_);
    }
    other.best_.drain(pace, [&](Candidate&& candidate) {
      if (best_.threshold() == nullptr || Beats{less_}(candidate, *best_.threshold()))
        keep(std::move(candidate), pace);
    });
    other.bytes_ = 0;
  }

  void trim(Pace& pace) {
    best_.trim(pace, [&]([[maybe_unused]] const Candidate& dropped) {
      if constexpr (Weighs) bytes_ -= detail::smaller(bytes_, weigh(dropped));
    });
  }

  // The greatest first, as Rows or as pairs. Leaves this empty.
  template <class Out = Row>
  std::vector<Out> take_sorted(const Control& control) {
    std::vector<Out> rows;
    detail::run_alone(control, Progress::Phase::reduce, detail::smaller(best_.size(), n_),
                      [&](Pace& pace) {
                        trim(pace);
                        rows.reserve(best_.size());
                        best_.sort(pace);
                        best_.drain(pace, [&](Candidate&& candidate) {
                          if constexpr (std::same_as<Out, V>) {
                            rows.push_back(std::move(candidate.value));
                          } else {
                            rows.emplace_back(std::move(candidate.key), std::move(candidate.value));
                          }
                        });
                      });
    return rows;
  }

 private:
  static std::size_t weigh(const Candidate& candidate) {
    return sizeof candidate + Scale::weigh(candidate.key) + Scale::weigh(candidate.value);
  }

  MAPSIDE_NOINLINE void keep(Candidate&& candidate, Pace& pace) {
    if constexpr (Weighs) bytes_ += weigh(candidate);
    best_.add(std::move(candidate));
    if (best_.is_full()) trim(pace);
  }

  BestFew<Candidate, Beats> best_;
  std::size_t n_;
  const Less& less_;
  std::uint64_t next_order_ = 0;
  std::size_t bytes_ = 0;
};

// A sink that calls take(key, value) for each record, and keeps a worker's pace.
template <class Take>
struct PacedRecords {
  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    take(std::forward<Q>(key), std::forward<Value>(value));
    pace.step(counts_records ? 1 : 0);
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) {
    for (std::size_t run = 0; count != 0; count -= run) {
      run = smaller(count, tuning.window);
      at = EachRecord{take, Identity{}}.add_run(std::move(at), run, access);
      pace.advance(counts_records ? run : 0);
    }
    return at;
  }

  void end_items(std::size_t items) { pace.advance(items); }

  Take take;
  Pace& pace;
  bool counts_records;
};

// Under a limit the workers share an eighth of it, and hand their records in when that is full.
template <class K, class V, Compared By, class B, class Source, class Less>
auto select_top(B& backend, Source& source, std::size_t n, const Less& less) {
  using Top = TopRecords<K, V, Less, By, B::limited>;
  const SourceSize size = SourceSize::of(source);
  const std::size_t threads = backend.control.threads_for(size.useful_threads());
  std::size_t limit = unbounded;
  if constexpr (B::limited) limit = backend.budget.limit();

  SliceDealer dealer(size, threads);
  Top best(n, less, backend.control.memory);
  std::mutex merging;
  bool spoilt = false;
  Crew(backend.control, Progress::Phase::map, size.known_items())
      .run(threads, 0, Source::counts_records, [&](Worker worker) {
        Top mine(n, less, backend.control.memory);
        Pace pace(worker);
        const auto hand_in = [&] {
          const std::lock_guard lock(merging);
          // The worker that spoilt it is about to stop the others.
          if (std::exchange(spoilt, true)) return;
          best.take_from(mine, pace);
          if (best.bytes() > limit) best.trim(pace);
          if (best.bytes() > limit) {
            fail<std::length_error>(
                "mapside: the greatest {} records need more than the memory limit of {} bytes: "
                "raise the limit, or use sort_by_key, whose result streams",
                {n, limit});
          }
          spoilt = false;
        };
        const auto offer = [&, share = limit / 8 / threads](auto&& key, auto&& value) {
          if (mine.offer(std::forward<decltype(key)>(key), std::forward<decltype(value)>(value),
                         pace) &&
              B::limited && mine.bytes() > share)
            hand_in();
        };
        PacedRecords<decltype(offer)> sink{offer, pace, Source::counts_records};
        dealer.deal(worker, detail::slice_reader(source, sink),
                    [&](std::size_t number) { mine.begin_slice(number); });
        hand_in();
        pace.advance();
      });
  dealer.check();

  if constexpr (B::distributed) {
    auto of_ranks = best.template take_sorted<std::pair<K, V>>(backend.control);
    backend.gather_all(of_ranks);
    detail::run_alone(backend.control, Progress::Phase::map, of_ranks.size(), [&](Pace& pace) {
      for (auto& row : of_ranks) {
        best.offer(std::move(row.first), std::move(row.second), pace);
        pace.step();
      }
    });
  }
  return best.take_sorted(backend.control);
}

template <Compared By, class In, class V, class Less, class Where>
auto top_records(In& records, std::size_t n, const Less& less, const Where& place) {
  using B = BackendOf<Where>;
  using K = KeyOf<In>;
  if constexpr (!detail::check_not_pushed<IsPushed<In>>() || !detail::check_records<In, K, V>()) {
    return;
  } else if constexpr (detail::check_order<Less, std::conditional_t<By == Compared::key, K, V>>()) {
    return B::session(place, [&](B& backend) {
      auto source = detail::source_of<In, K, V>(records, backend.read_terms());
      return detail::select_top<K, V, By>(backend, source, n, less);
    });
  }
}

}  // namespace mapside::detail
