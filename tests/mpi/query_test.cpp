#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <mapside/mpi.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/mpi.hpp"

TEST_CASE("the steps of a query give every rank the overall answer", "[mpi]") {
  using Record = std::pair<int, int>;
  std::vector<Record> sales;
  std::vector<Record> rates;
  sales.reserve(3000);
  for (int i = 0; i < 3000; ++i) sales.emplace_back(i * 7 % 101, i);
  rates.reserve(60);
  for (int i = 0; i < 60; ++i) rates.emplace_back(i * 2, i % 5);
  const auto is_odd = [](const Record& sale) { return sale.second % 2 == 1; };

  const std::map<int, int> rate_of(rates.begin(), rates.end());
  std::vector<Record> expected;
  for (const Record& sale : sales) {
    if (is_odd(sale) && rate_of.contains(sale.first) && sale.first % 3 == 0)
      expected.emplace_back(sale.first, sale.second * rate_of.at(sale.first));
  }
  std::ranges::sort(expected, {}, [](Record row) { return std::pair(-row.second, row.first); });
  expected.resize(200);

  const mapside::mpi::OnCluster cluster;
  std::vector<Record> thirds;
  for (int key = 0; key < 200; key += 3) thirds.emplace_back(key, 0);
  const auto priced = mapside::join(mapside::filtered(my_part(sales), is_odd), my_part(rates),
                                    std::multiplies<>{}, cluster);
  const auto wanted = mapside::semi_join(priced, mapside::broadcast(thirds), cluster);
  const auto rank = [](const auto& row) { return row.first; };
  const auto total = [](const auto& row) { return row.second; };
  CHECK((mapside::top_by(wanted, 200, mapside::members(total, mapside::reversed(rank)), cluster) ==
         expected));
}

TEST_CASE("questions in order see a key's values from every rank, with ties in rank order",
          "[mpi]") {
  using namespace mapside;
  std::vector<std::pair<int, int>> events(3000);
  std::map<int, std::vector<int>> trails;
  for (int i = 0; auto& [key, value] : events) {
    value = i++ * 7919 % 3001;
    trails[key = i % 13].push_back(value);
  }
  const auto time_of = [](int value) { return value / 50; };
  const mpi::OnCluster cluster;
  const auto mine = my_part(events);
  const auto so_far = window_by_key(mine, time_of, win::row_number(), cluster);
  const auto sessions = sessions_by_key(mine, time_of, 0, agg::last(), cluster);
  const auto latest = asof_join(mine, mine, time_of, time_of, cluster);

  std::map<std::pair<int, int>, int> last_at;
  for (auto& [key, trail] : trails) {
    std::ranges::stable_sort(trail, {}, time_of);
    for (const int value : trail) last_at[{key, time_of(value)}] = value;
  }
  for (const auto& [key, row] : so_far)
    REQUIRE(trails[key].at(std::get<1>(row) - 1) == std::get<0>(row));
  for (const auto& [key, last] : sessions) REQUIRE(last_at.at({key, time_of(last)}) == last);
  for (const auto& [key, both] : latest)
    REQUIRE(last_at.at({key, time_of(both.first)}) == both.second);
  std::array<std::uint64_t, 3> rows{so_far.size(), sessions.size(), latest.size()};
  MPI_Allreduce(MPI_IN_PLACE, rows.data(), 3, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK(rows == std::array<std::uint64_t, 3>{events.size(), last_at.size(), events.size()});
}
