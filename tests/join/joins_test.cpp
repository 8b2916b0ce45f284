// Joins with make_row, and semi_join, whichever side is small and whether or not its size is known.
#include <atomic>
#include <map>
#include <mapside/mapside.hpp>
#include <memory>
#include <optional>
#include <random>
#include <ranges>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace query_joins {

using Numbers = std::vector<std::pair<int, int>>;
using Pairs = std::map<int, std::vector<std::pair<int, int>>>;
constexpr int absent = -1;

// The values are positions, so that any change of order shows.
Numbers numbers(int count, int keys, int stride, unsigned seed) {
  std::mt19937 random(seed);
  Numbers records;
  for (int i = 0; i < count; ++i)
    records.emplace_back(static_cast<int>(random() % static_cast<unsigned>(keys)) * stride - 99, i);
  return records;
}

template <class Rows>
auto by_key(const Rows& rows) {
  std::map<int, std::vector<typename Rows::value_type::second_type>> groups;
  for (const auto& [key, value] : rows) groups[key].push_back(value);
  return groups;
}

Pairs outer_join(const Numbers& left, const Numbers& right) {
  auto lefts = by_key(left);
  auto rights = by_key(right);
  for (const auto& group : lefts) rights.try_emplace(group.first, 1, absent);
  Pairs rows;
  for (const auto& [key, values] : rights) {
    for (const int l : lefts.try_emplace(key, 1, absent).first->second) {
      for (const int r : values) rows[key].emplace_back(l, r);
    }
  }
  return rows;
}

bool is_kept(const std::pair<int, int>& record) { return record.second < 3000; }

bool was_probed() { return ShrunkEngine::took(ShrunkEngine::Path::probe); }

struct Heavy {
  Heavy(int number, std::string name) : id(number), text(std::move(name)) {}
  Heavy(Heavy&&) = default;

  int id;
  std::string text;
};

TEST_CASE("a key's rows are the same whichever side is small", "[query]") {
  const ShrunkEngine engine;
  const int stride = GENERATE(1, 50, 1000003);
  const auto [lefts, rights] =
      GENERATE(std::pair(200, 3000), std::pair(3000, 200), std::pair(0, 3000), std::pair(900, 800));
  const Numbers left = numbers(lefts, lefts > 1000 ? 240 : 300, stride, 1);
  Numbers right = numbers(rights, rights > 1000 ? 240 : 300, stride, 2);
  const Pairs expected = outer_join(left, right);
  const auto right_groups = by_key(right);
  auto matched = by_key(left);
  std::erase_if(matched, [&](const auto& group) { return !right_groups.contains(group.first); });

  const auto rows = mapside::full_outer_join(
      left, mapside::filtered(right, is_kept),
      [](const int* l, const int* r) { return std::pair(l ? *l : absent, r ? *r : absent); },
      {.threads = 3});
  CHECK((by_key(rows) == expected));
  CHECK(was_probed() == (lefts + rights >= 3000));
  CHECK(rows.stats().shuffled_records == left.size() + right.size());
  CHECK((rows.lookup(expected.begin()->first) == expected.begin()->second));
  CHECK((by_key(mapside::semi_join(left, right, {.threads = 3})) == matched));
  CHECK((by_key(mapside::semi_join(left, mapside::broadcast(right))) == matched));
}

TEST_CASE("a side is counted after its filter, and a passing result keeps its lanes", "[query]") {
  const ShrunkEngine engine;
  const Numbers left = numbers(3000, 900, 1, 1);
  Numbers right = numbers(3200, 900, 1, 2);
  for (auto& record : right) record.second = 6000 - record.second;
  const auto laid_out = mapside::partition_by(left);
  const auto rows = mapside::subtract_by_key(laid_out, mapside::filtered(right, is_kept));
  auto expected = by_key(left);
  for (const auto& record : mapside::filtered(right, is_kept)) expected.erase(record.first);
  CHECK((by_key(rows) == expected));
  CHECK(was_probed());
  CHECK(rows.stats().shuffled_records == 199);
  CHECK(std::ranges::all_of(
      expected, [&](const auto& group) { return rows.lookup(group.first) == group.second; }));
}

TEST_CASE("make_row sees the rows of an lvalue where they lie", "[query]") {
  const ShrunkEngine engine;
  const auto [lefts, rights] = GENERATE(std::pair(40, 900), std::pair(900, 40), std::pair(50, 60));
  const auto make = [](int count) {
    std::vector<Heavy> rows;
    rows.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) rows.emplace_back(i % (count * 3 / 4), std::to_string(i));
    return rows;
  };
  const std::vector<Heavy> left = make(lefts);
  const std::vector<Heavy> right = make(rights);
  std::multimap<int, const Heavy*> table;
  for (const Heavy& row : right) table.emplace(row.id, &row);
  std::map<int, std::vector<std::pair<const Heavy*, const Heavy*>>> expected;
  for (const Heavy& row : left) {
    for (auto [at, end] = table.equal_range(row.id); at != end; ++at)
      expected[row.id].emplace_back(&row, at->second);
  }
  const auto rows =
      mapside::join(mapside::keyed(left, &Heavy::id),
                    mapside::keyed(mapside::filtered(right, std::mem_fn(&Heavy::id)), &Heavy::id),
                    [](const Heavy& l, const Heavy& r) { return std::pair(&l, &r); });
  expected.erase(0);
  CHECK((by_key(rows) == expected));
  CHECK(was_probed() == (lefts + rights > 900));
}

