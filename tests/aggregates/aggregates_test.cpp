#include <cmath>
#include <limits>
#include <mapside/aggregates.hpp>
#include <numeric>
#include <ranges>
#include <set>

#include "support/catch.hpp"
#include "support/folding.hpp"
#include "support/oracle.hpp"

namespace agg = mapside::agg;

namespace {

struct Sale {
  std::int32_t price;
  std::optional<std::string> note;
};

auto describe(const std::vector<double>& values, std::size_t slices = 1) {
  const auto all = agg::all(agg::sum(), agg::min(), agg::max(), agg::variance(),
                            agg::population_stddev(), agg::median(), agg::quantile(1));
  return answer_of(all, values, (values.size() + slices - 1) / slices);
}

}  // namespace

TEST_CASE("composed aggregates agree with plain loops over each key's values", "[aggregates]") {
  std::mt19937_64 random(1);
  std::vector<std::pair<int, Sale>> sales;
  std::map<int, std::vector<Sale>> by_key;
  for (int i = 0; i < 40000; ++i) {
    const auto key = static_cast<int>(draw_key(Shape::zipf, 0, 0, 3000, random));
    const Sale sale{static_cast<std::int32_t>(2000000000 - random() % 500),
                    i % 3 == 0 ? std::nullopt : std::optional(std::to_string(i))};
    sales.emplace_back(key, sale);
    by_key[key].push_back(sale);
  }
  const agg::Aggregate in_order{
      [](const Sale& sale) { return Trace::of(static_cast<std::uint64_t>(sale.price)); },
      [](Trace trace, const Sale& sale) {
        return trace + Trace::of(static_cast<std::uint64_t>(sale.price));
      },
      std::plus<>{}};
  const auto price = &Sale::price;
  const auto result = mapside::aggregate_by_key(
      sales,
      agg::all(agg::count(), agg::count(&Sale::note), agg::sum(price),
               agg::all(agg::min(price), agg::max(price)), agg::mean(price), agg::stddev(price),
               agg::first(&Sale::note), agg::last(&Sale::note), agg::top_k(3, price),
               agg::quantile(0.25, price), agg::distinct_count(price), in_order),
      {.threads = 2, .slices = 5});
  REQUIRE(result.size() == by_key.size());
  for (const auto& [key, answers] : result) {
    const auto& [count, notes, sum, range, mean, deviation, first, last, top, quartile, different,
                 trace] = answers;
    const std::vector<Sale>& group = by_key.at(key);
    std::vector<std::int32_t> prices;
    Trace expected_trace;
    for (const Sale& sale : group) {
      prices.push_back(sale.price);
      expected_trace = expected_trace + Trace::of(static_cast<std::uint64_t>(sale.price));
    }
    std::ranges::sort(prices);
    const std::size_t n = prices.size();
    REQUIRE(count == n);
    REQUIRE(notes == static_cast<std::size_t>(std::ranges::count_if(
                         group, [](const Sale& sale) { return sale.note.has_value(); })));
    REQUIRE(sum == std::accumulate(prices.begin(), prices.end(), std::int64_t{0}));
    REQUIRE(range == std::tuple(prices.front(), prices.back()));
    REQUIRE(mean == static_cast<double>(sum) / static_cast<double>(n));
    double squares = 0;
    for (const std::int32_t value : prices) squares += std::pow(value - mean, 2);
    REQUIRE((n == 1 ? std::isnan(deviation)
                    : deviation ==
                          Approx(std::sqrt(squares / static_cast<double>(n - 1))).margin(1e-5)));
    REQUIRE((first == group.front().note && last == group.back().note));
    REQUIRE(std::ranges::equal(top, prices | std::views::reverse | std::views::take(3)));
    const std::size_t below = (n - 1) / 4;
    REQUIRE(quartile == prices[below] + (prices[std::min(below + 1, n - 1)] - prices[below]) *
                                            static_cast<double>((n - 1) % 4) / 4);
    REQUIRE(different == std::set(prices.begin(), prices.end()).size());
    REQUIRE(trace == expected_trace);
  }
}

TEST_CASE("variance survives a large mean, however the input is sliced", "[aggregates]") {
  for (const std::size_t slices : {1U, 2U, 4U}) {
    const auto [sum, least, most, variance, deviation, median, top] =
        describe({1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16}, slices);
    CHECK(variance == Approx(30).epsilon(1e-9));
    CHECK(deviation == Approx(std::sqrt(22.5)).epsilon(1e-9));
    CHECK(median == 1e9 + 10);
  }
}

TEST_CASE("NaN propagates through arithmetic and sorts last, wherever it stands", "[aggregates]") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const auto& values :
       {std::vector{nan, 1.0, 2.0}, std::vector{2.0, nan, 1.0}, std::vector{1.0, 2.0, nan}}) {
    const auto [sum, least, most, variance, deviation, median, top] = describe(values, 2);
    CHECK((std::isnan(sum) && std::isnan(most) && std::isnan(variance) && std::isnan(top)));
    CHECK(least == 1);
    CHECK(median == 2);
  }
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(std::get<5>(describe({1, infinity})) == infinity);
  CHECK(error_of<std::invalid_argument>([] { return agg::quantile(1.5); }) == Mentioning{"1.5"});
}

TEST_CASE("top_k owns its views and gives ties to the earlier value", "[aggregates]") {
  const std::vector<std::string_view> words{"a", "bb", "cc", "d", "eee", "ff", "gg"};
  const auto shorter = [](const std::string& a, const std::string& b) {
    return a.size() < b.size();
  };
  for (const std::size_t run : {1U, 3U, 7U}) {
    const auto longest = [&](std::size_t k) {
      const auto top = agg::top_k(k, std::identity{}, shorter);
      return answer_of(top, words, run);
    };
    CHECK(longest(3) == std::vector<std::string>{"eee", "bb", "cc"});
    CHECK(longest(0).empty());
    CHECK(longest(100) == std::vector<std::string>{"eee", "bb", "cc", "ff", "gg", "a", "d"});
  }
}
