#include <deque>
#include <list>
#include <map>
#include <mapside/append_only_map.hpp>
#include <mapside/serializer.hpp>
#include <mapside/streamed_group.hpp>
#include <set>
#include <unordered_map>

#include "round_trip.hpp"
#include "support/catch.hpp"

namespace {

struct Point {
  int x;
  double y;
  bool operator==(const Point&) const = default;
};

// Recursive, and with no default constructor.
struct Tree {
  Tree(std::string name, std::vector<Tree> below)
      : label(std::move(name)), children(std::move(below)) {}
  bool operator==(const Tree&) const = default;

  std::string label;
  std::vector<Tree> children;
};

}  // namespace

template <>
struct mapside::Serializer<Tree> {
  static void write(Writer& out, const Tree& tree) { out.write(tree.label, tree.children); }
  static Tree read(Reader& in) { return {in.read<std::string>(), in.read<std::vector<Tree>>()}; }
};

TEST_CASE("standard types and plain structs are stored as they are", "[serializer]") {
  check_round_trip(std::tuple(true, 'c', -7, 2.5F, std::uint64_t{1} << 63, Point{1, 0.5}));
  check_round_trip(std::pair(std::string("a\0b", 3), std::u16string(300, u'\u00e9')));
  check_round_trip(std::array<std::optional<std::string>, 3>{"", std::nullopt, "x"});
  check_round_trip(
      std::pair(std::vector<bool>{true, false, true}, std::vector<Point>{{1, 2}, {3, 4}}));
  check_round_trip(std::map<std::string, std::set<int>>{{"a", {3, 1}}, {"b", {}}});
  check_round_trip(std::pair(std::multimap<int, int>{{1, 2}, {1, 1}},
                             std::unordered_map<int, int>{{1, 2}, {3, 4}}));
  check_round_trip(std::pair(std::deque<int>{1, 2}, std::list<std::string>{"x", "y"}));
  check_round_trip(std::pair(mapside::CompactBuffer<std::string>{"a", "b", "c"},
                             mapside::CompactBuffer<int>{1}));
  check_round_trip(
      mapside::AppendOnlyMap<std::optional<int>, std::string>{{std::nullopt, "null"}, {1, "one"}});
}

TEST_CASE("a user's type takes a Serializer", "[serializer]") {
  check_round_trip(Tree("root", {Tree("left", {Tree("leaf", {})}), Tree("right", {})}));
  const std::string text(1000, 'x');
  CHECK(Scale::weigh(Tree(text, {Tree(text, {})})) == Approx(2100).epsilon(0.15));
}

TEST_CASE("a reference to a group that was never spilled is an error", "[serializer]") {
  const mapside::detail::SpillFiles files("", 1);
  for (const auto* source : {&files, static_cast<decltype(&files)>(nullptr)}) {
    mapside::Reader in = Codec::reader(std::string_view("\1\0", 2), source);
    CHECK(error_of([&] { return in.read<mapside::StreamedGroup<int>>(); }) ==
          Mentioning{"never spilled"});
  }
}
