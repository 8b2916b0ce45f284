#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <mapside/aggregates.hpp>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/folding.hpp"

struct SketchedVisit {
  std::string user;
  struct Date {
    int day;
  } when;
};
template <>
struct mapside::KeyTraits<SketchedVisit> : mapside::ByMembers<SketchedVisit> {};

namespace aggregate_states {

namespace agg = mapside::agg;
using Longs = std::vector<std::int64_t>;
using Doubles = std::vector<double>;

// Makes a state of each run of values, takes it through bytes, and merges them all.
template <class A, class V>
auto answer_by_states(const A& aggregate, const std::vector<V>& values, std::ptrdiff_t run) {
  using State = agg::StateOf<A, V>;
  std::vector<State> states;
  for (auto at = values.begin(); at != values.end();) {
    const auto first = std::exchange(at, at + std::min(run, values.end() - at));
    states.push_back(state_from<State>(
        bytes_of_fields(answer_of(agg::partial(aggregate), std::vector(first, at), 7))));
  }
  const std::vector<State> rolled{answer_of(agg::partial(agg::merged(aggregate)), states, 2)};
  return answer_of(agg::merged(aggregate), rolled);
}

TEST_CASE("merging states gives what one pass does", "[aggregates]") {
  const auto digit = [](std::int64_t value) { return value % 10; };
  const auto text = [](std::int64_t value) { return std::to_string(value % 40); };
  const auto rare = [](std::int64_t value) { return value % 500 == 0; };
  const auto exact = agg::all(
      agg::count(), agg::sum(), agg::exact_sum(), agg::mean(), agg::min(), agg::last(text),
      agg::max_by(digit), agg::top_k(3), agg::top_k(40), agg::collect(), agg::sorted_by(digit),
      agg::median(), agg::distinct_count(text), agg::mode(text), agg::approx_distinct_count(),
      agg::approx_quantile(0.9), agg::where(rare, agg::sum()));
  std::mt19937_64 random(21);
  for (const std::size_t size : {1U, 20U, 3000U}) {
    Longs values(size);
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random() % 100000) - 999;
    CHECK(answer_by_states(exact, values, 170) == answer_of(exact, values));
  }
  CHECK(answer_by_states(agg::variance(), Longs{1, 2, 3, 4, 5}, 2) == 2.5);
}

TEST_CASE("a state made with other parameters is refused", "[aggregates]") {
  const auto refusal = [](const auto& maker, const auto& merger) {
    const std::vector states{answer_of(agg::partial(maker), Longs{1, 2, 3})};
    return error_of<std::invalid_argument>([&] { return answer_of(agg::merged(merger), states); });
  };
  const Mentioning refused{"other parameters"};
  CHECK(refusal(agg::top_k(3), agg::top_k(4)) == refused);
  CHECK(refusal(agg::top_k(1, std::identity{}, std::greater<>{}), agg::top_k(1)) == refused);
  CHECK(refusal(agg::quantile(0.1), agg::median()) == refused);
  CHECK(refusal(agg::approx_quantile(0.9, 0.02), agg::approx_quantile(0.9)) == refused);
  CHECK(refusal(agg::approx_distinct_count(0.05), agg::approx_distinct_count()) == refused);
  CHECK(error_of<std::invalid_argument>([] { return agg::approx_distinct_count(0.0); }) ==
        Mentioning{"relative error"});
}

template <class A, class V = std::int64_t>
std::string name_of(const A& /*aggregate*/) {
  return mapside::detail::format_name<agg::StateOf<A, V>>();
}

