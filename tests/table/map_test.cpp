#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mapside/append_only_map.hpp>
#include <mapside/compact_buffer.hpp>
#include <memory_resource>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/oracle.hpp"

using mapside::AppendOnlyMap;

static_assert(std::ranges::forward_range<AppendOnlyMap<int, int>>);
static_assert(std::is_nothrow_move_constructible_v<AppendOnlyMap<std::string, int>>);
static_assert(!std::is_copy_constructible_v<AppendOnlyMap<int, std::unique_ptr<int>>>);

TEST_CASE("the map agrees with std::map from any initial capacity", "[map]") {
  const auto capacity = GENERATE(as<std::size_t>(), 0, 1, 2, 14, 15, 1000);
  std::mt19937_64 random(capacity);
  AppendOnlyMap<std::optional<long>, std::string> map(capacity);
  std::map<std::optional<long>, std::string> expected;
  for (int step = 0; step < 6000; ++step) {
    const auto key = random() % 50 == 0 ? std::nullopt
                                        : std::optional(static_cast<long>(random() % 3000) - 1500);
    const std::string text = std::to_string(step);
    REQUIRE(map.contains(key) == expected.contains(key));
    if (step % 4 == 0) {
      map.update(key, text);
      expected[key] = text;
    } else if (step % 4 == 1) {
      REQUIRE(map.change_value(
                  key, [&] { return std::string(text); }, [&](std::string& old) { old += text; }) ==
              (expected[key] += text));
    } else if (step % 4 == 2) {
      REQUIRE(map.try_emplace(key, text).second == expected.try_emplace(key, text).second);
    } else {
      REQUIRE(map[key] == expected[key]);
    }
  }
  CHECK(static_cast<std::size_t>(std::distance(map.begin(), map.end())) == expected.size());
  CHECK(as_map(map) == expected);
  CHECK(std::has_single_bit(map.capacity()));
  CHECK(map.begin()->first == std::nullopt);
  CHECK(map.find(99999) == map.end());
  CHECK_THROWS_AS(map.at(99999), std::out_of_range);

  auto copy = map;
  CHECK(copy == map);
  copy.update(99999, "new");
  CHECK(copy != map);
  auto moved = std::move(copy);
  copy = moved;
  CHECK(copy.at(99999) == "new");

  const auto sorted = std::move(map).sorted(std::greater<>{});
  std::vector<std::pair<std::optional<long>, std::string>> descending(expected.rbegin(),
                                                                      expected.rend());
  std::rotate(descending.begin(), descending.end() - 1, descending.end());
  CHECK(sorted == descending);
  CHECK(map.empty());  // NOLINT(bugprone-use-after-move): it is left empty and usable.
  CHECK(map[1].empty());
}

TEST_CASE("an empty map has no storage, and refuses an impossible size", "[map]") {
  AppendOnlyMap<int, bool> map;
  CHECK(map.capacity() == 0);
  CHECK(map.begin() == map.end());
  CHECK(!map.contains(0));
  CHECK(error_of<std::length_error>([&] {
          map.reserve(std::numeric_limits<std::size_t>::max());
        }) == Mentioning{"at most"});
  map.reserve(100);
  const bool* const first = &map.update(0, true);
  for (int key = 1; key < 100; ++key) map[key] = false;
  CHECK(first == &map[0]);
}

TEST_CASE("views are looked up as they are and stored as strings", "[map]") {
  AppendOnlyMap<std::string_view, int> map;
  std::string buffer(40, 'a');
  map[std::string_view(buffer)] = 1;
  buffer.assign(40, 'b');
  map[buffer.c_str()] = 2;
  const long allocations = live_allocations();
  Fuse::on_allocations = true;
  Fuse::arm(0);
  const int found = map[std::string_view(buffer)] + map.at(buffer.c_str());
  Fuse::disarm();
  Fuse::on_allocations = false;
  CHECK(allocations == live_allocations());
  CHECK(found == 4);
  CHECK(map.at(std::string(40, 'a')) == 1);
  CHECK(error_of([&] { return map[static_cast<const char*>(nullptr)]; }) ==
        Mentioning{"std::optional"});
}

