#include "harness.hpp"

#include <benchmark/benchmark.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <stdexcept>
#include <thread>

#include "peak_memory.hpp"

namespace {

// What one process found.
struct Outcome {
  double first_seconds = 0;
  double warm_seconds = 0;
  double processor_seconds = 0;  // Of all threads, in the best warm call.
  double peak_mebibytes = 0;     // Beyond the input, in the first call. 0 except on Linux.
  Digest digest;
  std::array<char, 64> note{};
};

Outcome call_thrice(const Contender& contender) {
  const PeakMemory peak;
  const Measurement first = contender.run();
  Outcome outcome{first.seconds, HUGE_VAL, 0, peak.mebibytes(), first.digest};
  first.note.copy(outcome.note.data(), outcome.note.size() - 1);
  for (int call = 0; call < 2; ++call) {
    const Measurement warm = contender.run();
    if (warm.digest != first.digest) outcome.digest = {};
    if (warm.seconds > outcome.warm_seconds) continue;
    outcome.warm_seconds = warm.seconds;
    outcome.processor_seconds = warm.processor_seconds;
  }
  return outcome;
}

// A virtual machine's host may take back memory that has been free for a few seconds. A real
// first call pays to get it again, and one that follows another process at once would not.
void let_memory_cool() {
  const char* const seconds = std::getenv("BENCH_PAUSE");  // NOLINT(concurrency-mt-unsafe)
  std::this_thread::sleep_for(
      std::chrono::duration<double>(seconds == nullptr ? 3 : std::stod(seconds)));
}

// The child makes its own input: the first read of inherited pages is slower than a later one.
Outcome in_own_process(const Race& race, const Contender& contender, bool cools) {
  void* const shared =
      mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = shared == MAP_FAILED ? -1 : fork();
  if (child == 0) {
    race.load();
    if (cools) let_memory_cool();
    ::new (shared) Outcome(call_thrice(contender));
    race.unload();
    _exit(0);
  }
  if (int status = -1; child < 0 || waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error(contender.name + " failed");
  const Outcome outcome = *static_cast<const Outcome*>(shared);
  munmap(shared, sizeof(Outcome));
  return outcome;
}

class Scoreboard : public benchmark::BenchmarkReporter {
 public:
  Scoreboard(bool prints, bool forks) : prints_(prints), forks_(forks) {
    const char* const path = std::getenv("BENCH_CSV");  // NOLINT(concurrency-mt-unsafe)
    if (prints && path != nullptr) csv_.open(path);
    csv_ << "workload,contender,records,milliseconds,speed,peak_mebibytes,first_milliseconds,first_"
            "speed,processor_milliseconds\n";
  }

  bool ReportContext(const Context& context) override {
    if (!prints_) return true;
    PrintBasicContext(&GetErrorStream(), context);
    std::printf("%-28s %-22s %9s %6s %9s %6s %9s %9s\n", "workload", "contender", "first ms",
                "speed", "warm ms", "speed", "CPU ms", "peak MiB");
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
  void Finalize() override { finish_race(); }

  [[nodiscard]] bool agreed() const { return agreed_; }

  double run(const Race& race, std::size_t index) {
    if (race_ != &race) {
      finish_race();
      race_ = &race;
      if (!forks_) race.load();
    }
    const Contender& contender = race.contenders[index];
    const auto [entry, first_round] = outcomes_.try_emplace(index);
    const Outcome latest =
        forks_ ? in_own_process(race, contender, first_round) : call_thrice(contender);
    Outcome& kept = entry->second;
    if (first_round) kept = latest;
    if (latest.warm_seconds < kept.warm_seconds) {
      kept.warm_seconds = latest.warm_seconds;
      kept.processor_seconds = latest.processor_seconds;
    }
    if (latest.digest != outcomes_.begin()->second.digest) {
      std::printf("%s: the result of %s DIFFERS\n", race.name.c_str(), contender.name.c_str());
      agreed_ = false;
    }
    return latest.warm_seconds;
  }

 private:
  void finish_race() {
    if (race_ == nullptr) return;
    race_->unload();
    for (const auto& [index, outcome] : outcomes_) {
      const std::string& name = race_->contenders[index].name;
      const Outcome& base = outcomes_.begin()->second;
      const double warm = 1000 * outcome.warm_seconds;
      const double first = 1000 * outcome.first_seconds;
      const double processor = 1000 * outcome.processor_seconds;
      const double speed = base.warm_seconds / outcome.warm_seconds;
      const double first_speed = base.first_seconds / outcome.first_seconds;
      csv_ << race_->name << ',' << name << ',' << race_->records << ',' << warm << ',' << speed
           << ',' << outcome.peak_mebibytes << ',' << first << ',' << first_speed << ','
           << processor << '\n';
      if (prints_)
        std::printf("%-28s %-22s %9.1f %6.2f %9.1f %6.2f %9.0f %9.0f  %s\n", race_->name.c_str(),
                    name.c_str(), first, first_speed, warm, speed, processor,
                    outcome.peak_mebibytes, outcome.note.data());
    }
    static_cast<void>(std::fflush(stdout));
    outcomes_.clear();
    race_ = nullptr;
  }

  bool prints_;
  bool forks_;
  bool agreed_ = true;
  std::ofstream csv_;
  const Race* race_ = nullptr;
  std::map<std::size_t, Outcome> outcomes_;
};

}  // namespace

int run_races(int argc, char** argv, const std::vector<Race>& races, int rounds, bool prints,
              bool forks) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Scoreboard scoreboard(prints, forks);
  for (const Race& race : races) {
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t index = 0; index < race.contenders.size(); ++index) {
        const auto run = [&, index](benchmark::State& state) {
          while (state.KeepRunning()) state.SetIterationTime(scoreboard.run(race, index));
        };
        const std::string name =
            race.name + '/' + race.contenders[index].name + "/round:" + std::to_string(round);
        benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(1)->UseManualTime();
      }
    }
  }
  return benchmark::RunSpecifiedBenchmarks(&scoreboard) != 0 && scoreboard.agreed() ? 0 : 1;
}
