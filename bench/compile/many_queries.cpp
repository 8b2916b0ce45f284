// Ten joins and fifteen aggregations, each on structs of its own.

#include <cstddef>
#include <mapside/mapside.hpp>
#include <string>
#include <utility>
#include <vector>

template <int N>
struct Order {
  long customer;
  std::string status;
  double total;
};

template <int N>
struct Customer {
  long id;
  int nation;
};

template <int N>
std::size_t joined(const std::vector<Order<N>>& orders, const std::vector<Customer<N>>& customers) {
  return mapside::join(mapside::keyed(orders, &Order<N>::customer),
                       mapside::keyed(customers, &Customer<N>::id))
      .size();
}

template <int N>
std::size_t aggregated(const std::vector<Order<N>>& orders) {
  namespace agg = mapside::agg;
  if constexpr (N % 3 == 0) {
    return mapside::aggregate_by_key(mapside::keyed(orders, &Order<N>::status),
                                     agg::all(agg::count(), agg::mean(&Order<N>::total)))
        .size();
  } else if constexpr (N % 3 == 1) {
    return mapside::aggregate_by_key(mapside::keyed(orders, &Order<N>::customer),
                                     agg::sum(&Order<N>::total))
        .size();
  } else {
    return mapside::aggregate_by_key(mapside::keyed(orders, &Order<N>::customer),
                                     agg::max([](const Order<N>& order) { return order.total; }))
        .size();
  }
}

template <int... N>
constexpr auto joins(std::integer_sequence<int, N...> /*numbers*/) {
  return std::tuple(&joined<N>...);
}

template <int... N>
constexpr auto aggregations(std::integer_sequence<int, N...> /*numbers*/) {
  return std::tuple(&aggregated<N>...);
}

auto all_queries() {
  return std::tuple_cat(joins(std::make_integer_sequence<int, 10>{}),
                        aggregations(std::make_integer_sequence<int, 15>{}));
}