TEST_CASE("the null key never reaches the hash or the equality", "[map]") {
  struct Hash {
    std::size_t operator()(const int* key) const { return static_cast<std::size_t>(*key); }
  };
  struct Equal {
    bool operator()(const int* a, const int* b) const { return *a == *b; }
  };
  std::vector<int> numbers(200);
  AppendOnlyMap<const int*, int, Hash, Equal> map;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = static_cast<int>(i % 100);
    ++map[nullptr];
    ++map[&numbers[i]];
  }
  CHECK(map.size() == 101);
  CHECK(map.at(nullptr) == 200);
  CHECK(map.find(&numbers[150])->first == &numbers[50]);
}

TEST_CASE("an argument may refer into the map while that insert grows it", "[map]") {
  AppendOnlyMap<std::string, std::string> map;
  const auto name = [](int i) { return std::string(30, 'k') + std::to_string(i); };
  map.update(name(0), name(1));
  for (int i = 1; i < 500; ++i) {
    const std::string& stored = map.at(name(i - 1));
    if (i % 2 == 0) {
      map.update(stored, stored);
    } else {
      map.change_value(
          std::string_view(stored), [&] { return stored; }, [](std::string& /*old*/) {});
    }
    REQUIRE(map.at(name(i)) == name(i));
    map.at(name(i)) = name(i + 1);
  }
}

namespace {

template <bool NothrowMove>
void check_failed_inserts_change_nothing() {
  using Item = Fragile<NothrowMove>;
  const long allocations = live_allocations();
  long faults = 0;
  bool intact = true;
  {
    AppendOnlyMap<std::optional<Item>, Item> map;
    for (int number = 0; number < 70; ++number) {
      // The null key arrives on an insert that grows the table.
      const auto key = number == 14 ? std::nullopt : std::optional(Item(number));
      for (long event = 0; !map.contains(key); ++event) {
        Fuse::on_allocations = true;
        Fuse::arm(event);
        try {
          map.change_value(key, [&] { return Item(number); }, [](Item& /*old*/) {});
        } catch (...) {
          ++faults;
          intact = intact && map.size() == static_cast<std::size_t>(number) &&
                   std::distance(map.begin(), map.end()) == number;
        }
        Fuse::disarm();
        Fuse::on_allocations = false;
        for (const auto& [stored, value] : map)
          intact =
              intact && value.number() == (stored ? stored->number() : 14) && map.contains(stored);
      }
    }
  }
  const long leaked = live_allocations() - allocations;
  CHECK(intact);
  CHECK(faults > 300);
  CHECK(leaked == 0);
  CHECK(Item::alive == 0);
}

}  // namespace

TEST_CASE("a throw at any step of an insert leaves the map as it was", "[map]") {
  check_failed_inserts_change_nothing<true>();
  check_failed_inserts_change_nothing<false>();
}

TEST_CASE("the map takes move-only, over-aligned types whose moves may throw", "[map]") {
  AppendOnlyMap<Stubborn, Stubborn> map;
  for (int i = 0; i < 300; ++i) map.try_emplace(Stubborn(i % 200), i);
  const auto sorted = std::move(map).sorted(
      [](const Stubborn& a, const Stubborn& b) { return a.number() < b.number(); });
  REQUIRE(sorted.size() == 200);
  CHECK(sorted[42].second.number() == 42);
}

TEST_CASE("patterned keys under an identity hash do not cluster", "[map]") {
  const auto stride = GENERATE(as<std::uint64_t>(), 1, 256, 4096, 832040, 1ULL << 32, 1ULL << 44,
                               0x9e3779b97f4a7c15, 0xf1de83e19937733d);
  // Where the hash has 32 bits, these keys all have the same one.
  if (static_cast<std::size_t>(stride) == 0) return;
  Colliding::mask = ~std::uint64_t{0};
  Colliding::comparisons = 0;
  AppendOnlyMap<Colliding, int, std::hash<Colliding>> map;
  for (std::uint64_t i = 0; i < 50000; ++i) map[i * stride] = 1;
  CHECK(map.size() == 50000);
  CHECK(Colliding::comparisons < 10000);
}

TEST_CASE("filling a map in another's iteration order costs no extra probes", "[map]") {
  Colliding::mask = ~std::uint64_t{0};
  AppendOnlyMap<Colliding, int> source;
  Colliding::comparisons = 0;
  for (std::uint64_t i = 0; i < 200000; ++i) source[i] = 1;
  const std::size_t in_key_order = Colliding::comparisons.exchange(0);
  AppendOnlyMap<Colliding, int> target;
  for (const auto& [key, value] : source) target[key] = value;
  CHECK(target.size() == source.size());
  CHECK(Colliding::comparisons < 2 * in_key_order);
}

