// Query 1: a summary of prices.
#include "tables.hpp"

namespace tpch {
namespace pricing {

template <class Lines>
Answer query(const Lines& lines) {
  using Line = RowOf<Lines>;
  const auto shipped =
      filtered(lines, [](const Line& l) { return l.shipdate <= Day(1998y / 9 / 2); });
  const auto net = [](const Line& l) { return l.extendedprice * (one - l.discount); };
  const auto charge = [=](const Line& l) { return net(l) * (one + l.tax); };
  const auto summary = aggregate_by_key(
      keyed(shipped, members(&Line::returnflag, &Line::linestatus)),
      agg::all(agg::sum(&Line::quantity), agg::sum(&Line::extendedprice), agg::sum(net),
               agg::sum(charge), agg::mean(&Line::quantity), agg::mean(&Line::extendedprice),
               agg::mean(&Line::discount), agg::count()));

  Answer answer;
  for (const auto& [key, sums] : summary.template to<std::map>())
    std::apply([&](const auto&... cells) { answer.add(cells...); }, std::tuple_cat(key, sums));
  return answer;
}

Answer from_files(const Files& files) {
  struct Line {
    Text returnflag, linestatus;
    Money quantity, extendedprice, discount, tax;
    Day shipdate;
  };
  return query(files.read<Line>("lineitem", "returnflag", "linestatus", "quantity", "extendedprice",
                                "discount", "tax", "shipdate"));
}

Answer from_rows(const Tables& tables) { return query(tables.lines); }

}  // namespace pricing

const Query q1{1, pricing::from_files, pricing::from_rows};

}  // namespace tpch
