// The oracles are loops over each key's sorted rows. tests/check_windows compares with DuckDB.
#include <atomic>
#include <chrono>
#include <limits>
#include <map>
#include <mapside/mapside.hpp>
#include <memory>
#include <random>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace windows_test {

using namespace mapside;
using namespace std::chrono;
using std::optional;

struct Event {
  optional<int> time;
  std::string text;
  bool operator==(const Event&) const = default;
};
using Events = std::vector<std::pair<int, Event>>;

Events invent(unsigned seed, std::size_t count, unsigned keys) {
  std::mt19937 random(seed);
  Events events(count);
  for (auto& [key, event] : events) {
    key = random() % 3 == 0 ? 0 : static_cast<int>(random() % keys);
    if (random() % 20 != 0) event.time = static_cast<int>(random() % 400) - 200;
    event.text = static_cast<char>('a' + random() % 26);
  }
  return events;
}

std::map<int, std::vector<Event>> trails_of(const Events& events) {
  std::map<int, std::vector<Event>> trails;
  std::multimap<optional<int>, const std::pair<int, Event>*> sorted;
  for (const auto& record : events) sorted.emplace(record.second.time, &record);
  for (const auto& [time, record] : sorted) trails[record->first].push_back(record->second);
  return trails;
}

// Each key's values, in the order of the rows.
template <class Result>
auto by_key(const Result& result) {
  std::map<typename Result::key_type, std::vector<typename Result::mapped_type>> rows;
  for (const auto& [key, value] : result) rows[key].push_back(value);
  return rows;
}

// It notices any change of order.
const agg::Aggregate joined{[](const Event& event) { return event.text; },
                            [](std::string& text, const Event& event) { text += event.text; },
                            [](std::string& text, const std::string& later) { text += later; }};

const OnDisk small_limit{.memory_limit = 512 << 10, .threads = 2};

TEST_CASE("window functions give what a loop over each frame does", "[windows]") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  const std::size_t width = std::array{1U, 7U, 150U}[seed - 1];
  const int span = std::array{0, 90, 5}[seed - 1];
  const Events events = invent(seed, 1500, 90);
  using Text = optional<std::string>;
  std::map<int, std::vector<std::tuple<Event, Text, Text, std::string, std::string, std::string,
                                       std::size_t, std::size_t, std::size_t>>>
      expected;
  for (const auto& [key, trail] : trails_of(events)) {
    for (std::size_t at = 0, rank = 0, dense = 0; at < trail.size(); ++at) {
      const optional<int> time = trail[at].time;
      if (at == 0 || time != trail[at - 1].time) rank = at + 1, ++dense;
      std::string last, within, so_far;
      for (std::size_t i = 0; i < trail.size(); ++i) {
        if (i <= at) so_far += trail[i].text;
        if (i <= at && at - i < width) last += trail[i].text;
        if (time ? trail[i].time >= *time - span && trail[i].time <= time : !trail[i].time)
          within += trail[i].text;
      }
      const auto text_at = [&, &all = trail](std::size_t i) {
        return i < all.size() ? Text(all[i].text) : Text();
      };
      expected[key].emplace_back(trail[at], text_at(at - width), text_at(at + width), last, within,
                                 so_far, at + 1, rank, dense);
    }
  }
  const auto windows = [&](const auto& place) {
    return by_key(window_by_key(events, &Event::time, win::lag(width, &Event::text),
                                win::lead(width, &Event::text), win::last(width, joined),
                                win::within(span, joined), win::so_far(joined), win::row_number(),
                                win::rank(), win::dense_rank(), HashPartitioner(3), place));
  };
  const ShrunkEngine engine;
  CHECK((windows(InMemory{.threads = 3}) == expected));
  CHECK((windows(small_limit) == expected));
}

TEST_CASE("sessions end at each pause over the gap, and a null time is one by itself",
          "[windows]") {
  const int gap = GENERATE(0, 2, 40);
  const Events events = invent(4, 1500, 60);
  std::map<int, std::vector<std::string>> expected;
  for (const auto& [key, trail] : trails_of(events)) {
    for (std::size_t at = 0; at < trail.size(); ++at) {
      if (at == 0 || !trail[at - 1].time || *trail[at].time - *trail[at - 1].time > gap)
        expected[key].emplace_back();
      expected[key].back() += trail[at].text;
    }
  }
  const ShrunkEngine engine;
  CHECK((by_key(sessions_by_key(events, &Event::time, gap, joined, {.threads = 3})) == expected));
  CHECK((by_key(sessions_by_key(events, &Event::time, gap, agg::sum(&Event::text), small_limit)) ==
         expected));
  auto pusher = sessions_by_key(pushed<int, Event>, &Event::time, gap, joined);
  for (const auto& [key, event] : events) pusher.push(key, event);
  CHECK((by_key(pusher.finish()) == expected));
}

