#include <algorithm>
#include <mapside/mapside.hpp>
#include <random>

#include "support/catch.hpp"

namespace quantiles_test {

using namespace mapside;

TEST_CASE("several quantiles from one state are those of the sorted values", "[aggregates]") {
  const std::array fractions{0.99, 0.0, 0.5, 0.5, 1.0, 0.251};
  std::mt19937 random(3);
  std::vector<std::pair<int, std::optional<double>>> records;
  std::vector<std::vector<double>> sorted(40);
  for (std::size_t key = 0; key < sorted.size(); ++key) {
    for (std::size_t i = 0; i <= key * key; ++i)
      records.emplace_back(
          key, sorted[key].emplace_back(key % 4 == 0 ? i : random() % (key % 4 == 1 ? 3 : 9999)));
    records.emplace_back(key, std::nullopt);
    std::ranges::sort(sorted[key]);
  }
  const auto both = agg::all(agg::quantiles(fractions), agg::approx_quantiles(fractions, 0.01));
  const auto answers = aggregate_by_key(records, both, {.threads = 2});
  for (const auto& [key, answer] : answers) {
    const std::vector<double>& values = sorted[static_cast<std::size_t>(key)];
    for (std::size_t i = 0; i < fractions.size(); ++i) {
      const double position = fractions[i] * static_cast<double>(values.size() - 1);
      const auto low = static_cast<std::size_t>(position);
      const double expected = std::lerp(values[low], values[std::min(low + 1, values.size() - 1)],
                                        position - std::floor(position));
      REQUIRE(std::get<0>(answer).value()[i] == expected);
      REQUIRE(std::abs(std::get<1>(answer).value()[i] - expected) <= 0.01 * expected);
    }
  }
  CHECK((scan_by_key(records, both).back() == answers.at(39)));
  const auto states =
      aggregate_by_key(records, agg::partial(both), OnDisk{.memory_limit = 1 << 20});
  CHECK((aggregate_by_key(states, agg::merged(both)).at(39) == answers.at(39)));
}

TEST_CASE("quantiles take Decimals and NaN, and refuse other fractions' states", "[aggregates]") {
  const std::vector<std::pair<int, Decimal<2>>> prices{{0, {.units = 100}}, {0, {.units = 200}}};
  CHECK(aggregate_by_key(prices, agg::quantiles({0, 0.5})).at(0) == std::array{1.0, 1.5});
  const std::vector<std::pair<int, double>> odd{{0, NAN}, {0, 1}, {0, 3}};
  const auto [middle, later] = aggregate_by_key(odd, agg::quantiles({0.5, 0.6})).at(0);
  CHECK((middle == 3 && std::isnan(later)));
  const auto states = aggregate_by_key(odd, agg::partial(agg::quantiles({0.5, 0.6})));
  CHECK_THROWS_AS(aggregate_by_key(states, agg::merged(agg::quantiles({0.5}))),
                  std::invalid_argument);
  CHECK_THROWS_AS(agg::approx_quantiles({0.5, 1.5}, 0.05), std::invalid_argument);
}

}  // namespace quantiles_test
