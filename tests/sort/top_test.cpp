// top_by, top_by_value and reversed.
#include <algorithm>
#include <mapside/mapside.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/ranked_rows.hpp"
#include "support/shrunk_engine.hpp"

namespace top_tests {

using namespace mapside;
using ranked_rows::make_rows;
using ranked_rows::Row;

TEST_CASE("top_by_value gives ties to the earlier record, on any threads", "[lookup]") {
  auto records = make_records(Shape::uniform, 70000, 70000);
  for (auto& record : records) record.second.hash %= 5000;
  auto expected = records;
  std::ranges::stable_sort(expected, std::greater<>{},
                           [](const auto& record) { return record.second; });
  for (const std::size_t n : {100000U, 100U, 1U, 0U}) {
    expected.resize(std::min(n, expected.size()));
    CHECK((mapside::top_by_value(records, n, {.threads = 3}) == expected));
  }
}

TEST_CASE("under a limit, top_by_value keeps to it or refuses", "[lookup]") {
  const ShrunkEngine engine;
  auto records = make_records(Shape::uniform, 20000, 20000);
  for (auto& record : records) record.second.hash %= 500;
  const OnDisk place{.memory_limit = 64 << 10, .threads = 2};
  CHECK((mapside::top_by_value(records, 2000, place) ==
         mapside::top_by_value(records, 2000, {.threads = 1})));
  CHECK(error_of<std::length_error>([&] {
          static_cast<void>(mapside::top_by_value(records, 2100, place));
        }) == Mentioning{"the greatest 2100 records need more than the memory limit"});
}

TEST_CASE("top_by orders by several columns, each its own way, and the earlier wins", "[query]") {
  const ShrunkEngine engine;
  const std::vector<Row> rows = make_rows(3000);
  std::vector<Row> expected = rows;
  std::ranges::stable_sort(expected, [](const Row& a, const Row& b) {
    return std::tuple(-a.total, a.name, a.day.value_or(99)) <
           std::tuple(-b.total, b.name, b.day.value_or(99));
  });
  const auto rank = members(&Row::total, reversed(&Row::name), reversed(&Row::day));

  std::vector<int> sorted;
  for (const auto& row : mapside::sort_by_key(keyed(rows, reversed(rank), &Row::id)))
    sorted.push_back(row.second);
  CHECK(std::ranges::equal(sorted, expected, {}, {}, &Row::id));

  for (const std::size_t n : {5000U, 700U, 1U, 0U}) {
    expected.resize(std::min(n, expected.size()));
    CHECK((mapside::top_by(rows, n, rank, {.threads = 3}) == expected));
  }
}

TEST_CASE("reversed ranks in aggregates, where null is still skipped", "[query]") {
  const std::vector<Row> rows = make_rows(500);
  const auto answers = mapside::aggregate_by_key(
      keyed(rows, &Row::total),
      agg::all(agg::max_by(reversed(&Row::day), &Row::id), agg::min_by(&Row::day, &Row::id),
               agg::sorted_by(reversed(&Row::name), &Row::name)));
  CHECK(answers.size() == 9);
  for (const auto& [total, answer] : answers) {
    CHECK(std::get<0>(answer) == std::get<1>(answer));
    CHECK(std::ranges::is_sorted(std::get<2>(answer), std::greater<>{}));
  }
}

}  // namespace top_tests
