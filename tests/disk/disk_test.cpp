#include <mapside/mapside.hpp>
#include <set>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/scratch_directory.hpp"

using namespace mapside;

namespace {

// The smallest limit, so that small inputs spill.
OnDisk tight(std::size_t threads = 2) {
  return {.memory_limit = 1 << 20, .directory = ".", .threads = threads};
}

}  // namespace

TEST_CASE("spilling keeps each key's values in order", "[disk]") {
  const Shape shape = GENERATE(Shape::uniform, Shape::zipf, Shape::shifting);
  const std::size_t threads = GENERATE(as<std::size_t>(), 1, 2);
  const auto records = make_records(shape, 150000, 60000);
  const auto expected = digest_of(joined_by_key(records));

  const auto sums = reduce_by_key(records, std::plus<>{}, HashPartitioner{3}, tight(threads));
  CHECK(sums.stats().spilled_bytes > 0);
  CHECK(digest_of(sums) == expected);
  CHECK(digest_of(group_by_key(records, tight(threads))) == expected);

  std::size_t misplaced = 0;
  for (const auto& row : sums.partition(1))
    misplaced += sums.partitioner().partition(row.first) != 1 ? 1U : 0U;
  CHECK(misplaced == 0);
  CHECK(sums.partition(1).size() > sums.size() / 4);
  CHECK(sums.lookup(records[0].first) == std::vector{joined_by_key(records).at(records[0].first)});
}

TEST_CASE("the same job on disk gives the same order every time", "[disk]") {
  const auto records = make_records(Shape::zipf, 100000, 1000000);
  const auto run = [&] { return reduce_by_key(records, std::plus<>{}, tight()).to<std::vector>(); };
  CHECK((run() == run()));
}

TEST_CASE("nothing touches the disk while the data fits", "[disk]") {
  const auto records = make_records(Shape::uniform, 100000, 30000);
  const auto sums = reduce_by_key(
      records, std::plus<>{}, OnDisk{.memory_limit = 64 << 20, .directory = "no/such/directory"});
  CHECK(sums.stats().spilled_bytes == 0);
  CHECK(digest_of(sums) == digest_of(joined_by_key(records)));
}

TEST_CASE("pushed string records spill", "[disk]") {
  const auto records = make_records<std::string>(Shape::uniform, 60000, 30000);
  auto job = reduce_by_key(pushed<std::string_view, Trace>, std::plus<>{}, tight());
  for (const auto& [key, value] : records) job.push(key, value);
  const auto sums = job.finish();
  CHECK(sums.stats().spilled_bytes > 0);
  CHECK(digest_of(sums) == digest_of(joined_by_key(records)));
}

TEST_CASE("a group larger than the limit streams, and outlives its result", "[disk]") {
  const auto records = make_records(Shape::hot_key, 200000, 1000);
  const auto expected = joined_by_key(records);
  std::vector<StreamedGroup<Trace>> hot;
  {
    const auto groups = group_by_key(records, tight());
    CHECK(digest_of(groups) == digest_of(expected));
    hot = groups.lookup(std::uint64_t{7});
  }
  REQUIRE(hot.size() == 1);
  CHECK(hot[0].size() * sizeof(Trace) > 2 * tight().memory_limit);
  Trace trace;
  for (const Trace& value : hot[0]) trace = trace + value;
  CHECK(trace == expected.at(7));
}

TEST_CASE("a streamed result is the next operation's input, even with a hot key", "[disk]") {
  const auto left = make_records(Shape::hot_key, 120000, 40000, 1);
  const auto right = make_records(Shape::uniform, 150000, 40000, 2);
  const auto sums = reduce_by_key(right, std::plus<>{}, HashPartitioner{3}, tight());
  const auto joined = join(left, sums, tight());
  CHECK(joined.stats().shuffled_records == left.size());

  const auto right_sums = joined_by_key(right);
  Records<std::uint64_t> expected;
  for (const auto& [key, value] : left) {
    if (const auto match = right_sums.find(key); match != right_sums.end())
      expected.emplace_back(key, value + match->second);
  }
  CHECK(joined.size() == expected.size());
  const auto traces = joined.map_values([](const auto& both) { return both.first + both.second; });
  CHECK((joined_by_key(traces) == joined_by_key(expected)));
}

