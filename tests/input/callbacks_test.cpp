// The forms of callbacks, awkward types, and what happens when anything throws.
#include <mapside/by_key.hpp>
#include <optional>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

struct Counted {
  static inline std::atomic<int> copies{0};

  explicit Counted(std::string initial) : text(std::move(initial)) {}
  Counted(const Counted& other) : text(other.text) { ++copies; }
  Counted(Counted&&) noexcept = default;
  Counted& operator=(const Counted& other) { return *this = Counted(other); }
  // Loses its text on self-move, as standard containers may.
  Counted& operator=(Counted&& other) noexcept {
    text.clear();
    text.swap(other.text);
    return *this;
  }
  ~Counted() = default;

  std::string text;
};

using FragileItem = Fragile<false>;
using FragileRecords = std::vector<std::pair<std::optional<FragileItem>, FragileItem>>;

// Returns how many runs failed. Every failure must be the injected one, and leak nothing.
long run_with_faults(const FragileRecords& records, bool combine, bool allocations, long stride,
                     const mapside::InMemory& place) {
  using Group = mapside::CompactBuffer<FragileItem>;
  const long alive = FragileItem::alive;
  for (long event = 0, faults = 0;; event += 1 + event / stride, ++faults) {
    const long allocated = live_allocations();
    std::size_t values = 0;
    Fuse::on_allocations = allocations;
    Fuse::arm(event);
    try {
      const auto groups = mapside::combine_by_key(
          records, [](const FragileItem& value) { return Group{value}; },
          [](Group& group, FragileItem value) { group.push_back(std::move(value)); },
          [](Group& group, Group later) { group.append(std::move(later)); }, combine, place);
      for (const auto& row : groups) values += row.second.size();
    } catch (const InjectedFault&) {
      values = 0;
    } catch (const std::bad_alloc&) {
      values = allocations ? 0 : 1;
    }
    Fuse::disarm();
    Fuse::on_allocations = false;
    const long leaked = live_allocations() - allocated;
    REQUIRE(leaked == 0);
    REQUIRE(FragileItem::alive == alive);
    if (values != 0) {
      REQUIRE(values == records.size());
      return faults;
    }
  }
}

FragileRecords make_fragile(int count, int keys) {
  FragileRecords records;
  records.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i)
    records.emplace_back(i % 7 == 3 ? std::nullopt : std::optional(FragileItem(i % keys)),
                         FragileItem(i));
  return records;
}

}  // namespace

TEST_CASE("no form of merge copies the combiner or moves it onto itself", "[callbacks]") {
  std::vector<std::pair<int, Counted>> records;
  records.reserve(26);
  for (int i = 0; i < 26; ++i)
    records.emplace_back(i % 2, Counted(std::string(1, static_cast<char>('a' + i))));
  const auto by_value = [](Counted sum, const Counted& value) {
    sum.text += value.text;
    return sum;
  };
  const auto by_reference = [](Counted&& sum, Counted& value) -> Counted&& {
    sum.text += std::exchange(value.text, "");
    return std::move(sum);
  };
  Counted::copies = 0;
  const auto moved = mapside::combine_by_key(std::move(records), std::identity{}, by_value,
                                             by_reference, {.slices = 3});
  CHECK(Counted::copies == 0);
  CHECK(moved.lookup(0).at(0).text == "acegikmoqsuwy");

  // A callback that wants a mutable value gets a copy of an input that is not the engine's to
  // change.
  std::vector<std::pair<int, Counted>> kept{{1, Counted("x")}, {1, Counted("y")}};
  CHECK(mapside::reduce_by_key(kept, by_reference).begin()->second.text == "xy");
  CHECK(kept[1].second.text == "y");
}

TEST_CASE("keys, values, combiners and callbacks may be move-only and over-aligned",
          "[callbacks]") {
  const int count = GENERATE(20, 40000);
  std::vector<std::pair<Stubborn, Stubborn>> records;
  records.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) records.emplace_back(Stubborn(i % (count / 2)), Stubborn(i));
  auto add = [factor = std::make_unique<int>(3)](Stubborn& sum, Stubborn value) {
    sum.number() += *factor * value.number();
  };
  auto sums = mapside::reduce_by_key(std::move(records), std::move(add), {.threads = 2});
  const auto rows = std::move(sums).to<std::vector>();
  CHECK(rows.size() == static_cast<std::size_t>(count / 2));
  CHECK(std::ranges::all_of(rows, [&](const auto& row) {
    return row.second.number() == 4 * row.first.number() + 3 * (count / 2);
  }));
}

TEST_CASE("bool values group, and named types widen the input", "[callbacks]") {
  const std::vector<std::pair<int, bool>> flags{{1, true}, {2, false}, {1, false}, {1, true}};
  CHECK(mapside::group_by_key(flags).lookup(1).at(0) == mapside::CompactBuffer{true, false, true});
  const auto counts = mapside::combine_by_key<std::int64_t, int, std::int64_t>(
      flags, [](int value) { return value; }, std::plus<>{}, std::plus<>{},
      mapside::HashPartitioner{2}, {});
  CHECK(as_map(counts) == std::map<std::int64_t, std::int64_t>{{1, 2}, {2, 0}});
}

TEST_CASE("a throw at any step reaches the caller and leaks nothing", "[callbacks]") {
  const bool combine = GENERATE(true, false);
  const bool allocations = GENERATE(true, false);
  CHECK(run_with_faults(make_fragile(40, 25), combine, allocations, 100000, {}) > 100);
  CHECK(run_with_faults(make_fragile(40, 25), combine, allocations, 100000, {.slices = 3}) > 100);
}

TEST_CASE("a throw on a worker thread reaches the caller and leaks nothing", "[callbacks]") {
  const bool combine = GENERATE(true, false);
  CHECK(run_with_faults(make_fragile(50000, 30000), combine, true, 3, {.threads = 3}) > 30);
}
