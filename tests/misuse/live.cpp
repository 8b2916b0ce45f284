// A misused Live, in the form of cases.cpp.
#include <mapside/live.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

using namespace mapside;

struct Route {
  int number;
};

void misuse() {
#if defined(live_mean_of_text)  // needs numbers: pass a projection
  (void)live<int, std::string>(agg::mean());
#elif defined(live_key_without_hash)         // KeyTraits
  (void)live<Route, int>(agg::count());
#elif defined(live_move_only_state)          // a copy constructor
  using Box = std::unique_ptr<int>;
  (void)live<int, int>(
      agg::Aggregate{[](int) { return Box(); }, [](Box&, int) {}, [](Box&, Box) {}});
#elif defined(live_state_of_views)           // would hold views
  (void)live<int, std::string>(agg::Aggregate{
      [](const std::string& text) { return std::string_view(text); },
      [](std::string_view&, const std::string&) {}, [](std::string_view&, std::string_view) {}});
#elif defined(live_fraction_as_key)          // would be truncated
  live<int, int>(agg::count()).add(1.5, 1);
#elif defined(live_records_of_other_keys)    // keys do not convert
  live<int, int>(agg::count()).add(std::vector<std::pair<std::string, int>>{});
#elif defined(live_records_of_other_values)  // needs values that convert to V
  live<int, int>(agg::count()).add(std::vector<std::pair<int, std::string>>{});
#elif defined(live_values_or_states)         // could be values or this aggregate's states
  live<int, double>(
      agg::Aggregate{[](double) { return 1; }, [](int& n, double) { ++n; }, std::plus<>{}})
      .add(std::vector<std::pair<int, int>>{});
#elif defined(live_pushed)                   // cannot take mapside::pushed
  live<int, int>(agg::count()).add(pushed<int, int>);
#elif defined(live_take_without_predicate)   // take needs a const-callable
  live<int, int>(agg::count()).take(5);
#endif
}
