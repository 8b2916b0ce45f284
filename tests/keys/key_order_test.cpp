#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <mapside/range_partitioner.hpp>
#include <mapside/sort_by_key.hpp>
#include <random>

#include "support/catch.hpp"

namespace {

using FloatingSeconds = std::chrono::duration<double>;
using Moment = std::chrono::time_point<std::chrono::system_clock, FloatingSeconds>;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Backwards {
  int number;
  auto operator<=>(const Backwards&) const = default;
};

// Whether `order` ranks the keys made from -1, 0.5, infinity and NaN just so, or in reverse.
template <class Order, class Make>
bool ranks_nan_highest(const Order& order, bool descending, const Make& make) {
  const double numbers[] = {-1, 0.5, std::numeric_limits<double>::infinity(), not_a_number};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const bool before = mapside::detail::key_before(order, make(numbers[i]), make(numbers[j]));
      if (before != (descending ? j < i : i < j)) return false;
    }
  }
  return true;
}

template <class Make>
void check_standard_orders(const Make& make) {
  using K = decltype(make(0.0));
  CHECK(ranks_nan_highest(std::less<>{}, false, make));
  CHECK(ranks_nan_highest(std::less<K>{}, false, make));
  CHECK(ranks_nan_highest(std::ranges::less{}, false, make));
  CHECK(ranks_nan_highest(std::greater<>{}, true, make));
  CHECK(ranks_nan_highest(std::greater<K>{}, true, make));
  CHECK(ranks_nan_highest(std::ranges::greater{}, true, make));
  CHECK(ranks_nan_highest(mapside::Descending{std::ranges::less{}}, true, make));
}

}  // namespace

template <>
struct std::less<std::pair<Backwards, int>> {
  bool operator()(const auto& a, const auto& b) const { return b < a; }
};

static_assert(mapside::detail::natural_direction<std::ranges::less, int> == 1);
static_assert(mapside::detail::natural_direction<std::greater<int>, std::optional<int>> == -1);
static_assert(mapside::detail::natural_direction<mapside::Descending<>, std::string> == -1);
static_assert(mapside::detail::natural_direction<std::less<unsigned>, int> == 0);
static_assert(mapside::detail::natural_direction<std::less<Backwards>, Backwards> == 0);

TEST_CASE("NaN is above every number under each standard order, at any depth", "[keys]") {
  check_standard_orders([](double x) { return x; });
  check_standard_orders([](double x) { return FloatingSeconds(x); });
  check_standard_orders([](double x) { return std::optional(Moment(FloatingSeconds(x))); });
  check_standard_orders(
      [](double x) { return std::tuple(Backwards{1}, std::vector{FloatingSeconds(x)}); });
  CHECK(ranks_nan_highest(std::less<double>{}, false,
                          [](double x) { return static_cast<float>(x); }));
  CHECK(ranks_nan_highest(std::less<FloatingSeconds>{}, false, [](double x) {
    return std::optional(std::chrono::duration<double, std::milli>(x));
  }));
}

TEST_CASE("a standard order's own operand type and specialisation are honoured", "[keys]") {
  using Key = std::pair<Backwards, int>;
  CHECK(mapside::detail::key_before(std::less<Key>{}, Key{{2}, 0}, Key{{1}, 0}));
  CHECK(mapside::detail::key_before(std::less<unsigned>{}, 1, -1));
}

TEST_CASE("NaNs among durations leave the other keys sorted", "[keys]") {
  std::mt19937 random(5);
  std::vector<std::pair<FloatingSeconds, int>> records;
  std::vector<std::pair<double, int>> expected;
  for (int i = 0; i < 3000; ++i) {
    const auto number = static_cast<double>(random() % 500);
    records.emplace_back(number < 50 ? not_a_number : number, i);
    expected.emplace_back(number < 50 ? 1000 : number, i);
  }
  std::ranges::sort(expected);
  CHECK(std::ranges::equal(
      mapside::sort_by_key(records, std::ranges::less{}, 4), expected,
      [](const auto& row, const auto& wanted) { return row.second == wanted.second; }));
}
