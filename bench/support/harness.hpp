// Races contenders on shared data under Google Benchmark, checks that their results agree, and
// prints each one's speed relative to the first.
//
// A contender runs in a process of its own: a first call, and two warm ones. They take turns for
// several rounds, so that a slow spell of the machine hits them all. Each keeps the first call of
// its first round, and its best warm call.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "digest.hpp"

struct Measurement {
  double seconds = 0;
  Digest digest;
  std::string note = {};
  double processor_seconds = 0;
};

struct Contender {
  std::string name;
  std::function<Measurement()> run;
};

struct Race {
  std::string name;
  std::size_t records = 0;
  std::function<void()> load;
  std::function<void()> unload;
  std::vector<Contender> contenders = {};
};

// Also writes the results to the file that BENCH_CSV names. Returns the exit status.
// An MPI program must not fork, so there only the first race's first call is a process's first.
int run_races(int argc, char** argv, const std::vector<Race>& races, int rounds, bool prints = true,
              bool forks = true);

// Times building and destroying the result, but not reading it.
template <class Build>
Measurement measure(const Build& build) {
  using Clock = std::chrono::steady_clock;
  Measurement measurement;
  auto start = Clock::now();
  std::clock_t processor = std::clock();
  {
    const auto result = build();
    const auto built = Clock::now();
    processor -= std::clock();
    measurement.digest = digest_of(result);
    if constexpr (requires { result.stats(); }) {
      if (const auto bytes = result.stats().spilled_bytes; bytes != 0)
        measurement.note = std::to_string(bytes >> 20) + " MiB spilled";
      if (const auto bytes = result.stats().sent_bytes; bytes != 0)
        measurement.note = std::to_string(bytes >> 10) + " KiB sent by rank 0";
    }
    processor += std::clock();
    start += Clock::now() - built;
  }
  measurement.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  measurement.processor_seconds = static_cast<double>(std::clock() - processor) / CLOCKS_PER_SEC;
  return measurement;
}

// Adds a race on what `make` returns. The data exists only while that race runs.
template <class Make>
class Workload {
  using Data = std::invoke_result_t<Make>;

 public:
  Workload(std::vector<Race>& races, std::string name, std::size_t records, Make make)
      : race_(&races.emplace_back(Race{std::move(name), records,
                                       [data = data_, make] { data->emplace(make()); },
                                       [data = data_] { data->reset(); }})) {}

  template <class Build>
  Workload& add(std::string name, Build build) {
    return add_measured(std::move(name),
                        [build](const Data& data) { return measure([&] { return build(data); }); });
  }

  template <class Measure>
  Workload& add_measured(std::string name, Measure run) {
    race_->contenders.push_back(
        {std::move(name), [data = data_, run] { return run(std::as_const(*data).value()); }});
    return *this;
  }

 private:
  std::shared_ptr<std::optional<Data>> data_ = std::make_shared<std::optional<Data>>();
  Race* race_;
};
