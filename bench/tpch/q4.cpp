// Query 4: a quarter's orders that have a late line, by priority.
#include "tables.hpp"

namespace tpch {
namespace priorities {

template <class Orders, class Lines>
Answer query(const Orders& orders, const Lines& lines) {
  using Order = RowOf<Orders>;
  using Line = RowOf<Lines>;
  const auto quarter = filtered(orders, [](const Order& o) {
    return o.orderdate >= Day(1993y / 7 / 1) && o.orderdate < Day(1993y / 10 / 1);
  });
  const auto late = filtered(lines, [](const Line& l) { return l.commitdate < l.receiptdate; });
  const auto delayed = semi_join(keyed(quarter, &Order::orderkey, &Order::orderpriority),
                                 keyed(late, &Line::orderkey));

  Answer answer;
  for (const auto& [priority, count] : count_by_key(keyed(delayed, second)).template to<std::map>())
    answer.add(priority, count);
  return answer;
}

Answer from_files(const Files& files) {
  struct Order {
    int orderkey;
    Day orderdate;
    Text orderpriority;
  };
  struct Line {
    int orderkey;
    Day commitdate, receiptdate;
  };
  return query(files.read<Order>("orders", "orderkey", "orderdate", "orderpriority"),
               files.read<Line>("lineitem", "orderkey", "commitdate", "receiptdate"));
}

Answer from_rows(const Tables& tables) { return query(tables.orders, tables.lines); }

}  // namespace priorities

const Query q4{4, priorities::from_files, priorities::from_rows};

}  // namespace tpch
