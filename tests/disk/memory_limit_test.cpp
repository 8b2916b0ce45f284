// Peak resident memory, as Linux and a counting resource report it. Each case runs in a process of
// its own.
#include <chrono>
#include <mapside/mapside.hpp>
#include <ranges>
#include <thread>

#include "support/catch.hpp"
#include "support/counting_resource.hpp"
#include "support/resident_memory.hpp"

namespace {

mapside::OnDisk limited_to(std::size_t mebibytes) {
  return {.memory_limit = mebibytes * mebibyte, .directory = ".", .threads = 2};
}

void check_peak(const mapside::OnDisk& place) {
  CHECK(status_bytes("VmHWM:") <= place.memory_limit / 4 * 5 + 16 * mebibyte);
}

// `count` records that are made as they are read.
auto numbers(std::uint64_t count, std::uint64_t keys) {
  return std::views::iota(std::uint64_t{0}, count) | std::views::transform([keys](std::uint64_t i) {
           return std::pair(i % keys * 0x9e3779b97f4a7c15, std::uint64_t{1});
         });
}

void check_sums(std::size_t mebibytes, std::uint64_t times_the_limit) {
  const auto place = limited_to(mebibytes);
  const std::uint64_t keys = place.memory_limit / 16 * times_the_limit;
  std::uint64_t total = 0;
  const auto sums = mapside::reduce_by_key(numbers(keys + keys / 4, keys), std::plus<>{}, place);
  for (const auto& row : sums) total += row.second;
  CHECK(sums.size() == keys);
  CHECK(total == keys + keys / 4);
  check_peak(place);
}

}  // namespace

TEST_CASE("state of 20 times the limit", "[twenty]") { check_sums(16, 20); }

TEST_CASE("state of 200 times the limit", "[two_hundred]") { check_sums(2, 200); }

TEST_CASE("long keys, and combiners that grow by more than their values", "[heap]") {
  const auto place = limited_to(32);
  const auto key_of = [](const auto& record) {
    return std::string(300, 'k') + std::to_string(record.first);
  };
  using Lines = std::vector<std::string>;
  const auto add = [](Lines& lines, std::uint64_t /*value*/) { lines.emplace_back(500, 'v'); };
  const auto append = [](Lines& lines, Lines later) {
    std::ranges::move(later, std::back_inserter(lines));
  };
  const auto result = mapside::aggregate_by_key(
      mapside::keyed(numbers(1200000, GENERATE(as<std::uint64_t>(), 500, 600000)), key_of,
                     [](const auto& record) { return record.second; }),
      Lines(), add, append, place);
  std::size_t lines = 0;
  for (const auto& row : result) lines += row.second.size();
  CHECK(lines == 1200000);
  check_peak(place);
}

TEST_CASE("threads that take turns at the heap keep to one limit", "[many_threads]") {
  auto place = limited_to(64);
  place.threads = 16;
  const auto text_of = [](const auto& /*record*/) { return std::string(1000, 'v'); };
  const auto records = mapside::keyed(
      numbers(600000, 600000), [](const auto& record) { return record.first; }, text_of);
  CHECK(mapside::partition_by(records, place).size() == 600000);
  check_peak(place);
}

TEST_CASE("one group, and one key's sort, of 20 times the limit", "[hot_key]") {
  const auto place = limited_to(4);
  const auto records = numbers(place.memory_limit / 8 * 20, 1);
  std::uint64_t total = 0;
  for (const auto& row : mapside::group_by_key(records, place)) {
    for (const std::uint64_t value : row.second) total += value;
  }
  CHECK(total == records.size());
  CHECK(mapside::sort_by_key(records, place).size() == records.size());
  check_peak(place);
}

TEST_CASE("in memory, few keys take little and a result gives its memory back", "[in_memory]") {
  const std::size_t before = status_bytes("VmRSS:");
  const auto reduce = [](std::uint64_t count, std::uint64_t keys) {
    return mapside::reduce_by_key(numbers(count, keys), std::plus<>{}, {.threads = 2}).size();
  };
  CHECK(reduce(20000000, 100000) == 100000);
  CHECK(status_bytes("VmHWM:") < before + 32 * mebibyte);
  constexpr std::size_t count = 10000000;
  CHECK(reduce(count, count) == count);
  CHECK(status_bytes("VmHWM:") < before + count * 16 / 4 * 9);
  CHECK(status_bytes("VmRSS:") < before + 16 * mebibyte);
}

