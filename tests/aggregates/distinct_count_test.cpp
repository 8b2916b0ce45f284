// distinct_count on each side of every size at which its state changes form.
#include <atomic>
#include <cmath>
#include <cstdint>
#include <map>
#include <mapside/mapside.hpp>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace distinct_count_tests {

using namespace mapside;

template <class Value>
Value transported(const Value& value) {
  Writer out;
  out.write(value);
  return detail::Codec::reader({detail::Codec::data(out), detail::Codec::size(out)}).read<Value>();
}

template <class T, class Draw>
void check_sets_of(const Draw& draw) {
  std::mt19937_64 random(5);
  for (std::size_t round = 0; round < 2000; ++round) {
    std::vector<T> pool;
    while (pool.size() <= round % 25) pool.push_back(draw(random));
    std::set<T> expected;
    detail::ValueSet<T> sets[2];
    for (std::size_t i = 0; i < 2 * pool.size(); ++i) {
      const T& value = pool[static_cast<std::size_t>(random() % pool.size())];
      if (!detail::is_null_value(value)) expected.insert(value);
      sets[random() % 2].add(value);
    }
    sets[0].merge(transported(sets[1]));
    REQUIRE(sets[0].size() == expected.size());
    detail::ValueSet<T> copy = transported(sets[0]);
    for (const T& value : expected) copy.add(value);
    REQUIRE(copy.size() == expected.size());
  }
}

TEST_CASE("distinct_count's state counts as a std::set does", "[aggregates]") {
  const auto any_width = [](std::mt19937_64& random) {
    const auto bits = static_cast<std::int64_t>(random());
    return bits >> random() % 64;
  };
  check_sets_of<std::int64_t>(any_width);
  check_sets_of<std::optional<std::uint32_t>>([&](std::mt19937_64& random) {
    return random() % 9 == 0 ? std::nullopt
                             : std::optional(static_cast<std::uint32_t>(any_width(random)));
  });
  const auto any_length = [](std::mt19937_64& random) {
    const auto length = static_cast<std::size_t>(random() % 60 >> random() % 4);
    return std::string(length, random() % 2 == 0 ? 'a' : '\0');
  };
  check_sets_of<std::string>(any_length);
  check_sets_of<std::optional<std::string>>([&](std::mt19937_64& random) {
    return random() % 9 == 0 ? std::nullopt : std::optional(any_length(random));
  });
}

TEST_CASE("a few integers or short strings are counted with no allocation", "[aggregates]") {
  detail::ValueSet<std::int64_t> suppliers;
  detail::ValueSet<std::string> modes;
  for (std::int64_t i = 0; i < 7; ++i) {
    suppliers.add(i * 7919 % 10000);
    modes.add("mode " + std::to_string(i));
  }
  CHECK((suppliers.size() == 7 && modes.size() == 7));
  CHECK(suppliers.heap_bytes() + modes.heap_bytes() == 0);
}

TEST_CASE("the mode is the first seen of its equal values, also in a scan", "[aggregates]") {
  const std::vector<std::pair<int, double>> records{{1, 5}, {1, 0.0}, {1, -0.0}};
  for (const double mode : {aggregate_by_key(records, agg::mode()).begin()->second,
                            scan_by_key(records, agg::mode()).back()})
    CHECK((mode == 0 && !std::signbit(mode)));
}

struct Brittle {
  bool operator==(const Brittle&) const = default;
  int number;
};
std::atomic<long> hashes_left = 0;

}  // namespace distinct_count_tests

template <>
struct std::hash<distinct_count_tests::Brittle> {
  std::size_t operator()(distinct_count_tests::Brittle value) const {
    if (--distinct_count_tests::hashes_left == 0) throw InjectedFault{};
    return static_cast<std::size_t>(value.number);
  }
};

namespace distinct_count_tests {

TEST_CASE("a failure in a merge that workers share reaches the caller", "[aggregates]") {
  const ShrunkEngine shrunk;
  std::vector<std::pair<int, Brittle>> records(4000);
  for (std::size_t i = 0; i < records.size(); ++i) records[i].second.number = static_cast<int>(i);
  const auto count = [&] {
    return aggregate_by_key(records, agg::distinct_count(), {.threads = 4});
  };
  hashes_left = 0;
  REQUIRE(count().begin()->second == records.size());
  REQUIRE(ShrunkEngine::took(ShrunkEngine::Path::shared_merge));
  const long hashes = -hashes_left;
  for (long step = 1; step < 40; ++step) {
    hashes_left = hashes * step / 40;
    REQUIRE_THROWS_AS(count(), InjectedFault);
  }
}

}  // namespace distinct_count_tests
