// The same totals two ways. Reducing combines before the shuffle; grouping moves every record.
#include <map>
#include <mapside/mapside.hpp>
#include <numeric>

#include "support/program.hpp"

namespace {

void compare(const Arguments& /*arguments*/) {
  std::vector<std::pair<int, long>> sales(1000000);
  for (int i = 0; auto& sale : sales) sale = {i % 100, i % 7}, ++i;

  const mapside::InMemory four_slices{.slices = 4};
  const auto reduced = mapside::reduce_by_key(sales, std::plus<>{}, four_slices);
  const auto grouped = mapside::group_by_key(sales, four_slices);
  const auto summed = grouped.map_values(
      [](const auto& amounts) { return std::accumulate(amounts.begin(), amounts.end(), 0L); });

  std::cout << sales.size() << " records, " << reduced.size() << " keys, 4 slices\n"
            << "reduce_by_key shuffled " << reduced.stats().shuffled_records << " records\n"
            << "group_by_key shuffled " << grouped.stats().shuffled_records << " records\n"
            << "the totals "
            << (reduced.to<std::map>() == summed.to<std::map>() ? "agree\n" : "differ\n");
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, compare); }
