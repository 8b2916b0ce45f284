// InMemory, the default place, and the types that every place shares.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>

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

struct InMemory {
  std::size_t threads = 0;  // 0: the CPUs that this process may use.
  std::size_t slices = 0;   // 0: the engine chooses. Set it for results that ignore `threads`.
  const std::atomic<bool>* cancel = nullptr;
  std::function<void(const Progress&)> progress = {};  // Called on the calling thread.
  std::uint64_t seed = 0;                              // A secret, if the keys are untrusted.
};

}  // namespace mapside
