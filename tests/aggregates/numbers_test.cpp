#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <mapside/aggregates.hpp>
#include <optional>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/folding.hpp"

namespace aggregate_numbers {

namespace agg = mapside::agg;
using Longs = std::vector<std::int64_t>;
using Doubles = std::vector<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double largest = std::numeric_limits<double>::max();
constexpr std::int64_t big = std::int64_t{1} << 60;
constexpr std::size_t runs[] = {1, 2, 7, 1U << 30};

Approx close_to(double value, double epsilon = 1e-14) {
  return Approx(value).epsilon(epsilon).scale(0);
}

// n * sum(xy) - sum(x) * sum(y), exactly, for small numbers.
double joint_spread(const Longs& xs, const Longs& ys) {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t xy = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    x += xs[i];
    y += ys[i];
    xy += xs[i] * ys[i];
  }
  return static_cast<double>(std::ssize(xs) * xy - x * y);
}

// Sums doubles by counting in binary, one cell for each power of two.
double sum_by_bits(const Doubles& values) {
  Longs cells(2400);
  for (const double value : values) {
    int exponent = 0;
    auto digits = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
    for (int cell = exponent - 53 + 1200; digits != 0; digits /= 2, ++cell)
      cells[static_cast<std::size_t>(cell)] += digits % 2;
  }
  for (const int sign : {1, -1}) {
    Longs bits(cells.size());
    std::int64_t carry = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      carry += sign * cells[i];
      bits[i] = carry & 1;
      carry >>= 1;
    }
    if (carry < 0) continue;
    std::size_t top = bits.size() - 1;
    while (top > 62 && bits[top] == 0) --top;
    // With a last bit that stands for all below it, the conversion rounds as the whole would.
    std::int64_t leading = 0;
    for (std::size_t i = 0; i <= top; ++i) leading |= bits[i] << (i + 61 > top ? i + 61 - top : 0);
    return sign * std::ldexp(static_cast<double>(leading), static_cast<int>(top) - 61 - 1200);
  }
  return 0;
}

TEST_CASE("only an integer sum's total has to fit", "[aggregates]") {
  constexpr std::int64_t e18 = 1000000000000000000;
  const auto overflows = [](const auto& values, std::size_t run) {
    return error_of<std::overflow_error>([&] { return answer_of(agg::sum(), values, run); }) ==
           Mentioning{"overflowed"};
  };
  for (const std::size_t run : runs) {
    CHECK(answer_of(agg::sum(), Longs{6 * e18, 6 * e18, -7 * e18}, run) == 5 * e18);
    CHECK(answer_of(agg::sum(), Longs{INT64_MIN, INT64_MIN, INT64_MAX, 1}, run) == INT64_MIN);
    CHECK(overflows(Longs{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN}, run));
    CHECK(overflows(std::vector<std::uint64_t>{UINT64_MAX, 0, 1}, run));
    using Ticks = std::chrono::duration<std::int32_t>;
    CHECK(answer_of(agg::sum(), std::vector{Ticks::max(), Ticks(5), Ticks(-9)}, run) ==
          Ticks::max() - Ticks(4));
    CHECK(overflows(std::vector{Ticks::max(), Ticks(1)}, run));
  }
  CHECK(overflows(std::vector<std::chrono::nanoseconds>(110000, std::chrono::hours(24)), 50000));
#ifdef __SIZEOF_INT128__
  const __int128_t huge = __int128_t{1} << 126;
  CHECK((answer_of(agg::sum(), std::vector{huge, huge, -huge}) == huge));
  CHECK(overflows(std::vector{huge, huge}, 1));
  CHECK(answer_of(agg::mean(), std::vector{huge + 3, huge, -huge, -huge}, 2) == 0.75);
#endif
}

