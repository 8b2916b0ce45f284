// Results as ranges, their members, and operations on input that is already partitioned.
#include <mapside/append_only_map.hpp>
#include <mapside/distinct.hpp>
#include <mapside/join.hpp>
#include <ranges>
#include <set>
#include <unordered_map>

#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

struct Modulo {
  static inline std::atomic<std::size_t> calls{0};

  [[nodiscard]] std::size_t num_partitions() const { return count; }
  [[nodiscard]] std::size_t partition(std::uint64_t key) const {
    ++calls;
    return static_cast<std::size_t>(key % divisor);
  }
  bool operator==(const Modulo&) const = default;

  std::size_t count;
  std::size_t divisor = count;
};

using Sums = mapside::Partitioned<std::uint64_t, Trace, Modulo>;

Sums reduce(const Records<std::uint64_t>& records, Modulo partitioner) {
  return mapside::reduce_by_key(records, std::plus<>{}, partitioner, {.threads = 2});
}

}  // namespace

static_assert(std::ranges::random_access_range<Sums> &&
              std::ranges::random_access_range<const Sums>);
static_assert(std::ranges::sized_range<Sums> && std::ranges::common_range<Sums>);

TEST_CASE("a user's partitioner is obeyed, and its mistakes are reported", "[results]") {
  const auto records = make_records(Shape::uniform, GENERATE(as<std::size_t>(), 50, 70000), 30000);
  const Sums sums = reduce(records, {5, 3});
  CHECK(sums.num_partitions() == 5);
  CHECK(sums.partition(4).empty());
  CHECK(std::ranges::all_of(sums.partition(2), [](const auto& row) { return row.first % 3 == 2; }));
  CHECK(digest_of(sums) == digest_of(joined_by_key(records)));
  CHECK(error_of<std::out_of_range>([&] { return reduce(records, {1, 2}); }) ==
        Mentioning{"partition 1 is out of range for 1"});
  CHECK(error_of<std::out_of_range>([&] { return reduce(records, {4, 5}); }) ==
        Mentioning{"partition 4 is out of range for 4"});
  CHECK(error_of<std::invalid_argument>([&] { return reduce({}, {0, 1}); }) ==
        Mentioning{"0 partitions"});
}

TEST_CASE("a result is a random-access range that can be copied and moved", "[results]") {
  Sums sums = reduce(make_records(Shape::uniform, 70000, 30000), {7, 5});
  const std::vector<std::pair<const std::uint64_t, Trace>> rows(sums.begin(), sums.end());
  CHECK(std::ranges::equal(sums | std::views::reverse, rows | std::views::reverse));
  for (std::size_t i = 0; i < rows.size(); i += 97)
    REQUIRE(sums.begin()[static_cast<std::ptrdiff_t>(i)] == rows[i]);
  CHECK(std::ranges::max(sums | std::views::keys) == std::ranges::max(rows | std::views::keys));

  const Sums copy = sums;
  const Sums::const_iterator first = sums.begin();
  const Sums moved = std::move(sums);
  CHECK(first == moved.begin());
  CHECK(std::ranges::equal(copy, moved));
  CHECK(sums.begin() == sums.end());  // NOLINT(bugprone-use-after-move): it is left empty.
}

TEST_CASE("equally partitioned input is not shuffled, whatever its buckets", "[results]") {
  const auto records = make_records(Shape::uniform, GENERATE(as<std::size_t>(), 300, 90000), 30000);
  const auto expected = digest_of(joined_by_key(records));
  const auto partitioned = mapside::partition_by(records, Modulo{3}, {.threads = 2});
  CHECK(partitioned.size() == records.size());
  CHECK(partitioned.stats().shuffled_records == records.size());
  for (const std::uint64_t seed : {0U, 5U}) {
    Modulo::calls = 0;
    const auto sums =
        mapside::reduce_by_key(partitioned, std::plus<>{}, {.threads = 2, .seed = seed});
    CHECK(Modulo::calls == 0);
    CHECK(sums.stats().shuffled_records == 0);
    CHECK(digest_of(sums) == expected);
    CHECK(sums.lookup(records[0].first).size() == 1);
  }
  const auto moved = mapside::reduce_by_key(partitioned, std::plus<>{}, Modulo{4}, {.threads = 2});
  CHECK(moved.stats().shuffled_records != 0);
  CHECK(digest_of(moved) == expected);
}

TEST_CASE("a join shuffles only the side that needs it", "[results]") {
  const auto left = make_records(Shape::uniform, GENERATE(as<std::size_t>(), 100, 80000), 50000, 1);
  const auto right = make_records(Shape::uniform, 60000, 50000, 2);
  const auto lefts = joined_by_key(left);
  Records<std::uint64_t> matches;
  for (const auto& [key, value] : right) {
    if (lefts.contains(key)) matches.emplace_back(key, lefts.at(key) + value);
  }
  auto joined = mapside::join(reduce(left, {3}), right, {.threads = 2});
  CHECK(joined.stats().shuffled_records == right.size());
  CHECK(joined.size() == matches.size());
  const Sums rows = std::move(joined).map_values(
      [](std::pair<Trace, Trace>&& pair) { return pair.first + pair.second; });
  CHECK((joined_by_key(rows) == joined_by_key(matches)));
}

TEST_CASE("filter, lookup and to keep what they should", "[results]") {
  const auto records = make_records(Shape::uniform, 70000, 20000);
  const Sums partitioned = mapside::partition_by(records, Modulo{3}, {.threads = 2});
  const std::uint64_t wanted = records[0].first;
  std::vector<Trace> values;
  std::map<std::uint64_t, Trace> last;
  for (const auto& [key, value] : records) {
    if (key == wanted) values.push_back(value);
    last[key] = value;
  }
  CHECK(partitioned.lookup(wanted) == values);
  CHECK(partitioned.lookup(20001U).empty());

  const Sums kept =
      partitioned.filter([&](std::uint64_t key, const Trace& /*value*/) { return key == wanted; });
  CHECK(kept.partition(static_cast<std::size_t>(wanted % 3)).size() == values.size());
  CHECK(std::ranges::equal(kept | std::views::values, values));

  const auto latest = mapside::reduce_by_key(partitioned, [](Trace /*a*/, Trace b) { return b; });
  CHECK((latest.to<std::map>() == last));
  CHECK(latest.to<std::unordered_map>().size() == last.size());
  CHECK(latest.to<mapside::AppendOnlyMap<std::uint64_t, Trace>>().at(wanted) == values.back());
  CHECK(partitioned.to<std::multimap>().count(wanted) == values.size());
  CHECK(partitioned.to<std::set>().size() == records.size());
}

TEST_CASE("distinct gives the items themselves, and keeps its partitioner", "[results]") {
  std::vector<std::uint64_t> items;
  for (const auto& record : make_records(Shape::uniform, 70000, 50000))
    items.push_back(record.first);
  const std::set expected(items.begin(), items.end());
  const auto once = mapside::distinct(items, Modulo{3}, {.threads = 2});
  CHECK(once.size() == expected.size());
  auto twice = mapside::distinct(once);
  CHECK(twice.stats().shuffled_records == 0);
  const auto moved = std::move(twice).to<std::set>();
  CHECK((moved == expected));
}
