// The engine inside another program: its executor, its memory, and its patience.
#include <mapside/mapside.hpp>
#include <set>
#include <thread>

#include "support/catch.hpp"
#include "support/counting_resource.hpp"
#include "support/oracle.hpp"

namespace {

void run_backwards(std::size_t count, const std::function<void(std::size_t)>& task) {
  while (count != 0) task(--count);
}

// Holds up each thread until a second one has come, so that work which is not shared shows.
class Rendezvous {
 public:
  void arrive() const {
    std::unique_lock lock(mutex_);
    threads_.insert(std::this_thread::get_id());
    met_.notify_all();
    if (waits_++ < 200)
      met_.wait_for(lock, std::chrono::milliseconds(20), [&] { return shared(); });
  }
  [[nodiscard]] bool shared() const { return threads_.size() > 1; }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable met_;
  mutable std::set<std::thread::id> threads_;
  mutable int waits_ = 0;
};

// Copying one calls a hook, so a test can watch a join write its rows.
struct Watched {
  static inline std::function<void()> on_copy = [] {};
  Watched() = default;
  Watched(const Watched& /*other*/) { on_copy(); }
  Watched(Watched&&) noexcept = default;
  Watched& operator=(const Watched&) = delete;
  ~Watched() = default;
};

}  // namespace

TEST_CASE("a serial executor gives the same rows as threads do, in memory and on disk", "[guest]") {
  const auto records = make_records(Shape::shifting, 200000, 1U << 20);
  std::size_t calls = 0;
  const auto serial = [&](std::size_t count, const std::function<void(std::size_t)>& task) {
    ++calls;
    run_backwards(count, task);
  };
  const auto hosted =
      mapside::reduce_by_key(records, std::plus<>{}, {.threads = 5, .executor = serial});
  CHECK(calls == 2);
  CHECK(std::ranges::equal(hosted, mapside::reduce_by_key(records, std::plus<>{}, {.threads = 5})));
  CHECK(digest_of(hosted) == digest_of(joined_by_key(records)));

  std::atomic<bool> strayed = false;
  const auto mapped = hosted.map_values(
      [&, caller = std::this_thread::get_id()](std::uint64_t key, Trace /*value*/) {
        if (std::this_thread::get_id() != caller) strayed = true;
        return key;
      });
  CHECK(!strayed);
  CHECK(std::ranges::all_of(mapped, [](const auto& row) { return row.first == row.second; }));

  mapside::OnDisk disk{.memory_limit = 2 << 20, .directory = ".", .threads = 4};
  const auto threaded = mapside::reduce_by_key(records, std::plus<>{}, disk);
  disk.executor = serial;
  CHECK(std::ranges::equal(mapside::reduce_by_key(records, std::plus<>{}, disk), threaded));
}

TEST_CASE("a resource supplies rows and large groups, and its refusal leaks nothing", "[guest]") {
  const auto records = make_records(Shape::hot_key, 50000, 20000);
  CountingResource memory;
  const mapside::InMemory place{.threads = 2, .memory = &memory};
  {
    const auto groups = mapside::group_by_key(records, place);
    CHECK(memory.live > records.size() * sizeof(Trace) / 8 * 7);
    CHECK(digest_of(groups) == digest_of(joined_by_key(records)));
  }
  CHECK(memory.live == 0);
  long faults = 0;
  for (;; ++faults) {
    memory.calls_left = faults;
    try {
      static_cast<void>(mapside::reduce_by_key(records, std::plus<>{}, place));
      break;
    } catch (const InjectedFault&) {
      REQUIRE(memory.live == 0);
    }
  }
  CHECK(faults > 3);
}

TEST_CASE("idle workers share a few costly rows, which keep their order", "[guest]") {
  const auto records = make_records(Shape::cyclic, 600, 200);
  const auto sums = mapside::reduce_by_key(records, std::plus<>{}, {.threads = 2});
  const Rendezvous filtering;
  const auto kept = sums.filter([&](const auto& /*row*/) { return filtering.arrive(), true; });
  CHECK(filtering.shared());
  CHECK(std::ranges::equal(kept, sums));

  const Rendezvous finishing;
  const mapside::agg::Aggregate costly{std::identity{}, std::plus<>{}, std::plus<>{},
                                       [&](Trace trace) { return finishing.arrive(), trace; }};
  CHECK(digest_of(mapside::aggregate_by_key(records, costly, {.threads = 2})) == digest_of(sums));
  CHECK(finishing.shared());
}

TEST_CASE("one key's join is shared, and can be cancelled", "[guest]") {
  const std::vector<std::pair<int, Watched>> side(300);
  const Rendezvous joining;
  std::atomic<std::size_t> copies = 0;
  Watched::on_copy = [&] {
    if (++copies > 1000 && copies % 500 == 0) joining.arrive();
  };
  CHECK(mapside::join(side, side, {.threads = 2}).size() == 90000);
  CHECK(joining.shared());

  std::atomic<bool> cancel = false;
  copies = 0;
  Watched::on_copy = [&] {
    if (++copies == 10000) cancel = true;
  };
  CHECK_THROWS_AS(mapside::join(side, side, {.threads = 2, .cancel = &cancel}), mapside::Cancelled);
  CHECK(copies < 40000);
  Watched::on_copy = [] {};
}

TEST_CASE("a user's buffer that grows in a callback takes nothing from the resource", "[guest]") {
  const auto records = make_records(Shape::uniform, 9000, 3);
  mapside::CompactBuffer<Trace> seen;
  CountingResource memory;
  const auto add = [&](Trace sum, Trace value) { return seen.push_back(value), sum + value; };

  static_cast<void>(mapside::reduce_by_key(records, add, {.threads = 1, .memory = &memory}));

  CHECK(seen.size() == records.size() - 3);
  CHECK(memory.live == 0);
}
