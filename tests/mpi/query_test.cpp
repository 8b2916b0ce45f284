#include <algorithm>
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
