// Keys that are chosen to collide cost about what others do. The work is counted, and not timed.
#include <atomic>
#include <mapside/live.hpp>
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/colliding.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace collisions_tests {

std::atomic<std::size_t> comparisons = 0;

// It has the hash of its text, and counts how often it is compared.
struct Name {
  std::string text;
};

}  // namespace collisions_tests

template <>
struct mapside::KeyTraits<collisions_tests::Name> {
  static bool equal(const collisions_tests::Name& a, const collisions_tests::Name& b) {
    return ++collisions_tests::comparisons, a.text == b.text;
  }
  static std::uint64_t hash(const collisions_tests::Name& name,
                            detail::Salt salt = {detail::default_salt}) {
    return KeyHash<std::string>(salt)(name.text);
  }
};

namespace collisions_tests {

using namespace mapside;
using Path = ShrunkEngine::Path;

template <class Map>
auto keys_of(const Map& map) {
  std::vector<typename Map::key_type> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

TEST_CASE("no table compares colliding keys with each other again and again", "[collisions]") {
  std::vector<std::pair<Name, int>> records;
  for (int round = 0; round < 2; ++round) {
    for (const std::string& text : colliding_texts(3000)) records.emplace_back(Name{text}, 1);
  }
  REQUIRE(KeyHash<Name>()(records[0].first) == KeyHash<Name>()(records[1].first));
  const auto values = keyed(records, &std::pair<Name, int>::second, &std::pair<Name, int>::first);
  const std::function<std::size_t()> calls[] = {
      [&] { return AppendOnlyMap<Name, int>(records.begin(), records.end()).size(); },
      [&] { return reduce_by_key(records, std::plus<>{}).size(); },
      [&] { return aggregate_by_key(values, agg::distinct_count()).begin()->second; },
      [&] { return semi_join(records, broadcast(records)).size() / 2; },
      [&] {
        auto totals = live<Name, int>(agg::count());
        for (const auto& [name, one] : records) totals.add(name, one);
        return totals.snapshot().size();
      }};
  for (const auto& call : calls) {
    CAPTURE(&call - calls);
    comparisons = 0;
    CHECK(call() == 3000);
    CHECK(comparisons < 4 * records.size());
  }
}

TEST_CASE("the engine's crowded tables give the same rows in the same order", "[collisions]") {
  const ShrunkEngine engine;
  const std::vector<std::string> texts = colliding_texts(1500);
  auto records = make_records<std::string>(Shape::uniform, 6000, 1000);
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (i % 8 != 0) records[i].first = texts[i * 7 % texts.size()];
  }
  const auto check = [&](const auto& place) {
    const auto sums = reduce_by_key(records, std::plus<>{}, place);
    CHECK(ShrunkEngine::took(Path::crowded));
    CHECK(sums.size() == joined_by_key(records).size());
    CHECK((joined_by_key(sums) == joined_by_key(records)));
    CHECK(std::ranges::equal(sums, reduce_by_key(records, std::plus<>{}, place)));
    return sums.stats().spilled_bytes;
  };
  check(InMemory{.threads = 1});
  check(InMemory{.threads = 3});
  // If overflow did not part these keys, each pass would spill nearly all of them again.
  CHECK(check(OnDisk{.memory_limit = 4 * ShrunkEngine::smallest_limit, .threads = 2}) <
        records.size() * 80 * 10);
}

TEST_CASE("a map's first move is repeatable, and its second is to a secret", "[collisions]") {
  using Map = AppendOnlyMap<std::uint64_t, int>;
  const auto is_where_expected = [](const Map& map, const auto& hash) {
    return std::ranges::all_of(map, [&](const auto& entry) {
      return detail::MapAccess::index(map).find(hash(entry.first), entry.first,
                                                std::equal_to<>{}) != nullptr;
    });
  };
  const auto filled = [](Map map, const std::vector<std::uint64_t>& keys) {
    for (const std::uint64_t key : keys) map[key] = 1;
    CHECK(std::ranges::all_of(keys, [&](std::uint64_t key) { return map.contains(key); }));
    return map;
  };
  const std::vector<std::uint64_t> first = crowding_numbers(600, 12);
  const Map moved = filled(Map(3000), first);
  CHECK(!is_where_expected(moved, KeyHash<std::uint64_t>()));
  CHECK(keys_of(moved) == keys_of(filled(Map(3000), first)));

  const KeyHash<std::uint64_t> known(detail::Salt{detail::MapAccess::salt(moved)});
  REQUIRE(is_where_expected(moved, known));
  const std::vector<std::uint64_t> second = crowding_numbers(600, 12, known);
  const Map one = filled(moved, second);
  const Map other = filled(moved, second);
  CHECK(one == other);
  CHECK(keys_of(one) != keys_of(other));
}

TEST_CASE("null and NaN share their hash with no number", "[collisions]") {
  for (const std::uint64_t seed : {0U, 1U}) {
    const KeyHash<std::optional<std::uint64_t>> of_optional(seed);
    CHECK(of_optional(std::optional<std::uint64_t>()) !=
          of_optional(std::optional(detail::golden_ratio)));
    const KeyHash<double> of_real(seed);
    CHECK(of_real(std::numeric_limits<double>::quiet_NaN()) !=
          of_real(std::numeric_limits<double>::denorm_min()));
  }
}

TEST_CASE("one pair that a user's hash cannot part does not end a map's defence", "[collisions]") {
  const auto hash = [](std::uint64_t key) { return static_cast<std::size_t>(key / 2); };
  AppendOnlyMap<std::uint64_t, int, decltype(hash)> map(3000);
  const std::vector<std::uint64_t> crowd = crowding_numbers(600, 12);
  map[2 * crowd[0] + 1] = 1;
  for (const std::uint64_t number : crowd) map[2 * number] = 1;
  CHECK(detail::MapAccess::salt(map) != detail::default_salt);
}

TEST_CASE("a map keeps its salt for ordinary keys, and for a user's weak hash", "[collisions]") {
  for (const std::uint64_t stride : {1ULL, 1000ULL, 1ULL << 20, 1ULL << 32, 1ULL << 44}) {
    AppendOnlyMap<std::uint64_t, int> map;
    for (std::uint64_t i = 0; i < 28672; ++i) map[i * stride] = 1;
    CHECK(detail::MapAccess::salt(map) == detail::default_salt);
  }
  const auto weak = [](int key) { return static_cast<std::size_t>(key % 20); };
  AppendOnlyMap<int, int, decltype(weak)> map;
  for (int key = 0; key < 2000; ++key) map[key] = key;
  CHECK(map.size() == 2000);
  CHECK(detail::MapAccess::salt(map) == detail::default_salt);
}

}  // namespace collisions_tests
