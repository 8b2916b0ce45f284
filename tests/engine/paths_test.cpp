// Every path of the engine, on inputs of every kind, against std::map. The merges notice any
// record that is lost, repeated or out of order.

#include <cstdint>
#include <functional>
#include <map>
#include <mapside/mapside.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace paths_tests {

using Path = ShrunkEngine::Path;
using Random = std::mt19937_64;

std::size_t one_of(Random& random, std::initializer_list<std::size_t> choices) {
  return choices.begin()[random() % choices.size()];
}

// A few stretches, each with keys of its own shape, number and spacing.
std::vector<std::uint64_t> draw_keys(Random& random) {
  std::vector<std::uint64_t> keys;
  for (std::size_t stretches = 1 + random() % 4; stretches != 0; --stretches) {
    const auto shape = static_cast<Shape>(random() % 7);
    const std::size_t count = one_of(random, {0, 5, 300, 1000, 2500});
    const std::size_t distinct = one_of(random, {1, 20, 150, 700, 100000});
    const std::size_t spacing = one_of(random, {1, 1, 7919});
    for (std::size_t i = 0; i < count; ++i)
      keys.push_back(draw_key(shape, i, count, distinct, random) * spacing);
  }
  return keys;
}

Records<std::uint64_t> draw_traces(Random& random) {
  Records<std::uint64_t> records;
  for (const std::uint64_t key : draw_keys(random)) records.emplace_back(key, Trace::of(random()));
  return records;
}

// Values are short, but for one stretch.
using Texts = std::vector<std::pair<std::string, std::string>>;
Texts draw_texts(Random& random) {
  const std::vector<std::uint64_t> keys = draw_keys(random);
  const std::size_t first_long = random() % (keys.size() + 1);
  Texts records;
  for (const std::uint64_t key : keys) {
    records.emplace_back(text_key(key), std::string(records.size() - first_long < 20 ? 90 : 1,
                                                    static_cast<char>('a' + random() % 26)));
  }
  return records;
}

template <class K, class V>
std::map<K, V> expected_of(const std::vector<std::pair<K, V>>& records) {
  std::map<K, V> joined;
  for (const auto& [key, value] : records) joined[key] = std::move(joined[key]) + value;
  return joined;
}

// Most are short or empty, and a few are very long.
template <class Record>
std::vector<std::span<const Record>> uneven_pieces(const std::vector<Record>& records,
                                                   Random& random) {
  std::vector<std::span<const Record>> pieces;
  for (std::span<const Record> rest = records; !rest.empty();) {
    pieces.push_back(rest.first(std::min(one_of(random, {0, 0, 1, 9, 60, 2000}), rest.size())));
    rest = rest.subspan(pieces.back().size());
  }
  return pieces;
}

struct EmitEach {
  void operator()(const auto& piece, auto& emit) const {
    for (const auto& [key, value] : piece) emit(key, value);
  }
};

template <class K, class V, class Place>
auto join_values(const std::vector<std::pair<K, V>>& records, std::size_t kind,
                 std::size_t partitions, bool combine, const Place& place) {
  const auto run = [&](auto&& input) {
    return mapside::combine_by_key(std::forward<decltype(input)>(input), std::identity{},
                                   std::plus<>{}, std::plus<>{},
                                   mapside::HashPartitioner{partitions}, combine, place);
  };
  Random random(records.size());
  const auto half = static_cast<std::ptrdiff_t>(records.size() / 2);
  const std::vector<std::pair<K, V>> front(records.begin(), records.begin() + half);
  const std::vector<std::pair<K, V>> back(records.begin() + half, records.end());
  switch (kind) {
    case 0:
      return run(records);
    case 1:
      return run(mapside::emit_from<K, V>(uneven_pieces(records, random), EmitEach{}));
    case 2:
      return run(SinglePass(records));
    case 3:
      return run(mapside::concat(
          front, mapside::emit_from<K, V>(uneven_pieces(back, random), EmitEach{})));
    default:
      return run(
          mapside::partition_by(records, mapside::HashPartitioner{kind == 4 ? partitions : 2}));
  }
}

template <class Draw, class MakePlace>
void check_combining(int rounds, std::size_t most_partitions, Draw draw, MakePlace make_place) {
  for (int round = 0; round < rounds; ++round) {
    Random random(static_cast<std::uint64_t>(round));
    const auto records = draw(random);
    const std::size_t kind = random() % 6;
    const std::size_t partitions = one_of(random, {1, 1, 3, most_partitions});
    const bool combine = random() % 4 != 0;
    const auto place = make_place(random);
    CAPTURE(round, records.size(), kind, partitions, combine, place.threads);

    const auto result = join_values(records, kind, partitions, combine, place);
    const auto expected = expected_of(records);
    REQUIRE(result.size() == expected.size());
    REQUIRE((as_map(result) == expected));
    if (!records.empty()) REQUIRE(result.lookup(records[0].first).size() == 1);
    REQUIRE(std::ranges::equal(result, join_values(records, kind, partitions, combine, place)));
  }
}

