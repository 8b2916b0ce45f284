// Query 13: how many customers have each number of orders.
#include "tables.hpp"

namespace tpch {
namespace distribution {

template <class Customers, class Orders>
Answer query(const Customers& customers, const Orders& orders) {
  using Customer = RowOf<Customers>;
  using Order = RowOf<Orders>;
  const auto ordinary = filtered(orders, [](const Order& o) {
    const Text comment = o.comment;
    return comment.find("requests", comment.find("special")) == Text::npos;
  });
  const auto counts = left_outer_join(
      keyed(customers, &Customer::custkey), count_by_key(keyed(ordinary, &Order::custkey)),
      [](const Customer& /*customer*/, const std::size_t* count) { return count ? *count : 0; });
  const auto sizes = count_by_key(keyed(counts, second));

  Answer answer;
  for (const auto& [count, size] : top_by(sizes, sizes.size(), members(second, first)))
    answer.add(count, size);
  return answer;
}

Answer from_files(const Files& files) {
  struct Customer {
    int custkey;
  };
  struct Order {
    int custkey;
    Text comment;
  };
  return query(files.read<Customer>("customer", "custkey"),
               files.read<Order>("orders", "custkey", "comment"));
}

Answer from_rows(const Tables& tables) { return query(tables.customers, tables.orders); }

}  // namespace distribution

const Query q13{13, distribution::from_files, distribution::from_rows};

}  // namespace tpch
