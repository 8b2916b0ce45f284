#include "tables.hpp"

#include <cstdio>
#include <map>
#include <stdexcept>

namespace tpch {

std::size_t Files::position_of(Text table, Text column) {
  static const std::map<Text, std::vector<Text>> tables{
      {"nation", {"nationkey", "name"}},
      {"supplier", {"suppkey", "name", "address", "nationkey"}},
      {"customer", {"custkey", "name", "address", "nationkey", "phone", "acctbal", "mktsegment"}},
      {"orders",
       {"orderkey", "custkey", "orderstatus", "totalprice", "orderdate", "orderpriority", "clerk",
        "shippriority", "comment"}},
      {"lineitem",
       {"orderkey", "partkey", "suppkey", "linenumber", "quantity", "extendedprice", "discount",
        "tax", "returnflag", "linestatus", "shipdate", "commitdate", "receiptdate", "shipinstruct",
        "shipmode"}}};
  const auto& columns = tables.at(table);
  const auto found = std::ranges::find(columns, column);
  if (found == columns.end()) throw std::logic_error("no column named " + std::string(column));
  return static_cast<std::size_t>(found - columns.begin());
}

Tables::Tables(const Files& files) {
  const auto load = [&]<class Row>(std::vector<Row>& rows, const char* table, auto... columns) {
    for (const Row& row : files.read<Row>(table, columns...)) rows.push_back(row);
  };
  load(nations, "nation", "nationkey", "name");
  load(suppliers, "supplier", "suppkey", "nationkey", "name");
  load(customers, "customer", "custkey", "name", "mktsegment");
  load(orders, "orders", "orderkey", "custkey", "shippriority", "totalprice", "orderdate",
       "orderstatus", "orderpriority", "comment");

  struct Fields {
    int orderkey, suppkey;
    Money quantity, price, discount, tax;
    Day shipped, due, received;
    Text flag, status, mode;
  };
  for (const Fields& l : files.read<Fields>(
           "lineitem", "orderkey", "suppkey", "quantity", "extendedprice", "discount", "tax",
           "shipdate", "commitdate", "receiptdate", "returnflag", "linestatus", "shipmode")) {
    lines.push_back({l.orderkey, l.suppkey, l.quantity, l.price, l.discount, l.tax, l.shipped,
                     l.due, l.received, l.flag.at(0), l.status.at(0), std::string(l.mode)});
  }
}

}  // namespace tpch
