// Misuse of columns, zip, group_ids and transform_by_key.
#include <istream>
#include <mapside/mapside.hpp>
#include <memory>
#include <ranges>
#include <vector>

using namespace mapside;

void misuse([[maybe_unused]] std::istream& text) {
  [[maybe_unused]] const std::vector<int> numbers;
#if defined(single_pass_column)  // must be a multi-pass range
  (void)columns(numbers, std::ranges::istream_view<int>(text));
#elif defined(move_only_ids)     // the key type must be copyable
  (void)group_ids(std::vector<std::unique_ptr<int>>());
#elif defined(pushed_transform)  // cannot take mapside::pushed
  (void)transform_by_key(pushed<int, int>, agg::sum());
#endif
}
