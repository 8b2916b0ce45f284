// Joins on keys that may be null, against nested loops.
#include <map>
#include <mapside/mapside.hpp>
#include <optional>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace null_keys {

using Id = std::optional<int>;

struct Route {
  int from;
  Id to;
};

}  // namespace null_keys

template <>
struct mapside::KeyTraits<null_keys::Route> : mapside::ByMembers<null_keys::Route> {};

namespace null_keys {

using namespace mapside;
using Ids = std::vector<std::pair<Id, int>>;
using Numbers = std::vector<std::pair<int, int>>;
using Rows = std::map<Id, std::vector<std::pair<Id, Id>>>;

// One key in `keys` is null. The values are positions.
Ids ids(int count, unsigned keys, unsigned seed) {
  std::mt19937 random(seed);
  Ids records;
  for (int i = 0; i < count; ++i) {
    const auto key = static_cast<int>(random() % keys);
    records.emplace_back(i % 20 == 7 ? Id() : key, i);
  }
  return records;
}

Rows full_join(const Ids& left, const Ids& right, NullKeys nulls) {
  const auto match = [&](Id a, Id b) { return a == b && (a || nulls == NullKeys::match); };
  Rows rows;
  std::vector<bool> matched(right.size());
  for (const auto& [key, l] : left) {
    const std::size_t before = rows[key].size();
    for (const auto& [other, r] : right) {
      if (!match(key, other)) continue;
      rows[key].emplace_back(l, r);
      matched[static_cast<std::size_t>(r)] = true;
    }
    if (rows[key].size() == before) rows[key].emplace_back(l, Id());
  }
  for (const auto& [key, r] : right) {
    if (!matched[static_cast<std::size_t>(r)]) rows[key].emplace_back(Id(), r);
  }
  return rows;
}

Rows only(Rows rows, bool needs_left, bool needs_right) {
  for (auto& group : rows) {
    std::erase_if(group.second, [&](const auto& row) {
      return (needs_left && !row.first) || (needs_right && !row.second);
    });
  }
  std::erase_if(rows, [](const auto& group) { return group.second.empty(); });
  return rows;
}

Rows by_key(const auto& result) {
  Rows rows;
  for (const auto& [key, row] : result) rows[key].emplace_back(row.first, row.second);
  return rows;
}

TEST_CASE("null keys match or differ as the caller says, whichever side is small", "[query]") {
  const NullKeys nulls = GENERATE(NullKeys::differ, NullKeys::match);
  const ShrunkEngine engine;
  const auto [lefts, rights] = GENERATE(std::pair(9, 900), std::pair(900, 9), std::pair(300, 200));
  const Ids left = ids(lefts, 100, 1);
  const Ids right = ids(rights, 100, 2);
  const Rows all = full_join(left, right, nulls);
  CHECK((by_key(full_outer_join(left, right, nulls)) == all));
  CHECK((by_key(left_outer_join(left, broadcast(right), nulls)) == only(all, true, false)));

  const auto lone = subtract_by_key(left, right, nulls, HashPartitioner{1}, {.threads = 2});
  const auto count_nulls = static_cast<std::size_t>((lefts + 12) / 20);
  CHECK(lone.lookup(Id()).size() == (nulls == NullKeys::differ ? count_nulls : 0));
  CHECK(ShrunkEngine::took(ShrunkEngine::Path::probe) == (lefts + rights > 900));
}

TEST_CASE("null keys differ on disk", "[query]") {
  const ShrunkEngine engine;
  const Ids left = ids(3000, 4000, 1);
  const Ids right = ids(2000, 4000, 2);
  const auto rows = full_outer_join(left, right, NullKeys::differ,
                                    OnDisk{.memory_limit = 32 << 10, .directory = "."});
  CHECK(rows.stats().spilled_bytes > 0);
  CHECK((by_key(rows) == full_join(left, right, NullKeys::differ)));
}

TEST_CASE("an optional key joins a plain one, and the rows have the keys that can occur",
          "[query]") {
  const ShrunkEngine engine;
  const auto [lefts, rights] = GENERATE(std::pair(9, 900), std::pair(900, 9), std::pair(300, 200));
  const Ids left = ids(lefts, 100, 1);
  Numbers right;
  for (const auto& [key, value] : ids(rights, 100, 2)) right.emplace_back(key.value_or(-1), value);
  const Rows all = full_join(left, Ids(right.begin(), right.end()), NullKeys::differ);

  const auto inner = join(left, right);
  const auto outer = left_outer_join(left, right);
  STATIC_REQUIRE(std::same_as<decltype(inner)::key_type, int>);
  STATIC_REQUIRE(std::same_as<decltype(outer)::key_type, Id>);
  CHECK((by_key(inner) == only(all, true, true)));
  CHECK((by_key(outer) == only(all, true, false)));
  CHECK(ShrunkEngine::took(ShrunkEngine::Path::probe) == (lefts + rights > 900));
}

template <bool LoneLeft, bool LoneRight>
using TupleKey = detail::RowKey<detail::JoinKind<LoneLeft, LoneRight>, std::tuple<Id, int, Id>,
                                std::tuple<int, Id, Id>>;
static_assert(std::same_as<TupleKey<false, false>, std::tuple<int, int, Id>> &&
              std::same_as<TupleKey<false, true>, std::tuple<int, Id, Id>> &&
              std::same_as<TupleKey<true, true>, std::tuple<Id, Id, Id>>);

TEST_CASE("a key with a null part matches nothing", "[query]") {
  using Text = std::optional<std::string>;
  const std::vector<std::pair<std::pair<Text, Id>, int>> left{
      {{"a", 1}, 0}, {{"a", {}}, 1}, {{{}, 1}, 2}};
  const std::vector<std::pair<std::pair<std::string, Id>, int>> right{{{"a", 1}, 0},
                                                                      {{"a", {}}, 1}};
  const auto rows = semi_join(left, right, NullKeys::differ);
  CHECK((rows.size() == 1 && rows.lookup({"a", 1}).size() == 1));
  CHECK(semi_join(left, right, NullKeys::match).size() == 2);

  CHECK((detail::holds_null<Route>(Route{1, {}}) && !detail::holds_null<Route>(Route{1, 2})));
}

}  // namespace null_keys
