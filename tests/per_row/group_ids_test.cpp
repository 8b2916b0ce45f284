#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <mapside/mapside.hpp>
#include <optional>
#include <random>
#include <ranges>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace {

using Ids = std::vector<std::uint32_t>;
using MaybeReals = std::vector<std::optional<double>>;

template <class K>
std::pair<std::vector<K>, Ids> numbered_by_loop(const std::vector<K>& column) {
  std::unordered_map<K, std::uint32_t> seen;
  std::pair<std::vector<K>, Ids> numbered;
  for (const K& key : column) {
    const auto [entry, is_new] = seen.try_emplace(key, static_cast<std::uint32_t>(seen.size()));
    if (is_new) numbered.first.push_back(key);
    numbered.second.push_back(entry->second);
  }
  return numbered;
}

struct SaleRow {
  std::string shop;
  int amount;
};

}  // namespace

TEST_CASE("group_ids is cancelled while a filter lets nothing through", "[columns]") {
  const std::vector<int> numbers(20000);
  std::atomic<bool> stop = false;
  int tested = 0;
  const auto none = [&](int /*number*/) { return stop = ++tested >= 10, false; };
  const auto check = [&](auto&& column) {
    stop = false;
    tested = 0;
    CHECK_THROWS_AS(mapside::group_ids(mapside::filtered(column, none), {.cancel = &stop}),
                    mapside::Cancelled);
    CHECK(tested < 5000);
  };
  check(numbers);
  check(SinglePass(numbers));
}

TEST_CASE("group_ids numbers keys by first appearance on any thread count") {
  const ShrunkEngine engine;
  const auto [size, keys, threads] =
      GENERATE(table<std::size_t, unsigned, std::size_t>({{0, 1, 2},
                                                          {5000, 3, 1},
                                                          {5000, 190, 3},
                                                          {380, 1U << 30, 2},
                                                          {5000, 9000, 1},
                                                          {5000, 9000, 3}}));
  std::mt19937 random(7);
  MaybeReals column(size);
  for (auto& key : column) {
    if (random() % 50 != 0) key = static_cast<double>(random() % keys);
  }

  const bool same = mapside::group_ids(column, {.threads = threads}) == numbered_by_loop(column);
  CHECK(same);
  CHECK(ShrunkEngine::took(ShrunkEngine::Path::numbered_by_shuffle) == (keys == 9000));
}

TEST_CASE("group_ids keeps the first of equal keys") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  MaybeReals column{nan, -0.0, std::nullopt, 0.0, -nan, std::nullopt};

  const auto [keys, ids] = mapside::group_ids(column);

  CHECK(ids == Ids{0, 1, 2, 1, 0, 2});
  REQUIRE(keys.size() == 3);
  CHECK(std::signbit(keys[1].value_or(1)));
  CHECK(!keys[2]);
}

TEST_CASE("group_ids reads a single-pass range") {
  std::istringstream text("b a b c a");
  const auto [keys, ids] = mapside::group_ids(std::ranges::istream_view<std::string>(text));
  CHECK(keys == std::vector<std::string>{"b", "a", "c"});
  CHECK(ids == Ids{0, 1, 0, 2, 1});
}

TEST_CASE("group_ids can be cancelled") {
  const std::atomic<bool> cancel{true};
  MaybeReals column(10);
  CHECK_THROWS_AS(mapside::group_ids(column, {.cancel = &cancel}), mapside::Cancelled);
}

TEST_CASE("transform_by_key gives each record its key's answer") {
  std::mt19937 random(3);
  std::vector<SaleRow> sales(70000);
  std::map<std::string, int> latest;
  for (SaleRow& sale : sales) {
    sale = {"shop " + std::to_string(random() % 500), static_cast<int>(random() % 1000)};
    latest[sale.shop] = sale.amount;
  }
  std::vector<int> expected;
  expected.reserve(sales.size());
  for (const SaleRow& sale : sales) expected.push_back(latest[sale.shop]);

  const bool same =
      mapside::transform_by_key(mapside::keyed(sales, &SaleRow::shop, &SaleRow::amount),
                                mapside::agg::last(), {.threads = 3}) == expected;
  CHECK(same);
}

TEST_CASE("transform_by_key takes pairs, and records that can be read only once") {
  const auto listing = mapside::agg::top_k(2);
  using Lists = std::vector<std::vector<int>>;
  const Lists expected{{9, 5}, {4}, {9, 5}, {9, 5}};

  const std::vector<std::pair<int, int>> pairs{{1, 5}, {0, 4}, {1, 9}, {1, 3}};
  CHECK(mapside::transform_by_key(pairs, listing) == expected);

  std::istringstream text("5 4 9 3");
  auto numbers = std::ranges::istream_view<int>(text);
  const auto parity = [](int number) { return number % 2; };
  CHECK(mapside::transform_by_key(mapside::keyed(numbers, parity), listing) == expected);
}
