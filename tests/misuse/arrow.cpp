// Misuse of from_arrow and to_arrow.
#include <mapside/arrow.hpp>
#include <vector>

using namespace mapside;

void misuse([[maybe_unused]] ArrowArrayStream* stream) {
#if defined(name_missing)  // one column for each type
  (void)from_arrow<int, int>(stream, "key");
#elif defined(type_unread)     // read a column as
  (void)from_arrow<long double>(stream, "key");
#elif defined(by_position)     // take their columns by name
  (void)from_arrow<int>(stream, 0);
#elif defined(type_unknown)    // convert others with map_values
  to_arrow(std::vector<long double>(), {"key"}, stream);
#elif defined(rows_not_owned)  // pass them with std::move
  auto rows = from_arrow<int>(stream, "key");
  to_arrow(rows, {"key"}, stream);
#endif
}