TEST_CASE("memory follows the answer, whatever the input, the threads and the partitions",
          "[folds]") {
  constexpr std::uint64_t keys = 500000;
  constexpr std::uint64_t count = 16000000;
  const auto check = [&](std::size_t threads, const auto& reduce) {
    CountingResource memory;
    const auto sums = reduce(mapside::InMemory{.threads = threads, .memory = &memory});
    CHECK(sums.size() == keys);
    CHECK(std::ranges::all_of(sums, [&](const auto& row) { return row.second == count / keys; }));
    CHECK(memory.live >= keys * 16);
    CHECK(memory.peak <= 4 * keys * 16 + (64 + 4 * threads) * mebibyte);
  };
  for (const auto& [threads, partitions] :
       {std::pair(1U, 1), std::pair(2U, 1000000), std::pair(32U, 1000)}) {
    check(threads,
          [&, partitioner = mapside::HashPartitioner{partitions}](const mapside::InMemory& place) {
            return mapside::reduce_by_key(numbers(count, keys), std::plus<>{}, partitioner, place);
          });
  }
  // Each element alone emits more than the bound. The second starts slowly, so that its waiting
  // blocks are cut between many of the first's.
  const auto emit_half = [&](int half, auto& emit) {
    std::uint64_t emitted = 0;
    for (const auto& [key, value] : numbers(count / 2, keys)) {
      emit(key, value);
      if (half == 1 && ++emitted < 1000000 && emitted % 10000 == 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  check(2, [&](const mapside::InMemory& place) {
    return mapside::reduce_by_key(
        mapside::emit_from<std::uint64_t, std::uint64_t>(std::array{0, 1}, emit_half),
        std::plus<>{}, place);
  });
}

TEST_CASE("a few keys with most of the records are never held twice", "[skewed]") {
  constexpr std::size_t count = 12000000;
  const std::uint64_t heavy = GENERATE(1U, 3U);
  const auto key_of = [=](const auto& record) {
    return record.first % 16 == 0 ? record.first : count / 2 + record.first / 16 % heavy;
  };
  const auto records = mapside::keyed(numbers(count, count), key_of,
                                      [](const auto& record) { return record.first; });
  const auto check = [&](const auto& operation, std::size_t row_bytes) {
    CAPTURE(heavy, row_bytes);
    CountingResource memory;
    CHECK(operation(mapside::InMemory{.threads = 2, .memory = &memory}).size() == count);
    CHECK(memory.peak <= count * row_bytes / 2 * 3 + 32 * mebibyte);
  };
  check([&](const auto& place) { return mapside::sort_by_key(records, place); }, 16);
  const std::vector<std::pair<std::uint64_t, std::uint64_t>> right{{count / 2, 1}};
  const mapside::HashPartitioner shuffled{2};
  check(
      [&](const auto& place) { return mapside::left_outer_join(records, right, shuffled, place); },
      32);
}

TEST_CASE("sorting and grouping use their shuffle's memory again", "[whole]") {
  constexpr std::size_t count = 12000000;
  const std::size_t before = status_bytes("VmRSS:");
  CHECK(mapside::sort_by_key(numbers(count, count), {.threads = 2}).size() == count);
  CHECK(mapside::group_by_key(numbers(count, count / 16), {.threads = 2}).size() == count / 16);
  CHECK(status_bytes("VmHWM:") < before + count * 16 / 2 * 3);
}

TEST_CASE("values that become large part of the way are counted as they come", "[growing]") {
  const auto emit_all = [](int /*only*/, auto& emit) {
    for (int i = 0; i < 20000; ++i) emit(i % 10, "v");
    const std::string large(100000, 'v');
    for (int i = 0; i < 5000; ++i) emit(i % 10, large);
  };
  const auto last = [](std::string& kept, std::string later) { kept = std::move(later); };
  const std::size_t before = status_bytes("VmRSS:");
  for (const bool combine : {true, false}) {
    CHECK(mapside::combine_by_key(mapside::emit_from<int, std::string>(std::array{0}, emit_all),
                                  std::identity{}, last, last, combine, {.threads = 2})
              .size() == 10);
  }
  CHECK(status_bytes("VmHWM:") < before + 79 * mebibyte);
}

TEST_CASE("a key is weighed by all of its elements", "[uneven_keys]") {
  const auto key_of = [](const auto& record) {
    return std::vector<std::string>{"id", std::string(4096, 'k') + std::to_string(record.first)};
  };
  const std::size_t before = status_bytes("VmRSS:");
  for (const std::size_t threads : {2U, 8U}) {
    const auto records = mapside::keyed(numbers(100000 * threads, 20000), key_of);
    CHECK(mapside::count_by_key(records, {.threads = threads}).size() == 20000);
    CHECK(status_bytes("VmHWM:") < before + (381 + 4 * threads) * mebibyte);
  }
}

TEST_CASE("a small limit holds for many threads and string keys", "[strings]") {
  auto place = limited_to(32);
  place.threads = 64;
  const auto key_of = [](const auto& record) {
    std::string key = std::to_string(record.first);
    return key.append(24 - key.size(), 'k');
  };
  CHECK(mapside::count_by_key(mapside::keyed(numbers(4000000, 1000000), key_of), place).size() ==
        1000000);
  check_peak(place);
}

TEST_CASE("large sets keep to the limit, and are spilled only if they do not fit", "[sets]") {
  auto place = limited_to(64);
  const auto count_distinct = [&](std::uint64_t keys, std::uint64_t values) {
    const auto records = mapside::keyed(
        numbers(8000000, values),
        [keys](const auto& record) { return (record.first >> 32) % keys; },
        [](const auto& record) { return record.first; });
    const auto counts = mapside::aggregate_by_key(records, mapside::agg::distinct_count(), place);
    std::size_t total = 0;
    for (const auto& row : counts) total += row.second;
    CHECK(total == values);
    return counts.stats().spilled_bytes;
  };
  CHECK(count_distinct(1, 100000) == 0);
  place.threads = 16;
  CHECK(count_distinct(40, 8000000) != 0);
  check_peak(place);
}
