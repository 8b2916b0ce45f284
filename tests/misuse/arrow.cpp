// Misuse of from_arrow and to_arrow.
#include <chrono>
#include <mapside/arrow.hpp>
#include <vector>

using namespace mapside;

void misuse([[maybe_unused]] ArrowArrayStream* stream) {
#if defined(name_missing)  // one type and one name for each column
  (void)from_arrow<int, int>(stream, "key");
#elif defined(unit_unknown)    // from_arrow reads a column as
  (void)from_arrow<std::chrono::hours>(stream, "key");
#elif defined(type_unknown)    // convert others with map_values
  to_arrow(std::vector<long double>(), {"key"}, stream);
#elif defined(rows_not_owned)  // pass them with std::move
  auto rows = from_arrow<int>(stream, "key");
  to_arrow(rows, {"key"}, stream);
#endif
}