TEST_CASE("a constant hash is slow but right", "[map]") {
  Colliding::mask = 0;
  AppendOnlyMap<Colliding, int> map;
  for (std::uint64_t i = 0; i < 2000; ++i) ++map[i % 1000];
  CHECK(map.size() == 1000);
  CHECK(std::ranges::all_of(map, [](const auto& entry) { return entry.second == 2; }));
  CHECK(!map.contains(Colliding(1000)));
}

TEST_CASE("the allocator supplies the table and reaches the elements", "[map]") {
  using Allocator = std::pmr::polymorphic_allocator<std::pair<const std::pmr::string, int>>;
  using Map = AppendOnlyMap<std::pmr::string, int, mapside::KeyHash<std::pmr::string>,
                            mapside::KeyEqual<std::pmr::string>, Allocator>;
  std::vector<std::byte> memory(1 << 20);
  std::pmr::monotonic_buffer_resource pool(memory.data(), memory.size(),
                                           std::pmr::null_memory_resource());
  const auto in_pool = [&](const void* address) {
    return std::less<>()(static_cast<const void*>(memory.data()), address) &&
           std::less<>()(address, static_cast<const void*>(&memory.back()));
  };
  Map map{Allocator(&pool)};
  for (int i = 0; i < 100; ++i) map[std::string(30, 'k') + std::to_string(i)] = i;
  CHECK(in_pool(&*map.begin()));
  CHECK(in_pool(map.begin()->first.data()));

  Map elsewhere;
  elsewhere = std::move(map);
  CHECK(elsewhere.size() == 100);
  CHECK(!in_pool(&*elsewhere.begin()));
  CHECK(!in_pool(elsewhere.begin()->first.data()));
}

TEST_CASE("vector and portable tag matching agree", "[map]") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    alignas(16) std::array<std::uint8_t, 16> tags{};
    const std::array<std::uint8_t, 5> alphabet{0, 1, 0x80, 0xff,
                                               static_cast<std::uint8_t>(random())};
    for (auto& tag : tags) tag = alphabet[random() % 5];
    const std::uint8_t wanted = alphabet[random() % 5];
    unsigned expected = 0;
    for (unsigned i = 0; i < 16; ++i) expected |= tags[i] == wanted ? 1U << i : 0;
    REQUIRE(mapside::detail::match_tags(tags.data(), wanted * 0x01010101U) == expected);
    REQUIRE(mapside::detail::match_tags_portably(tags.data(), wanted * 0x01010101U) == expected);
  }
}

TEST_CASE("a CompactBuffer holds two values inline and may append its own", "[map]") {
  mapside::CompactBuffer<std::string> buffer;
  std::vector<std::string> expected{std::string(30, 'a')};
  buffer.push_back(expected[0]);
  for (int i = 0; i < 40; ++i) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(buffer.data()) - reinterpret_cast<std::uintptr_t>(&buffer);
    REQUIRE((offset < sizeof buffer) == (buffer.size() <= 2));
    auto copy = buffer;
    buffer = std::move(copy);
    buffer.push_back(buffer.front());
    expected.push_back(expected.front());
    buffer.back() += std::to_string(i);
    expected.back() += std::to_string(i);
    REQUIRE(std::ranges::equal(buffer, expected));
  }
  buffer.append(buffer);
  CHECK(buffer.size() == 82);
  CHECK(buffer[41] == expected[0]);
}

TEST_CASE("a CompactBuffer keeps its values when growing throws", "[map]") {
  {
    mapside::CompactBuffer<Fragile<false>> buffer;
    for (long event = 0; buffer.size() < 20; event = (event + 1) % 25) {
      Fuse::arm(event);
      try {
        buffer.emplace_back(static_cast<int>(buffer.size()));
      } catch (const InjectedFault&) {
        for (std::size_t i = 0; i < buffer.size(); ++i)
          REQUIRE(buffer[i].number() == static_cast<int>(i));
      }
      Fuse::disarm();
    }
  }
  CHECK(Fragile<false>::alive == 0);
}
