// What the places have in common. A place says where an operation runs, and with what means.
//
// Every place is an aggregate whose last five fields are these:
//
//   cancel    checked every few thousand records; once it is set, the operation throws Cancelled
//   progress  called on the calling thread, about every 20 ms and at the end of each phase
//   seed      varies the tables' hashes, and with them the order of the rows
//   executor  calls task(0) ... task(n - 1) in any order, on any threads, even just one, and
//             returns when all have returned. The tasks do not throw. With one, mapside starts no
//             thread. A result keeps a copy, for map_values and filter
//   memory    supplies the tables, the buffers and the result's rows. It must be thread-safe, and
//             outlive the result and any group that is moved out of it
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

namespace mapside {

struct Progress {
  enum class Phase : std::uint8_t { map, reduce };

  Phase phase = Phase::map;
  std::size_t done = 0;   // Records or chunks while mapping; buckets while reducing.
  std::size_t total = 0;  // 0 while unknown.
};

// Thrown by an operation whose `cancel` flag was set.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("mapside: the operation was cancelled") {}
};

// What the operation that made a result did. On a cluster: what this rank did.
struct Stats {
  std::size_t shuffled_records = 0;  // Values and partial combiners that left the map side.
  std::uint64_t spilled_bytes = 0;
  std::uint64_t sent_bytes = 0;
};

namespace detail {

inline void check_cancelled(const std::atomic<bool>* flag) {
  if (flag != nullptr && flag->load(std::memory_order_relaxed)) throw Cancelled();
}

template <class T>
inline constexpr bool is_place = false;

}  // namespace detail

// InMemory, OnDisk or mpi::OnCluster.
template <class T>
concept Place = detail::is_place<std::remove_cvref_t<T>>;

}  // namespace mapside
