#include <map>
#include <mapside/mapside.hpp>
#include <random>
#include <thread>

#include "support/catch.hpp"
#include "support/counting_resource.hpp"

namespace index_test {

using namespace mapside;

TEST_CASE("a result in memory answers as a multimap does, from many threads at once", "[result]") {
  const std::size_t count = GENERATE(0U, 1U, 50U, 40000U);
  std::mt19937 random(2);
  std::vector<std::pair<std::string, int>> records;
  std::map<std::string, std::vector<int>> expected;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [key, value] = records.emplace_back("key " + std::to_string(random() % count), i);
    expected[key].push_back(value);
  }
  auto rows = partition_by(records, HashPartitioner(5), {.threads = 3});
  std::atomic<int> wrong = 0;
  const auto ask = [&] {
    for (const auto& [key, values] : expected) {
      const std::string_view view = key;
      const auto found = std::as_const(rows).find(view);
      wrong += rows.at(view) != values[0] || rows.lookup(key) != values ||
               &found->second != &rows.at(key) || &rows.begin()[found - rows.begin()] != &*found ||
               !rows.contains(key.c_str()) || rows.contains(key + '!');
    }
  };
  std::thread other(ask);
  ask();
  other.join();
  CHECK(wrong == 0);
  CHECK(rows.find("none") == rows.end());
  CHECK_THROWS_AS(rows.at("none"), std::out_of_range);

  const auto moved = std::move(rows);
  CHECK(!rows.contains("key 0"));  // NOLINT(bugprone-use-after-move): it is left empty.
  rows = moved;
  ask();
  CHECK(wrong == 0);
  const auto kept = std::move(rows).filter([](const auto& /*row*/) { return true; });
  CHECK(kept.size() == count);
  CHECK(!rows.contains("key 0"));  // NOLINT(bugprone-use-after-move): the same.
}

TEST_CASE("at takes keys as lookup does, and changes a value in place", "[result]") {
  using Key = std::pair<std::optional<double>, int>;
  auto sums =
      sort_by_key(std::vector<std::pair<Key, int>>{{{NAN, 1}, 1}, {{{}, 1}, 2}, {{-0.0, 1}, 3}});
  sums.at({0.0, 1}) += 10;
  CHECK(sums.at({-NAN, 1}) + sums.at({std::nullopt, 1}) + sums.find({0.0, 1})->second == 16);
  const auto numbers = distinct(std::vector<std::uint8_t>{4, 4, 44});
  CHECK((numbers.contains(44) && !numbers.contains(300) && !numbers.contains(4.5) &&
         *numbers.find(4) == 4));
  const std::string& kept =
      reduce_by_key(std::vector<std::pair<int, std::string>>(2, {1, std::string(20, 'x')}),
                    std::plus<>())
          .at(1);
  CHECK(kept == std::string(40, 'x'));
}

TEST_CASE("a result's index is made when it is first asked, in at most 16 bytes a row",
          "[result]") {
  // One row more than a table of half the size has room for.
  std::vector<std::pair<int, int>> records(57345);
  for (int i = 0; auto& record : records) record.first = i++ / 2;
  CountingResource memory;
  const auto rows = partition_by(records, {.memory = &memory});
  const std::size_t unasked = memory.live;
  CHECK(rows.lookup(7).size() == 2);
  CHECK(memory.live > unasked + 4 * rows.size());
  CHECK(memory.live <= unasked + 16 * rows.size());
}

}  // namespace index_test
