// Misuse of the steps of a query.
#include <chrono>
#include <mapside/mapside.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <vector>

using namespace mapside;

struct Order {
  int id;
  std::vector<int> items;
};

std::vector<Order> make_orders();

void misuse(const std::vector<std::pair<int, int>>& pairs) {
  [[maybe_unused]] const auto any = [](const auto& /*element*/) { return true; };
  [[maybe_unused]] const auto view = pairs | std::views::filter(any);
  [[maybe_unused]] const auto items = [](const Order& order) { return std::span(order.items); };
#if defined(const_view)  // cannot be read when it is const
  (void)reduce_by_key(view, std::plus<>{});
#elif defined(const_view_keyed)     // cannot be read when it is const
  (void)count_by_key(keyed(view, any));
#elif defined(mutable_test)         // filtered needs a const-callable
  (void)filtered(pairs, [calls = 0](const auto&) mutable { return ++calls > 1; });
#elif defined(filtered_span)        // view or pointer into input that will be gone
  (void)group_by_key(keyed(filtered(make_orders(), any), &Order::id, items));
#elif defined(absent_by_reference)  // as a const pointer if that side may be absent
  (void)left_outer_join(pairs, pairs, [](int left, int right) { return left + right; });
#elif defined(row_with_span)        // make_row would keep a view or pointer
  (void)join(keyed(make_orders(), &Order::id), pairs,
             [&](const Order& order, int) { return items(order); });
#elif defined(row_with_pointer)     // make_row would keep a view or pointer
  (void)left_outer_join(pairs, std::vector(pairs), [](int, const int* right) { return right; });
#elif defined(row_with_member)      // make_row would keep a view or pointer
  (void)join(keyed(make_orders(), &Order::id), pairs,
             [](const Order& order, int) { return &order.id; });
#elif defined(move_only_rank)       // a move-only part cannot be one
  (void)top_by(std::vector<std::unique_ptr<int>>(), 1, std::identity{});
#elif defined(unordered_rank)       // has no operator<
  (void)top_by(make_orders(), 1, reversed(std::identity{}));
#elif defined(move_only_scan)       // the combiner must be copyable
  (void)scan_by_key(pairs, agg::Aggregate{[](int value) { return std::make_unique<int>(value); },
                                          [](auto&, int) {}, [](auto&, auto&&) {}});
#elif defined(bare_aggregate)       // wrap an aggregate in win::so_far
  (void)window_by_key(pairs, std::identity{}, agg::sum());
#elif defined(reversed_span)        // and not reversed
  (void)window_by_key(pairs, reversed(std::identity{}), win::within(3, agg::sum()));
#elif defined(gap_without_unit)     // is a std::chrono::duration for std::chrono times
  (void)sessions_by_key(
      pairs, [](int time) { return std::chrono::seconds(time); }, 30, agg::count());
#elif defined(unlike_times)         // one side's type must hold the other's
  (void)asof_join(
      pairs, pairs, [](int time) { return std::chrono::seconds(time); }, std::identity{});
#endif
}
