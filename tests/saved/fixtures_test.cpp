// Saved results that every version must load, on every platform. A committed fixture never changes.
// To add one, add a call of check_fixture and run the test once with MAPSIDE_NEW_FIXTURES set.
#include <bitset>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <deque>
#include <limits>
#include <list>
#include <map>
#include <mapside/append_only_map.hpp>
#include <mapside/streamed_group.hpp>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "fixture_support.hpp"

namespace saved_tests {

enum class Colour : std::uint16_t { red = 1, blue = 513 };

struct Padded {
  bool operator==(const Padded&) const = default;
  char initial;
  double weight;
  long count;
  bool flag;
};

struct Folder {
  bool operator==(const Folder&) const = default;
  std::string name;
  char code[3];
  Padded padded;
  std::vector<Folder> children;
};

struct Backwards {
  bool operator()(int a, int b) const { return on ? b < a : a < b; }
  bool on = false;
};

struct Celsius {
  bool operator==(const Celsius&) const = default;
  int tenths;
};

class Sealed {
 public:
  explicit Sealed(std::uint32_t code) : code_(code) {}
  bool operator==(const Sealed&) const = default;

 private:
  std::uint32_t code_;
};

}  // namespace saved_tests

template <>
struct mapside::Serializer<saved_tests::Celsius> {
  static void write(Writer& out, saved_tests::Celsius heat) {
    out.write(std::to_string(heat.tenths));
  }
  static saved_tests::Celsius read(Reader& in) { return {std::stoi(in.read<std::string>())}; }
};

namespace saved_tests {

template <class Row>
void check_fixture(const std::string& name, const std::vector<Row>& rows) {
  INFO(name);
  const fs::path directory = fixture("built_in/" + name, [&] { return rows; });
  CHECK((rows_of(mapside::load<Row>(directory)) == rows));

  // Today's writer must give the same rows too.
  const ScratchDirectory scratch;
  mapside::save(rows, scratch.path());
  CHECK((rows_of(mapside::load<Row>(scratch.path())) == rows));
}

template <class... Values>
void check_values(const std::string& name, const Values&... values) {
  check_fixture(name, std::vector{std::tuple<Values...>(values...)});
}

TEST_CASE("format 1: numbers", "[saved][fixtures]") {
  check_values("integers", true, std::int8_t{-8}, std::uint8_t{200}, std::int16_t{-300},
               std::uint16_t{60000}, -70000, 4000000000U, std::numeric_limits<std::int64_t>::min(),
               ~std::uint64_t{1}, -5L, 6UL, Colour::blue, std::byte{9}, 'c', u8'8', u'\u00e9',
               U'\U0001f600');
  using Limits = std::numeric_limits<long double>;
  check_values("reals", 0.5F, -1e300, std::numeric_limits<double>::denorm_min(),
               std::array{-0x1.0000000000001p-1000L, 0.0L, Limits::infinity()},
               std::complex<double>(1, -2));
#ifdef __SIZEOF_INT128__
  check_values("wide_integers", -(__int128_t{3} << 100), (__uint128_t{1} << 127) + 5);
#endif
}

TEST_CASE("format 1: times", "[saved][fixtures]") {
  using namespace std::chrono;
  check_values("times", nanoseconds(-7), minutes(90), duration<double>(0.25), sys_days(days(20000)),
               local_seconds(seconds(5)), year(-44), March, day(15), Friday, 2024y / February / 29,
               2024y / May, July / 4, 2023y / February / last, 2025y / November / Thursday[4],
               2025y / May / Monday[last]);
}

TEST_CASE("format 1: containers", "[saved][fixtures]") {
  check_values("sequences", std::string("a\0\xff", 3), std::u16string(u"two"),
               std::vector<int>{1, -1}, std::vector<bool>{true, false}, std::deque<long>{3},
               std::list<std::string>{"", "x"}, mapside::CompactBuffer<double>{1, 2, 3},
               std::array<short, 2>{4, 5}, std::bitset<3>(6), std::vector<std::tuple<>>(2));
  check_values("sets_and_maps", std::set<int>{2, 1}, std::multiset<int>{1, 1},
               std::unordered_set<int>{7}, std::map<std::string, int>{{"a", 1}},
               std::multimap<int, int>{{1, 2}, {1, 1}}, std::unordered_map<int, int>{{3, 4}},
               mapside::AppendOnlyMap<std::optional<int>, int>{{std::nullopt, 0}, {1, 5}},
               std::set<int, Backwards>({1, 2}, Backwards{true}));
}

TEST_CASE("format 1: structs and choices", "[saved][fixtures]") {
  using Choice = std::variant<std::monostate, int, std::string>;
  const Padded padded{'p', 1.5, -2, true};
  check_values("structs", Folder{"top", "ab", padded, {{"inner", "c", {}, {}}}},
               std::vector{padded}, std::pair(std::optional(1), std::optional<int>()),
               std::vector<Choice>{{}, 2, "three"}, Sealed(258));
  const fs::path custom = fixture("custom", [] { return std::array{Celsius{-125}}; });
  CHECK(rows_of(mapside::load<Celsius>(custom)) == std::vector{Celsius{-125}});
}

TEST_CASE("format 1: several parts, blocks and frames", "[saved][fixtures]") {
  std::vector<std::pair<std::uint8_t, std::tuple<>>> many(2 * 65536 + 1);
  for (std::size_t i = 0; i < many.size(); ++i) many[i].first = static_cast<std::uint8_t>(i % 251);
  check_fixture("parts", many);

  const std::vector<std::pair<int, std::vector<int>>> groups{{1, std::vector<int>(33000, 7)},
                                                             {2, {8}}};
  check_fixture("frames", groups);
  const auto streamed =
      rows_of(mapside::load<int, mapside::StreamedGroup<int>>(fixtures() / "built_in/frames"));
  CHECK(std::ranges::equal(streamed.at(0).second, groups[0].second));
  check_fixture("empty", Totals());
}

}  // namespace saved_tests