TEST_CASE("the mean of integers is rounded once", "[aggregates]") {
  CHECK(answer_of(agg::mean(), Longs(1000000, 1700000000123456789), 300000) ==
        1700000000123456789.0);
  CHECK(answer_of(agg::mean(), Longs{big + 3, -big}) == 1.5);
  CHECK(answer_of(agg::mean(), std::vector<std::uint64_t>(5, UINT64_MAX), 2) == 0x1p64);
  // Halfway between two doubles goes to the even one; a third more goes up.
  CHECK(answer_of(agg::mean(), Longs(3, big + 128)) == 0x1p60);
  CHECK(answer_of(agg::mean(), Longs{big + 128, big + 128, big + 129}) == 0x1p60 + 256);

  std::mt19937_64 random(12);
  for (int trial = 0; trial < 200; ++trial) {
    const auto centre = static_cast<std::int64_t>(random()) >> (1 + trial % 40);
    Longs values;
    for (int i = 0; i <= trial % 23; ++i) {
      const auto away = static_cast<std::int64_t>(random()) / 2;
      values.insert(values.end(), {centre + away, centre - away});
    }
    std::ranges::shuffle(values, random);
    REQUIRE(answer_of(agg::mean(), values, runs[trial % 4]) == static_cast<double>(centre));
  }

  // Merging a state with itself reaches counts that no loop would.
  const auto mean = agg::mean();
  auto state = mean.create(std::int32_t{INT32_MAX});
  mean.merge_value(state, std::int32_t{INT32_MAX - 1});
  for (int i = 0; i < 55; ++i) mean.merge_combiners(state, decltype(state)(state));
  CHECK(mean.finish(state) == INT32_MAX - 0.5);
}

TEST_CASE("sums and means of doubles survive overflow and cancellation", "[aggregates]") {
  for (const std::size_t run : runs) {
    CHECK(answer_of(agg::mean(), Doubles{1e308, 1e308}, run) == 1e308);
    CHECK(answer_of(agg::mean(), Doubles(4, -largest), run) == -largest);
    CHECK(answer_of(agg::sum(), Doubles{1e308, 1e308, -1e308}, run) == 1e308);
    CHECK(answer_of(agg::sum(), Doubles{1e308, 1e308}, run) == infinity);
    CHECK(answer_of(agg::sum(), Doubles{1e308, 1e308, -infinity}, run) == -infinity);
    CHECK(std::isnan(answer_of(agg::mean(), Doubles{infinity, 1, -infinity}, run)));
    if constexpr (mapside::detail::strict_doubles) {
      CHECK(answer_of(agg::sum(), Doubles{1e16, 1, -1e16}, run) == 1);
      CHECK(answer_of(agg::mean(), Doubles(10007, 0.1), run) == 0.1);
    }
  }
}

TEST_CASE("exact_sum is the nearest double, whatever the order", "[aggregates]") {
  std::mt19937_64 random(13);
  for (std::size_t trial = 0; trial < 300; ++trial) {
    const std::size_t span = std::array<std::size_t, 5>{1, 30, 90, 200, 2098}[trial % 5];
    const auto lowest = static_cast<int>(random() % (2099 - span)) - 1074 - 52;
    Doubles values;
    for (std::size_t i = 0; i <= trial % 50; ++i) {
      const auto digits = static_cast<double>(static_cast<std::int64_t>(random()) >> 10);
      values.push_back(std::ldexp(digits, lowest + static_cast<int>(random() % span)));
      if (random() % 2 == 0) values.push_back(-values.back());
    }
    const double expected = sum_by_bits(values);
    for (const std::size_t run : runs) {
      std::ranges::shuffle(values, random);
      REQUIRE(answer_of(agg::exact_sum(), values, run) == expected);
    }
  }
  for (const std::size_t run : runs) {
    CHECK(answer_of(agg::exact_sum(), Doubles{1, 0x1p-53, 0x1p-1074}, run) == 1 + 0x1p-52);
    CHECK(answer_of(agg::exact_sum(), Doubles{largest, largest, 1, -largest}, run) == largest);
    CHECK(answer_of(agg::exact_sum(), Doubles{largest, largest}, run) == infinity);
    CHECK(answer_of(agg::exact_sum(), Doubles{largest, largest, -infinity}, run) == -infinity);
    CHECK(std::isnan(answer_of(agg::exact_sum(), Doubles{infinity, 2, -infinity}, run)));
    CHECK(answer_of(agg::exact_sum(), Longs{INT64_MAX, INT64_MIN, big + 3, -big}, run) == 2);
  }
}

