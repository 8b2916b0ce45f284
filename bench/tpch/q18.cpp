// Query 18: the most valuable orders of more than 300 items.
#include "tables.hpp"

namespace tpch {
namespace volume {

struct Sale {
  int orderkey, custkey;
  Money price, quantity;
  Day day;
};

template <class Customers, class Orders, class Lines>
Answer query(const Customers& customers, const Orders& orders, const Lines& lines) {
  using Customer = RowOf<Customers>;
  using Order = RowOf<Orders>;
  using Line = RowOf<Lines>;
  const auto quantities =
      aggregate_by_key(keyed(lines, &Line::orderkey, &Line::quantity), agg::sum());
  const auto large = filtered(quantities, [](const auto& row) { return row.second > 300 * one; });
  const auto sales =
      join(keyed(orders, &Order::orderkey), large, [](const Order& o, Money quantity) {
        return Sale{o.orderkey, o.custkey, o.totalprice, quantity, o.orderdate};
      });
  const auto named = join(keyed(
                              sales, [](const auto& row) { return row.second.custkey; }, second),
                          keyed(customers, &Customer::custkey, &Customer::name));
  const auto rank = members(&Sale::price, reversed(&Sale::day), reversed(&Sale::orderkey));

  Answer answer;
  for (const auto& best :
       top_by(named, 100, [&](const auto& row) { return rank(row.second.first); })) {
    const auto& [sale, name] = best.second;
    answer.add(name, sale.custkey, sale.orderkey, sale.day, sale.price, sale.quantity);
  }
  return answer;
}

Answer from_files(const Files& files) {
  struct Customer {
    int custkey;
    Text name;
  };
  struct Order {
    int orderkey, custkey;
    Money totalprice;
    Day orderdate;
  };
  struct Line {
    int orderkey;
    Money quantity;
  };
  return query(files.read<Customer>("customer", "custkey", "name"),
               files.read<Order>("orders", "orderkey", "custkey", "totalprice", "orderdate"),
               files.read<Line>("lineitem", "orderkey", "quantity"));
}

Answer from_rows(const Tables& tables) {
  return query(tables.customers, tables.orders, tables.lines);
}

}  // namespace volume

const Query q18{18, volume::from_files, volume::from_rows};

}  // namespace tpch
