// Sizes that outgrow a 32-bit word. This file is also the quick case of each platform in CI.
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"

TEST_CASE("a map grows whatever the word size", "[portability]") {
  mapside::AppendOnlyMap<std::uint64_t, std::uint64_t> map;
  const std::uint64_t count = 20000;
  for (std::uint64_t i = 0; i < count; ++i) map.try_emplace(i << 32, i);
  std::uint64_t found = 0;
  for (std::uint64_t i = 0; i < count; ++i) found += map.at(i << 32) == i ? 1U : 0U;
  CHECK(map.size() == count);
  CHECK(found == count);
}

TEST_CASE("slices cover the input when slices times records exceeds 32 bits", "[portability]") {
  const auto records = make_records(Shape::cyclic, 300000, 10);
  const auto sums = mapside::reduce_by_key(records, std::plus<>{},
                                           mapside::InMemory{.threads = 2, .slices = 20000});
  CHECK((as_map(sums) == joined_by_key(records)));
}

TEST_CASE("records come back from a spill whatever the word size", "[portability]") {
  const auto records = make_records(Shape::sorted, 60000, 60000);
  const auto sums = mapside::reduce_by_key(records, std::plus<>{},
                                           mapside::OnDisk{.memory_limit = 1 << 20, .threads = 2});
  CHECK(sums.stats().spilled_bytes != 0);
  CHECK(digest_of(sums) == digest_of(records));
}