TEST_CASE("asof_join gives each left record the last of the latest right ones", "[windows]") {
  const Events left = invent(5, 1200, 70);
  const Events right = invent(6, 700, 50);
  std::map<int, std::vector<std::string>> expected;
  for (const auto& [key, event] : left) {
    const Event* best = nullptr;
    for (const auto& [other_key, other] : right) {
      if (other_key == key && other.time && other.time <= event.time &&
          (best == nullptr || other.time >= best->time))
        best = &other;
    }
    expected[key].push_back(event.text +
                            (best == nullptr ? "-" : best->text + std::to_string(*best->time)));
  }
  const auto row = [](const Event& mine, const Event* latest) {
    return mine.text + (latest == nullptr ? "-" : latest->text + std::to_string(*latest->time));
  };
  const auto wider = [](const Event& event) { return optional<std::int64_t>(event.time); };
  const ShrunkEngine engine;
  CHECK((by_key(asof_join(left, right, &Event::time, wider, row, {.threads = 3})) == expected));
  CHECK((by_key(asof_join(left, right, &Event::time, &Event::time, row, small_limit)) == expected));

  const std::vector<std::pair<optional<int>, int>> nulls{{{}, 1}};
  for (const NullKeys choice : {NullKeys::differ, NullKeys::match})
    CHECK(asof_join(nulls, nulls, std::identity(), std::identity(), choice)
              .at(std::nullopt)
              .second.has_value() == (choice == NullKeys::match));
}

TEST_CASE("a large key is sorted and searched by all workers, however its times cluster",
          "[windows]") {
  using Record = std::pair<int, std::pair<std::uint64_t, std::size_t>>;
  const unsigned most_shift = GENERATE(0U, 54U, 63U);
  std::mt19937_64 random(most_shift);
  std::vector<Record> records(5000);
  std::multimap<std::uint64_t, std::size_t> by_time;
  for (std::size_t i = 0; i < records.size(); ++i) {
    records[i].second = {random() >> (most_shift == 54 ? 54 : random() % (most_shift + 1)), i};
    by_time.insert(records[i].second);
  }
  const auto time_of = &Record::second_type::first;
  const ShrunkEngine engine;
  const auto sessions =
      sessions_by_key(records, time_of, UINT64_MAX, agg::collect(), {.threads = 3});
  CHECK(engine.took(ShrunkEngine::Path::shared_sort));
  CHECK(sessions.at(0) == std::vector<Record::second_type>(by_time.begin(), by_time.end()));

  for (const std::uint64_t offset : {std::uint64_t{0}, std::uint64_t{700}, UINT64_MAX}) {
    const auto shifted = [&](const auto& value) { return value.first + offset; };
    const auto rows = asof_join(records, records, shifted, time_of, {.threads = 3});
    REQUIRE(rows.size() == records.size());
    for (const auto& [key, both] : rows) {
      const auto later = by_time.upper_bound(shifted(both.first));
      REQUIRE(both.second.has_value() == (later != by_time.begin()));
      if (both.second) REQUIRE(both.second->second == std::prev(later)->second);
    }
  }
}

TEST_CASE("NaN is the latest time, and equal times share a session", "[windows]") {
  struct Tick {
    double time;
    int id;
  };
  const double inf = std::numeric_limits<double>::infinity();
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector<std::pair<int, Tick>> ticks{
      {0, {nan, 0}}, {0, {inf, 1}}, {0, {2, 2}}, {0, {-nan, 3}}, {0, {inf, 4}}};
  CHECK(sessions_by_key(ticks, &Tick::time, 1e300, agg::collect(&Tick::id)).lookup(0) ==
        std::vector<std::vector<int>>{{2}, {1, 4}, {0, 3}});
  std::vector<int> latest;
  for (const auto& [key, both] : asof_join(ticks, ticks, &Tick::time, &Tick::time))
    latest.push_back(both.second.value().id);
  CHECK(latest == std::vector{3, 4, 2, 3, 4});
}

template <class Rank>
std::vector<std::size_t> counts_within(const std::vector<Rank>& ranks, auto span) {
  std::vector<std::size_t> counts;
  for (const auto& [key, row] : window_by_key(keyed(ranks, [](const Rank&) { return 0; }),
                                              std::identity(), win::within(span, agg::count())))
    counts.push_back(std::get<1>(row));
  return counts;
}

