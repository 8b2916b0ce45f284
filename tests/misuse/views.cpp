// Views that would dangle and cannot be stored as owners, in the form of cases.cpp.
#include <mapside/mapside.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

using namespace mapside;

struct Row {
  int order;
  std::vector<int> items;
};
struct Visit {
  std::string_view page;
};

std::vector<Row> make_rows();
std::vector<Row> rows;

void misuse() {
  [[maybe_unused]] const auto items = [](const Row& row) { return std::span(row.items); };
  [[maybe_unused]] const auto visit = [](std::string_view line) { return Visit{line}; };
  [[maybe_unused]] const auto keep = [](auto& /*kept*/, const auto& /*later*/) {};
#if defined(span_of_temporary)  // view or pointer into input that will be gone
  (void)group_by_key(keyed(make_rows(), &Row::order, items));
#elif defined(pointer_to_temporary)   // view or pointer into input that will be gone
  (void)partition_by(keyed(make_rows(), &Row::order, [](const Row& row) { return &row; }));
#elif defined(struct_views_line)      // view or pointer into input that will be gone
  (void)partition_by(keyed(lines("log"), &std::string_view::size, visit));
#elif defined(broadcast_span)         // view or pointer into input that will be gone
  (void)join(keyed(rows, &Row::order), broadcast(keyed(make_rows(), &Row::order, items)));
#elif defined(aggregated_span)        // view or pointer into input that will be gone
  (void)aggregate_by_key(keyed(make_rows(), &Row::order), agg::first(items));
#elif defined(combiner_views_value)   // values that the shuffle destroys
  (void)combine_by_key(keyed(rows, &Row::order), items, keep, keep);
#elif defined(finish_views_combiner)  // finish returns a view or pointer into the combiner
  (void)aggregate_by_key(keyed(rows, &Row::order),
                         agg::Aggregate{[](const Row& row) { return row; }, keep, keep, items});
#else
  (void)aggregate_by_key(keyed(lines("log"), &std::string_view::size, visit),
                         agg::first(&Visit::page));
  (void)count_by_key(keyed(make_rows(), &Row::order, items));
#endif
}
