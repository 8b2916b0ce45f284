// Keys of several strings and numbers, which the engine holds as their characters.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mapside/mapside.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace string_tuples {

// It has no characters to show.
struct Repeated {
  explicit operator std::string() const { return std::string(count, 'x'); }

  std::size_t count;
};

}  // namespace string_tuples

template <>
struct mapside::KeyTraits<string_tuples::Repeated> {
  using Owned = std::string;
};

namespace string_tuples {

using Key = std::tuple<std::string, std::int16_t, std::string>;
using Path = ShrunkEngine::Path;
static_assert(mapside::detail::TextKey<Key>);
// An enum may have a Serializer, which a key that travels as bytes would bypass.
static_assert(!mapside::detail::TextKey<std::pair<std::string, Path>>);

// Each string is empty, short or long, and many keys differ in one part alone.
Records<Key> draw_records(std::size_t keys) {
  Records<Key> records;
  for (const auto& [key, value] : make_records(Shape::zipf, 5000, keys)) {
    records.emplace_back(Key(std::string(static_cast<std::size_t>(key % 5 * 8), 'a'),
                             static_cast<std::int16_t>(key % 3), text_key(key / 15)),
                         value);
  }
  return records;
}

template <class Place>
void check_totals(const Records<Key>& records, const Place& place) {
  const mapside::HashPartitioner three{3};
  const auto totals = mapside::reduce_by_key(records, std::plus<>{}, three, place);
  const auto expected = joined_by_key(records);
  CHECK(totals.size() == expected.size());
  CHECK((as_map(totals) == expected));
  // The partitioner and lookup hash the tuple itself.
  for (std::size_t partition = 0; partition < 3; ++partition) {
    CHECK(std::ranges::all_of(totals.partition(partition), [&](const auto& row) {
      return three.partition(row.first) == partition;
    }));
  }
  for (std::size_t i = 0; i < records.size(); i += 250)
    CHECK(totals.lookup(records[i].first) == std::vector{expected.at(records[i].first)});
}

TEST_CASE("a tuple of strings and numbers keeps its values and its partition", "[keys]") {
  const ShrunkEngine shrunk;
  for (const std::size_t keys : {20U, 300U, 100000U}) {
    const Records<Key> records = draw_records(keys);
    check_totals(records, mapside::InMemory{.threads = 1});
    check_totals(records, mapside::InMemory{.threads = 3, .seed = 5});
    check_totals(records,
                 mapside::OnDisk{.memory_limit = 32 << 10, .directory = ".", .threads = 2});
  }
  for (const Path path : {Path::batches, Path::bypass, Path::compact, Path::spill, Path::overflow})
    CHECK(ShrunkEngine::took(path));
}

TEST_CASE("long strings that arrive once the map side's table is large keep their hash", "[keys]") {
  const ShrunkEngine shrunk;
  Records<Key> records;
  for (std::uint64_t i = 0; i < 2000; ++i) {
    const auto number = static_cast<std::int16_t>(i / 10 % 70);
    records.emplace_back(Key(std::string(20, 'a'), number, "b"), Trace::of(i));
  }
  const auto totals = mapside::reduce_by_key(records, std::plus<>{}, mapside::HashPartitioner{1},
                                             mapside::InMemory{.threads = 1});
  CHECK(ShrunkEngine::took(Path::batches));
  CHECK(totals.size() == 70);
  check_totals(records, mapside::InMemory{.threads = 1});
}

TEST_CASE("a tuple of strings and numbers sorts as std::tuple does", "[keys]") {
  const ShrunkEngine shrunk;
  const Records<Key> records = draw_records(100000);
  CHECK(std::ranges::equal(mapside::sort_by_key(records),
                           std::multimap<Key, Trace>(records.begin(), records.end())));
}

TEST_CASE("a view that only converts to a string may be a key, or a part of one", "[keys]") {
  const std::vector<std::pair<Repeated, int>> records{{{40}, 1}, {{2}, 2}, {{40}, 4}};
  const std::string forty(40, 'x');
  CHECK((as_map(mapside::reduce_by_key(records, std::plus<>{})) ==
         std::map<std::string, int>{{forty, 5}, {"xx", 2}}));

  const auto parts = mapside::keyed(
      records, [](const auto& record) { return std::pair(record.first, 7); },
      &std::pair<Repeated, int>::second);
  CHECK((as_map(mapside::reduce_by_key(parts, std::plus<>{})) ==
         std::map<std::pair<std::string, int>, int>{{{forty, 7}, 5}, {{"xx", 7}, 2}}));
}

}  // namespace string_tuples
