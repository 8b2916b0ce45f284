#include <algorithm>
#include <map>
#include <mapside/mapside.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/ranked_rows.hpp"

namespace scan_tests {

using namespace mapside;
using ranked_rows::make_rows;
using ranked_rows::Row;
using Numbers = std::vector<std::pair<int, int>>;

TEST_CASE("scan_by_key answers over each key's records so far", "[query]") {
  const std::vector<Row> rows = make_rows(2000);
  using Answer = std::tuple<std::size_t, std::int64_t, std::optional<int>>;
  std::map<std::string, Answer> so_far;
  std::vector<Answer> expected;
  for (const Row& row : rows) {
    auto& [count, sum, latest] = so_far[row.name];
    expected.emplace_back(++count, sum += row.total, latest = std::max(latest, row.day));
  }
  const auto running = agg::all(agg::count(), agg::sum(&Row::total), agg::max(&Row::day));
  CHECK((mapside::scan_by_key(keyed(rows, &Row::name), running) == expected));
  expected.resize(100);
  const auto early = filtered(rows, [](const Row& row) { return row.id < 100; });
  CHECK((mapside::scan_by_key(keyed(early, &Row::name), running) == expected));

  const agg::Aggregate joined{[](int digit) { return std::to_string(digit); },
                              [](std::string& text, int digit) { text += std::to_string(digit); },
                              std::plus<>{}};
  CHECK(mapside::scan_by_key(Numbers{{7, 1}, {2, 2}, {7, 3}}, joined) ==
        std::vector<std::string>{"1", "2", "13"});
}

}  // namespace scan_tests
