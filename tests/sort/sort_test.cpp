#include <limits>
#include <mapside/by_key.hpp>
#include <mapside/sort_by_key.hpp>
#include <ranges>

#include "support/catch.hpp"
#include "support/oracle.hpp"

using mapside::RangePartitioner;

namespace {

template <class Order>
Records<std::uint64_t> stably_sorted(Records<std::uint64_t> records, Order order) {
  std::ranges::stable_sort(records, order, [](const auto& record) { return record.first; });
  return records;
}

// Has state, and makes many different keys equivalent.
struct ByLowBits {
  bool operator()(std::uint64_t a, std::uint64_t b) const { return (a & mask) < (b & mask); }
  std::uint64_t mask;
};

}  // namespace

static_assert(!std::equality_comparable<RangePartitioner<std::uint64_t, ByLowBits>>);
static_assert(std::equality_comparable<RangePartitioner<int, mapside::Descending<>>>);

TEST_CASE("sort_by_key is a stable sort in either direction", "[sort]") {
  const auto shape = GENERATE(Shape::uniform, Shape::sorted, Shape::hot_key);
  const auto records = make_records(shape, GENERATE(as<std::size_t>(), 0, 1, 70000), 20000);
  CHECK((mapside::sort_by_key(records, 5, {.threads = 3}).to<std::vector>() ==
         stably_sorted(records, std::less<>{})));
  const ByLowBits order{0xff};
  const auto reversed =
      mapside::sort_by_key(records, mapside::Descending{order}, 3, {.threads = 2});
  CHECK((reversed.to<std::vector>() ==
         stably_sorted(records, [&](auto a, auto b) { return order(b, a); })));
  for (std::size_t i = 0; i < reversed.num_partitions(); ++i) {
    CHECK(std::ranges::all_of(reversed.partition(i), [&](const auto& row) {
      return reversed.partitioner().partition(row.first) == i;
    }));
  }
}

TEST_CASE("a key with most of a large input is sorted stably among the others", "[sort]") {
  const auto records = make_records(Shape::hot_key, 250000, 20000);
  CHECK((mapside::sort_by_key(records, 1, {.threads = 2}).to<std::vector>() ==
         stably_sorted(records, std::less<>{})));
  const ByLowBits order{0xff};
  CHECK((mapside::sort_by_key(records, mapside::Descending{order}, 1, {.threads = 2})
             .to<std::vector>() ==
         stably_sorted(records, [&](auto a, auto b) { return order(b, a); })));
}

TEST_CASE("null comes first and NaN last, from a single-pass input", "[sort]") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const double infinity = std::numeric_limits<double>::infinity();
  const std::vector<std::pair<std::optional<double>, int>> records{
      {nan, 6},  {0.0, 3},  {std::nullopt, 0}, {infinity, 5},
      {-0.0, 4}, {-nan, 7}, {-1, 2},           {std::nullopt, 1}};
  const auto ascending = mapside::sort_by_key(SinglePass(records), 3);
  CHECK(std::ranges::equal(ascending | std::views::values, std::views::iota(0, 8)));
  const auto descending = mapside::sort_by_key(records, std::greater<>{}, 3);
  CHECK(std::ranges::equal(descending | std::views::values, std::vector{0, 1, 6, 7, 5, 3, 4, 2}));
}

TEST_CASE("an input of unknown length is sorted into the ranges of a sized one", "[sort]") {
  const auto records = make_records<std::string>(Shape::zipf, 40000, 9000);
  const auto all = mapside::filtered(records, [](const auto& /*record*/) { return true; });
  const struct {
    unsigned count : 4;
  } parts{5};
  const auto expected = mapside::sort_by_key(records, parts.count);
  for (const std::size_t threads : {1U, 3U}) {
    const auto sorted = mapside::sort_by_key(all, 5, {.threads = threads});
    CHECK(std::ranges::equal(sorted, expected));
    CHECK(sorted.partitioner() == expected.partitioner());
  }
}

TEST_CASE("sampled ranges are reproducible, and balanced under skew", "[sort]") {
  const auto shape =
      GENERATE(Shape::uniform, Shape::sorted, Shape::cyclic, Shape::zipf, Shape::hot_key);
  const auto records = make_records(shape, 200000, 40000);
  const RangePartitioner partitioner(16, records);
  CHECK(partitioner == RangePartitioner(16, records));
  CHECK(partitioner.num_partitions() == 16);
  // Equal keys share a partition, so each may exceed its share by its most frequent key.
  std::map<std::uint64_t, std::size_t> counts;
  for (const auto& record : records) ++counts[record.first];
  std::array<std::size_t, 16> sizes{};
  std::array<std::size_t, 16> heaviest{};
  for (const auto& [key, count] : counts) {
    const std::size_t index = partitioner.partition(key);
    sizes.at(index) += count;
    heaviest.at(index) = std::max(heaviest.at(index), count);
  }
  for (std::size_t i = 0; i < 16; ++i) CHECK(sizes[i] - heaviest[i] < records.size() / 16 * 5 / 4);
}

TEST_CASE("a RangePartitioner can be given, and reused by the next operation", "[sort]") {
  const auto records = make_records(Shape::uniform, 70000, 20000);
  const RangePartitioner<std::uint64_t> partitioner({99, 100, 15000});
  CHECK(partitioner.partition(99) == 0);
  CHECK(partitioner.partition(101) == 2);
  const auto sorted = mapside::sort_by_key(records, partitioner, {.threads = 2});
  CHECK(sorted.partition(3).front().first > 15000);
  const auto sums = mapside::reduce_by_key(sorted, std::plus<>{}, {.threads = 2});
  CHECK(sums.stats().shuffled_records == 0);
  CHECK(digest_of(sums) == digest_of(joined_by_key(records)));
  CHECK(sorted.lookup(records[0].first).front() == records[0].second);
  CHECK(error_of([] { return RangePartitioner<std::uint64_t>({2, 2}); }) == Mentioning{"bound 1"});
  CHECK_THROWS_AS(mapside::sort_by_key(records, 0), std::invalid_argument);
}
