#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <limits>
#include <mapside/append_only_map.hpp>
#include <mapside/by_key.hpp>
#include <set>
#include <string>
#include <tuple>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/oracle.hpp"

using namespace std::string_literals;
using namespace std::string_view_literals;
using mapside::AppendOnlyMap;
using mapside::KeyHash;

namespace {

// Plain bytes, so that a fast path might be tempted to compare them.
struct Tagged {
  int id;
  int tag;
};

struct Name {
  std::string text;
};

struct NameView {
  std::string_view text;
  explicit operator Name() const { return {std::string(text)}; }
};

std::string lower_case(std::string_view text) {
  std::string lower;
  for (const char letter : text) lower += static_cast<char>(std::tolower(letter));
  return lower;
}

}  // namespace

template <>
struct mapside::KeyTraits<Tagged> {
  static std::uint64_t hash(const Tagged& key) {
    return key.id < 0 ? throw std::logic_error("hashed null") : static_cast<std::uint64_t>(key.id);
  }
  static bool equal(const Tagged& a, const Tagged& b) { return a.id == b.id; }
  static bool is_null(const Tagged& key) { return key.id < 0; }
};

template <>
struct mapside::KeyTraits<Name> {
  static std::uint64_t hash(const auto& key) {
    return KeyHash<std::string>()(lower_case(key.text));
  }
  static bool equal(const Name& a, const Name& b) {
    return lower_case(a.text) == lower_case(b.text);
  }
};

template <>
struct mapside::KeyTraits<NameView> {
  using Owned = Name;
};

TEST_CASE("built-in hashes are the same on every platform", "[keys]") {
  const std::vector<std::uint64_t> hashes{
      KeyHash<int>()(-1),
      KeyHash<std::uint64_t>(7)(1ULL << 63),
      KeyHash<char>()('\xe9'),
      KeyHash<double>()(1.5),
      KeyHash<std::string>()(""),
      KeyHash<std::string>()("ab"),
      KeyHash<std::string>()("aggregate"),
      KeyHash<std::string>(7)("a key of more than thirty-two bytes"),
      KeyHash<std::tuple<int, std::optional<std::string>, std::vector<bool>>>()(
          std::tuple(1, std::optional<std::string>(), std::vector{true})),
      mapside::HashPartitioner{1000}.partition("key")};
  CHECK(hashes == std::vector<std::uint64_t>{
                      0x7d77030487120bbb, 0x9bce5b52a7d3f9b6, 0x56360dc41d0643b4,
                      0x80224af8d15a5611, 0xc598b8473813a91f, 0x5b26f5c749c8eea1,
                      0xe171fc523ce156dc, 0x465a163a780e0afa, 0x1eac13a6118f717b, 432});
}

TEST_CASE("the portable wide multiply is exact", "[keys]") {
  const auto square = mapside::detail::multiply_by_halves(~0ULL, ~0ULL);
  CHECK(std::pair(square.high, square.low) == std::pair<std::uint64_t, std::uint64_t>(~1ULL, 1));
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const std::uint64_t a = random();
    const std::uint64_t b = random();
    REQUIRE(mapside::detail::multiply_by_halves(a, b).high ==
            mapside::detail::multiply_wide(a, b).high);
  }
}

TEST_CASE("every byte and the length of a string count", "[keys]") {
  const mapside::KeyEqual<std::string> equal;
  std::set<std::uint64_t> hashes;
  std::size_t count = 0;
  for (std::size_t size = 0; size <= 70; ++size) {
    const std::string zeros(size, '\0');
    hashes.insert(KeyHash<std::string>()(zeros));
    for (std::size_t at = 0; at < size; ++at) {
      std::string changed = zeros;
      changed[at] = 1;
      hashes.insert(KeyHash<std::string>()(changed));
      REQUIRE(!equal(zeros, changed));
    }
    count += size + 1;
  }
  CHECK(hashes.size() == count);
}

