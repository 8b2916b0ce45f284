// The ten headline workloads, beside loops over three hash maps and a Boost map for each thread.
#include <absl/container/flat_hash_map.h>

#include <array>
#include <span>
#include <unordered_map>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

// What people write with OpenMP: each thread loops over its part, and the maps are merged in order.
auto map_for_each_thread(auto loop, auto merge) {
  return [=]<class K>(const Records<K>& records) {
    constexpr int threads = 2;
    std::array<decltype(loop(records)), threads> maps;
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; ++part) {
      maps[static_cast<std::size_t>(part)] =
          loop(std::span(records.begin() + std::ssize(records) * part / threads,
                         records.begin() + std::ssize(records) * (part + 1) / threads));
    }
    for (std::size_t part = 1; part < threads; ++part) {
      for (auto& [key, later] : maps[part]) merge(maps[0][key], later);
    }
    return std::move(maps[0]);
  };
}

const auto merge = []<class C>(C& earlier, C& later) {
  if constexpr (std::is_arithmetic_v<C>) {
    earlier += later;
  } else {
    earlier.insert(earlier.end(), later.begin(), later.end());
  }
};

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  const auto race = [&](const std::string& name, std::size_t count, auto make, auto on_threads,
                        auto boost_loop, auto absl_loop, auto std_loop) {
    Workload(races, name, count, make)
        .add("boost", boost_loop)
        .add("mapside 1 thread", on_threads(1))
        .add("mapside 2 threads", on_threads(2))
        .add("OpenMP 2 threads", map_for_each_thread(boost_loop, merge))
        .add("absl", absl_loop)
        .add("std", std_loop);
  };
  const auto reduce = [&](const std::string& name, std::size_t count, auto key_of, auto draw) {
    race("reduce " + name, count, records_of(count, key_of, draw), reduce_on,
         sum_loop<boost::unordered_flat_map>, sum_loop<absl::flat_hash_map>,
         sum_loop<std::unordered_map>);
  };
  const auto group = [&](const std::string& name, std::size_t count, auto draw) {
    race("group " + name, count, records_of(count, random_word, draw), group_on,
         group_loop<boost::unordered_flat_map>, group_loop<absl::flat_hash_map>,
         group_loop<std::unordered_map>);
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
  return run_races(argc, argv, races, 2);
}
