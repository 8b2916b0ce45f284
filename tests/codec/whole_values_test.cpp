#include <bitset>
#include <chrono>
#include <complex>
#include <deque>
#include <map>
#include <mapside/append_only_map.hpp>
#include <memory_resource>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "round_trip.hpp"

namespace whole_values {

struct Node {
  bool operator==(const Node&) const = default;
  std::string name;
  std::optional<std::chrono::sys_seconds> seen;
  std::variant<std::monostate, int, std::string> tag;
  std::vector<Node> children;
};

struct Ledger {
  bool operator==(const Ledger&) const = default;
  const int id;
  char code[4];
  std::string names[2];
  unsigned flags : 3;
};

#pragma pack(push, 1)
struct Packed {
  bool operator==(const Packed&) const = default;
  char kind;
  int pair[2];
  double amount;
};
#pragma pack(pop)

struct Doubled {
  int value;
};
struct HoldsDoubled {
  int before;
  Doubled inner;
};

struct Direction {
  bool operator()(int a, int b) const { return descending ? b < a : a < b; }
  bool descending = false;
};
struct ByRemainder {
  std::size_t operator()(int key) const { return static_cast<std::size_t>(key % base); }
  bool operator()(int a, int b) const { return a % base == b % base; }
  int base = 1000;
};

struct IdList : std::vector<int> {};
struct Named : std::vector<int> {
  std::string name;
};
struct Flagged : std::unordered_map<int, int> {
  [[nodiscard]] std::size_t size() const { return std::unordered_map<int, int>::size(); }
  bool flag = false;
};

// Counts what containers ask for, as an oracle for heap_bytes.
inline std::size_t bytes_held = 0;
template <class T>
struct Counting : std::allocator<T> {
  Counting() = default;
  template <class U>
  Counting(const Counting<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    bytes_held += count * sizeof(T);
    return std::allocator<T>::allocate(count);
  }
  void deallocate(T* memory, std::size_t count) {
    bytes_held -= count * sizeof(T);
    std::allocator<T>::deallocate(memory, count);
  }
};

class OneByOne {
 public:
  std::vector<int, Counting<int>>& values() { return values_; }

 private:
  friend mapside::Serializer<OneByOne>;
  std::vector<int, Counting<int>> values_;
};

}  // namespace whole_values

template <>
struct mapside::Serializer<whole_values::Doubled> {
  static void write(Writer& out, whole_values::Doubled doubled) { out.write(doubled.value); }
  static whole_values::Doubled read(Reader& in) { return {2 * in.read<int>()}; }
};

template <>
struct mapside::Serializer<whole_values::OneByOne> {
  static void write(Writer& out, const whole_values::OneByOne& all) {
    for (const int value : all.values_) out.write(value);
  }
};

namespace whole_values {

using mapside::detail::ExtendsContainer;
static_assert(ExtendsContainer<Named> && ExtendsContainer<Flagged> && !ExtendsContainer<IdList>);

TEST_CASE("a struct of serialisable members needs no Serializer", "[serializer]") {
  const std::chrono::sys_seconds noon{std::chrono::hours(12)};
  check_round_trip(Node{"root", noon, "text", {{"leaf", {}, 7, {}}, {"", {}, {}, {}}}});
  check_round_trip(Ledger{7, "abc", {"x", std::string(100, 'y')}, 5});
  check_round_trip(Packed{'k', {1, 2}, 0.5});
}

TEST_CASE("a member's Serializer is used inside a plain struct", "[serializer]") {
  CHECK(decoded<HoldsDoubled>(encoded(HoldsDoubled{1, {21}})).inner.value == 42);
}

TEST_CASE("a container keeps the state of its comparator, hash and equality", "[serializer]") {
  using Ordered = std::set<int, Direction>;
  auto ordered = decoded<Ordered>(encoded(Ordered({1, 3}, Direction{true})));
  ordered.insert(2);
  CHECK(std::vector<int>(ordered.begin(), ordered.end()) == std::vector{3, 2, 1});

  using Hashed = std::unordered_set<int, ByRemainder, ByRemainder>;
  CHECK(decoded<Hashed>(encoded(Hashed({1, 2}, 0, ByRemainder{10}, ByRemainder{10}))).contains(31));

  using Seeded = mapside::AppendOnlyMap<int, int>;
  const mapside::KeyHash<int> secret(99);
  CHECK(decoded<Seeded>(encoded(Seeded(0, secret))).hash_function()(5) == secret(5));
}

TEST_CASE("containers that hold nothing but their elements are accepted", "[serializer]") {
  check_round_trip(std::pair(IdList{{1, 2}}, std::pmr::string(50, 'p')));
}

TEST_CASE("heap_bytes is never below what a container allocated", "[serializer]") {
  const auto check_growing = [](auto value, const auto& add) {
    for (int size = 0; size < 3000; add(value, size++)) {
      if (size > 20 && size % 97 != 0) continue;
      const std::size_t weighed = Scale::weigh(value);
      if (size > 8) REQUIRE(weighed >= bytes_held);
      REQUIRE(weighed <= 4 * bytes_held + 200);
    }
  };
  const auto push = [](auto& values, int value) { values.push_back(value % 2 == 0); };
  const auto insert = [](auto& values, int value) { values.insert(value); };
  check_growing(std::deque<int, Counting<int>>(), push);
  check_growing(std::vector<bool, Counting<bool>>(), push);
  check_growing(std::set<int, std::less<>, Counting<int>>(), insert);
  check_growing(std::unordered_set<int, std::hash<int>, std::equal_to<>, Counting<int>>(), insert);
  check_growing(OneByOne(), [](OneByOne& all, int value) { all.values().push_back(value); });
}

TEST_CASE("a type's format name is its structure", "[serializer]") {
  using namespace std::chrono;
  CHECK(format_name<std::tuple<long, long long, unsigned, double, char, std::byte, bool>>() ==
        "tuple<i64,i64,u32,f64,char,enum8,bool>");
  CHECK(format_name<Node>() ==
        "struct<string,optional<time_point<system_clock,duration<i64,1/1>>>,"
        "variant<struct<>,i32,string>,sequence<enclosing<2>>>");
  CHECK(format_name<Ledger>() == "struct<i32,array<char,4>,array<string,2>,u32>");
  CHECK(format_name<std::tuple<minutes, year_month_day, std::complex<float>, std::bitset<3>>>() ==
        "tuple<duration<i64,60/1>,year_month_day,complex<f32>,array<bool,3>>");
  CHECK(format_name<std::multimap<int, std::set<int, Direction>>>() ==
        "multimap<i32,set<i32,struct<bool>>>");
  CHECK(format_name<mapside::AppendOnlyMap<int, Doubled>>() == "map<i32,custom<Doubled>>");
}

}  // namespace whole_values
