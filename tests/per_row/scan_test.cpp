#include <algorithm>
#include <cmath>
#include <map>
#include <mapside/mapside.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/ranked_rows.hpp"

namespace scan_tests {

using namespace mapside;
using ranked_rows::make_rows;
using ranked_rows::Row;
using Numbers = std::vector<std::pair<int, int>>;

TEST_CASE("scan_by_key answers over each key's records so far", "[query]") {
  const std::vector<Row> rows = make_rows(2000);
  using Answer = std::tuple<std::size_t, std::int64_t, std::optional<int>>;
  std::map<std::string, Answer> so_far;
  std::vector<Answer> expected;
  for (const Row& row : rows) {
    auto& [count, sum, latest] = so_far[row.name];
    expected.emplace_back(++count, sum += row.total, latest = std::max(latest, row.day));
  }
  const auto running = agg::all(agg::count(), agg::sum(&Row::total), agg::max(&Row::day));
  CHECK((mapside::scan_by_key(keyed(rows, &Row::name), running) == expected));
  expected.resize(100);
  const auto early = filtered(rows, [](const Row& row) { return row.id < 100; });
  CHECK((mapside::scan_by_key(keyed(early, &Row::name), running) == expected));

  const agg::Aggregate joined{[](int digit) { return std::to_string(digit); },
                              [](std::string& text, int digit) { text += std::to_string(digit); },
                              std::plus<>{}};
  CHECK(mapside::scan_by_key(Numbers{{7, 1}, {2, 2}, {7, 3}}, joined) ==
        std::vector<std::string>{"1", "2", "13"});
}

// Each answer is that of aggregate_by_key over the records so far, which finishes a whole state.
template <class V, class A>
void check_prefixes(const std::vector<std::pair<int, V>>& records, const A& aggregate) {
  const auto answers = mapside::scan_by_key(records, aggregate);
  for (std::size_t last = 0; last < records.size(); last += 1 + last / 16) {
    CAPTURE(last);
    const auto whole = mapside::aggregate_by_key(std::span(records).first(last + 1), aggregate);
    REQUIRE((whole.lookup(records[last].first)[0] == answers[last]));
  }
}

TEST_CASE("the folds that keep a scan's answer at hand agree with the plain ones", "[query]") {
  std::mt19937_64 random(5);
  std::vector<std::pair<int, std::optional<Decimal<2>>>> records;
  for (int i = 0; i < 1500; ++i) {
    const auto units = static_cast<std::int64_t>(random() % (i < 300 ? 9 : 4000)) - 700;
    records.emplace_back(random() % 2,
                         i % 7 == 0 ? std::nullopt : std::optional(Decimal<2>{.units = units}));
  }
  const auto all = agg::all(agg::mode(), agg::quantile(0.3), agg::approx_quantile(0.9),
                            agg::approx_distinct_count(0.1), agg::distinct_count());
  check_prefixes(records, all);

  std::vector<std::pair<int, StateOf<decltype(all), std::optional<Decimal<2>>>>> states;
  for (std::size_t first = 0; first < records.size(); first += 50) {
    for (auto& row :
         mapside::aggregate_by_key(std::span(records).subspan(first, 50), agg::partial(all)))
      states.emplace_back(row.first, std::move(row.second));
  }
  check_prefixes(states, agg::merged(all));

  const std::vector<std::pair<int, double>> odd{{0, 3},   {0, NAN}, {0, 1},
                                                {0, NAN}, {0, NAN}, {0, 0}};
  const std::vector<double> medians = mapside::scan_by_key(odd, agg::median());
  CHECK((medians[0] == 3 && medians[2] == 3));
  CHECK(std::ranges::count_if(medians, [](double median) { return std::isnan(median); }) == 4);
}

struct CountsCopies {
  explicit CountsCopies(int first) : sum(first) {}
  CountsCopies(const CountsCopies& other) : sum(other.sum) { ++copies; }
  CountsCopies(CountsCopies&&) = default;
  CountsCopies& operator=(CountsCopies&&) = default;
  [[nodiscard]] int total() const { return sum; }

  static inline int copies = 0;
  int sum;
};

TEST_CASE("a scan copies a state only for a finish that could change it", "[query]") {
  const auto copies_for = [](auto finish) {
    const agg::Aggregate sum{
        [](int value) { return CountsCopies(value); },
        [](CountsCopies& state, int value) { state.sum += value; },
        [](CountsCopies& state, const CountsCopies& later) { state.sum += later.sum; }, finish};
    CountsCopies::copies = 0;
    CHECK(mapside::scan_by_key(Numbers{{7, 1}, {7, 2}, {7, 3}}, sum) == std::vector{1, 3, 6});
    return CountsCopies::copies;
  };
  CHECK(copies_for([](const auto& state) { return state.sum; }) == 0);
  CHECK(copies_for(&CountsCopies::total) == 0);
  CHECK(copies_for([](auto&& state) { return std::exchange(state.sum, 0); }) == 3);
}

}  // namespace scan_tests
