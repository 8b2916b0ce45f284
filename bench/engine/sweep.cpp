// Looks for cliffs: every key count, awkward orders, wide keys and combiners, and
// more threads than cores.
#include <array>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

constexpr std::size_t count = 10000000;

template <class KeyOf, class Draw>
auto add_reduce(std::vector<Race>& races, const std::string& name, KeyOf key_of, Draw draw) {
  return Workload(races, name, count, records_of(count, key_of, draw))
      .add("boost", sum_loop<boost::unordered_flat_map>)
      .add("mapside 1 thread", reduce_on(1))
      .add("mapside 2 threads", reduce_on(2));
}

void add_key_counts(std::vector<Race>& races) {
  for (const std::uint64_t keys : {1U, 10U, 100U, 1000U, 3000U, 10000U, 30000U, 100000U, 200000U,
                                   400000U, 1000000U, 3000000U}) {
    auto workload = add_reduce(races, "keys " + std::to_string(keys), random_word, uniform(keys));
    if (keys == 1000 || keys == 100000 || keys == 1000000)
      workload.add("mapside 8 threads", reduce_on(8));
  }
  add_reduce(races, "keys " + std::to_string(count), random_word, [](std::size_t i, Random&) {
    return i;
  }).add("mapside 8 threads", reduce_on(8));
}

void add_orders(std::vector<Race>& races) {
  const auto as_is = [](std::uint64_t number) { return number; };
  add_reduce(races, "sequential", as_is, [](std::size_t i, Random&) { return i; });
  for (const std::size_t run : {3U, 10U, 1000U}) {
    add_reduce(races, "sorted runs of " + std::to_string(run), as_is,
               [run](std::size_t i, Random&) { return i / run; });
  }
  add_reduce(races, "cyclic 50000", as_is, [](std::size_t i, Random&) { return i % 50000; });
  add_reduce(races, "clustered", random_word,
             [](std::size_t i, Random& random) { return i / 20 + random() % 500; });
  add_reduce(races, "shifting", random_word, [](std::size_t i, Random& random) {
    return random() % (i / 1000000 % 2 == 0 ? 1000 : 5000000);
  });
}

void add_wide_types(std::vector<Race>& races, std::uint64_t keys) {
  const auto composite = [](std::uint64_t number) {
    return std::pair(static_cast<std::uint32_t>(number % 100), random_word(number / 100));
  };
  add_reduce(races, "pair keys " + std::to_string(keys), composite, uniform(keys));

  using Histogram = std::array<std::uint64_t, 8>;
  const auto tally = [](Histogram& histogram, std::uint64_t value) {
    histogram[value % 8] += value;
  };
  const auto loop = [tally](const auto& records) {
    boost::unordered_flat_map<std::uint64_t, Histogram> histograms;
    for (const auto& [key, value] : records) tally(histograms[key], value);
    return histograms;
  };
  const auto merge = [](Histogram& histogram, const Histogram& later) {
    for (std::size_t i = 0; i < later.size(); ++i) histogram[i] += later[i];
  };
  Workload(races, "64-byte combiners " + std::to_string(keys), count,
           records_of(count, random_word, uniform(keys)))
      .add("boost", loop)
      .add("mapside 2 threads", [=](const auto& records) {
        return mapside::aggregate_by_key(records, Histogram{}, tally, merge, {.threads = 2});
      });
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  add_key_counts(races);
  add_orders(races);
  for (const std::uint64_t keys : {1000U, 100000U, 1000000U}) add_wide_types(races, keys);
  return run_races(argc, argv, races, 2);
}