TEST_CASE("sorting on disk is stable", "[disk]") {
  const auto records = make_records(GENERATE(Shape::uniform, Shape::hot_key), 120000, 5000);
  const std::multimap<std::uint64_t, Trace> expected(records.begin(), records.end());
  const auto sorted = sort_by_key(records, tight());
  CHECK(sorted.stats().spilled_bytes > 0);
  CHECK(std::ranges::equal(sorted, expected));
}

TEST_CASE("ready-made aggregates spill", "[disk]") {
  std::vector<std::pair<int, int>> records;
  constexpr int keys = 12000;
  records.reserve(std::size_t{5} * keys);
  for (int i = 0; i < 5 * keys; ++i) records.emplace_back(i % keys, i % keys + i / keys);
  const auto result =
      aggregate_by_key(records,
                       agg::all(agg::sum(), agg::mean(), agg::variance(), agg::median(),
                                agg::distinct_count(), agg::top_k(1)),
                       tight());
  CHECK(result.stats().spilled_bytes > 0);
  int right = 0;
  for (const auto& [key, answer] : result) {
    const auto& [sum, mean, variance, median, distinct, top] = answer;
    right += sum == 5 * key + 10 && mean == key + 2 && variance == Approx(2.5) &&
                     median == key + 2 && distinct == 5 && top == std::vector{key + 4}
                 ? 1
                 : 0;
  }
  CHECK(right == keys);
}

TEST_CASE("colliding hashes and growing combiners finish or fail clearly", "[disk]") {
  std::vector<std::pair<Colliding, std::string>> records;
  SECTION("a constant or weak hash") {
    Colliding::mask = GENERATE(as<std::uint64_t>(), 0, 3);
    for (std::uint64_t i = 0; i < 1200; ++i)
      records.emplace_back(i % 600, std::string(2000, i < 600 ? 'a' : 'b'));
    std::set<std::uint64_t> whole;
    const auto result = reduce_by_key(records, std::plus<>{}, tight());
    for (const auto& [key, text] : result) {
      if (text == std::string(2000, 'a') + std::string(2000, 'b')) whole.insert(key.number);
    }
    CHECK(result.size() == 600);
    CHECK(whole.size() == 600);
  }
  SECTION("one combiner that cannot fit") {
    records.assign(1000, {1, std::string(2000, 'a')});
    CHECK(error_of<std::length_error>([&] {
            return reduce_by_key(records, std::plus<>{}, tight());
          }) == Mentioning{"raise the limit, or use group_by_key"});
  }
}

TEST_CASE("a limit or a directory that cannot work is named", "[disk]") {
  const auto records = make_records(Shape::uniform, 100000, 100000);
  const auto run = [&](std::size_t partitions, const OnDisk& place) {
    return reduce_by_key(records, std::plus<>{}, HashPartitioner{partitions}, place);
  };
  CHECK(error_of<std::invalid_argument>([&] { return run(1, {.memory_limit = 1000}); }) ==
        Mentioning{"1000 bytes is too small; the minimum is 1048576"});
  CHECK(error_of<std::invalid_argument>([&] { return run(100000, tight()); }) ==
        Mentioning{"too small for 100000 partitions; the minimum is"});
  CHECK(error_of<std::system_error>([&] {
          return run(1, {.memory_limit = 1 << 20, .directory = "no/such/directory"});
        }) == Mentioning{"'no/such/directory': No such file"});
}

TEST_CASE("no file is left after success, a half-read result or cancellation", "[disk]") {
  const ScratchDirectory directory;
  const auto records = make_records(Shape::uniform, 100000, 100000);
  OnDisk place = tight();
  place.directory = directory.path();
  {
    const auto sums = reduce_by_key(records, std::plus<>{}, place);
    CHECK(sums.stats().spilled_bytes > 0);
    CHECK(sums.begin() != sums.end());
  }
  CHECK(directory.empty());

  std::atomic<bool> cancel{false};
  place.cancel = &cancel;
  place.progress = [&](const Progress& progress) {
    cancel = progress.phase == Progress::Phase::reduce;
  };
  CHECK_THROWS_AS(reduce_by_key(records, std::plus<>{}, place), Cancelled);
  CHECK(directory.empty());
}
