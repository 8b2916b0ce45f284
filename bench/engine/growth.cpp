// Ten calls beside one on ten times the records, and keys that collide beside keys that do not.
// A speed of 0.5 for the large call means that ten times the work took twenty times as long.
#include <filesystem>
#include <mapside/live.hpp>

#include "../../tests/support/colliding.hpp"
#include "../../tests/support/every_operation.hpp"
#include "../support/data.hpp"
#include "../support/harness.hpp"

namespace {

using namespace mapside;

// call(size) returns a number of rows.
void add_growth(std::vector<Race>& races, const std::string& name, std::size_t size,
                const std::function<std::size_t(std::size_t)>& call) {
  const auto calls = [=](int count, std::size_t each) {
    return [=](int /*no data*/) {
      for (int i = 0; i < count; ++i) call(each);
      return Digest{};
    };
  };
  Workload(races, name, 10 * size, [] { return 0; })
      .add("10 calls", calls(10, size))
      .add("1 call of 10 times", calls(1, 10 * size));
}

template <class A>
void add_states(std::vector<Race>& races, const std::string& name, A aggregate) {
  const auto numbers = [](std::size_t first, std::size_t count, std::size_t keys) {
    return std::views::iota(first, first + count) | std::views::transform([keys](std::size_t i) {
             return std::pair(i % keys, random_word(i));
           });
  };
  add_growth(races, "scan: " + name, 40000, [=](std::size_t records) {
    return scan_by_key(numbers(0, records, 1), aggregate).size();
  });
  add_growth(races, "live: " + name, 300, [=](std::size_t batches) {
    auto totals = live<std::size_t, std::uint64_t>(aggregate);
    for (std::size_t batch = 0; batch < batches; ++batch) totals.add(numbers(100 * batch, 100, 10));
    return totals.take().size();
  });
}

using Texts = std::vector<std::pair<std::string, int>>;

void add_collisions(std::vector<Race>& races, const std::string& name,
                    const std::function<std::size_t(const Texts&)>& call) {
  const auto make = [] {
    std::array<Texts, 2> both;
    for (std::string& text : colliding_texts(300000)) {
      both[1].emplace_back(text, 1);
      both[0].emplace_back(text.replace(16, 1, "."), 1);
    }
    return both;
  };
  Workload(races, "collide: " + name, 300000, make)
      .add("ordinary keys", [=](const auto& both) { return Digest{call(both[0]), 0}; })
      .add("one hash", [=](const auto& both) { return Digest{call(both[1]), 0}; });
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the run, as it should.
int main(int argc, char** argv) {
  std::vector<Race> races;
  for (const auto& operation : every_operation::all()) {
    add_growth(races, operation.name, 2000000, [run = operation.run](std::size_t records) {
      return run({.records = records, .directory = std::filesystem::temp_directory_path()});
    });
  }
  add_states(races, "distinct_count", agg::distinct_count());
  add_states(races, "mode", agg::mode());
  add_states(races, "median", agg::median());
  add_states(races, "approx_quantile", agg::approx_quantile(0.9));
  add_states(races, "approx_distinct", agg::approx_distinct_count());

  add_collisions(races, "map", [](const Texts& texts) {
    return AppendOnlyMap<std::string, int>(texts.begin(), texts.end()).size();
  });
  add_collisions(races, "reduce_by_key",
                 [](const Texts& texts) { return reduce_by_key(texts, std::plus<>{}).size(); });
  add_collisions(races, "on disk", [](const Texts& texts) {
    return reduce_by_key(texts, std::plus<>{}, OnDisk{.memory_limit = 4 << 20}).size();
  });
  add_collisions(races, "distinct_count", [](const Texts& texts) {
    const auto values = keyed(texts, &Texts::value_type::second, &Texts::value_type::first);
    return aggregate_by_key(values, agg::distinct_count()).begin()->second;
  });
  add_collisions(races, "live", [](const Texts& texts) {
    auto totals = live<std::string, int>(agg::count());
    for (const auto& [text, one] : texts) totals.add(text, one);
    return totals.take().size();
  });
  return run_races(argc, argv, races, 1);
}
