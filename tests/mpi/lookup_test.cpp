#include <mapside/mpi.hpp>

#include "support/catch.hpp"
#include "support/mpi.hpp"
#include "support/oracle.hpp"

TEST_CASE("a broadcast table is whole on every rank, or gathered from a result", "[mpi]") {
  const mapside::mpi::OnCluster cluster;
  const auto events = make_records(Shape::uniform, 3000, 300, 1);
  auto table = make_records(Shape::cyclic, 200, 200, 2);
  const auto mine = my_part(events);
  const auto expected = mapside::join(mine, mapside::broadcast(table));

  const auto plain = mapside::join(mine, mapside::broadcast(table), cluster);
  CHECK(plain.stats().sent_bytes == 0);
  CHECK(std::ranges::equal(plain, expected));
  const auto shares = mapside::partition_by(my_part(table), cluster);
  CHECK(std::ranges::equal(mapside::join(mine, mapside::broadcast(shares), cluster), expected));

  if (is_last()) ++table[7].second.hash;
  CHECK(error_of<std::invalid_argument>(
            [&] { return mapside::join(mine, mapside::broadcast(table), cluster); }) ==
        Mentioning{size_of() == 1 ? "nothing was thrown" : "the rows of the broadcast table"});
}

TEST_CASE("every rank gets the overall top, and types of one size are told apart", "[mpi]") {
  auto records = make_records(Shape::uniform, 3000, 3000);
  for (auto& record : records) record.second.hash %= 100;
  const auto top = mapside::top_by_value(my_part(records), 50, mapside::mpi::OnCluster{});
  std::ranges::stable_sort(records, std::greater<>{},
                           [](const auto& record) { return record.second; });
  records.resize(50);
  CHECK((top == records));

  const auto top_of = [](auto value) {
    return mapside::top_by_value(std::vector{std::pair(1, value)}, 1, mapside::mpi::OnCluster{})
        .size();
  };
  CHECK(error_of<std::invalid_argument>([&] {
          return is_last() ? top_of(1.0) : top_of(std::int64_t{1});
        }) == Mentioning{size_of() == 1 ? "nothing was thrown" : "its types"});
}
