#include <atomic>
#include <map>
#include <mapside/mapside.hpp>
#include <set>
#include <thread>

#include "saved_support.hpp"

namespace saved_tests {

struct Ticket {
  explicit Ticket(int serial) : number(std::make_unique<int>(serial)) {}
  std::unique_ptr<int> number;
};

}  // namespace saved_tests

template <>
struct mapside::Serializer<saved_tests::Ticket> {
  using Ticket = saved_tests::Ticket;
  static void write(Writer& out, const Ticket& ticket) { out.write(*ticket.number); }
  static Ticket read(Reader& in) { return Ticket(in.read<int>()); }
};

namespace saved_tests {

using LoadedTotals = mapside::Loaded<std::string, std::int64_t>;
static_assert(std::ranges::forward_range<LoadedTotals> && std::ranges::sized_range<LoadedTotals>);

TEST_CASE("rows load in the order in which they were saved", "[saved]") {
  const ScratchDirectory scratch;
  const fs::path directory = scratch.path() / "made" / "on the way" / "";
  const Totals rows = totals_of("key", GENERATE(0, 1, 140000));
  mapside::save(rows, directory);
  const auto loaded = mapside::load<std::string, std::int64_t>(directory);
  CHECK(loaded.size() == rows.size());
  CHECK((rows_of(loaded) == rows));
  if (rows.size() < 2) return;

  const auto first = loaded.begin();
  const auto later = std::next(first, 9000);
  CHECK(first->first == "key0");
  CHECK(later->first == "key9000");
}

TEST_CASE("an operation reads loaded rows in order, on all its threads", "[saved]") {
  const ScratchDirectory scratch;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> rows;
  rows.reserve(140000);
  for (std::uint64_t i = 0; i < 140000; ++i) rows.emplace_back(i % 7, i);
  mapside::save(rows, scratch.path());
  const auto loaded = mapside::load<std::uint64_t, std::uint64_t>(scratch.path());
  const auto groups = mapside::group_by_key(loaded, mapside::InMemory{.threads = 3});
  REQUIRE(groups.size() == 7);
  for (const auto& [key, values] : groups) {
    std::uint64_t next = key;
    CHECK(values.size() == 20000);
    CHECK(std::ranges::all_of(values,
                              [&](auto value) { return value == std::exchange(next, next + 7); }));
  }

  // Over the directory that the rows came from.
  mapside::save(groups, scratch.path());
  const auto again =
      rows_of(mapside::load<std::uint64_t, std::vector<std::uint64_t>>(scratch.path()));
  CHECK(std::ranges::equal(again, groups, [](const auto& a, const auto& b) {
    return a.first == b.first && std::ranges::equal(a.second, b.second);
  }));
  CHECK((rows_of(loaded) == rows));
}

TEST_CASE("a group larger than memory is saved and loaded without being held", "[saved]") {
  const ScratchDirectory scratch;
  using Group = mapside::StreamedGroup<std::string>;
  const auto value_of = [](int i) { return std::string(1000, 'v') + std::to_string(i); };
  const auto values = std::views::iota(0, 6000) | std::views::transform(value_of);
  const auto records =
      values | std::views::transform([](std::string value) { return std::pair(1, value); });
  const mapside::OnDisk place{.memory_limit = 1 << 20, .directory = scratch.path()};
  mapside::save(mapside::group_by_key(records, place), scratch.path() / "first");
  mapside::save(mapside::load<int, Group>(scratch.path() / "first"), scratch.path() / "second");

  const auto rows = rows_of(mapside::load<int, Group>(scratch.path() / "second"));
  REQUIRE(rows.size() == 1);
  CHECK(mapside::detail::Scale::weigh(rows[0].second) < (2U << 20));
  CHECK(std::ranges::equal(rows[0].second, values));
}

TEST_CASE("bare items, move-only values and rows of no bytes are saved", "[saved]") {
  const ScratchDirectory scratch;
  mapside::save(std::set<std::string>{"a", "b"}, scratch.path());
  CHECK(rows_of(mapside::load<std::string>(scratch.path())) == std::vector<std::string>{"a", "b"});

  std::map<int, std::vector<Ticket>> tickets;
  tickets[1].emplace_back(7);
  mapside::save(tickets, scratch.path());
  CHECK(
      *rows_of(mapside::load<int, std::vector<Ticket>>(scratch.path())).at(0).second.at(0).number ==
      7);

  mapside::save(std::vector<std::tuple<>>(3), scratch.path());
  CHECK(rows_of(mapside::load<std::tuple<>>(scratch.path())).size() == 3);
}

TEST_CASE("a failed save leaves the old result and nothing else", "[saved]") {
  const ScratchDirectory scratch;
  const Totals old_rows = totals_of("old", 10);
  const Totals new_rows = totals_of("new", 30000);
  mapside::save(old_rows, scratch.path());
  const auto files = files_in(scratch.path());

  const auto failing = watched(new_rows, [](std::size_t row) {
    if (row == 29000) throw std::domain_error("mine");
  });
  CHECK(error_of<std::domain_error>([&] { mapside::save(failing, scratch.path()); }) == "mine");
  std::atomic<bool> cancel = false;
  const auto cancelling = watched(new_rows, [&](std::size_t row) { cancel = row > 100; });
  CHECK_THROWS_AS(mapside::save(cancelling, scratch.path(), {.cancel = &cancel}),
                  mapside::Cancelled);
  CHECK(files_in(scratch.path()) == files);
  CHECK(load_totals(scratch.path()) == old_rows);
}

TEST_CASE("saves and loads at once never mix", "[saved]") {
  const ScratchDirectory scratch;
  const std::array<Totals, 2> versions{totals_of("a", 300), totals_of("b", 200)};
  mapside::save(versions[0], scratch.path());
  std::atomic<int> saving = 2;
  std::array<std::string, 2> errors;
  const auto keep_saving = [&](std::size_t version) {
    errors[version] = error_of([&] {
      for (int i = 0; i < 20; ++i) mapside::save(versions[version], scratch.path());
    });
    --saving;
  };
  std::thread first(keep_saving, 0);
  std::thread second(keep_saving, 1);
  bool whole = true;
  const std::string load_error = error_of([&] {
    while (saving != 0) whole &= std::ranges::count(versions, load_totals(scratch.path())) == 1;
  });
  first.join();
  second.join();
  CHECK(whole);
  for (const std::string& error : {errors[0], errors[1], load_error})
    CHECK(error == "nothing was thrown");
  mapside::save(versions[0], scratch.path());
  CHECK(files_in(scratch.path()).size() == 2);
}

TEST_CASE("a save that waits for another can be cancelled", "[saved]") {
  const ScratchDirectory scratch;
  const Totals rows = totals_of("first", 1);
  std::string outcome;
  const auto holding_the_lock = watched(rows, [&](std::size_t /*row*/) {
    std::atomic<bool> cancel = false;
    std::thread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      cancel = true;
    });
    outcome = error_of<mapside::Cancelled>(
        [&] { mapside::save(totals_of("second", 1), scratch.path(), {.cancel = &cancel}); });
    canceller.join();
    CHECK(fs::exists(scratch.path() / "mapside.lock"));
  });
  mapside::save(holding_the_lock, scratch.path());
  CHECK(outcome == mapside::Cancelled().what());
  CHECK(load_totals(scratch.path()) == rows);
}

