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
#elif defined(missing_name)         // one column for each type
  (void)from_csv<Sale>("sales.csv", "city");
#elif defined(names_and_positions)  // all by name or all by position
  (void)from_csv<Sale>("sales.csv", "city", 1);
#elif defined(grouped_views)        // holds a view or pointer into input that will be gone
  (void)group_by_key(keyed(sales, &Sale::amount));
#elif defined(first_of_views)       // holds a view or pointer into input that will be gone
  (void)aggregate_by_key(keyed(sales, &Sale::amount), agg::first());
#elif defined(written_lists)        // convert groups and others with map_values
  to_csv(group_by_key(std::vector<std::pair<int, int>>()), {"key", "list"}, "lists.csv");
#elif defined(vector_of_one_name)   // a std::vector of names is read as a std::vector
  (void)from_csv<std::vector<int>>("sales.csv", "amount");
#elif defined(parsed_dangles)       // would be a view of what parsed
  (void)from_csv<std::string_view>(
      "sales.csv", parsed("city", [](std::string_view text) { return std::string(text); }));
#elif defined(parsed_narrows)       // would narrow
  (void)from_csv<int>("sales.csv", parsed("city", [](std::string_view /*text*/) { return 0.5; }));
#elif defined(parsed_mutable)       // parsed needs a const-callable
  (void)from_csv<int>("sales.csv",
                      parsed("city", [n = 0](std::string_view /*text*/) mutable { return ++n; }));
#elif defined(time_as_number)       // a TimeFormat reads a column as
  (void)from_csv<int>("sales.csv", parsed("day", TimeFormat("%F")));
#elif defined(each_of_numbers)      // agg::each needs values that are
  (void)aggregate_by_key(keyed(sales, &Sale::city, &Sale::amount), agg::each(agg::sum()));
#elif defined(too_fine_product)     // the scales of a product add up
  (void)(Decimal<10>() * Decimal<10>());
#endif
}
