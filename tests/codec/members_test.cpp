#include <any>
#include <array>
#include <mapside/detail/meta/members.hpp>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/catch.hpp"

namespace {
namespace member_shapes {

using mapside::detail::member_count;
using mapside::detail::Struct;
using mapside::detail::TieableStruct;

struct Nothing {};
struct Inner {
  int x;
  std::string y;
};
struct Mixed {
  std::optional<int> maybe;
  Inner inner;
  std::array<int, 3> three;
  Nothing nothing;
  std::unique_ptr<int> owned;
  std::variant<int, std::string> either;
  std::optional<Inner> maybe_inner;
  std::vector<Mixed> children;
  const int fixed = 3;
};
struct Greedy {
  std::any anything;
  int after;
};
struct NoDefault {
  explicit NoDefault(int /*value*/) {}
};
struct NeedsArguments {
  int before;
  NoDefault middle;
  std::optional<std::string> after;
};
struct Arrays {
  char code[300];
  int grid[2][3];
  std::string names[2];
  double last;
};
struct Bits {
  unsigned low : 3;
  unsigned high : 5;
};
struct Derived : Inner {
  int z;
};
struct TaggedRecord {
  int tag;
  union {
    int whole;
    float real;
  };
};
struct Unnamed {
  struct {
    int x;
  } inner;
};
struct Refers {
  int before;
  int& target;
};
struct Views {
  const int& target;
};
struct ViewsText {
  int before;
  const std::string& target;
};
struct Huge {
  char bytes[100000];
};

static_assert(member_count<Nothing> == 0 && member_count<Mixed> == 9 && member_count<Greedy> == 2);
static_assert(member_count<NeedsArguments> == 3 && member_count<Arrays> == 4);
static_assert(TieableStruct<Mixed> && Struct<Arrays> && !TieableStruct<Arrays>);
static_assert(!Struct<Derived> && !Struct<TaggedRecord> && !Struct<Refers> && !Struct<Huge>);
static_assert(!Struct<Views> && !Struct<ViewsText> && !Struct<Unnamed>);
static_assert(!Struct<int> && !Struct<std::string> && !Struct<std::array<int, 2>>);

TEST_CASE("a struct's members are reached in order", "[members]") {
  Inner inner{1, "one"};
  std::get<1>(mapside::detail::tie_members(inner)) = "changed";
  CHECK(inner.y == "changed");
  const auto tied = mapside::detail::tie_members(std::as_const(inner));
  static_assert(std::is_same_v<decltype(tied), const std::tuple<const int&, const std::string&>>);
  CHECK(&std::get<0>(tied) == &inner.x);
  const auto digits = [](const auto& low, const auto& high) { return low * 100U + high; };
  CHECK(mapside::detail::with_members(Bits{5, 17}, digits) == 517);
}

}  // namespace member_shapes
}  // namespace
