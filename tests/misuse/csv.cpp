// Misuse of from_csv, to_csv and Decimal.
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <string_view>
#include <vector>

using namespace mapside;

struct Sale {
  std::string_view city;
  double amount;
};

void misuse() {
  [[maybe_unused]] const auto sales = from_csv<Sale>("sales.csv", "city", "amount");
#if defined(unreadable_type)  // from_csv reads a column as
  (void)from_csv<const char*, int>("sales.csv", "city", "amount");
#elif defined(missing_name)         // one name or position for each type
  (void)from_csv<Sale>("sales.csv", "city");
#elif defined(names_and_positions)  // all by name or all by position
  (void)from_csv<Sale>("sales.csv", "city", 1);
#elif defined(grouped_views)        // holds a view or pointer into input that will be gone
  (void)group_by_key(keyed(sales, &Sale::amount));
#elif defined(first_of_views)       // holds a view or pointer into input that will be gone
  (void)aggregate_by_key(keyed(sales, &Sale::amount), agg::first());
#elif defined(written_lists)        // convert lists and others with map_values
  to_csv(std::vector<std::vector<int>>(), {"list"}, "lists.csv");
#elif defined(too_fine_product)     // the scales of a product add up
  (void)(Decimal<10>() * Decimal<10>());
#endif
}
