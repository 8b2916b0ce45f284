// One set of awkward user types, each with a definition of its own that a shortcut might bypass,
// through every operation and aggregate.
#include <map>
#include <mapside/mapside.hpp>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace own_definition_tests {

// Equal modulo 100, ordered downwards, null at 99, and stored as text.
enum class Code : int {};

int class_of(Code code) { return static_cast<int>(code) % 100; }
bool operator==(Code a, Code b) { return class_of(a) == class_of(b); }
bool operator<(Code a, Code b) { return class_of(a) > class_of(b); }

// Has its own equality and std::hash, and no KeyTraits.
enum class Shade : int { grey, gray, red };

int class_of(Shade shade) { return shade == Shade::red ? 1 : 0; }
bool operator==(Shade a, Shade b) { return class_of(a) == class_of(b); }

// An edge has no direction, and edges are ordered by the sum of their ends.
struct Id {
  int number;
};
using Edge = std::pair<Id, Id>;

int class_of(const Edge& edge) { return edge.first.number + edge.second.number; }
bool operator==(const Edge& a, const Edge& b) { return class_of(a) == class_of(b); }
bool operator<(const Edge& a, const Edge& b) { return class_of(a) < class_of(b); }

struct HashOfClass {
  std::size_t operator()(const auto& key) const { return static_cast<std::size_t>(class_of(key)); }
};

// Null if negative, which only the owner knows.
struct AmountView {
  const int* value;
};
struct Amount {
  explicit Amount(AmountView view) : value(*view.value) {}
  void operator+=(Amount other) { value += other.value; }
  bool operator<(Amount other) const { return value < other.value; }

  int value;
};

}  // namespace own_definition_tests

template <>
struct std::hash<own_definition_tests::Code> : own_definition_tests::HashOfClass {};
template <>
struct std::hash<own_definition_tests::Shade> : own_definition_tests::HashOfClass {};
template <>
struct std::hash<own_definition_tests::Edge> : own_definition_tests::HashOfClass {};

template <>
struct mapside::KeyTraits<own_definition_tests::Code> {
  static bool is_null(own_definition_tests::Code code) { return class_of(code) == 99; }
};
template <>
struct mapside::Serializer<own_definition_tests::Code> {
  static void write(Writer& out, own_definition_tests::Code code) {
    out.write(std::to_string(static_cast<int>(code)));
  }
  static own_definition_tests::Code read(Reader& in) {
    return own_definition_tests::Code{std::stoi(in.read<std::string>())};
  }
};
template <>
struct mapside::KeyTraits<own_definition_tests::AmountView> {
  using Owned = own_definition_tests::Amount;
};
template <>
struct mapside::KeyTraits<own_definition_tests::Amount> {
  static bool is_null(own_definition_tests::Amount amount) { return amount.value < 0; }
};

