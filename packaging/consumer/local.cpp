#include <map>
#include <mapside/mapside.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the check, as it should.
int main() {
  const std::vector<std::pair<int, int>> records{{1, 10}, {2, 5}, {1, 7}};
  const auto sums = mapside::reduce_by_key(records, std::plus<>{}).to<std::map>();
  return sums == std::map<int, int>{{1, 17}, {2, 5}} ? 0 : 1;
}
