// Backend<Place>: everything in which the places differ. The engine is written once against it.
//
// This header has the in-memory backend, which also documents the interface. Those for OnDisk and
// OnCluster are in the headers that declare these places.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include "../../compact_buffer.hpp"
#include "../../in_memory.hpp"
#include "../base/crew.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "combine_table.hpp"
#include "rows.hpp"
#include "shuffle_store.hpp"

namespace mapside {

template <class K, class C, class P>
class Partitioned;

namespace detail {

template <class Place>
class Backend;

template <class T>
inline constexpr bool is_place = std::same_as<T, InMemory>;

template <class Plan, class Backend>
class HashReducer;
template <class Plan, class Backend>
class SortReducer;

// Starting a thread costs about as much as combining this many records.
inline constexpr std::size_t records_per_thread = 16384;

template <>
class Backend<InMemory> : Pinned {
 public:
  static constexpr bool metered = false;      // Memory is counted, and may be spilled.
  static constexpr bool distributed = false;  // Lanes are exchanged between the phases.

  template <class K, class V, class C>
  using Store = ShuffleStore<K, V, C>;
  template <class K, class V, class C>
  using Meter = Unmetered;
  template <class Plan>
  using Combiner = HashReducer<Plan, Backend>;
  template <class Plan>
  using Sorter = SortReducer<Plan, Backend>;
  template <class S>
  using Inbox = Ignored;  // What other ranks sent.
  template <class V>
  using Group = CompactBuffer<V>;
  template <class Row>
  using Writer = RowWriter<Row>;
  template <class Row>
  using Storage = Rows<Row>;
  template <class K, class C, class P>
  using Result = Partitioned<K, C, P>;

  // The place in which results of this backend are rewritten by map_values and filter.
  using LocalPlace = InMemory;

  explicit Backend(const InMemory& place) : place_(place), control_(place_) {
    if (place.slices > max_slices) {
      fail<std::invalid_argument>("mapside: {} slices were asked for; the most is {}",
                                  {place.slices, max_slices});
    }
  }

  // Runs one operation.
  template <class Job>
  static auto session(const InMemory& place, const Job& job) {
    Backend backend(place);
    return job(backend);
  }

  static std::size_t ranks_of(const InMemory& /*place*/) noexcept { return 1; }
  static constexpr std::size_t rank() noexcept { return 0; }
  static constexpr std::size_t ranks() noexcept { return 1; }

  [[nodiscard]] const Control& control() const noexcept { return control_; }
  [[nodiscard]] std::size_t slices() const noexcept { return place_.slices; }
  [[nodiscard]] InMemory local_place() const { return {.threads = place_.threads}; }
  static constexpr std::size_t slab_limit() noexcept { return Arena::default_slab_limit; }

  // Few enough lanes that scattering stays in the cache, and enough that each lane's table does.
  // It must not depend on the thread count. `bytes` is unbounded when unknown.
  static std::size_t lanes_for(std::size_t bytes, std::size_t /*partitions*/) noexcept {
    if (bytes == unbounded) return 256;
    if (bytes <= 512 * kibibyte) return 1;
    return larger(smaller(bytes / (64 * kibibyte), 256), smaller(bytes / (512 * kibibyte), 2048));
  }

  // Announces how many workers come next, and how many inputs share the memory.
  static void begin_map(std::size_t /*workers*/, std::size_t /*inputs*/) noexcept {}
  static void begin_reduce(std::size_t /*workers*/, std::size_t /*resident_bytes*/) noexcept {}

  template <class M>
  static M make_meter() noexcept {
    return {};
  }

  // A store that outgrows the limit is compacted. make_room then returns its next limit.
  static constexpr std::size_t store_limit() noexcept { return 64 * mebibyte; }

  template <class S>
  static std::size_t make_room(const S& store) noexcept {
    return larger(store_limit(), 3 * store.bytes());
  }

  // The job's sample of keys, from take(size, too_heavy), which samples the local input.
  template <class K, class Take>
  static auto sample(const Take& take, std::size_t size, std::size_t /*records*/) {
    return take(size, [](const K& /*key*/) { return false; });
  }

  static void report(Stats& /*stats*/) noexcept {}

 private:
  static constexpr std::size_t max_slices = std::size_t{1} << 24;

  InMemory place_;
  Control control_;
};

// Runs `work(worker, writer)` on each thread, to fill the lanes that the worker claims.
template <class Row, class B, class Work>
auto write_lanes(B& backend, std::size_t lanes, std::size_t records, std::size_t resident_bytes,
                 const Work& work) {
  const std::size_t threads =
      backend.control().threads_for(smaller(lanes, records / records_per_thread));
  backend.begin_reduce(threads, resident_bytes);
  Array<typename B::template Writer<Row>> writers(threads);
  while (writers.size() < threads) writers.emplace_back(backend);
  Crew(backend.control(), Progress::Phase::reduce, lanes)
      .run(threads, lanes, true, [&](Worker worker) { work(worker, writers[worker.index()]); });
  return typename B::template Storage<Row>(writers, lanes, backend);
}

}  // namespace detail

// Where an operation runs: InMemory, OnDisk or mpi::OnCluster.
template <class T>
concept Place = detail::is_place<std::remove_cvref_t<T>>;

}  // namespace mapside
