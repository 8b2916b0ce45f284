#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mapside/decimal.hpp>
#include <mapside/mapside.hpp>
#include <mapside/saved.hpp>
#include <optional>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace aggregate_decimal_tests {

using namespace mapside;
using Money = Decimal<2>;
using Prices = std::vector<std::pair<int, std::optional<Money>>>;

Prices prices(std::initializer_list<std::int64_t> units) {
  Prices records{{0, std::nullopt}};
  for (const std::int64_t each : units) records.emplace_back(0, Money{.units = each});
  return records;
}

TEST_CASE("aggregates of Decimals survive saving and merging", "[decimal]") {
  // A double cannot tell these prices apart.
  constexpr std::int64_t base = 1'000'000'000'000'000'000;
  const auto price = [](std::optional<Money> value) { return value; };
  const auto rate = [](std::optional<Money> value) {
    return Decimal<1>{.units = value ? 2 * (value->units - base) : 0};
  };
  const auto summary = agg::all(
      agg::sum(), agg::min(), agg::max(), agg::mode(), agg::distinct_count(), agg::mean(rate),
      agg::variance(), agg::stddev(), agg::covariance(price, rate), agg::correlation(price, rate),
      agg::median(rate), agg::approx_quantile(1, rate), agg::exact_sum(rate));
  using State = agg::StateOf<decltype(summary), std::optional<Money>>;

  std::vector<std::pair<int, State>> states;
  for (const Prices& day : {prices({base + 1, base + 7}), prices({base + 7, base + 9})})
    states.emplace_back(*aggregate_by_key(day, agg::partial(summary)).begin());
  const ScratchDirectory scratch;
  save(states, scratch.path());
  const auto [sum, least, most, mode, kinds, mean, variance, stddev, covariance, correlation,
              median, highest, exact] =
      aggregate_by_key(load<int, State>(scratch.path()), agg::merged(summary)).lookup(0).at(0);

  CHECK((sum == Money{.units = 4 * base + 24} && least == Money{.units = base + 1} &&
         most == Money{.units = base + 9}));
  CHECK((mode == Money{.units = base + 7} && kinds == 3));
  CHECK(variance.value() == Approx(0.0012).epsilon(1e-12));
  CHECK(stddev.value() == Approx(std::sqrt(0.0012)).epsilon(1e-12));
  CHECK(covariance.value() == Approx(0.024).epsilon(1e-12));
  CHECK(correlation.value() == Approx(1).epsilon(1e-12));
  // The rates are 0, 0.2, 1.4, 0, 1.4 and 1.8.
  CHECK((mean == 0.8 && median == 0.8 && exact == 4.8));
  CHECK(highest == Approx(1.8).epsilon(0.01));
}

TEST_CASE("a sum of Decimals throws only if the total does not fit", "[decimal]") {
  const auto total = [](const Prices& records) {
    return aggregate_by_key(records, agg::sum()).lookup(0).at(0).value().units;
  };
  CHECK(total(prices({INT64_MAX, 5, -6})) == INT64_MAX - 1);
  CHECK(total(prices({-6, 5, INT64_MAX})) == INT64_MAX - 1);
  CHECK_THROWS_AS(total(prices({INT64_MAX, 5, -4})), std::overflow_error);
}

TEST_CASE("the states of different scales have different names", "[decimal]") {
  CHECK(detail::format_name<agg::StateOf<decltype(agg::sum()), Money>>() ==
        "sum<decimal_total<2>>");
  CHECK(detail::format_name<agg::StateOf<decltype(agg::mean()), Decimal<4>>>() ==
        "mean<scaled<counted<i64>,4>>");
}

}  // namespace aggregate_decimal_tests
