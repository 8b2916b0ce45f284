// Query 12: a year's late lines, by the way they shipped and their order's priority.
#include "tables.hpp"

namespace tpch {
namespace modes {

template <class Orders, class Lines>
Answer query(const Orders& orders, const Lines& lines) {
  using Order = RowOf<Orders>;
  using Line = RowOf<Lines>;
  const auto late = filtered(lines, [](const Line& l) {
    return l.receiptdate >= Day(1994y / 1 / 1) && l.receiptdate < Day(1995y / 1 / 1) &&
           l.commitdate < l.receiptdate && l.shipdate < l.commitdate &&
           (l.shipmode == Text("MAIL") || l.shipmode == Text("SHIP"));
  });
  const auto is_urgent = [](const Order& o) {
    return o.orderpriority == Text("1-URGENT") || o.orderpriority == Text("2-HIGH");
  };
  const auto shipments = join(keyed(late, &Line::orderkey, &Line::shipmode),
                              keyed(orders, &Order::orderkey, is_urgent));
  const auto counts = aggregate_by_key(
      keyed(
          shipments, [](const auto& row) { return Text(row.second.first); }, second),
      agg::all(agg::where(second, agg::count()), agg::count()));

  Answer answer;
  for (const auto& [mode, count] : counts.template to<std::map>()) {
    const auto [urgent, all] = count;
    answer.add(mode, urgent, all - urgent);
  }
  return answer;
}

Answer from_files(const Files& files) {
  struct Order {
    int orderkey;
    Text orderpriority;
  };
  struct Line {
    int orderkey;
    Day shipdate, commitdate, receiptdate;
    Text shipmode;
  };
  return query(files.read<Order>("orders", "orderkey", "orderpriority"),
               files.read<Line>("lineitem", "orderkey", "shipdate", "commitdate", "receiptdate",
                                "shipmode"));
}

Answer from_rows(const Tables& tables) { return query(tables.orders, tables.lines); }

}  // namespace modes

const Query q12{12, modes::from_files, modes::from_rows};

}  // namespace tpch
