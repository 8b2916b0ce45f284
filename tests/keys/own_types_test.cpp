#include <chrono>
#include <limits>
#include <map>
#include <mapside/append_only_map.hpp>
#include <mapside/by_key.hpp>
#include <random>
#include <set>

#include "support/catch.hpp"

namespace {

struct Stop {
  std::string town;
  int platform;
  auto operator<=>(const Stop&) const = default;
};

struct Journey {
  Stop from;
  std::optional<Stop> to;
  std::chrono::sys_days day;
  auto operator<=>(const Journey&) const = default;
};

// Equal by its last digit.
struct Digit {
  int number;
  bool operator==(const Digit& other) const { return number % 10 == other.number % 10; }
};

struct Oddments {
  double weight;
  char code[2];
  unsigned flag : 1;
  Digit digit;
  std::vector<Oddments> parts;
};

struct Ticket {
  int seat;
  int price;
};

using Fortnights = std::chrono::duration<int, std::ratio<1209600>>;

template <class Make>
std::size_t hashes_among(std::uint64_t count, const Make& make) {
  std::set<std::uint64_t> hashes;
  for (std::uint64_t id = 0; id < count; ++id)
    hashes.insert(mapside::KeyHash<decltype(make(id))>()(make(id)));
  return hashes.size();
}

template <class K>
bool one_key(const K& a, const K& b) {
  return mapside::KeyEqual<K>()(a, b) && mapside::KeyHash<K>()(a) == mapside::KeyHash<K>()(b);
}

template <class K>
bool two_keys(const K& a, const K& b) {
  return !mapside::KeyEqual<K>()(a, b) && mapside::KeyHash<K>()(a) != mapside::KeyHash<K>()(b);
}

}  // namespace

template <>
struct std::hash<Digit> {
  std::size_t operator()(Digit digit) const { return static_cast<std::size_t>(digit.number % 10); }
};
template <>
struct std::hash<Fortnights> {
  std::size_t operator()(Fortnights /*span*/) const { return 1; }
};
template <>
struct mapside::KeyTraits<Journey> : mapside::ByMembers<Journey> {};
template <>
struct mapside::KeyTraits<Oddments> : mapside::ByMembers<Oddments> {};
template <>
struct mapside::KeyTraits<Ticket> : mapside::ByMembers<Ticket> {
  static std::uint64_t hash(const Ticket& ticket) {
    return static_cast<std::uint64_t>(ticket.seat);
  }
};

static_assert(mapside::detail::check_key<Journey>() && mapside::detail::check_key<Oddments>());

TEST_CASE("no element of a composite key cancels another", "[keys]") {
  using Id = std::uint64_t;
  const auto hash = [](const auto& key) {
    return mapside::KeyHash<std::decay_t<decltype(key)>>()(key);
  };
  CHECK(hashes_among(2000, [&](Id id) { return std::pair(id, hash(id)); }) == 2000);
  CHECK(hashes_among(2000, [&](Id id) { return std::pair(hash(id), id); }) == 2000);
  CHECK(hashes_among(2000, [&](Id id) { return std::pair(id, id); }) == 2000);
  CHECK(hashes_among(2000, [&](Id id) { return std::array{id, hash(std::array{id})}; }) == 2000);
  CHECK(hashes_among(2000, [&](Id id) { return std::tuple(id, 7, hash(std::pair(id, 7))); }) ==
        2000);
  CHECK(hashes_among(2000, [&](Id id) {
          return std::pair(std::to_string(id), hash(std::to_string(id)));
        }) == 2000);
#ifdef __SIZEOF_INT128__
  CHECK(hashes_among(2000, [&](Id id) { return __uint128_t{hash(id)} << 64 | id; }) == 2000);
  CHECK(hashes_among(2000, [&](Id id) { return -(__int128_t{id} << 64); }) == 2000);
#endif
}

TEST_CASE("durations, time points and dates are keys", "[keys]") {
  namespace time = std::chrono;
  const auto day = [](std::uint64_t id) {
    return time::sys_days(time::days(static_cast<int>(id) - 1000));
  };
  CHECK(hashes_among(2000, day) == 2000);
  CHECK(hashes_among(2000, [&](auto id) { return time::year_month_day(day(id)); }) == 2000);
  CHECK(hashes_among(2000, [&](auto id) { return time::year_month_weekday(day(id)); }) == 2000);
  CHECK(hashes_among(2000, [&](auto id) { return time::weekday(day(id)); }) == 7);
  CHECK(hashes_among(2000, [&](auto id) {
          const time::year_month_day date(day(id));
          return date.month() / date.day();
        }) == 366);
  CHECK(two_keys(time::year(2020) / 1, time::year(2021) / 1));
  CHECK(two_keys(time::May / time::Monday[time::last], time::May / time::Friday[time::last]));
  CHECK(two_keys(time::May / time::last, time::June / time::last));

  using Seconds = time::duration<double>;
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(one_key(Seconds(nan), Seconds(-nan)));
  CHECK(one_key(Seconds(0.0), Seconds(-0.0)));
  CHECK(two_keys(Seconds(nan), Seconds(1)));
  CHECK(hashes_among(9, [](auto id) { return Fortnights(static_cast<int>(id)); }) == 1);
}

TEST_CASE("ByMembers goes by each member's own rules", "[keys]") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Oddments key{nan, {'a', 'b'}, 1, {3}, {{0.0, {}, 0, {}, {}}}};
  CHECK(one_key(key, {-nan, {'a', 'b'}, 1, {13}, {{-0.0, {}, 0, {}, {}}}}));
  CHECK(two_keys(key, {nan, {'a', 'c'}, 1, {3}, key.parts}));
  CHECK(two_keys(key, {nan, {'a', 'b'}, 0, {3}, key.parts}));
  CHECK(two_keys(key, {nan, {'a', 'b'}, 1, {3}, {}}));
  CHECK(mapside::KeyHash<Oddments>(1)(key) != mapside::KeyHash<Oddments>(2)(key));
  CHECK(hashes_among(9, [](auto id) { return Ticket{1, static_cast<int>(id)}; }) == 1);
}

TEST_CASE("a nested struct is a key", "[keys]") {
  std::mt19937 random(3);
  const auto stop = [&] {
    return Stop{std::to_string(random() % 9), static_cast<int>(random() % 4)};
  };
  std::vector<std::pair<Journey, int>> records;
  std::map<Journey, std::size_t> expected;
  for (int i = 0; i < 40000; ++i) {
    const Journey journey{stop(), i % 5 == 0 ? std::nullopt : std::optional(stop()),
                          std::chrono::sys_days(std::chrono::days(i % 7))};
    records.emplace_back(journey, i);
    ++expected[journey];
  }
  CHECK((mapside::count_by_key(records, {.threads = 2}).to<std::map>() == expected));
}
