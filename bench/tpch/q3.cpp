// Query 3: the ten most valuable orders that have yet to ship.
#include "tables.hpp"

namespace tpch {
namespace shipping {

constexpr Day today = 1995y / 3 / 15;

struct Open {
  int key, priority;
  Day day;
};

struct Item {
  Decimal<4> revenue;
  Open order;
};

template <class Customers, class Orders, class Lines>
Answer query(const Customers& customers, const Orders& orders, const Lines& lines) {
  using Customer = RowOf<Customers>;
  using Order = RowOf<Orders>;
  using Line = RowOf<Lines>;
  const auto builders =
      filtered(customers, [](const Customer& c) { return c.mktsegment == Text("BUILDING"); });
  const auto placed = filtered(orders, [](const Order& o) { return o.orderdate < today; });
  const auto unshipped = filtered(lines, [](const Line& l) { return l.shipdate > today; });

  const auto open =
      semi_join(keyed(placed, &Order::custkey,
                      [](const Order& o) { return Open{o.orderkey, o.shippriority, o.orderdate}; }),
                keyed(builders, &Customer::custkey));
  const auto items = join(keyed(
                              open, [](const auto& row) { return row.second.key; }, second),
                          keyed(unshipped, &Line::orderkey), [](const Open& order, const Line& l) {
                            return Item{l.extendedprice * (one - l.discount), order};
                          });
  const auto totals =
      aggregate_by_key(items, agg::into<Item>(agg::sum(&Item::revenue), agg::first(&Item::order)));
  const auto revenue = [](const auto& row) { return row.second.revenue; };
  const auto day = [](const auto& row) { return row.second.order.day; };

  Answer answer;
  for (const auto& [key, total] :
       top_by(totals, 10, members(revenue, reversed(day), reversed(first))))
    answer.add(key, total.revenue, total.order.day, total.order.priority);
  return answer;
}

Answer from_files(const Files& files) {
  struct Customer {
    int custkey;
    Text mktsegment;
  };
  struct Order {
    int orderkey, custkey, shippriority;
    Day orderdate;
  };
  struct Line {
    int orderkey;
    Money extendedprice, discount;
    Day shipdate;
  };
  return query(files.read<Customer>("customer", "custkey", "mktsegment"),
               files.read<Order>("orders", "orderkey", "custkey", "shippriority", "orderdate"),
               files.read<Line>("lineitem", "orderkey", "extendedprice", "discount", "shipdate"));
}

Answer from_rows(const Tables& tables) {
  return query(tables.customers, tables.orders, tables.lines);
}

}  // namespace shipping

const Query q3{3, shipping::from_files, shipping::from_rows};

}  // namespace tpch
