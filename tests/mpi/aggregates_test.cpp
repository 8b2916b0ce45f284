#include <cmath>
#include <cstdint>
#include <mapside/aggregates.hpp>
#include <mapside/mpi.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/folding.hpp"
#include "support/mpi.hpp"

namespace cluster_aggregates {

namespace agg = mapside::agg;

// The pointer keeps a whole reading from leaving its rank.
struct Reading {
  const char* place;
  int sensor;
  double level;
};

TEST_CASE("ranks agree with one pass on exact sums, sketches and ties", "[aggregates]") {
  constexpr int count = 12000;
  std::vector<Reading> readings;
  std::vector<std::vector<Reading>> by_sensor(5);
  for (int i = 0; i < count; ++i) {
    const Reading reading{i % 7 < 3 ? "cellar" : "roof", i % 5, std::ldexp(i - 5000.5, i % 301)};
    by_sensor[static_cast<std::size_t>(reading.sensor)].push_back(reading);
    readings.push_back(reading);
  }
  const auto level = &Reading::level;
  const auto is_late = [](const Reading& reading) { return reading.level > 0; };
  const auto aggregate = agg::all(
      agg::exact_sum(level), agg::approx_distinct_count(level), agg::approx_quantile(0.9, level),
      agg::where(is_late, agg::mode(&Reading::place)), agg::min_by(&Reading::sensor, level));
  const auto rows = mapside::mpi::gather(
      mapside::aggregate_by_key(mapside::keyed(my_part(readings), &Reading::sensor), aggregate,
                                mapside::mpi::OnCluster{.comm = MPI_COMM_WORLD}),
      MPI_COMM_WORLD);
  CHECK(rows.size() == (rank_in() == 0 ? 5U : 0U));
  for (const auto& [sensor, answer] : rows)
    CHECK(answer == answer_of(aggregate, by_sensor[static_cast<std::size_t>(sensor)]));
}

}  // namespace cluster_aggregates
