// mapside's part of csv_files.py, which makes the files: bench_csv DIRECTORY [BENCHMARK_OPTION...]
// Each benchmark reports its first and best warm call, its peak memory and a checksum.
#include <benchmark/benchmark.h>

#include <chrono>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>

#include "../support/peak_memory.hpp"

namespace {

namespace agg = mapside::agg;
using Checksum = std::vector<double>;

const mapside::InMemory two_threads{.threads = 2};

// `prepare` is not timed, and neither is `check`.
template <class Call, class Check>
void time_calls(
    benchmark::State& state, const Call& call, const Check& check,
    const std::function<void()>& prepare = [] {}) {
  std::vector<double> milliseconds;
  Checksum checksum;
  const PeakMemory memory;
  for ([[maybe_unused]] const auto iteration : state) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    const auto answer = call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (milliseconds.empty()) state.counters["peak_mib"] = memory.mebibytes();
    state.SetIterationTime(taken.count());
    milliseconds.push_back(1000 * taken.count());
    checksum = check(answer);
  }
  state.counters["first_ms"] = milliseconds[0];
  state.counters["warm_ms"] = *std::min_element(milliseconds.begin() + 1, milliseconds.end());
  for (std::size_t i = 0; i < checksum.size(); ++i)
    state.counters["checksum" + std::to_string(i)] = checksum[i];
}

// The number of rows, and the sum of each of three columns.
Checksum sums_of(const auto& result) {
  Checksum sums{static_cast<double>(result.size()), 0, 0, 0};
  for (const auto& [key, answer] : result) {
    sums[1] += static_cast<double>(std::get<0>(answer));
    sums[2] += static_cast<double>(std::get<1>(answer));
    sums[3] += static_cast<double>(std::get<2>(answer));
  }
  return sums;
}

void narrow(benchmark::State& state, const std::string& path) {
  const auto readings = mapside::from_csv<std::string_view, double>(path, "station", "temperature");
  const auto summary = agg::all(agg::min(), agg::mean(), agg::max());
  time_calls(
      state, [&] { return mapside::aggregate_by_key(readings, summary, two_threads); },
      [](const auto& result) { return sums_of(result); });
}

struct Item {
  std::string_view mode;
  std::int64_t line;
  std::int64_t quantity;
  double price;
  double discount;
};

void wide(benchmark::State& state, const std::string& path) {
  const auto items = mapside::from_csv<Item>(path, "mode", "line", "quantity", "price", "discount");
  const auto records = mapside::keyed(items, mapside::members(&Item::mode, &Item::line));
  const auto summary =
      agg::all(agg::sum(&Item::quantity), agg::sum(&Item::price), agg::mean(&Item::discount));
  time_calls(
      state, [&] { return mapside::aggregate_by_key(records, summary, two_threads); },
      [](const auto& result) { return sums_of(result); });
}

// The caller reads the output back to check it.
void write(benchmark::State& state, const std::string& path) {
  const auto source = mapside::from_csv<std::string, std::int64_t, double, double>(
      path, "name", "count", "price", "mean");
  const std::vector rows(source.begin(), source.end());
  const auto call = [&] {
    mapside::to_csv(rows, {"name", "count", "price", "mean"}, path + ".out");
    return Checksum();
  };
  time_calls(state, call, std::identity(), [&] { std::filesystem::remove(path + ".out"); });
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 2;
  for (const auto& [name, run] : {std::pair("narrow", &narrow),
                                  {"narrow_quoted", narrow},
                                  {"wide", wide},
                                  {"wide_quoted", wide},
                                  {"write", write}}) {
    benchmark::RegisterBenchmark(name, run, std::string(argv[1]) + '/' + name + ".csv")
        ->UseManualTime()
        ->Iterations(8);
  }
  benchmark::RunSpecifiedBenchmarks();
}
