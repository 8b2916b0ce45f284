// Query 21: one nation's suppliers who alone were late with an order that had several.
#include "tables.hpp"

namespace tpch {
namespace waiting {

struct Supply {
  int supplier;
  bool late;
};

// An order has several suppliers if the least and the greatest differ.
struct Supplies {
  int least, greatest;
  std::optional<int> least_late, greatest_late;
  std::size_t late_lines;
};

struct Wait {
  std::string name;
  std::size_t lines;
};

template <class Nations, class Suppliers, class Orders, class Lines>
Answer query(const Nations& nations, const Suppliers& suppliers, const Orders& orders,
             const Lines& lines) {
  using Nation = RowOf<Nations>;
  using Supplier = RowOf<Suppliers>;
  using Order = RowOf<Orders>;
  using Line = RowOf<Lines>;
  const auto supply_of = [](const Line& l) {
    return Supply{l.suppkey, l.commitdate < l.receiptdate};
  };
  const auto least = agg::min(&Supply::supplier);
  const auto greatest = agg::max(&Supply::supplier);
  const auto by_order =
      aggregate_by_key(keyed(lines, &Line::orderkey, supply_of),
                       agg::into<Supplies>(least, greatest, agg::where(&Supply::late, least),
                                           agg::where(&Supply::late, greatest),
                                           agg::where(&Supply::late, agg::count())));
  const auto one_late = filtered(by_order, [](const auto& row) {
    const Supplies& s = row.second;
    return s.least != s.greatest && s.least_late && s.least_late == s.greatest_late;
  });

  const auto saudi =
      filtered(nations, [](const Nation& n) { return n.name == Text("SAUDI ARABIA"); });
  const auto local = semi_join(
      keyed(suppliers, &Supplier::nationkey, members(&Supplier::suppkey, &Supplier::name)),
      keyed(saudi, &Nation::nationkey));
  const auto blamed = join(
      keyed(one_late, [](const auto& row) { return row.second.least_late.value_or(0); }),
      keyed(local, [](const auto& row) { return std::get<0>(row.second); }),
      [](const auto& order, const auto& supplier) {
        return std::pair(order.first, Wait{std::get<1>(supplier.second), order.second.late_lines});
      });
  const auto finished = filtered(orders, [](const Order& o) { return o.orderstatus == Text("F"); });
  const auto waits = semi_join(blamed | std::views::values, keyed(finished, &Order::orderkey));
  const auto totals =
      aggregate_by_key(keyed(waits | std::views::values, &Wait::name, &Wait::lines), agg::sum());

  Answer answer;
  for (const auto& [name, count] : top_by(totals, 100, members(second, reversed(first))))
    answer.add(name, count);
  return answer;
}

Answer from_files(const Files& files) {
  struct Nation {
    int nationkey;
    Text name;
  };
  struct Supplier {
    int suppkey, nationkey;
    Text name;
  };
  struct Order {
    int orderkey;
    Text orderstatus;
  };
  struct Line {
    int orderkey, suppkey;
    Day commitdate, receiptdate;
  };
  return query(files.read<Nation>("nation", "nationkey", "name"),
               files.read<Supplier>("supplier", "suppkey", "nationkey", "name"),
               files.read<Order>("orders", "orderkey", "orderstatus"),
               files.read<Line>("lineitem", "orderkey", "suppkey", "commitdate", "receiptdate"));
}

Answer from_rows(const Tables& tables) {
  return query(tables.nations, tables.suppliers, tables.orders, tables.lines);
}

}  // namespace waiting

const Query q21{21, waiting::from_files, waiting::from_rows};

}  // namespace tpch
