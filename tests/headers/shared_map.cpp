// Compiled twice with different flags. The two halves take turns to fill and read one map.
#include <mapside/mapside.hpp>

using Map = mapside::AppendOnlyMap<std::string, int>;

[[gnu::visibility("default")]] bool extend_in_second_file(Map& map);

namespace {

bool check_and_extend(Map& map) {
  const int size = static_cast<int>(map.size());
  for (int i = 0; i < size; ++i) {
    if (map.at(std::to_string(i)) != i) return false;
  }
  for (int i = size; i < 2 * size + 3; ++i) {
    if (!map.try_emplace(std::to_string(i), i).second) return false;
  }
  return true;
}

}  // namespace

#ifdef SECOND_FILE
bool extend_in_second_file(Map& map) { return check_and_extend(map); }
#else
// NOLINTNEXTLINE(bugprone-exception-escape): that fails the check, as it should.
int main() {
  Map map;  // With no storage yet, it points at a constant of which each library has a copy.
  while (map.size() < 20000) {
    if (!extend_in_second_file(map) || !check_and_extend(map)) return 1;
  }
}
#endif
