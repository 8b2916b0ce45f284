// Aggregates beside the same combiners written by hand, and whole records beside projected ones.
#include <cmath>
#include <mapside/mapside.hpp>

#include "../support/data.hpp"
#include "../support/harness.hpp"

namespace {

namespace agg = mapside::agg;

struct Summary {
  std::uint64_t count;
  std::uint64_t sum;
  std::uint64_t least;
  std::uint64_t most;
};

std::uint64_t fingerprint(const Summary& summary) {
  return ::fingerprint(std::tuple(summary.count, summary.sum, summary.least, summary.most));
}

auto by_hand(const Records<std::uint64_t>& records) {
  const auto create = [](std::uint64_t value) { return Summary{1, value, value, value}; };
  const auto merge = [](Summary& a, const Summary& b) {
    a = {a.count + b.count, a.sum + b.sum, std::min(a.least, b.least), std::max(a.most, b.most)};
  };
  return mapside::combine_by_key(
      records, create,
      [=](Summary& summary, std::uint64_t value) { merge(summary, create(value)); }, merge,
      {.threads = 2});
}

// Floating-point answers and estimates differ between contenders, so only their rows are counted.
template <class Build>
auto inexact(Build build) {
  return [build](const auto& data) {
    Measurement measurement = measure([&] { return build(data); });
    measurement.digest.sum = 0;
    return measurement;
  };
}

template <class A>
auto with(A aggregate) {
  return [aggregate](const auto& records) {
    return mapside::aggregate_by_key(records, aggregate, {.threads = 2});
  };
}

struct Point {
  double x;
  double y;
};

auto points_of(std::size_t count, std::uint64_t keys) {
  return [=] {
    Random random(1);
    std::normal_distribution<double> normal(100, 30);
    std::vector<std::pair<std::uint64_t, Point>> points(count);
    for (auto& [key, point] : points) {
      key = random_word(random() % keys);
      point = {normal(random), std::floor(normal(random) / 10)};
    }
    return points;
  };
}

void add_point_races(std::vector<Race>& races, std::size_t count, std::uint64_t keys) {
  const auto race = [&](const std::string& name) {
    return Workload(races, name + " " + std::to_string(keys), count, points_of(count, keys));
  };
  const auto x = &Point::x;
  const auto y = &Point::y;

  race("sum of doubles")
      .add_measured("by hand", inexact([](const auto& points) {
                      const auto value = [](const auto& point) { return point.second.x; };
                      const auto key = &std::pair<std::uint64_t, Point>::first;
                      return mapside::reduce_by_key(mapside::keyed(points, key, value),
                                                    std::plus<>{}, {.threads = 2});
                    }))
      .add_measured("agg::sum", inexact(with(agg::sum(x))))
      .add_measured("agg::exact_sum", inexact(with(agg::exact_sum(x))));

  const auto is_high = [](const Point& point) { return point.y > 9; };
  race("where")
      .add("by hand", with(agg::Aggregate{
                          [=](const Point& point) { return std::size_t{is_high(point)}; },
                          [=](std::size_t& high, const Point& point) { high += is_high(point); },
                          std::plus<>{}}))
      .add("agg::where", with(agg::where(is_high, agg::count())));

  const auto keep_lower = [](Point& kept, const Point& point) {
    if (point.x < kept.x) kept = point;
  };
  race("min_by")
      .add("by hand", with(agg::Aggregate{std::identity{}, keep_lower, keep_lower,
                                          [](const Point& point) { return point.y; }}))
      .add("agg::min_by", with(agg::min_by(x, y)));

  // The stable update of Welford, and of Chan, Golub and LeVeque.
  struct Moments {
    double n, x, y, xx = 0, yy = 0, xy = 0;
  };
  const auto one = [](const Point& point) { return Moments{1, point.x, point.y}; };
  const auto merge = [](Moments& a, const Moments& b) {
    const double dx = b.x - a.x;
    const double dy = b.y - a.y;
    const double share = b.n / (a.n + b.n);
    const double weight = a.n * share;
    a = {a.n + b.n,
         a.x + dx * share,
         a.y + dy * share,
         a.xx + b.xx + dx * dx * weight,
         a.yy + b.yy + dy * dy * weight,
         a.xy + b.xy + dx * dy * weight};
  };
  race("correlation")
      .add_measured("by hand",
                    inexact(with(agg::Aggregate{
                        one, [=](Moments& a, const Point& point) { merge(a, one(point)); }, merge,
                        [](const Moments& m) { return m.xy / std::sqrt(m.xx * m.yy); }})))
      .add_measured("agg::correlation", inexact(with(agg::correlation(x, y))));

  using Doubles = std::vector<double>;
  const auto append = [](auto& list, const auto& later) {
    list.insert(list.end(), later.begin(), later.end());
  };
  race("collect")
      .add("by hand",
           with(agg::Aggregate{[](const Point& point) { return Doubles{point.x}; },
                               [](Doubles& list, const Point& point) { list.push_back(point.x); },
                               append}))
      .add("agg::collect", with(agg::collect(x)));

  using Points = std::vector<Point>;
  const auto ys_by_x = [](Points points) {
    std::ranges::stable_sort(points, {}, &Point::x);
    Doubles ys(points.size());
    std::ranges::transform(points, ys.begin(), &Point::y);
    return ys;
  };
  race("sorted_by")
      .add("by hand",
           with(agg::Aggregate{[](const Point& point) { return Points{point}; },
                               [](Points& list, const Point& point) { list.push_back(point); },
                               append, ys_by_x}))
      .add("agg::sorted_by", with(agg::sorted_by(x, y)));

  // By hand, any value wins a tie.
  using Counts = mapside::AppendOnlyMap<double, std::size_t>;
  const auto add_counts = [](Counts& counts, const Counts& later) {
    for (const auto& [value, times] : later) counts[value] += times;
  };
  const auto commonest = [](const Counts& counts) {
    return std::ranges::max_element(counts, {}, &Counts::value_type::second)->first;
  };
  race("mode")
      .add_measured(
          "by hand",
          inexact(with(agg::Aggregate{[](const Point& point) { return Counts{{point.y, 1}}; },
                                      [](Counts& counts, const Point& point) { ++counts[point.y]; },
                                      add_counts, commonest})))
      .add_measured("agg::mode", inexact(with(agg::mode(y))));

  race("median")
      .add_measured("agg::median", inexact(with(agg::median(x))))
      .add_measured("agg::approx_quantile", inexact(with(agg::approx_quantile(0.5, x))));

  race("distinct count")
      .add_measured("agg::distinct_count", inexact(with(agg::distinct_count(x))))
      .add_measured("agg::approx_distinct_count", inexact(with(agg::approx_distinct_count(x))));
}

struct Order {
  std::uint64_t customer;
  std::int64_t total;
  std::string item;
  std::string address;
};

void add_order_races(std::vector<Race>& races) {
  constexpr std::size_t count = 4000000;
  const auto make = [] {
    Random random(1);
    std::vector<Order> orders;
    orders.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      orders.push_back({random_word(random() % 500000), static_cast<std::int64_t>(random() % 1000),
                        random_text(i), random_text(i + count)});
    }
    return orders;
  };
  const auto race = [&](const char* name, auto of_totals, auto of_orders) {
    Workload(races, name, count, make)
        .add("projected first",
             [=](const auto& orders) {
               return with(of_totals)(mapside::keyed(orders, &Order::customer, &Order::total));
             })
        .add("whole orders", [=](const auto& orders) {
          return with(of_orders)(mapside::keyed(orders, &Order::customer));
        });
  };
  const auto total = &Order::total;
  race("orders sum", agg::sum(), agg::sum(total));
  race("orders count sum min max", agg::all(agg::count(), agg::sum(), agg::min(), agg::max()),
       agg::all(agg::count(), agg::sum(total), agg::min(total), agg::max(total)));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the run, as it should.
int main(int argc, char** argv) {
  constexpr std::size_t count = 20000000;
  std::vector<Race> races;
  for (const std::uint64_t keys : {1000U, 100000U, 1000000U}) {
    Workload(races, "count sum min max " + std::to_string(keys), count,
             records_of(count, random_word, uniform(keys)))
        .add("by hand", by_hand)
        .add("agg::all", [](const auto& records) {
          return mapside::aggregate_by_key(
              records, agg::all(agg::count(), agg::sum(), agg::min(), agg::max()), {.threads = 2});
        });
  }
  for (const std::uint64_t keys : {1000U, 100000U}) add_point_races(races, count / 2, keys);
  add_order_races(races);
  return run_races(argc, argv, races, 3);
}
