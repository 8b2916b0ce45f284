#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mapside/aggregates.hpp>
#include <mapside/on_disk.hpp>
#include <memory>
#include <optional>
#include <random>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace aggregate_inputs {

namespace agg = mapside::agg;

std::atomic<int> order_copies = 0;

// Copies are counted, and the pointer keeps it from ever reaching the disk.
struct CountsCopies {
  CountsCopies() = default;
  CountsCopies(const CountsCopies& /*other*/) { ++order_copies; }
  CountsCopies(CountsCopies&&) = default;
  const void* pointer = nullptr;
};

struct Purchase {
  int customer;
  int total;
  std::optional<int> rating;
  std::string note;
  CountsCopies counter = {};
};

struct Report {
  std::size_t large;
  std::optional<std::int64_t> large_total;
  std::optional<std::string> best_rated;
  std::string cheapest;
  std::vector<std::string> by_total;

  friend bool operator==(const Report&, const Report&) = default;
};

bool is_large(const Purchase& order) { return order.total >= 8; }
std::string_view note_tail(const Purchase& order) { return std::string_view(order.note).substr(4); }

auto report() {
  return agg::into<Report>(
      agg::where(is_large, agg::count()), agg::where(is_large, agg::sum(&Purchase::total)),
      agg::max_by(&Purchase::rating, &Purchase::note), agg::min_by(&Purchase::total, note_tail),
      agg::sorted_by(&Purchase::total, note_tail));
}

// Most keys are rare, so that the engine stops combining and shuffles the items.
Purchase order_number(int i) {
  const unsigned seed = static_cast<unsigned>(i) * 2654435761U;
  std::minstd_rand random(seed);
  const auto draw = [&](unsigned range) { return static_cast<int>(random() % range); };
  return {draw(i % 5 == 0 ? 50 : 40000), draw(10),
          i % 3 == 0 ? std::optional(draw(5)) : std::nullopt,
          "the note of order number " + std::to_string(i)};
}

constexpr int order_count = 20000;

std::map<int, Report> reports_by_loops() {
  std::map<int, std::multimap<int, std::string>> notes;
  std::map<int, int> best_rating;
  std::map<int, Report> reports;
  for (int i = 0; i < order_count; ++i) {
    const Purchase order = order_number(i);
    Report& expected = reports[order.customer];
    if (order.total >= 8) {
      ++expected.large;
      expected.large_total = expected.large_total.value_or(0) + order.total;
    }
    if (order.rating && (!expected.best_rated || *order.rating > best_rating[order.customer])) {
      best_rating[order.customer] = *order.rating;
      expected.best_rated = order.note;
    }
    notes[order.customer].emplace(order.total, order.note.substr(4));
  }
  for (auto& [customer, expected] : reports) {
    for (const auto& entry : notes[customer]) expected.by_total.push_back(entry.second);
    expected.cheapest = expected.by_total.front();
  }
  return reports;
}

TEST_CASE("only what the projections return is shuffled, from every input", "[aggregates]") {
  static const std::map<int, Report> expected = reports_by_loops();
  const auto agrees = [](auto&& result) {
    std::map<int, Report> rows;
    for (const auto& [customer, answer] : result) rows.emplace(customer, answer);
    return rows == expected;
  };
  const auto numbers = std::views::iota(0, order_count);
  std::vector<Purchase> orders;
  for (const int i : numbers) orders.push_back(order_number(i));
  order_copies = 0;

  SECTION("values that vanish as soon as they are projected") {
    const auto customer_of = [](int i) { return order_number(i).customer; };
    CHECK(agrees(mapside::aggregate_by_key(mapside::keyed(numbers, customer_of, order_number),
                                           report(), {.threads = 2, .slices = 3})));
  }
  SECTION("emitted records, on disk") {
    const ScratchDirectory scratch;
    const auto emitted = mapside::emit_from<int, Purchase>(numbers, [](int i, auto& emit) {
      const Purchase order = order_number(i);
      emit(order.customer, order);
    });
    auto result = mapside::aggregate_by_key(
        emitted, report(), mapside::OnDisk{.memory_limit = 1 << 20, .directory = scratch.path()});
    CHECK(result.stats().spilled_bytes != 0);
    CHECK(agrees(result));
  }
  SECTION("pushed records") {
    auto pusher = mapside::aggregate_by_key(mapside::pushed<int, Purchase>, report());
    for (const Purchase& order : orders) pusher.push(order.customer, order);
    CHECK(agrees(pusher.finish()));
  }
  SECTION("an earlier result, which stays where it lies") {
    const auto placed = mapside::partition_by(
        mapside::keyed(std::move(orders), &Purchase::customer), mapside::HashPartitioner{3});
    order_copies = 0;
    const auto result = mapside::aggregate_by_key(placed, report());
    CHECK(result.stats().shuffled_records == 0);
    CHECK(agrees(result));
  }
  CHECK(order_copies == 0);
}

TEST_CASE("parts share a projection only if it is the same", "[aggregates]") {
  const std::vector<std::pair<int, Purchase>> orders{{0, {1, 20, {}, ""}}, {0, {2, 30, {}, ""}}};
  const auto answer = [&](int Purchase::* summed) {
    const auto aggregate = agg::all(agg::count(), agg::max(&Purchase::total), agg::sum(summed));
    return mapside::aggregate_by_key(orders, aggregate).begin()->second;
  };
  order_copies = 0;
  CHECK(answer(&Purchase::total) == std::tuple(2U, 30, 50));
  CHECK(answer(&Purchase::customer) == std::tuple(2U, 30, 3));
  CHECK(order_copies == 0);
}

TEST_CASE("a projection that throws ends the pushing", "[aggregates]") {
  auto pusher = mapside::aggregate_by_key(mapside::pushed<int, Purchase>, report());
  pusher.push(1, order_number(1));
  CHECK_THROWS_AS(pusher.push(1, Purchase{1, 5, {}, "no"}), std::out_of_range);
  CHECK(error_of<std::logic_error>([&] { return pusher.finish(); }) == Mentioning{"exception"});
}

TEST_CASE("aggregates move values that cannot be copied", "[aggregates]") {
  using Pointer = std::unique_ptr<int>;
  const auto number = [](const Pointer& pointer) { return *pointer; };
  const auto aggregate = agg::all(agg::sum(number), agg::sorted_by(number));
  auto state = aggregate.create(std::make_unique<int>(7));
  aggregate.merge_value(state, std::make_unique<int>(3));
  const auto [sum, sorted] = aggregate.finish(std::move(state));
  CHECK((sum == 10 && *sorted.at(0) == 3 && *sorted.at(1) == 7));
}

}  // namespace aggregate_inputs
