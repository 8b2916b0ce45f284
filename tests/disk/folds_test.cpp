// Under a small limit, small inputs are folded many times.
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"

TEST_CASE("an answer that fits never spills, however long the input", "[disk]") {
  const auto records = make_records(Shape::uniform, 400000, 18000);
  const mapside::OnDisk place{.memory_limit = 1 << 20,
                              .directory = "no/such/directory",
                              .threads = GENERATE(as<std::size_t>(), 1, 2)};
  CHECK(digest_of(mapside::reduce_by_key(records, std::plus<>{}, place)) ==
        digest_of(joined_by_key(records)));
}

TEST_CASE("each pass over a Streamed has its own rows, spilled or not", "[disk]") {
  const auto records = make_records(Shape::uniform, GENERATE(as<std::size_t>(), 500, 90000), 90000);
  auto sums = mapside::reduce_by_key(records, std::plus<>{},
                                     mapside::OnDisk{.memory_limit = 1 << 20, .directory = "."});
  Records<std::uint64_t> taken;
  for (auto& [key, value] : sums) taken.emplace_back(key, std::exchange(value, {}));
  CHECK(digest_of(taken) == digest_of(joined_by_key(records)));
  CHECK(digest_of(sums) == digest_of(taken));
  const auto partition = std::move(sums).partition(0);
  CHECK(digest_of(partition) == digest_of(taken));
}

TEST_CASE("a combiner of a quarter of the limit fits", "[disk]") {
  const std::vector<std::pair<int, std::string>> records(GENERATE(as<std::size_t>(), 180, 257, 262),
                                                         {1, std::string(1000, 'a')});
  const auto texts = mapside::reduce_by_key(
      records, std::plus<>{}, mapside::OnDisk{.memory_limit = 1 << 20, .directory = "."});
  CHECK(texts.begin()->second.size() == 1000 * records.size());
}