TEST_CASE("composite keys go by content, and views in them are stored as strings", "[keys]") {
  using View = std::tuple<std::string_view, std::optional<const char*>, std::array<double, 2>,
                          std::vector<std::string_view>>;
  AppendOnlyMap<View, int> map;
  std::string buffer = "first";
  const double nan = std::numeric_limits<double>::quiet_NaN();
  ++map[View(buffer, buffer.c_str(), {0.0, nan}, {buffer, ""})];
  buffer = "other";
  ++map[View("first", "first", {-0.0, -nan}, {"first", ""})];
  ++map[View("first", std::nullopt, {0.0, nan}, {"first", ""})];
  ++map[View("first", "first", {0.0, nan}, {"", "first"})];
  CHECK(map.size() == 3);
  CHECK(map.at(View("first", "first", {0.0, nan}, {"first", ""})) == 2);
  CHECK(KeyHash<std::pair<int, int>>()(std::pair(1, 2)) !=
        KeyHash<std::pair<int, int>>()(std::pair(2, 1)));
}

TEST_CASE("a user's view type is stored as its Owned type", "[keys]") {
  AppendOnlyMap<NameView, int> map;
  std::string buffer = "Ada";
  ++map[NameView{buffer}];
  buffer = "ADA";
  ++map[NameView{buffer}];
  ++map[Name{"Bo"}];
  CHECK(map.size() == 2);
  CHECK(map.find(Name{"ada"})->first.text == "Ada");
  CHECK(map.at(NameView{"adA"}) == 2);
}

TEST_CASE("a custom equality and nullness hold on every path, and the first key stays", "[keys]") {
  const int ids = GENERATE(10, 60000);
  std::vector<std::pair<Tagged, int>> records;
  records.reserve(static_cast<std::size_t>(ids) * 3);
  for (int i = 0; i < 3 * ids; ++i) records.push_back({{i % ids == 5 ? -i : i % ids, i}, 1});
  const auto sums =
      mapside::reduce_by_key(records, std::plus<>{}, mapside::HashPartitioner{3}, {.threads = 2});
  CHECK(sums.size() == static_cast<std::size_t>(ids));
  CHECK(std::ranges::all_of(sums, [](const auto& row) {
    return row.second == 3 && row.first.tag == std::abs(row.first.id);
  }));
}

TEST_CASE("all NaNs are one key, and so are the two zeros", "[keys]") {
  std::vector<std::pair<double, int>> records{{-0.0, 1}, {0.0, 1}};
  for (std::uint64_t payload = 1; payload <= 50000; ++payload) {
    records.emplace_back(std::bit_cast<double>(0x7ff8000000000000 | payload | payload << 63), 1);
  }
  const auto sums =
      mapside::reduce_by_key(records, std::plus<>{}, mapside::HashPartitioner{5}, {.threads = 2});
  CHECK(sums.size() == 2);
  CHECK(sums.lookup(0.0) == std::vector{2});
  CHECK(sums.lookup(std::numeric_limits<double>::quiet_NaN()) == std::vector{50000});
}

TEST_CASE("one partition's keys, or a constant hash, do not upset the engine", "[keys]") {
  const auto reduce = [](const Records<Colliding>& records) {
    return mapside::reduce_by_key(records, std::plus<>{}, {.threads = 1});
  };
  Colliding::mask = ~std::uint64_t{0};
  const mapside::HashPartitioner partitioner(16);
  Records<Colliding> records;
  for (std::uint64_t key = 0; records.size() < 60000; ++key) {
    if (partitioner.partition(Colliding(key)) == 3) records.emplace_back(key, Trace::of(key));
  }
  Colliding::comparisons = 0;
  CHECK(reduce(records).size() == records.size());
  CHECK(Colliding::comparisons < records.size() / 4);

  Colliding::mask = 0;
  records = make_records<Colliding>(Shape::uniform, 5000, 500);
  CHECK(as_map(reduce(records)) == joined_by_key(records));
}