mapside::InMemory some_memory(Random& random) {
  return {.threads = one_of(random, {1, 2, 3, 6}),
          .slices = one_of(random, {0, 0, 0, 1, 7}),
          .seed = one_of(random, {0, 5})};
}

mapside::OnDisk some_disk(Random& random) {
  return {.memory_limit = ShrunkEngine::smallest_limit * one_of(random, {2, 2, 8, 32}),
          .directory = ".",
          .threads = one_of(random, {1, 2, 5})};
}

void check_taken(std::initializer_list<Path> paths) {
  for (const Path path : paths) {
    CAPTURE(static_cast<int>(path));
    CHECK(ShrunkEngine::took(path));
  }
}

TEST_CASE("combining in memory is right and repeatable on every path", "[paths]") {
  const ShrunkEngine shrunk;
  check_combining(150, 200, draw_traces, some_memory);
  check_taken({Path::bypass, Path::resume, Path::flush, Path::dense, Path::leave_dense,
               Path::batches, Path::kept_table, Path::hand_in, Path::compact, Path::regroup,
               Path::in_place});
  check_combining(60, 200, draw_texts, some_memory);
  check_taken(
      {Path::bypass, Path::resume, Path::batches, Path::kept_table, Path::hand_in, Path::compact});
}

TEST_CASE("combining under a limit is right and repeatable on every path", "[paths]") {
  const ShrunkEngine shrunk;
  check_combining(80, 7, draw_traces, some_disk);
  check_taken({Path::bypass, Path::dense, Path::hand_in, Path::batches, Path::compact, Path::spill,
               Path::overflow});
  check_combining(80, 7, draw_texts, some_disk);
  check_taken(
      {Path::batches, Path::compact, Path::spill, Path::overflow, Path::shed, Path::oversize});
}

TEST_CASE("where an earlier result's rows happen to lie changes no bit of the next", "[paths]") {
  const ShrunkEngine shrunk;
  // Hot keys that lie close together, and a tenth that stray.
  auto records = make_records(Shape::uniform, 9000, 10);
  for (std::size_t i = 0; i < records.size(); i += 10) records[i].first = i > 300 ? i * 7919 : 0;
  const Records<std::uint64_t> absent{{11, {}}};
  const mapside::HashPartitioner three{3};

  const auto in_memory = [&](std::size_t threads) {
    const auto rows =
        mapside::subtract_by_key(records, mapside::broadcast(absent), {.threads = threads});
    return mapside::reduce_by_key(rows, std::plus<>{}, three, {.threads = threads, .slices = 2})
        .stats()
        .shuffled_records;
  };
  const auto on_disk = [&] {
    const mapside::OnDisk place{.memory_limit = 640 << 10, .directory = ".", .threads = 2};
    return mapside::reduce_by_key(mapside::partition_by(records, place), std::plus<>{}, three,
                                  place)
        .stats()
        .shuffled_records;
  };
  for (std::size_t threads = 2; threads < 6; ++threads) {
    CHECK(in_memory(threads) == in_memory(1));
    CHECK(on_disk() == on_disk());
  }
  check_taken({Path::dense, Path::flush});
}

template <class MakePlace>
void check_other_operations(MakePlace make_place) {
  for (std::uint64_t round = 0; round < 25; ++round) {
    Random random(round);
    const auto left = draw_traces(random);
    const auto right = draw_traces(random);
    auto place = make_place(random);
    CAPTURE(round, left.size(), right.size(), place.threads);

    REQUIRE((joined_by_key(mapside::group_by_key(left, place)) == expected_of(left)));
    const std::multimap<std::uint64_t, Trace> sorted(left.begin(), left.end());
    REQUIRE(std::ranges::equal(mapside::sort_by_key(left, place), sorted));

    std::array<Records<std::uint64_t>, 2> sides;
    for (const auto& [key, groups] : mapside::cogroup(left, right, place)) {
      for (const Trace& value : groups.first) sides[0].emplace_back(key, value);
      for (const Trace& value : groups.second) sides[1].emplace_back(key, value);
    }
    REQUIRE((expected_of(sides[0]) == expected_of(left)));
    REQUIRE((expected_of(sides[1]) == expected_of(right)));

    if constexpr (requires { place.slices; }) place.slices = 0;
    auto pusher =
        mapside::reduce_by_key(mapside::pushed<std::uint64_t, Trace>, std::plus<>{}, place);
    for (const auto& [key, value] : left) pusher.push(key, value);
    REQUIRE((as_map(pusher.finish()) == expected_of(left)));
  }
}

TEST_CASE("grouping, sorting, cogrouping and pushing are right on every path", "[paths]") {
  const ShrunkEngine shrunk;
  check_other_operations(some_memory);
  check_taken({Path::kept_table, Path::bypass, Path::compact});
  check_other_operations(some_disk);
  check_taken({Path::spill, Path::overflow, Path::sorted_runs});
}

}  // namespace paths_tests
