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

struct Handle {
  std::size_t bytes;
};

}  // namespace

template <>
struct mapside::Serializer<Tree> {
  static void write(Writer& out, const Tree& tree) { out.write(tree.label, tree.children); }
  static Tree read(Reader& in) { return {in.read<std::string>(), in.read<std::vector<Tree>>()}; }
};

template <>
struct mapside::Serializer<Handle> {
  static void write(Writer& out, const Handle& handle) { out.write(handle.bytes); }
  static Handle read(Reader& in) { return {in.read<std::size_t>()}; }
  static std::size_t heap_bytes(const Handle& handle) { return handle.bytes; }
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
}

TEST_CASE("heap memory is counted at any depth", "[serializer]") {
  const std::string text(1000, 'x');
  const auto about = [](double bytes) { return Approx(bytes).epsilon(0.15); };
  CHECK(Scale::weigh(std::pair(1, Point{})) == 0);
  CHECK(Scale::weigh(std::string("short")) == 0);
  CHECK(Scale::weigh(std::vector(10, std::optional(text))) == about(10400));
  CHECK(Scale::weigh(std::map<int, std::string>{{1, text}, {2, text}}) == about(2200));
  CHECK(Scale::weigh(Tree(text, {Tree(text, {})})) == about(2100));
  CHECK(Scale::weigh(std::pair(Handle{700}, Handle{77})) == 777);
}

TEST_CASE("a reference to a group that was never spilled is an error", "[serializer]") {
  const mapside::detail::SpillFiles files("", 1);
  for (const auto* source : {&files, static_cast<decltype(&files)>(nullptr)}) {
    mapside::Reader in = Codec::reader(std::string_view("\1\0", 2), source);
    CHECK(error_of([&] { return in.read<mapside::StreamedGroup<int>>(); }) ==
          Mentioning{"never spilled"});
  }
}
