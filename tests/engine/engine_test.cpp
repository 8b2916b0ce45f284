// The order contract, against std::map, on data that reaches every strategy of the map side.
#include <atomic>
#include <mapside/by_key.hpp>
#include <mutex>
#include <set>
#include <thread>

#include "support/catch.hpp"
#include "support/oracle.hpp"

using mapside::HashPartitioner;
using mapside::InMemory;

namespace {

template <class K>
auto join_traces(const Records<K>& records, std::size_t partitions, bool combine,
                 const InMemory& place) {
  return mapside::combine_by_key(records, mapside::detail::Identity{}, std::plus<>{}, std::plus<>{},
                                 HashPartitioner{partitions}, combine, place);
}

template <class Result>
bool keys_are_in_their_partitions(const Result& result) {
  std::size_t rows = 0;
  for (std::size_t i = 0; i < result.num_partitions(); ++i) {
    for (const auto& row : result.partition(i))
      rows += result.partitioner().partition(row.first) == i ? 1U : 0U;
  }
  return rows == result.size();
}

template <class K>
void check_against_oracle(const Records<K>& records, std::uint64_t seed, int rounds) {
  const auto expected = digest_of(joined_by_key(records));
  std::mt19937_64 random(seed);
  const auto one_of = [&](std::initializer_list<std::size_t> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int round = 0; round < rounds; ++round) {
    const InMemory place{.threads = round == 0 ? 1 : one_of({2, 3, 8}),
                         .slices = round == 0 ? 0 : one_of({0, 0, 1, 5, 64}),
                         .seed = one_of({0, 0, 99})};
    const std::size_t partitions = one_of({1, 1, 3, 700});
    const bool combine = round % 3 != 2;
    CAPTURE(records.size(), place.threads, place.slices, place.seed, partitions, combine);
    const auto result = join_traces(records, partitions, combine, place);
    REQUIRE(digest_of(result) == expected);
    REQUIRE(keys_are_in_their_partitions(result));
  }
}

// Addition that lets a test watch each call.
struct Step {
  double operator()(double sum, double value) const {
    (*observe)();
    return sum + value;
  }
  const std::function<void()>* observe;
};

using Numbers = std::vector<std::pair<std::uint64_t, double>>;

Numbers make_numbers(std::size_t count, std::size_t keys) {
  Numbers numbers;
  for (const auto& [key, trace] : make_records(Shape::zipf, count, keys))
    numbers.emplace_back(key, 1 / static_cast<double>(trace.hash % 997 + 1));
  return numbers;
}

auto add_up(
    const Numbers& numbers, const InMemory& place, const std::function<void()>& observe = [] {},
    bool combine = true) {
  return mapside::combine_by_key(numbers, std::identity{}, Step{&observe}, Step{&observe}, combine,
                                 place);
}

}  // namespace

TEST_CASE("small inputs agree with std::map", "[engine]") {
  for (const std::size_t count : {0U, 1U, 2U, 17U, 300U, 4095U, 4097U}) {
    check_against_oracle(make_records(Shape::uniform, count, 1 + count / 3), count, 9);
    check_against_oracle(make_records<std::string>(Shape::zipf, count, 2 + count), count, 6);
  }
}

TEST_CASE("every shape of input agrees with std::map", "[engine]") {
  const auto shape = GENERATE(Shape::uniform, Shape::sorted, Shape::cyclic, Shape::zipf,
                              Shape::hot_key, Shape::shifting, Shape::strided);
  const auto seed = static_cast<std::uint64_t>(shape);
  CAPTURE(seed);
  check_against_oracle(make_records(shape, 150000, shape == Shape::sorted ? 25000 : 100000), seed,
                       6);
  check_against_oracle(make_records<std::string>(shape, 50000, 40000), seed, 3);
}