TEST_CASE("states have the names and fields that the manual gives", "[aggregates]") {
  const auto bytes = [](const auto& aggregate, const Longs& values) {
    return bytes_of_fields(answer_of(agg::partial(aggregate), values));
  };
  using I64 = std::int64_t;
  using U64 = std::uint64_t;
  CHECK(name_of(agg::min()) == "min<i64>");
  CHECK(name_of(agg::mean()) == "mean<counted<i64>>");
  CHECK(name_of(agg::stddev()) == "variance<moments<i64>>");
  CHECK(bytes(agg::mean(), {INT64_MAX, 2}) == bytes_of_fields(U64{2}, I64{INT64_MIN + 1}, I64{1}));
  CHECK(bytes(agg::stddev(), {5, 8}) == bytes_of_fields(U64{2}, I64{5}, std::int16_t{0}, 3.0, 9.0));
  CHECK(bytes(agg::top_k(3), {5, 8}) == bytes_of_fields(U64{3}, std::uint8_t{0}, Longs{8, 5}));
  CHECK(bytes(agg::approx_quantile(0.5), {1, 0, 1}) ==
        bytes_of_fields(0.5, 0.01, std::vector<std::pair<I64, U64>>{{0, 1}, {1087 << 6, 2}}));
  // The first output of SplitMix64 from seed 0 is e220a8397b1dcdaf.
  CHECK(bytes(agg::approx_distinct_count(), {0}) ==
        bytes_of_fields(0.01, std::vector<std::uint32_t>{0xe220a839U >> 7 << 6 | 2},
                        std::vector<std::uint8_t>{}));
  // A struct is hashed as its members are, and not by the tables' hash.
  const auto sketch = agg::approx_distinct_count();
  CHECK(bytes_of_fields(sketch.create(SketchedVisit{"ann", {3}})) ==
        bytes_of_fields(sketch.create(std::tuple("ann", 3L))));
}

TEST_CASE("a damaged state is refused or harmless", "[aggregates]") {
  const auto aggregate = agg::all(agg::exact_sum(), agg::mean(), agg::stddev(), agg::top_k(3),
                                  agg::median(), agg::mode(), agg::distinct_count(),
                                  agg::approx_distinct_count(0.5), agg::approx_quantile(0.9));
  using State = agg::StateOf<decltype(aggregate), std::int64_t>;
  const std::string good = bytes_of_fields(answer_of(agg::partial(aggregate), Longs{1, 2, 2, 900}));
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string bytes = good;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    if (error_of([&] {
          return answer_of(agg::merged(aggregate), std::vector(2, state_from<State>(bytes)));
        }) == Mentioning{"mapside"})
      ++refused;
  }
  CHECK(refused > good.size());
  using Median = agg::StateOf<decltype(agg::median()), std::int64_t>;
  CHECK(error_of<std::runtime_error>([] {
          return state_from<Median>(bytes_of_fields(0.5, Longs{}));
        }) == Mentioning{"agg::quantile is invalid"});
}

TEST_CASE("distinct_count, mode and top_k agree with plain containers", "[aggregates]") {
  std::mt19937_64 random(22);
  for (std::size_t trial = 0; trial < 200; ++trial) {
    const std::uint64_t range = std::uint64_t{2} << trial % 10;
    const std::int64_t stride = trial % 3 == 0 ? 1000003 : 1;
    Longs values(1 + trial);
    std::map<std::int64_t, int> counts;
    for (std::int64_t& value : values)
      ++counts[value = (static_cast<std::int64_t>(random() % range) - 20) * stride];
    const std::int64_t mode =
        std::ranges::max(values, {}, [&](auto value) { return counts[value]; });
    const std::size_t k = trial % 25;
    const auto answers = answer_of(agg::all(agg::distinct_count(), agg::mode(), agg::top_k(k)),
                                   values, static_cast<std::size_t>(1 + random() % 60));
    std::ranges::sort(values, std::greater<>{});
    values.resize(std::min(k, values.size()));
    REQUIRE(answers == std::tuple(counts.size(), mode, values));
  }
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(answer_of(agg::distinct_count(), Doubles{0.0, -0.0, nan, -nan}, 1) == 2);
  CHECK(answer_of(agg::approx_distinct_count(), Doubles{0.0, -0.0, nan, -nan}, 1) == 2);
}

