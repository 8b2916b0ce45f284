#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

struct Outcome {
  Measurement best;
  double peak_mebibytes = 0;  // Beyond the input, in the first round. 0 except on Linux.
};

double status_mebibytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string name; status >> name;) {
    if (double kibibytes = 0; name == field && status >> kibibytes) return kibibytes / 1024;
  }
  return 0;
}

Outcome run_and_weigh(const Contender& contender) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets VmHWM; see proc(5).
  const double before = status_mebibytes("VmRSS:");
  return {contender.run(), std::max(status_mebibytes("VmHWM:") - before, 0.0)};
}

class Scoreboard : public benchmark::BenchmarkReporter {
 public:
  explicit Scoreboard(bool prints) : prints_(prints) {
    const char* const path = std::getenv("BENCH_CSV");  // NOLINT(concurrency-mt-unsafe)
    if (prints && path != nullptr) csv_.open(path);
    csv_ << "workload,contender,records,milliseconds,speed,peak_mebibytes\n";
  }

  bool ReportContext(const Context& context) override {
    if (!prints_) return true;
    PrintBasicContext(&GetErrorStream(), context);
    std::printf("%-28s %-22s %9s %6s %9s\n", "workload", "contender", "ms", "speed", "peak MiB");
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
  void Finalize() override { finish_race(); }

  [[nodiscard]] bool agreed() const { return agreed_; }

  double run(const Race& race, std::size_t index) {
    if (race_ != &race) {
      finish_race();
      race_ = &race;
      race.load();
    }
    const Contender& contender = race.contenders[index];
    const auto [entry, first_round] = outcomes_.try_emplace(index);
    if (first_round) entry->second = run_and_weigh(contender);
    Measurement& best = entry->second.best;
    const Measurement latest = first_round ? best : contender.run();
    best.seconds = std::min(best.seconds, latest.seconds);
    if (latest.digest != outcomes_.begin()->second.best.digest) {
      std::printf("%s: the result of %s DIFFERS\n", race.name.c_str(), contender.name.c_str());
      agreed_ = false;
    }
    return latest.seconds;
  }

 private:
  void finish_race() {
    if (race_ == nullptr) return;
    race_->unload();
    for (const auto& [index, outcome] : outcomes_) {
      const std::string& name = race_->contenders[index].name;
      const double milliseconds = 1000 * outcome.best.seconds;
      const double speed = outcomes_.begin()->second.best.seconds / outcome.best.seconds;
      csv_ << race_->name << ',' << name << ',' << race_->records << ',' << milliseconds << ','
           << speed << ',' << outcome.peak_mebibytes << '\n';
      if (prints_)
        std::printf("%-28s %-22s %9.1f %6.2f %9.0f  %s\n", race_->name.c_str(), name.c_str(),
                    milliseconds, speed, outcome.peak_mebibytes, outcome.best.note.c_str());
    }
    static_cast<void>(std::fflush(stdout));
    outcomes_.clear();
    race_ = nullptr;
  }

  bool prints_;
  bool agreed_ = true;
  std::ofstream csv_;
  const Race* race_ = nullptr;
  std::map<std::size_t, Outcome> outcomes_;
};

}  // namespace

int run_races(int argc, char** argv, const std::vector<Race>& races, int rounds, bool prints) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Scoreboard scoreboard(prints);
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