TEST_CASE("the map side switches strategy as a long slice changes, and stays right",
          "[engine][large]") {
  const auto shuffled_share = [](const Records<std::uint64_t>& records) {
    const auto result = join_traces(records, 2, true, {.threads = 1});
    CHECK(digest_of(result) == digest_of(joined_by_key(records)));
    return static_cast<double>(result.stats().shuffled_records) /
           static_cast<double>(records.size());
  };
  // It gives up during the second quarter, and has looked again well before the end.
  const double shifting = shuffled_share(make_records(Shape::shifting, 1600000, 1U << 30));
  CHECK(shifting > 0.25);
  CHECK(shifting < 0.5);
  // Keys that cycle show no repeat for a long time, yet are all combined.
  CHECK(shuffled_share(make_records(Shape::cyclic, 1000000, 100000)) == 0.1);
  // A frozen table keeps absorbing the hot key.
  CHECK(shuffled_share(make_records(Shape::hot_key, 1000000, 1U << 30)) < 0.07);
  // A stale table is replaced at once.
  CHECK(shuffled_share(make_records(Shape::sorted, 1000000, 125000)) < 0.14);
  // A table that is nearly large enough is kept.
  CHECK(shuffled_share(make_records(Shape::uniform, 1600000, 120000)) < 0.15);
}

TEST_CASE("a slice's first 4,096 records are always combined", "[engine]") {
  const auto records = make_records(Shape::cyclic, std::size_t{4} * 4096, 4095);
  CHECK(join_traces(records, 1, true, {.slices = 4}).stats().shuffled_records ==
        std::size_t{4} * 4095);

  std::vector<std::pair<int, std::string>> texts;
  texts.reserve(4096);
  for (int i = 0; i < 4096; ++i) texts.emplace_back(i % 2048, "a text that is on the heap");
  CHECK(mapside::reduce_by_key(texts, std::plus<>{}).stats().shuffled_records == 2048);
}

TEST_CASE("bits and order depend on neither timing nor, with slices, the thread count",
          "[engine]") {
  const Numbers numbers = make_numbers(200000, 1U << 24);
  const auto sliced = add_up(numbers, {.threads = 1, .slices = 6});
  const auto threaded = add_up(numbers, {.threads = 3});
  for (const std::size_t threads : {2U, 4U, 7U}) {
    CHECK(std::ranges::equal(add_up(numbers, {.threads = threads, .slices = 6}), sliced));
    CHECK(std::ranges::equal(add_up(numbers, {.threads = 3}), threaded));
  }
}

TEST_CASE("without map-side combine each sum is a serial loop's, bit for bit", "[engine]") {
  const Numbers numbers = make_numbers(150000, 1U << 24);
  std::map<std::uint64_t, double> expected;
  for (const auto& [key, value] : numbers) expected[key] += value;
  for (const std::size_t threads : {1U, 3U}) {
    const auto sums = add_up(numbers, {.threads = threads}, [] {}, false);
    CHECK((as_map(sums) == expected));
    CHECK(sums.stats().shuffled_records == numbers.size());
  }
}

TEST_CASE("a flag in braces is not taken for a place", "[engine]") {
  const auto records = make_records(Shape::uniform, 100, 1);
  const auto sums = mapside::combine_by_key(records, mapside::detail::Identity{}, std::plus<>{},
                                            std::plus<>{}, {false});
  CHECK(sums.stats().shuffled_records == 100);
}