TEST_CASE("the sketches keep their stated errors, in bounded memory", "[aggregates]") {
#ifdef __OPTIMIZE__
  constexpr std::int64_t most = 10000000;
#else
  constexpr std::int64_t most = 300000;
#endif
  const auto distinct = agg::approx_distinct_count();
  const auto low = agg::approx_quantile(0.125);
  auto registers = distinct.create(std::int64_t{0});
  auto buckets = low.create(std::int64_t{0});
  CHECK(registers.heap_bytes() + buckets.heap_bytes() == 0);
  // After n values, they are 0, -1, ... 1 - n.
  for (std::int64_t n = 1, next_check = 1; n <= most; ++n) {
    if (n == next_check || n == most) {
      const auto size = static_cast<double>(n);
      REQUIRE(std::abs(distinct.finish(registers) - size) <= (n < 100 ? 0 : 0.025 * size));
      REQUIRE(std::abs(low.finish(buckets) + (size - 1) * 0.875) <= 0.01 * (size - 1) * 0.875);
      next_check += 1 + n / 3;
    }
    distinct.merge_value(registers, -n);
    low.merge_value(buckets, -n);
  }
  CHECK(registers.heap_bytes() < 17000);
  CHECK(buckets.heap_bytes() < 80000);
}

TEST_CASE("approx_distinct_count has no bias and no more than its error", "[aggregates]") {
  for (const std::size_t size : {100U, 700U, 3000U}) {
    double sum = 0;
    double squares = 0;
    for (int trial = 0; trial < 50; ++trial) {
      std::vector<std::string> words;
      words.reserve(size);
      for (std::size_t i = 0; i < size; ++i)
        words.push_back(std::to_string(trial) + "/user/" + std::to_string(i));
      const double error =
          answer_of(agg::approx_distinct_count(0.06), words, 300) / static_cast<double>(size) - 1;
      sum += error;
      squares += error * error;
    }
    CHECK(std::abs(sum / 50) < 0.02);
    CHECK(std::sqrt(squares / 50) < 0.06);
  }
}

TEST_CASE("approx_quantile holds over every sign and magnitude, in any order", "[aggregates]") {
  std::mt19937_64 random(23);
  const double infinity = std::numeric_limits<double>::infinity();
  Doubles values{0, -0.0, 0x1p-1074, std::numeric_limits<double>::max(), -infinity, infinity};
  while (values.size() < 129) {
    values.push_back(std::ldexp(static_cast<double>(static_cast<std::int32_t>(random())),
                                static_cast<int>(random() % 2050) - 1070));
  }
  Doubles sorted = values;
  std::ranges::sort(sorted);
  for (std::size_t rank = 0; rank <= 128; ++rank) {
    const double error = rank % 2 == 0 ? 0.01 : 0.0001;
    const auto aggregate = agg::approx_quantile(static_cast<double>(rank) / 128, error);
    const double answer = answer_of(aggregate, values);
    REQUIRE((answer == sorted[rank] || std::abs(answer / sorted[rank] - 1) <= error));
    std::ranges::shuffle(values, random);
    REQUIRE(answer_of(aggregate, values, 1 + rank) == answer);
  }
  CHECK(std::isnan(answer_of(agg::approx_quantile(1), Doubles{std::nan(""), infinity})));
}

TEST_CASE("the members of ready-made aggregates can be reused", "[aggregates]") {
  const auto sum = agg::sum();
  const agg::Aggregate doubled{sum.create, sum.merge_value, sum.merge_combiners,
                               [](auto total) { return total * 2; }};
  CHECK(answer_of(doubled, Longs{1, 2, 3}, 2) == 12);
  CHECK(answer_of(doubled, Doubles{0.25, 1}) == 2.5);
  CHECK(agg::max().create(std::string_view("text")).size() == 4);
  CHECK(agg::count().merge_combiners(2, 3) == 5);
}

}  // namespace aggregate_states
