// The ten headline workloads, beside loops over three hash maps.
#include <absl/container/flat_hash_map.h>

#include <unordered_map>

#include "support/harness.hpp"
#include "support/loops.hpp"

int main(int argc, char** argv) {
  std::vector<Race> races;
  const auto reduce = [&](const std::string& name, std::size_t count, auto key_of, auto draw) {
    Workload(races, "reduce " + name, count, records_of(count, key_of, draw))
        .add("boost", sum_loop<boost::unordered_flat_map>)
        .add("mapside 1 thread", reduce_on(1))
        .add("mapside 2 threads", reduce_on(2))
        .add("absl", sum_loop<absl::flat_hash_map>)
        .add("std", sum_loop<std::unordered_map>);
  };
  const auto group = [&](const std::string& name, std::size_t count, auto draw) {
    Workload(races, "group " + name, count, records_of(count, random_word, draw))
        .add("boost", group_loop<boost::unordered_flat_map>)
        .add("mapside 1 thread", group_on(1))
        .add("mapside 2 threads", group_on(2))
        .add("absl", group_loop<absl::flat_hash_map>)
        .add("std", group_loop<std::unordered_map>);
  };

  constexpr std::size_t million = 1000000;
  reduce("u64 1e3", 20 * million, random_word, uniform(1000));
  reduce("u64 1e5", 20 * million, random_word, uniform(100000));
  reduce("u64 1e6", 20 * million, random_word, uniform(million));
  reduce("u64 1e7", 20 * million, random_word, uniform(10 * million));
  reduce("u64 Zipf", 20 * million, random_word, zipf(10 * million));
  reduce("string 1e4", 5 * million, random_text, uniform(10000));
  reduce("string 1e6", 5 * million, random_text, uniform(million));
  reduce("string Zipf", 5 * million, random_text, zipf(million));
  group("u64 1e3", 10 * million, uniform(1000));
  group("u64 1e6", 10 * million, uniform(million));
  return run_races(argc, argv, races, 5);
}
