// The share of each workload that only one worker can do, with 16 threads on however few CPUs.
//
// At each tick of processor time, it asks Linux how many threads could run. So the machine must be
// otherwise idle. Destroying the result counts.
#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <mapside/mapside.hpp>
#include <regex>

#include "../../examples/support/program.hpp"
#include "../clicks/questions.hpp"

namespace {

using namespace mapside;

constexpr std::size_t million = 1000000;
constexpr int cores = 16;

int load_file = -1;
std::atomic<int> ticks;
std::atomic<int> lone_ticks;

// The fourth field is "runnable/all": see proc_loadavg(5).
void on_tick(int /*signal*/) {
  char line[64]{};
  if (pread(load_file, line, sizeof line - 1, 0) <= 0) return;
  int runnable = 0;
  for (const char* at = line; *at != '/' && *at != 0; ++at)
    runnable = *at == ' ' || *at == '.' ? 0 : 10 * runnable + (*at - '0');
  ++ticks;
  if (runnable <= 1) ++lone_ticks;
}

void tick_every(long microseconds) {
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  if (setitimer(ITIMER_PROF, &timer, nullptr) != 0) throw std::runtime_error("there is no timer");
}

void sample(const std::string& name, const std::function<void(const InMemory&)>& call) {
  const InMemory place{.threads = cores};
  call(place);
  ticks = lone_ticks = 0;
  tick_every(1000);
  for (const std::clock_t start = std::clock(); std::clock() - start < 4 * CLOCKS_PER_SEC;)
    call(place);
  tick_every(0);

  const double alone = static_cast<double>(lone_ticks) / ticks;
  std::printf("| %s | %.1f%% | %.1f |\n", name.c_str(), 100 * alone,
              1 / (alone + (1 - alone) / cores));
  static_cast<void>(std::fflush(stdout));
}

void run(const Arguments& given) {
  const std::string option = "--benchmark_filter=";
  if (given.size() > 1 || (given.size() == 1 && !given[0].starts_with(option)))
    throw std::invalid_argument("usage: bench_serial [--benchmark_filter=REGEX]");
  const std::regex filter(given.empty() ? "" : given[0].substr(option.size()));
  load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
  if (load_file < 0 || std::signal(SIGPROF, on_tick) == SIG_ERR)
    throw std::runtime_error("this suite needs Linux");

  const auto add = [&](const std::string& name, auto make, auto call) {
    if (!std::regex_search(name, filter)) return;
    const auto records = make();
    sample(name, [&](const InMemory& place) { static_cast<void>(call(records, place)); });
  };
  const auto sum = [](const auto& records, const InMemory& place) {
    return reduce_by_key(records, std::plus<>{}, place);
  };
  const auto group = [](const auto& records, const InMemory& place) {
    return group_by_key(records, place);
  };
  const auto numbers = [](std::size_t millions, auto draw) {
    return records_of(millions * million, random_word, draw);
  };
  const auto texts = [](auto draw) { return records_of(5 * million, random_text, draw); };

  std::puts("| Work | Alone | Speed-up by Amdahl's law |\n|---|--:|--:|");
  add("reduce u64 1e3", numbers(20, uniform(1000)), sum);
  add("reduce u64 1e5", numbers(20, uniform(100000)), sum);
  add("reduce u64 1e6", numbers(20, uniform(million)), sum);
  add("reduce u64 1e7", numbers(20, uniform(10 * million)), sum);
  add("reduce u64 Zipf", numbers(20, zipf(10 * million)), sum);
  add("reduce string 1e4", texts(uniform(10000)), sum);
  add("reduce string 1e6", texts(uniform(million)), sum);
  add("reduce string Zipf", texts(zipf(million)), sum);
  add("group u64 1e3", numbers(10, uniform(1000)), group);
  add("group u64 1e6", numbers(10, uniform(million)), group);

  const auto spread = numbers(10, uniform(10 * million));
  add("sort", spread,
      [](const auto& records, const InMemory& place) { return sort_by_key(records, place); });
  add("sort, unsized", spread, [](const auto& records, const InMemory& place) {
    return sort_by_key(filtered(records, [](const auto& record) { return record.second != 0; }),
                       place);
  });
  for (const std::size_t rows : {10000U, 250000U, 5000000U}) {
    add("join with " + std::to_string(rows), spread,
        [rows](const auto& records, const InMemory& place) {
          return join(records, std::span(records.data(), rows), std::plus<>{}, place);
        });
  }
  add("top 1000", spread, [](const auto& records, const InMemory& place) {
    return top_by_value(records, 1000, place);
  });
  add("top 1000000", spread, [](const auto& records, const InMemory& place) {
    return top_by_value(records, million, place);
  });
  add("group_ids", spread, [](const auto& records, const InMemory& place) {
    return group_ids(records | std::views::keys, place);
  });
  add("median by 1e3", numbers(10, uniform(1000)), [](const auto& records, const InMemory& place) {
    return aggregate_by_key(records, agg::median(), place);
  });
  add("distinct strings of one key", texts(uniform(100 * million)),
      [](const auto& records, const InMemory& place) {
        const auto one_key = keyed(records, [](const auto& /*record*/) { return 0; });
        return aggregate_by_key(
            one_key, agg::distinct_count(&Records<std::string>::value_type::first), place);
      });

  clicks::Hits hits;
  for (const auto& question : clicks::questions()) {
    if (!std::regex_search(question.first, filter)) continue;
    if (hits.empty()) hits = clicks::generate(8 * million);
    sample(question.first, [&](const InMemory& place) { question.second(hits, place); });
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