TEST_CASE("save accepts what a file system keeps in a directory, and leaves it", "[saved]") {
  const ScratchDirectory scratch;
  const Totals rows = totals_of("key", 3);
  fs::create_directory(scratch.path() / "lost+found");
  for (const char* name : {".fuse_hidden0000000a00000001", ".nfs0001", ".DS_Store"})
    overwrite(scratch.path() / name, "theirs");
  for (int saves = 0; saves < 2; ++saves) mapside::save(rows, scratch.path());
  CHECK(load_totals(scratch.path()) == rows);
  CHECK(files_in(scratch.path()).size() == 6);
}

TEST_CASE("save refuses a directory that holds other things, and leaves it alone", "[saved]") {
  const ScratchDirectory scratch;
  const Totals rows = totals_of("key", 3);
  const std::string name =
      GENERATE("notes.txt", "mapside.manifest", "mapside-0123456789abcdef.0.part.bak");
  overwrite(scratch.path() / name, "precious");
  CHECK(error_of([&] { mapside::save(rows, scratch.path()); }) == Mentioning{name});
  CHECK(error_of([&] { mapside::save(rows, scratch.path() / name); }) == Mentioning{name});
  CHECK(files_in(scratch.path()).size() == 1);
  CHECK(content_of(scratch.path() / name) == "precious");
}

}  // namespace saved_tests
