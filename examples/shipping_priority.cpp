// The ten most valuable orders that have yet to ship, from three CSV files. It is derived from
// TPC-H's query 3, and bench/tpch/generate.py writes such files. In SQL:
//
//   SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue,
//          o_orderdate, o_shippriority
//   FROM customer, orders, lineitem
//   WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
//     AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
//   GROUP BY l_orderkey, o_orderdate, o_shippriority
//   ORDER BY revenue DESC, o_orderdate LIMIT 10
#include <chrono>
#include <filesystem>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>

#include "support/program.hpp"

namespace {

using namespace mapside;
using Day = std::chrono::sys_days;

struct Customer {
  int key;
  std::string_view segment;
};

struct Order {
  int key, customer, priority;
  Day day;
};

struct Line {
  int order;
  Decimal<2> price, discount;
  Day shipped;
};

struct Item {
  Decimal<4> revenue;
  Day day;
  int priority;
};

void shipping_priority(const Arguments& arguments) {
  if (arguments.size() != 1) throw std::invalid_argument("usage: shipping_priority DIRECTORY");
  const std::filesystem::path files = arguments[0];
  static constexpr Day today = std::chrono::year(1995) / 3 / 15;

  // FROM and WHERE. Nothing is read yet.
  const auto builders =
      filtered(from_csv<Customer>(files / "customer.csv", "c_custkey", "c_mktsegment"),
               [](const Customer& customer) { return customer.segment == "BUILDING"; });
  const auto placed = filtered(from_csv<Order>(files / "orders.csv", "o_orderkey", "o_custkey",
                                               "o_shippriority", "o_orderdate"),
                               [](const Order& order) { return order.day < today; });
  const auto unshipped = filtered(from_csv<Line>(files / "lineitem.csv", "l_orderkey",
                                                 "l_extendedprice", "l_discount", "l_shipdate"),
                                  [](const Line& line) { return line.shipped > today; });

  // The joins.
  const auto orders = semi_join(keyed(placed, &Order::customer), keyed(builders, &Customer::key));
  const auto items =
      join(keyed(std::views::values(orders), &Order::key), keyed(unshipped, &Line::order),
           [](const Order& order, const Line& line) {
             return Item{line.price * (Decimal<0>{1} - line.discount), order.day, order.priority};
           });

  // GROUP BY, ORDER BY and LIMIT.
  const auto totals =
      aggregate_by_key(items, agg::into<Item>(agg::sum(&Item::revenue), agg::first(&Item::day),
                                              agg::first(&Item::priority)));
  const auto rank = members(&Item::revenue, reversed(&Item::day));
  to_csv(top_by(totals, 10, [&](const auto& row) { return rank(row.second); }),
         {"l_orderkey", "revenue", "o_orderdate", "o_shippriority"}, std::cout);
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, shipping_priority); }
