// Misused aggregates, in the form of cases.cpp.
#include <mapside/mapside.hpp>
#include <string>
#include <utility>
#include <vector>

using namespace mapside;

struct Order {
  int total;
  std::string note;
};
struct Other {
  int field;
};

std::vector<std::pair<int, Order>> orders;

void misuse() {
  [[maybe_unused]] const auto total = &Order::total;
#if defined(two_aggregates)  // wrap several in agg::all
  (void)aggregate_by_key(orders, agg::count(), agg::sum(total));
#elif defined(two_aggregates_and_place)    // wrap several in agg::all
  (void)aggregate_by_key(orders, agg::count(), agg::sum(total), {.threads = 2});
#elif defined(three_aggregates)            // wrap several in agg::all
  (void)aggregate_by_key(orders, agg::count(), agg::sum(total), agg::mean(total), InMemory{});
#elif defined(projection_of_another_type)  // projection must be const-callable
  (void)aggregate_by_key(
      orders, agg::all(agg::count(), agg::all(agg::min(total), agg::max(total), agg::mode(total)),
                       agg::sum(&Other::field), agg::stddev(total), agg::top_k(3, total)));
#elif defined(mean_of_text)                // needs numbers: pass a projection
  (void)aggregate_by_key(orders, agg::all(agg::count(), agg::mean(&Order::note)));
#elif defined(sum_without_projection)      // agg::sum needs numbers
  (void)aggregate_by_key(orders, agg::sum());
#elif defined(max_without_order)           // have no operator<
  (void)aggregate_by_key(orders, agg::max());
#elif defined(distinct_without_hash)       // must be keys
  (void)aggregate_by_key(orders, agg::all(agg::count(), agg::distinct_count()));
#elif defined(where_without_predicate)     // agg::where needs
  (void)aggregate_by_key(orders, agg::where(&Order::note, agg::count()));
#elif defined(into_narrows)                // give T a member of each answer's type
  (void)aggregate_by_key(orders, agg::into<Other>(agg::mean(total)));
#elif defined(into_names_member)           // cannot put this Answer in this Member
  (void)aggregate_by_key(orders, agg::into<Order>(agg::max(total), agg::count()));
#elif defined(into_too_few_members)        // needs T.answers.... to compile
  (void)aggregate_by_key(orders, agg::into<Other>(agg::max(total), agg::count()));
#elif defined(merged_without_states)       // make them with agg::partial
  (void)aggregate_by_key(orders, agg::merged(agg::sum(total)));
#elif defined(all_of_a_projection)         // takes aggregates
  (void)agg::all(agg::count(), total);
#endif
}
