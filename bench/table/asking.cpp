// Asking a result for a key, beside asking an AppendOnlyMap of the same rows.
#include <benchmark/benchmark.h>

#include <mapside/mapside.hpp>
#include <random>
#include <string>
#include <vector>

namespace {

enum class Asked { map, at, lookup, first_time };

template <class K, Asked Way>
void ask(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::vector<std::pair<K, std::uint64_t>> records;
  for (std::int64_t i = 0; i < state.range(); ++i) {
    if constexpr (std::same_as<K, std::string>) {
      records.emplace_back(std::to_string(random() >> 20), 1);
    } else {
      records.emplace_back(random(), 1);
    }
  }
  auto result = mapside::reduce_by_key(records, std::plus<>());
  const auto map = result.template to<mapside::AppendOnlyMap>();
  benchmark::DoNotOptimize(result.contains(records[0].first));
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const K& key = records[next].first;
    if (++next == records.size()) next = 0;
    if constexpr (Way == Asked::first_time) {
      state.PauseTiming();
      result = mapside::reduce_by_key(records, std::plus<>());
      state.ResumeTiming();
    }
    benchmark::DoNotOptimize(Way == Asked::map      ? +map.find(key)->second
                             : Way == Asked::lookup ? result.lookup(key)[0]
                                                    : +result.at(key));
  }
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(1000)->Arg(100'000)->Arg(5'000'000);
}

BENCHMARK(ask<std::uint64_t, Asked::map>)->Apply(sizes);
BENCHMARK(ask<std::uint64_t, Asked::at>)->Apply(sizes);
BENCHMARK(ask<std::uint64_t, Asked::lookup>)->Apply(sizes);
BENCHMARK(ask<std::uint64_t, Asked::first_time>)->Apply(sizes)->Iterations(5);
BENCHMARK(ask<std::string, Asked::map>)->Apply(sizes);
BENCHMARK(ask<std::string, Asked::at>)->Apply(sizes);

}  // namespace

BENCHMARK_MAIN();