TEST_CASE("exact_sum of ordinary data needs no heap", "[aggregates]") {
  std::mt19937_64 random(14);
  std::lognormal_distribution<double> amount(0, 3);
  const auto sum = agg::exact_sum();
  auto state = sum.create(0.0);
  for (int i = 0; i < 100000; ++i) sum.merge_value(state, amount(random));
  CHECK(sizeof state <= 32);
  CHECK((state.heap_bytes() == 0 || !mapside::detail::strict_doubles));
}

TEST_CASE("variances are right at the edges of the types", "[aggregates]") {
  constexpr std::int64_t now = 1700000000000000000;
  for (const std::size_t run : runs) {
    CHECK(answer_of(agg::variance(), Longs{now + 10, now + 20, now + 30}, run) == 100);
    CHECK(answer_of(agg::population_stddev(), Longs{INT64_MIN, INT64_MAX}, run) == 0x1p63);
    CHECK(answer_of(agg::population_variance(), Doubles{1e16, 1e16 + 2}, run) == 1);
    CHECK(answer_of(agg::variance(), Doubles{1e308, -1e308}, run) == infinity);
    CHECK(answer_of(agg::population_stddev(), Doubles{1e308, -1e308}, run) == close_to(1e308));
    CHECK(answer_of(agg::population_stddev(), Doubles{1e-200, 3e-200}, run) == close_to(1e-200));
    CHECK(answer_of(agg::population_stddev(), Doubles{1e-300, 0, 4e300, -4e300}, run) ==
          close_to(std::sqrt(8) * 1e300));
    CHECK(answer_of(agg::variance(), Doubles(100, largest), run) == 0);
    CHECK(answer_of(agg::variance(), Doubles(100, 0.1), run) == 0);
    CHECK(std::isnan(answer_of(agg::variance(), Doubles{1, infinity, 2}, run)));
    CHECK(std::isnan(answer_of(agg::population_variance(), Doubles{infinity}, run)));
  }
  // The first value is as far from the mean as one can be.
  Doubles values(100000, 0.1);
  values[0] = 1e9 + 0.1;
  CHECK(answer_of(agg::variance(), values) == close_to(1e13, 1e-10));
}

TEST_CASE("moments agree with exact arithmetic at every offset and scale", "[aggregates]") {
  std::mt19937_64 random(15);
  using Point = std::pair<double, std::int64_t>;
  for (std::size_t trial = 0; trial < 400; ++trial) {
    const std::size_t run = runs[trial % 4];
    const int exponent = static_cast<int>(random() % 1950) - 1000;
    const std::int64_t x_base = static_cast<std::int64_t>(random()) >> (12 + random() % 50);
    const std::int64_t y_base = static_cast<std::int64_t>(random()) / 2;
    Longs xs;
    Longs ys;
    std::vector<Point> points;
    for (std::size_t i = 0; i < 2 + trial; ++i) {
      xs.push_back(i == 0 ? -1 : static_cast<std::int64_t>(random() % 100000 >> trial % 17));
      ys.push_back(xs.back() * 3 + static_cast<std::int64_t>(random() % 3));
      points.emplace_back(std::ldexp(static_cast<double>(x_base + xs.back()), exponent),
                          y_base + ys.back());
    }
    const auto pairs = static_cast<double>(xs.size() * (xs.size() - 1));
    const auto [deviation, variance, covariance, correlation] =
        answer_of(agg::all(agg::stddev(&Point::first), agg::variance(&Point::second),
                           agg::covariance(&Point::first, &Point::second),
                           agg::correlation(&Point::second, &Point::first)),
                  points, run);
    const double xx = joint_spread(xs, xs);
    const double xy = joint_spread(xs, ys);
    const double yy = joint_spread(ys, ys);
    REQUIRE(deviation == close_to(std::ldexp(std::sqrt(xx / pairs), exponent), 1e-13));
    REQUIRE(variance == close_to(yy / pairs, 1e-13));
    REQUIRE(covariance == close_to(std::ldexp(xy / pairs, exponent), 1e-13));
    REQUIRE(correlation == close_to(xy / std::sqrt(xx * yy), 1e-13));
    REQUIRE(correlation <= 1);
  }
  const auto correlation = agg::correlation(&Point::first, &Point::second);
  CHECK(std::isnan(answer_of(correlation, std::vector<Point>{{1, 5}, {2, 5}})));
  CHECK(std::isnan(answer_of(correlation, std::vector<Point>{{1, 5}})));
}