TEST_CASE("small inputs start no thread and large ones do", "[engine]") {
  std::mutex mutex;
  std::set<std::thread::id> seen;
  std::atomic<bool> wait_for_company = false;
  const auto observe = [&] {
    const auto company = [&] {
      const std::lock_guard lock(mutex);
      seen.insert(std::this_thread::get_id());
      return seen.size() > 1;
    };
    for (int tries = 0; !company() && wait_for_company && tries < 10000; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    wait_for_company = false;
  };
  static_cast<void>(add_up(make_numbers(5000, 100), {.threads = 8, .slices = 8}, observe));
  CHECK(seen == std::set{std::this_thread::get_id()});
  wait_for_company = true;
  static_cast<void>(add_up(make_numbers(70000, 100), {.threads = 2}, observe));
  CHECK(seen.size() > 1);
}

TEST_CASE("calls may be concurrent, or made from inside a callback", "[engine]") {
  const Numbers numbers = make_numbers(40000, 1000);
  const auto expected = add_up(numbers, {.threads = 2});
  std::atomic<int> calls = 0;
  std::atomic<int> right = 0;
  const auto nested = [&] {
    if (calls++ % 30000 == 0)
      right += std::ranges::equal(add_up(numbers, {.threads = 2}), expected) ? 1 : -1000;
  };
  const auto call = [&] {
    right += std::ranges::equal(add_up(numbers, {.threads = 2}, nested), expected) ? 1 : -1000;
  };
  std::thread other(call);
  call();
  other.join();
  CHECK(right == 5);
}

TEST_CASE("cancelling stops the workers early", "[engine]") {
  const Numbers numbers = make_numbers(300000, 100);
  std::atomic<bool> cancel = false;
  std::atomic<std::size_t> calls = 0;
  const auto observe = [&] {
    if (++calls == 10000) cancel = true;
  };
  CHECK_THROWS_AS(add_up(numbers, {.threads = 2, .cancel = &cancel}, observe), mapside::Cancelled);
  CHECK(calls < 30000);
  CHECK_THROWS_AS(add_up({}, {.cancel = &cancel}), mapside::Cancelled);
}

TEST_CASE("progress rises to the total of each phase, on the caller's thread", "[engine]") {
  using mapside::Progress;
  const Numbers numbers = make_numbers(GENERATE(as<std::size_t>(), 10, 200000), 1U << 24);
  std::vector<Progress> reports;
  bool on_caller = true;
  const auto record = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    on_caller = on_caller && std::this_thread::get_id() == caller;
    reports.push_back(progress);
  };
  static_cast<void>(add_up(numbers, {.threads = 3, .progress = record}));
  CHECK(on_caller);
  CHECK(std::ranges::is_sorted(
      reports, {}, [](const Progress& report) { return std::pair(report.phase, report.done); }));
  const auto reducing = std::ranges::find(reports, Progress::Phase::reduce, &Progress::phase);
  REQUIRE(reducing != reports.end());
  REQUIRE(reducing != reports.begin());
  CHECK(reducing[-1].done == numbers.size());
  CHECK(reports.back().done == reports.back().total);
  CHECK_THROWS_AS(
      add_up(numbers,
             {.threads = 3, .progress = [](const Progress&) { throw std::range_error("stop"); }}),
      std::range_error);
}

TEST_CASE("a seed changes where keys lie in the table, not their partition", "[engine]") {
  const auto records = make_records(Shape::uniform, 50000, 30000);
  const auto plain = join_traces(records, 4, true, {});
  const auto seeded = join_traces(records, 4, true, {.seed = 12345});
  CHECK(!std::ranges::equal(plain, seeded));
  CHECK(digest_of(plain.partition(2)) == digest_of(seeded.partition(2)));
  CHECK(seeded.lookup(records[0].first) == plain.lookup(records[0].first));
}

TEST_CASE("limits are refused with their numbers", "[engine]") {
  const auto records = make_records(Shape::uniform, 10, 5);
  CHECK(error_of<std::invalid_argument>([] { return HashPartitioner{0}; }) ==
        Mentioning{"has 0 partitions"});
  CHECK(error_of<std::invalid_argument>([] { return HashPartitioner{-1}; }) ==
        Mentioning{"from 1 to 16777216"});
  CHECK(error_of([&] { return join_traces(records, 1, true, {.slices = 1U << 30}); }) ==
        Mentioning{"1073741824 slices"});
  CHECK(error_of<std::out_of_range>([&] {
          return join_traces(records, 3, true, {}).partition(3).size();
        }) == Mentioning{"3 is out of range for 3"});
  CHECK(join_traces(records, 1, true, {.threads = 100000, .slices = 10000}).size() ==
        joined_by_key(records).size());
}

TEST_CASE("combining resumes once the keys repeat", "[engine][large]") {
  Records<std::uint64_t> records;
  for (std::uint64_t i = 0; i < 2000000; ++i)
    records.emplace_back((i < 150000 ? i : i % 10) << 32, Trace::of(i));
  for (const std::size_t threads : {1U, 2U}) {
    const auto result = join_traces(records, 1, true, {.threads = threads});
    CHECK(result.size() == 150000);
    CHECK(result.stats().shuffled_records < 600000);
  }
}