TEST_CASE("spans are exact in any unit, and to the ends of a type", "[windows]") {
  using Counts = std::vector<std::size_t>;
  const std::vector<std::int64_t> ends{INT64_MAX, INT64_MIN, -1, 0};
  CHECK(counts_within(ends, INT64_MAX) == Counts{1, 2, 2, 2});
  CHECK(counts_within(ends, UINT64_MAX) == Counts{1, 2, 3, 4});
  CHECK(counts_within(ends, 1.9) == Counts{1, 1, 2, 1});
  CHECK(counts_within<std::uint8_t>({0, 255, 3}, 1000) == Counts{1, 2, 3});
  CHECK(counts_within<double>({NAN, -INFINITY, 0.0, -0.0, 0.5, INFINITY, -NAN, -0.5}, 0.5) ==
        Counts{1, 1, 3, 3, 3, 1, 2, 2});
  CHECK(counts_within<Decimal<2>>({{.units = 0}, {.units = 100}, {.units = 101}}, 1) ==
        Counts{1, 2, 2});
  using Nanos = sys_time<nanoseconds>;
  CHECK(counts_within<Nanos>({Nanos::min(), Nanos::max()}, years(600)) == Counts{1, 2});
  CHECK(counts_within<Nanos>({Nanos::min(), Nanos::max()}, years(500)) == Counts{1, 1});
  CHECK(counts_within<year_month_day>({1900y / 2 / 28, 1900y / 3 / 1, 2024y / 2 / 28, 2024y / 3 / 1,
                                       2024y / 12 / 31, 2025y / 1 / 1},
                                      47h) == Counts{1, 2, 1, 1, 1, 2});
  CHECK(counts_within<year_month>({2023y / 12, 2024y / 2, 2024y / 3}, months(2)) ==
        Counts{1, 2, 2});
  CHECK_THROWS_AS(win::within(-1s, agg::count()), std::invalid_argument);
  CHECK_THROWS_AS(win::within(NAN, agg::count()), std::invalid_argument);
  CHECK_THROWS_AS(win::last(0, agg::count()), std::invalid_argument);
  CHECK_THROWS_AS(win::lag(-1), std::invalid_argument);
  CHECK_THROWS_AS(sessions_by_key(Events(), &Event::time, -1, agg::count()), std::invalid_argument);
}

TEST_CASE("a window takes any rank with an order, and values that only move", "[windows]") {
  const auto ranks = [](auto rank_of) {
    std::vector<std::pair<int, std::unique_ptr<int>>> records;
    for (const int number : {5, 30, 5, 4}) records.emplace_back(0, std::make_unique<int>(number));
    std::string text;
    for (const auto& [key, row] :
         window_by_key(std::move(records), rank_of, win::rank(),
                       win::lag(1, [](const auto& box) { return *box; }), {.threads = 1}))
      text += std::to_string(std::get<1>(row)) + ':' + std::to_string(*std::get<0>(row)) + '<' +
              std::to_string(std::get<2>(row).value_or(0)) + ' ';
    return text;
  };
  CHECK(ranks(reversed([](const std::unique_ptr<int>& box) { return *box; })) ==
        "1:30<0 2:5<30 2:5<5 4:4<5 ");
  CHECK(ranks([](const std::unique_ptr<int>& box) { return std::to_string(*box); }) ==
        "1:30<0 2:4<30 3:5<4 3:5<5 ");
}

TEST_CASE("a sliding window merges a few times a row, and subtracts nothing", "[windows]") {
  std::vector<std::pair<int, double>> records(5000, {0, 1});
  records[10].second = 1e300;
  std::atomic<std::size_t> merges = 0;
  const auto add = [&](std::vector<double>& sum, const auto& more) {
    ++merges;
    sum[0] += std::vector<double>{more}[0];
  };
  const agg::Aggregate counted{[](double value) { return std::vector{value}; }, add, add};
  const auto rows = window_by_key(
      records, [](double) { return 0; }, win::last(1000, counted), win::last(3, agg::sum()));
  CHECK(merges <= 4 * records.size());
  CHECK(std::get<1>(rows.begin()[4999].second)[0] == 1000);
  CHECK(std::get<2>(rows.begin()[13].second) == 3);
}

TEST_CASE("under a limit, a key whose values do not fit is an error", "[windows]") {
  const std::vector<std::pair<int, int>> records(100000);
  const OnDisk place{.memory_limit = 4 << 20};
  CHECK(error_of<std::length_error>([&] {
          return window_by_key(records, std::identity(), win::rank(), place);
        }) == Mentioning{"quarter of the memory limit"});
  CHECK_THROWS_AS(asof_join(records, records, std::identity(), std::identity(), place),
                  std::length_error);
}

}  // namespace windows_test