namespace own_definition_tests {

using namespace mapside;
using Ints = std::vector<int>;

static_assert(!detail::Customised<std::byte> && !detail::Customised<std::pair<Shade, int>> &&
              !detail::OverloadsLess<std::pair<Id, int>> &&
              !detail::OverloadsLess<std::optional<Code>>);

Ints numbers(const auto& codes) {
  Ints found;
  for (const Code code : codes) found.push_back(static_cast<int>(code));
  return found;
}

TEST_CASE("every operation follows a key's own equality, order and null", "[own]") {
  std::vector<std::pair<Code, int>> records;
  records.reserve(1000);
  for (int i = 0; i < 1000; ++i) records.emplace_back(Code{999 - i}, 1);
  const std::vector<std::pair<Code, int>> table{{Code{7}, 70}, {Code{1099}, 990}};

  const auto totals = reduce_by_key(records, std::plus<>{});
  CHECK(totals.size() == 100);
  CHECK(totals.lookup(Code{5007}) == Ints{10});
  for (const auto& [code, total] : totals) CHECK(static_cast<int>(code) >= 900);

  CHECK(group_by_key(records).lookup(Code{7}).at(0).size() == 10);
  CHECK(partition_by(records).lookup(Code{7}).size() == 10);
  CHECK(join(records, table, NullKeys::match).size() == 20);
  CHECK(join(records, broadcast(table), NullKeys::match).size() == 20);
  CHECK(join(records, table, NullKeys::differ).size() == 10);
  CHECK(subtract_by_key(records, table, NullKeys::match).size() == 980);
  CHECK(transform_by_key(records, agg::sum()).at(0) == 10);

  const std::vector codes{Code{1}, Code{102}, Code{101}, Code{199}, Code{2}};
  CHECK(distinct(codes).size() == 3);
  CHECK(group_ids(codes).second == std::vector<std::uint32_t>{0, 1, 0, 2, 1});
  const Ints ones(codes.size(), 1);
  CHECK(numbers(sort_by_key(columns(codes, ones)).to_columns().first) == Ints{199, 102, 2, 1, 101});
  CHECK(static_cast<int>(top_by_value(columns(ones, codes), 1).at(0).second) == 1);
}

TEST_CASE("awkward keys and values are the same after a spill", "[own]") {
  const ScratchDirectory scratch;
  std::vector<std::pair<Code, Code>> records;
  records.reserve(200000);
  for (int i = 0; i < 200000; ++i) records.emplace_back(Code{i}, Code{i});
  const auto groups =
      group_by_key(records, OnDisk{.memory_limit = 1 << 20, .directory = scratch.path()});
  REQUIRE(groups.stats().spilled_bytes > 0);
  REQUIRE(groups.size() == 100);
  for (const auto& [code, group] : groups) {
    Ints expected;
    for (int i = static_cast<int>(code); i < 200000; i += 100) expected.push_back(i);
    CHECK((expected.size() == 2000 && numbers(group) == expected));
  }
}

TEST_CASE("every aggregate follows a value's own equality, order and null", "[own]") {
  std::vector<std::pair<int, Code>> records;
  for (const int code : {99, 5, 103, 3, 207, 199, 303}) records.emplace_back(0, Code{code});
  const auto itself = [](Code code) { return code; };
  const auto shade = [](Code code) { return Shade{class_of(code) / 2 % 3}; };
  const auto [present, least, most, least_by, kinds, about, mode, top, sorted, shades, sketched] =
      aggregate_by_key(records,
                       agg::all(agg::count(itself), agg::min(), agg::max(), agg::min_by(itself),
                                agg::distinct_count(), agg::approx_distinct_count(), agg::mode(),
                                agg::top_k(2), agg::sorted_by(itself), agg::distinct_count(shade),
                                agg::approx_distinct_count(shade)))
          .lookup(0)
          .at(0);
  CHECK(present == 5);
  CHECK(numbers(std::vector{least, most, *least_by, *mode}) == Ints{207, 103, 207, 103});
  CHECK((kinds == 3 && about == 3));
  CHECK(numbers(top) == Ints{103, 3});
  CHECK(numbers(sorted) == Ints{99, 199, 207, 5, 103, 3, 303});
  CHECK((shades == 2 && sketched == 2));
}

TEST_CASE("a user's operators on a pair are called", "[own]") {
  const std::vector<Edge> edges{{{1}, {9}}, {{2}, {3}}, {{9}, {1}}, {{3}, {4}}};
  CHECK(distinct(edges).size() == 3);

  const Ints positions{0, 1, 2, 3};
  CHECK(sort_by_key(columns(edges, positions)).to_columns().second == Ints{1, 3, 0, 2});

  const Ints zeros(edges.size());
  const auto [least, kinds, about] =
      aggregate_by_key(columns(zeros, edges),
                       agg::all(agg::min(), agg::distinct_count(), agg::approx_distinct_count()))
          .lookup(0)
          .at(0);
  CHECK((least.first.number == 2 && kinds == 3 && about == 3));
}

TEST_CASE("a view is null if its owner is, also inside an optional", "[own]") {
  const std::vector<std::pair<int, std::vector<int>>> records{
      {0, {-1}}, {0, {4}}, {0, {}}, {0, {-7}}, {0, {6}}};
  static constexpr int none = -1;
  const auto view = [](const Ints& cell) { return AmountView{cell.empty() ? &none : cell.data()}; };
  const auto maybe = [](const Ints& cell) {
    return cell.empty() ? std::nullopt : std::optional(AmountView{cell.data()});
  };
  const auto [views, maybes, sum, maybe_sum, least] =
      aggregate_by_key(records, agg::all(agg::count(view), agg::count(maybe), agg::sum(view),
                                         agg::sum(maybe), agg::min(maybe)))
          .lookup(0)
          .at(0);
  CHECK((views == 2 && maybes == 2));
  CHECK((sum.value().value == 10 && maybe_sum.value().value == 10 && least.value().value == 4));
}

TEST_CASE("a key is read before its row is moved", "[own]") {
  using Row = std::pair<const int, std::string>;
  using Totals = std::map<std::string, std::int64_t>;
  const ScratchDirectory scratch;
  const std::map<int, std::string> towns{{1, "Oslo"}, {2, "Lima"}, {3, "Oslo"}};
  const Totals expected{{"Lima", 2}, {"Oslo", 4}};
  const auto sum = agg::sum([](const auto& row) { return row.first; });

  auto spilled = partition_by(towns, OnDisk{.directory = scratch.path()});
  const auto from_disk = aggregate_by_key(keyed(std::move(spilled), &Row::second), sum);
  CHECK(from_disk.to<Totals>() == expected);

  const auto copies = std::views::transform(towns, [](const Row& row) { return row; });
  CHECK(aggregate_by_key(keyed(copies, &Row::second), sum).to<Totals>() == expected);

  using Town = std::pair<int, std::string>;
  auto pusher = aggregate_by_key(pushed<std::string, Town>, agg::first(&Town::second));
  Town town{1, "Oslo"};
  const std::string& name = town.second;
  pusher.push(name, std::move(town));
  CHECK(pusher.finish().lookup("Oslo") == std::vector<std::string>{"Oslo"});
}

}  // namespace own_definition_tests
