#include <map>
#include <mapside/mapside.hpp>
#include <random>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace each_test {

using namespace mapside;
using std::optional;

TEST_CASE("agg::each aggregates each position, in every place and through its states", "[each]") {
  using Values = std::vector<optional<int>>;
  using Answers = std::vector<std::tuple<optional<std::int64_t>, optional<int>>>;
  std::mt19937 random(4);
  const unsigned keys = GENERATE(3U, 900U);
  std::vector<std::pair<unsigned, Values>> records(6000);
  std::map<unsigned, Answers> expected;
  for (auto& [key, values] : records) {
    key = static_cast<unsigned>(random() % keys * 1000003);
    values.resize(random() % 5);
    Answers& answers = expected[key];
    answers.resize(std::max(answers.size(), values.size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      auto& [sum, last] = answers[i];
      if (random() % 3 != 0)
        sum = sum.value_or(0) + values[i].emplace(static_cast<int>(random() % 99));
      last = values[i];
    }
  }
  const ShrunkEngine engine;
  const auto each = agg::each(agg::all(agg::sum(), agg::last()));
  CHECK((aggregate_by_key(records, each, {.threads = 3}).to<std::map>() == expected));
  CHECK(engine.took(ShrunkEngine::Path::bypass) == (keys == 900));
  const auto states =
      aggregate_by_key(records, agg::partial(each), OnDisk{.memory_limit = 64 << 10, .threads = 2});
  CHECK((aggregate_by_key(states, agg::merged(each)).to<std::map>() == expected));
}

TEST_CASE("agg::each takes a projection, views and states that are bools", "[each]") {
  struct Row {
    std::array<bool, 2> flags;
    std::vector<std::string_view> words;
  };
  const std::vector<std::pair<int, Row>> rows{{1, {{false, false}, {"b", "c"}}},
                                              {1, {{false, true}, {"a", "d"}}}};
  const agg::Aggregate any{[](bool flag) { return flag; }, std::logical_or<>(),
                           std::logical_or<>()};
  const auto [flags, words] = aggregate_by_key(rows, agg::all(agg::each(any, &Row::flags),
                                                              agg::each(agg::min(), &Row::words)))
                                  .begin()
                                  ->second;
  CHECK(flags == std::vector{false, true});
  CHECK(words == std::vector<std::string>{"a", "c"});
}

TEST_CASE("a few thousand keys of agg::each stay in the map side's table", "[each]") {
  std::mt19937 random(6);
  std::vector<std::pair<std::uint64_t, std::vector<double>>> records(60000, {0, {1, 2, 3}});
  for (auto& record : records) record.first = random() % 2500 * 1000003;
  CHECK(
      aggregate_by_key(records, agg::each(agg::mean()), {.threads = 1}).stats().shuffled_records ==
      2500);
}

}  // namespace each_test
