// Six calls on different types, with mapside and with Boost's map.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#ifdef WITH_BOOST
#include <boost/unordered/unordered_flat_map.hpp>
#else
#include <mapside/mapside.hpp>
#endif

template <class K, class V>
V largest_total(const std::vector<std::pair<K, V>>& records) {
#ifdef WITH_BOOST
  boost::unordered_flat_map<K, V> totals;
  for (const auto& [key, value] : records) totals[key] += value;
#else
  const auto totals = mapside::reduce_by_key(records, std::plus<>{});
#endif
  V largest = 0;
  for (const auto& [key, total] : totals) largest = total > largest ? total : largest;
  return largest;
}

template long largest_total(const std::vector<std::pair<std::string, long>>&);
template double largest_total(const std::vector<std::pair<std::string, double>>&);
template int largest_total(const std::vector<std::pair<int, int>>&);
template double largest_total(const std::vector<std::pair<std::uint64_t, double>>&);
template float largest_total(const std::vector<std::pair<double, float>>&);
template long largest_total(const std::vector<std::pair<std::pair<int, int>, long>>&);
