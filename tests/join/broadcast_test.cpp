// Joins with a small table, which need no shuffle.
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

using LookedUp = std::vector<std::pair<std::uint64_t, std::pair<Trace, std::optional<Trace>>>>;

LookedUp looked_up(const auto& left, const Records<std::uint64_t>& right) {
  const std::multimap<std::uint64_t, Trace> table(right.begin(), right.end());
  LookedUp rows;
  for (const auto& [key, value] : left) {
    const auto [first, last] = table.equal_range(key);
    for (auto match = first; match != last; ++match) rows.push_back({key, {value, match->second}});
    if (first == last) rows.push_back({key, {value, std::nullopt}});
  }
  return rows;
}

}  // namespace

TEST_CASE("a small table is looked up, asked for or not, and rows follow the left records",
          "[lookup]") {
  const Shape shape = GENERATE(Shape::uniform, Shape::strided);
  const auto events = make_records(shape, 70000, 700, 1);
  const auto table = make_records(shape, GENERATE(as<std::size_t>(), 0, 600), 500, 2);
  const LookedUp expected = looked_up(events, table);
  const auto asked = mapside::left_outer_join(events, mapside::broadcast(table), {.threads = 3});
  CHECK(asked.stats().shuffled_records == 0);
  CHECK((asked.to<std::vector>() == expected));
  CHECK(std::ranges::equal(mapside::left_outer_join(events, table, {.threads = 2}), asked));
  const auto lone =
      std::ranges::count_if(expected, [](const auto& row) { return !row.second.second; });
  CHECK(std::ssize(mapside::subtract_by_key(events, mapside::broadcast(table))) == lone);
}

TEST_CASE("a broadcast join keeps the left partitioner, and a table must fit the limit",
          "[lookup]") {
  const auto table = make_records(Shape::uniform, 600, 500, 2);
  const mapside::OnDisk place{.memory_limit = 1 << 20, .directory = ".", .threads = 2};
  const auto events = make_records(Shape::uniform, 60000, 40000);
  const auto sums =
      mapside::reduce_by_key(events, std::plus<>{}, mapside::HashPartitioner{3}, place);
  const auto joined = mapside::left_outer_join(sums, mapside::broadcast(table), place);
  CHECK(joined.partitioner() == sums.partitioner());
  CHECK(joined.stats().spilled_bytes > 0);
  CHECK((joined.to<std::vector>() == looked_up(sums, table)));
  CHECK(joined.partition(1).size() == looked_up(sums.partition(1), table).size());
  CHECK(error_of<std::length_error>([&] {
          return mapside::left_outer_join(sums, mapside::broadcast(events), place);
        }) == Mentioning{"the broadcast table does not fit"});
}
