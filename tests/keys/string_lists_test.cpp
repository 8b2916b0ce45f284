#include <map>
#include <mapside/mapside.hpp>
#include <random>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace string_lists_test {

using namespace mapside;
using Key = std::vector<std::optional<std::string>>;

TEST_CASE("vectors of strings are the keys that std::map takes them for", "[keys]") {
  // These look alike once they are joined, or lie about the lengths at which the packing changes.
  const Key parts{std::nullopt,
                  "",
                  "a",
                  "aa",
                  "\1",
                  "\2a",
                  std::string(1, '\0'),
                  std::string(15, 'x'),
                  std::string(253, 'y'),
                  std::string(254, 'y'),
                  std::string(255, '\xff')};
  std::mt19937 random(8);
  std::vector<std::pair<Key, std::string>> records(5000);
  std::map<Key, std::string> expected;
  for (auto& [key, value] : records) {
    for (auto count = random() % 4; count != 0; --count)
      key.push_back(parts[random() % parts.size()]);
    expected[key] += value = std::to_string(random() % 10);
  }
  const auto viewed = [](const auto& record) {
    return std::vector<std::optional<std::string_view>>(record.first.begin(), record.first.end());
  };
  const ShrunkEngine engine;
  const HashPartitioner partitioner(7);
  const auto sums = reduce_by_key(keyed(records, viewed, &std::pair<Key, std::string>::second),
                                  std::plus<>(), partitioner, {.threads = 3});
  CHECK((sums.to<std::map>() == expected));
  CHECK(engine.took(ShrunkEngine::Path::bypass));
  for (const auto& [key, value] : expected) REQUIRE(sums.lookup(key) == std::vector{value});

  const auto spilled =
      reduce_by_key(records, std::plus<>(), OnDisk{.memory_limit = 64 << 10, .threads = 2});
  CHECK((std::map<Key, std::string>(spilled.begin(), spilled.end()) == expected));
  CHECK(engine.took(ShrunkEngine::Path::overflow));
  const auto whole = std::ranges::count_if(expected, [](const auto& row) {
    return std::ranges::count(row.first, std::optional<std::string>()) == 0;
  });
  CHECK(std::ssize(join(sums, expected, NullKeys::differ)) == whole);
  CHECK(std::ssize(join(keyed(expected, viewed), broadcast(expected), NullKeys::differ)) == whole);
  CHECK(std::ranges::equal(sort_by_key(sums), expected));
  for (const auto& [key, both] : join(records, broadcast(expected), NullKeys::match))
    REQUIRE(both.second == expected.at(key));
}

}  // namespace string_lists_test
