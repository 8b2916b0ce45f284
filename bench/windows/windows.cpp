// Writes the events, or answers questions in order about them, for compare.py.
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <numeric>
#include <random>

#include "../../examples/support/program.hpp"
#include "../support/answers.hpp"

namespace {

using namespace mapside;

struct Event {
  std::int64_t time;
  double amount;
};
using Events = std::vector<std::pair<std::int64_t, Event>>;

// Times are in no order, and no two are equal. With `hot`, nine in ten events have one key.
Events generate(std::uint64_t rows, std::uint64_t keys, bool hot) {
  std::mt19937_64 random(1);
  Events events(rows);
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto key =
        static_cast<std::int64_t>(hot && random() % 10 != 0 ? 0 : random() % keys * 7919);
    events[i] = {key,
                 {static_cast<std::int64_t>(3 * i + random() % 3),
                  static_cast<double>(random() % 100000) / 100}};
    std::swap(events[i], events[random() % (i + 1)]);
  }
  return events;
}

// The answer is the sum of each column of numbers that columns_of(value) gives.
Answer sums_of(const auto& rows, const auto& columns_of) {
  const auto add = [](auto& sums, const auto& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus<>());
  };
  const auto all = keyed(
      rows, [](const auto& /*row*/) { return 0; },
      [&](const auto& row) { return columns_of(row.second); });
  Answer answer;
  std::apply([&](auto... sums) { answer.add(sums...); }, reduce_by_key(all, add).at(0));
  return answer;
}

double real(std::size_t count) { return static_cast<double>(count); }

Answer answer(const std::string& question, const Events& events, std::int64_t span) {
  if (question == "Rolling") {
    const auto rows =
        window_by_key(events, &Event::time, win::lag(1, &Event::amount),
                      win::last(5, agg::mean(&Event::amount)), win::within(span, agg::count()));
    return sums_of(rows, [](const auto& row) {
      return std::array{std::get<1>(row).value_or(0), std::get<2>(row), real(std::get<3>(row))};
    });
  }
  if (question == "Rank") {
    const auto rows = window_by_key(events, reversed(&Event::amount), win::rank());
    return sums_of(rows, [](const auto& row) { return std::array{real(std::get<1>(row))}; });
  }
  if (question == "Sessions") {
    const auto rows = sessions_by_key(events, &Event::time, span / 4,
                                      agg::all(agg::count(), agg::max(&Event::amount)));
    return sums_of(rows, [](const auto& row) {
      return std::array{real(std::get<0>(row) * std::get<0>(row)), std::get<1>(row)};
    });
  }
  if (question == "As-of join") {
    const auto change = [](const Event& event, const Event* latest) {
      return latest == nullptr ? 0 : event.amount * latest->amount;
    };
    const auto rows = asof_join(events, std::span(events).first(events.size() / 5), &Event::time,
                                &Event::time, change);
    return sums_of(rows, [](double product) { return std::array{product}; });
  }
  if (question == "One quantile")
    return sums_of(aggregate_by_key(events, agg::quantile(0.5, &Event::amount)),
                   [](double median) { return std::array{median}; });
  if (question == "Four quantiles")
    return sums_of(
        aggregate_by_key(events, agg::quantiles({0.25, 0.5, 0.75, 0.99}, &Event::amount)),
        std::identity());
  if (question == "Sorting") {
    const auto time_of = [](const auto& record) { return record.second.time; };
    return sums_of(sort_by_key(keyed(events, time_of)),
                   [](const auto& record) { return std::array{record.second.amount}; });
  }
  throw std::invalid_argument("there is no question '" + question + "'");
}

void run(const Arguments& given) {
  if (given.size() < 6 || (given[4] != "write" && given[4] != "once" && given[4] != "time"))
    throw std::invalid_argument(
        "usage: bench_windows ROWS KEYS hot|even SPAN (write PATH | once|time QUESTION...)");
  const Events events = generate(parse_count(given[0]), parse_count(given[1]), given[2] == "hot");
  if (given[4] == "write") return to_csv(events, {"key", "time", "amount"}, given[5]);
  const auto span = static_cast<std::int64_t>(parse_count(given[3]));
  for (const std::string& name : Arguments(given.begin() + 5, given.end()))
    report(name, given[4] == "once", [&] { return answer(name, events, span); });
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