TEST_CASE("quantiles never decrease, and stay within the values", "[aggregates]") {
  const double above = std::nextafter(std::nextafter(0.1, 1), 1);
  for (const Doubles& values : {Doubles{0.1, above}, Doubles{-largest, largest},
                                Doubles{-infinity, 1, 2, infinity}, Doubles{0, 0x1p-1073}}) {
    double last = values.front();
    for (int percent = 0; percent <= 100; ++percent) {
      const double next = answer_of(agg::quantile(percent / 100.0), values);
      REQUIRE(last <= next);
      last = next;
    }
    CHECK(last == values.back());
  }
  CHECK(answer_of(agg::median(), Longs{big + 3, -big}) == 1.5);
  CHECK(answer_of(agg::median(), Longs{INT64_MAX, INT64_MIN}) == -0.5);
  CHECK(answer_of(agg::quantile(0.25), Longs{-big, 3 * big + 4}) == 1);
}

TEST_CASE("quantiles agree with sorting, for any pattern of values", "[aggregates]") {
  std::mt19937_64 random(16);
  for (std::size_t trial = 0; trial < 300; ++trial) {
    const std::size_t size = 1 + trial * 3;
    Longs values;
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t patterns[] = {random() % 100000, random() % 3, i, std::min(i, size - i)};
      values.push_back(static_cast<std::int64_t>(patterns[trial % 4]));
    }
    const std::size_t eighths = static_cast<std::size_t>(random() % 9);
    const double answer = answer_of(agg::quantile(static_cast<double>(eighths) / 8), values, 50);
    std::ranges::sort(values);
    const std::size_t below = (size - 1) * eighths / 8;
    const auto step = static_cast<double>(values[std::min(below + 1, size - 1)] - values[below]);
    REQUIRE(answer == static_cast<double>(values[below]) +
                          step * static_cast<double>((size - 1) * eighths % 8) / 8);
  }
}

TEST_CASE("null values are skipped by what computes, and kept by what lists", "[aggregates]") {
  using Maybe = std::optional<int>;
  const auto computing =
      agg::all(agg::min(), agg::max(), agg::sum(), agg::exact_sum(), agg::mean(), agg::variance(),
               agg::median(), agg::mode(), agg::count(std::identity{}),
               agg::approx_distinct_count(), agg::covariance(std::identity{}, std::identity{}));
  const auto listing = agg::all(agg::count(), agg::first(), agg::distinct_count(), agg::top_k(4));
  const std::vector<Maybe> values{{}, {}, 5, {}, 3};
  for (const std::size_t run : runs) {
    CHECK(answer_of(computing, values, run) == std::tuple(3, 5, 8, 8, 4, 2, 4, 5, 2U, 2, 2));
    CHECK(answer_of(listing, values, run) ==
          std::tuple(5U, Maybe(), 2U, std::vector<Maybe>{5, 3, {}, {}}));
    const auto none = std::nullopt;
    CHECK(answer_of(computing, std::vector<Maybe>(3), run) ==
          std::tuple(none, none, none, none, none, none, none, none, 0U, 0, none));
  }
}

}  // namespace aggregate_numbers
