// A Live under many threads. Catch2's checks are for the main thread only, so others count faults.
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <random>

#include "support.hpp"
#include "support/catch.hpp"

namespace live_tests {

TEST_CASE("each record of a Live is taken once, in its thread's order, whatever else runs") {
  // The larger number of threads share stripes.
  const int adders = GENERATE(2, 20);
  const int each = 60000 / adders;
  auto lists = mapside::live<int, int>(agg::collect());
  std::mutex mutex;
  Lists expected;
  Lists taken;
  const auto keep = [&](const auto& result) {
    for (const auto& [key, list] : result)
      taken[key].insert(taken[key].end(), list.begin(), list.end());
  };
  std::atomic<int> adding = adders;
  std::atomic<int> unordered = 0;

  on_threads(adders + 2, [&](int thread) {
    std::mt19937 random(static_cast<unsigned>(thread));
    if (thread < adders) {
      Records added;
      for (int i = 0; i < each; ++i) {
        const auto [key, value] = added.emplace_back(random() % 50, thread * each + i);
        random() % 2000 == 0 ? lists.add(Records{{key, value}}) : lists.add(key, value);
      }
      const std::lock_guard lock(mutex);
      for (const auto& [key, value] : added) expected[key].push_back(value);
      --adding;
      return;
    }
    for (; adding != 0; std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000))) {
      const auto chosen = static_cast<int>(random() % 50);
      if (thread == adders) {
        keep(lists.take(IsClosed([&](int key) { return key <= chosen; })));
        continue;
      }
      if (chosen < 10) static_cast<void>(lists.snapshot());
      std::map<int, int> last;
      for (const int value : lists.lookup(chosen).value_or(List{}))
        unordered += value < std::exchange(last[value / each], value) ? 1 : 0;
    }
  });
  keep(lists.take(IsClosed([](int) { return true; })));

  const auto by_thread = [&](Lists all) {
    std::map<std::pair<int, int>, List> parted;
    for (const auto& [key, list] : all) {
      for (const int value : list) parted[{key, value / each}].push_back(value);
    }
    return parted;
  };
  CHECK(unordered == 0);
  CHECK((by_thread(taken) == by_thread(expected)));
}

TEST_CASE("an add that has returned is in every later reading of a Live") {
  auto counts = mapside::live<int, int>(agg::count());
  std::atomic<std::size_t> returned = 0;
  std::atomic<bool> done = false;
  int stale = 0;
  std::size_t taken = 0;
  on_threads(3, [&](int thread) {
    if (thread != 0) {
      for (; !done; ++returned) counts.add(0, 0);
      return;
    }
    const auto total = [](const auto& rows) { return rows.empty() ? 0 : rows.begin()->second; };
    for (int round = 0; round < 90; ++round) {
      // Each reading then has a favourite to turn out.
      for (const std::size_t until = returned + std::size_t{4} * many_adds; returned < until;)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      const std::size_t before = returned;
      if (round % 3 == 0) taken += total(counts.take());
      const std::size_t held = round % 3 == 0   ? 0
                               : round % 3 == 1 ? total(counts.snapshot())
                                                : counts.lookup(0).value_or(0);
      stale += taken + held < before ? 1 : 0;
    }
    done = true;
  });
  CHECK(stale == 0);
  CHECK(taken + counts.lookup(0).value_or(0) == returned);
}

TEST_CASE("a Live keeps what ended threads added, even as they ended") {
  struct Farewell {
    // NOLINTNEXTLINE(bugprone-exception-escape): that would fail the test.
    ~Farewell() { lists->add(key, many_adds); }
    LiveLists* lists = nullptr;
    int key = 0;
  };
  auto lists = live_lists();
  Lists expected;
  for (int key = 0; key < 12; ++key) {
    on_threads(1, [&](int) {
      // Made before the thread takes its seat, so destroyed after it has left it.
      thread_local const Farewell farewell{&lists, key};
      for (int i = 0; i < many_adds; ++i) lists.add(key, i);
    });
    expected[key] = numbers_below(many_adds + 1);
  }
  CHECK(as_map(lists.take()) == expected);
}

TEST_CASE("what a snapshot of a Live has seen comes before any thread's later values") {
  auto lists = live_lists();
  for (int i = 0; i < 6; i += 2) {
    lists.add(0, i);
    static_cast<void>(lists.snapshot());
    on_threads(1, [&](int) { lists.add(0, i + 1); });
    static_cast<void>(lists.snapshot());
  }
  CHECK(lists.lookup(0) == numbers_below(6));
}

TEST_CASE("adds to a Live go on while a snapshot merges and finishes") {
  const Step step = GENERATE(Step::merge_combiners, Step::finish);
  std::function<void()> meanwhile;
  auto lists = live_lists([&, reader = std::this_thread::get_id()](Step now) {
    if (now == step && std::this_thread::get_id() == reader && meanwhile)
      std::exchange(meanwhile, nullptr)();
  });
  lists.add(0, 0);
  static_cast<void>(lists.snapshot());
  lists.add(0, 1);
  meanwhile = [&] { on_threads(1, [&](int) { lists.add(0, 2), lists.add(Records{{0, 3}}); }); };
  CHECK(as_map(lists.snapshot()) == Lists{{0, {0, 1}}});
  CHECK(lists.lookup(0) == numbers_below(4));
}

TEST_CASE("a biased lock favours a regular, and others wait until it is out") {
  using mapside::detail::BiasedLock;
  using mapside::detail::Call;
  BiasedLock lock;
  const auto take_turn = [&] {
    const Call call(&lock);
    Call::thread_number();
    const auto held = lock.lock(&lock, Call::seat());
  };
  const auto passes = [&] { return BiasedLock::Shortcut(*Call::idle_seat(), &lock).passes(lock); };
  take_turn();
  CHECK_FALSE(passes());
  for (int i = 0; i < many_adds; ++i) take_turn();
  REQUIRE(passes() == mapside::detail::can_fence_all_threads());
  if (!passes()) return;

  std::future<void> other;
  {
    const BiasedLock::Shortcut shortcut(*Call::idle_seat(), &lock);
    other = std::async(std::launch::async, take_turn);
    while (shortcut.passes(lock)) std::this_thread::yield();
    CHECK(other.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  }
  other.get();
  CHECK_FALSE(passes());
}

}  // namespace live_tests