TEST_CASE("rows that are held by address or as bytes come back whole", "[query]") {
  struct Named {
    std::string text;
    int id;
    bool operator==(const Named&) const = default;
  };
  struct Plain {
    int id;
    double weight;
    bool operator==(const Plain&) const = default;
  };
  const ShrunkEngine engine;
  const auto [lefts, rights] = GENERATE(std::pair(40, 900), std::pair(900, 40), std::pair(50, 60));
  std::vector<Named> left;
  for (const auto& [key, i] : numbers(lefts, 90, 1, 1))
    left.push_back({std::string(20, 'x') + std::to_string(i), key});
  std::vector<Plain> right;
  for (const auto& [key, i] : numbers(rights, 90, 1, 2)) right.push_back({key, i / 2.0});

  std::multimap<int, Plain> table;
  for (const Plain& row : right) table.emplace(row.id, row);
  std::map<int, std::vector<std::pair<Named, Plain>>> expected;
  for (const Named& row : left) {
    for (auto [at, end] = table.equal_range(row.id); at != end; ++at)
      expected[row.id].emplace_back(row, at->second);
  }
  const auto named = mapside::keyed(left, &Named::id);
  const auto plain = mapside::keyed(right, &Plain::id);
  using mapside::detail::HeldValue;
  STATIC_REQUIRE(std::same_as<HeldValue<decltype(named)&, true>, mapside::detail::Lent>);
  STATIC_REQUIRE(
      std::same_as<HeldValue<decltype(plain)&, true>, mapside::detail::Copied<sizeof(Plain)>>);
  CHECK((by_key(mapside::join(named, plain)) == expected));
  CHECK(was_probed() == (lefts + rights > 900));
}

TEST_CASE("a plain join copies what a projection returns, which may be a reused buffer",
          "[query]") {
  const Numbers ids{{1, 0}, {2, 0}};
  const auto name_of = [](const auto& record) -> const std::string& {
    thread_local std::string buffer;
    return buffer = std::to_string(record.first);
  };
  const auto names = mapside::keyed(ids, &Numbers::value_type::first, name_of);
  const std::map<int, std::vector<std::string>> expected{{1, {"1"}}, {2, {"2"}}};
  CHECK((by_key(mapside::semi_join(names, ids)) == expected));
  const auto viewed =
      mapside::columns(ids | std::views::keys, ids | std::views::transform(name_of));
  CHECK((by_key(mapside::semi_join(viewed, ids)) == expected));
}

TEST_CASE("small rows and a result's numbers are also seen where they lie", "[query]") {
  struct Order {
    int customer;
    int total;
  };
  const std::vector<Order> orders{{1, 40}, {2, 90}, {1, 5}};
  const auto limits = mapside::partition_by(Numbers{{1, 7}});
  const auto rows = mapside::join(limits, mapside::keyed(orders, &Order::customer),
                                  [&](const int& limit, const Order& order) {
                                    return std::pair(&limit, &order - orders.data());
                                  });
  const int* const limit = &limits.begin()->second;
  CHECK((rows.lookup(1) ==
         std::vector<std::pair<const int*, std::ptrdiff_t>>{{limit, 0}, {limit, 2}}));
}

TEST_CASE("of two streams, the left is read first", "[query]") {
  std::istringstream text("3 1 2 0 1 2 0");
  const auto section = [&] {
    return mapside::keyed(std::ranges::istream_view<int>(text) |
                              std::views::take_while([](int number) { return number != 0; }),
                          std::identity{});
  };
  CHECK((mapside::subtract_by_key(section(), section()).to<std::vector>() == Numbers{{3, 3}}));
}

TEST_CASE("a broadcast table holds a key once, as its weight assumes", "[query]") {
  const std::vector<std::pair<std::shared_ptr<int>, int>> records{{std::make_shared<int>(), 0}};
  const auto owners = mapside::join(
      records, mapside::broadcast(records), [&](int, int) { return records[0].first.use_count(); },
      mapside::NullKeys::match);
  // The input, the table and the row.
  CHECK(owners.begin()->second == 3);
}

TEST_CASE("a view into a value that the join consumes is stored as a string", "[query]") {
  const std::string text(40, 'x');
  using Texts = std::vector<std::pair<int, std::string>>;
  const Numbers counts{{1, 30}, {1, 20}, {2, 5}};
  const auto rows = mapside::left_outer_join(
      counts, mapside::broadcast(Texts{{1, text}}), [](int count, const std::string* name) {
        return name ? std::string_view(*name).substr(0, static_cast<std::size_t>(count)) : "none";
      });
  CHECK((rows.to<std::vector>() == Texts{{1, text.substr(10)}, {1, text.substr(20)}, {2, "none"}}));
}

TEST_CASE("make_row and semi_join give the same rows on disk", "[query]") {
  const ShrunkEngine engine;
  const mapside::OnDisk place{.memory_limit = 64 << 10, .directory = ".", .threads = 2};
  const Numbers left = numbers(3000, 2500, 1, 1);
  const Numbers right = numbers(5000, 3000, 1, 2);
  Pairs expected = outer_join(left, right);
  std::erase_if(expected, [](const auto& group) { return group.second[0].second == absent; });
  const auto rows = mapside::right_outer_join(
      mapside::filtered(left, is_kept), right,
      [](const int* l, int r) { return std::pair(l ? *l : absent, r); },
      mapside::HashPartitioner{3}, place);
  CHECK(rows.stats().spilled_bytes > 0);
  CHECK((by_key(rows) == expected));

  auto matched = by_key(left);
  std::erase_if(matched, [&](const auto& group) { return !expected.contains(group.first); });
  CHECK((by_key(mapside::semi_join(left, right, place)) == matched));
}

}  // namespace query_joins
