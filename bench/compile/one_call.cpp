// The file whose compile time is measured, with mapside and with Boost's map.
#ifdef WITH_BOOST
#include <boost/unordered/unordered_flat_map.hpp>
#else
#include <mapside/mapside.hpp>
#endif

#include <string>
#include <vector>

long largest_total(const std::vector<std::pair<std::string, long>>& records) {
#ifdef WITH_BOOST
  boost::unordered_flat_map<std::string, long> totals;
  for (const auto& [key, value] : records) totals[key] += value;
#else
  const auto totals = mapside::reduce_by_key(records, std::plus<>{});
#endif
  long largest = 0;
  for (const auto& [key, total] : totals) largest = total > largest ? total : largest;
  return largest;
}
