// What the map side concludes from its counts, where a wrong conclusion would leave workers idle.
#include <mapside/detail/engine/combine_policy.hpp>

#include "support/catch.hpp"

namespace policy_tests {

using mapside::detail::CombinePolicy;
using mapside::detail::Combining;
using mapside::detail::mebibyte;

// After windows that each brought so many new keys.
CombinePolicy after(std::initializer_list<std::size_t> new_keys) {
  CombinePolicy policy(Combining::on, 200000);
  policy.begin_task(10000000, false);
  std::size_t keys = 0;
  for (const std::size_t more : new_keys) REQUIRE(!policy.review({keys += more, more}));
  return policy;
}

TEST_CASE("only a table that is sure to pay earns a long task", "[engine]") {
  const CombinePolicy saturated = after({1000, 20, 0, 0});
  const CombinePolicy filling = after({4010, 3850, 3700, 3550});
  const CombinePolicy skewed = after({2700, 2400, 2300, 2250});
  const CombinePolicy in_bursts = after({900, 900, 900, 900});
  CHECK(saturated.records_to_repay() > 100000);
  CHECK(filling.records_to_repay() > 10000000);
  CHECK(skewed.records_to_repay() == 0);
  CHECK(in_bursts.records_to_repay() == 0);
}

TEST_CASE("values that are kept scatter unless one key would hold the workers up", "[engine]") {
  const auto combines = [](std::size_t heaviest, std::size_t workers) {
    CombinePolicy policy = after({100, 0, 0, 0});
    policy.weighed(100, {.combiners = mebibyte, .heaviest = heaviest}, true, mebibyte, workers);
    return policy.combining();
  };
  CHECK(!combines(mebibyte / 100, 16));
  CHECK(!combines(mebibyte / 10, 2));
  CHECK(combines(mebibyte / 10, 16));
  CHECK(combines(mebibyte / 2, 2));
}

TEST_CASE("a short task does not start over with combiners that own memory", "[engine]") {
  for (const std::size_t bytes : {std::size_t{0}, mebibyte}) {
    CombinePolicy policy(Combining::on, 10000);
    policy.begin_task(10000000, false);
    policy.flushed();  // Which ends its wait for a repeated key.
    policy.weighed(2000, {.combiners = bytes}, false, 12 * mebibyte, 2);
    REQUIRE(policy.review({4090, 4090}));
    policy.begin_task(10000000, false);
    CHECK(policy.combining() == (bytes == 0));
  }
}

}  // namespace policy_tests
