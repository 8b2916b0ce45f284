// Composed aggregates beside the same combiner written by hand.
#include "support/harness.hpp"
#include "support/loops.hpp"

namespace {

struct Summary {
  std::uint64_t count;
  std::uint64_t sum;
  std::uint64_t least;
  std::uint64_t most;
};

std::uint64_t fingerprint(const Summary& summary) {
  return ::fingerprint(std::tuple(summary.count, summary.sum, summary.least, summary.most));
}

auto by_hand(const Records<std::uint64_t>& records) {
  const auto create = [](std::uint64_t value) { return Summary{1, value, value, value}; };
  const auto merge = [](Summary& a, const Summary& b) {
    a = {a.count + b.count, a.sum + b.sum, std::min(a.least, b.least), std::max(a.most, b.most)};
  };
  return mapside::combine_by_key(
      records, create,
      [=](Summary& summary, std::uint64_t value) { merge(summary, create(value)); }, merge,
      {.threads = 2});
}

}  // namespace

int main(int argc, char** argv) {
  namespace agg = mapside::agg;
  constexpr std::size_t count = 20000000;
  std::vector<Race> races;
  for (const std::uint64_t keys : {1000U, 100000U, 1000000U}) {
    Workload(races, "count sum min max " + std::to_string(keys), count,
             records_of(count, random_word, uniform(keys)))
        .add("by hand", by_hand)
        .add("agg::all", [](const auto& records) {
          return mapside::aggregate_by_key(
              records, agg::all(agg::count(), agg::sum(), agg::min(), agg::max()), {.threads = 2});
        });
  }
  return run_races(argc, argv, races, 15);
}
