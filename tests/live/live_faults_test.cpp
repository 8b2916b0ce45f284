// A Live whose callbacks, keys or allocations fail, and the memory that it holds.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <new>
#include <string>

#include "support.hpp"
#include "support/awkward_types.hpp"
#include "support/catch.hpp"

namespace live_tests {

// Whether call() threw when its nth callback or allocation failed.
inline bool fails_at(long event, const std::function<void()>& call) {
  const mapside::detail::OnExit disarm([] {
    Fuse::disarm();
    Fuse::on_allocations = false;
  });
  Fuse::on_allocations = true;
  Fuse::arm(event);
  try {
    call();
    return false;
  } catch (const InjectedFault&) {
    return true;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

TEST_CASE("a Live goes on when a sandbox begins to refuse membarrier") {
  const auto count_and_read = [](LiveLists& lists) {
    for (int i = 0; i < many_adds; ++i) lists.add(1, i);
    std::optional<List> seen;
    on_threads(1, [&](int /*thread*/) { seen = lists.take().begin()->second; });
    return seen == numbers_below(many_adds);
  };
  const pid_t child = fork();
  if (child == 0) {
    LiveLists before = live_lists();
    bool right = count_and_read(before);
    sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const sock_fprog program{std::size(filter), filter};
    right = right && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
    LiveLists after = live_lists();
    right = right && count_and_read(after) && count_and_read(before);
    _exit(right && !mapside::detail::can_fence_all_threads() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

// Its members are private, so it cannot be weighed.
class HiddenList {
 public:
  [[nodiscard]] List& list() { return list_; }

 private:
  List list_;
};

TEST_CASE("adding batches copies each value a few times, and not once for each batch") {
  const auto merged_values = [](auto empty, auto list_in) {
    using State = decltype(empty);
    std::size_t merged = 0;
    const auto add = [=](State& state, int value) { list_in(state).push_back(value); };
    auto lists = mapside::live<int, int>(agg::Aggregate{[=](int value) {
                                                          State state;
                                                          add(state, value);
                                                          return state;
                                                        },
                                                        add,
                                                        [&](State& state, State later) {
                                                          for (const int value : list_in(later))
                                                            add(state, value);
                                                          merged += list_in(state).size();
                                                        }});
    for (int batch = 0; batch < 2000; ++batch) lists.add(Records{{1, batch}});
    State all = *lists.lookup(1);
    CHECK(list_in(all) == numbers_below(2000));
    return merged;
  };
  CHECK(merged_values(List(), [](List& list) -> List& { return list; }) < 100000);
  CHECK(merged_values(HiddenList(), [](HiddenList& hidden) -> List& { return hidden.list(); }) <
        100000);
}

TEST_CASE("a call of a Live that fails at any point changes nothing") {
  const int operation = GENERATE(range(0, 7));
  CAPTURE(operation);
  const Records batch{{1, 100}, {30, 101}, {1, 102}};
  const IsClosed is_even = [](int key) { return Fuse::tick(), key % 2 == 0; };
  long event = 0;
  for (bool failed = true; failed; ++event) {
    // Keys are in up to three tables, and the newest is about to grow.
    auto lists = live_lists([](Step) { Fuse::tick(); });
    Lists before;
    const auto add_keys = [&](int keys) {
      for (int key = 0; key < keys; ++key) {
        before[key].push_back(keys);
        lists.add(key, keys);
      }
    };
    add_keys(3);
    static_cast<void>(lists.snapshot());
    add_keys(4);
    lists.add(Records{{1, -1}});
    before[1].push_back(-1);
    add_keys(14);

    failed = fails_at(event, [&] {
      if (operation == 0) lists.add(1, 100);
      if (operation == 1) lists.add(30, 100);
      if (operation == 2) lists.add(batch);
      if (operation == 3) static_cast<void>(lists.lookup(1));
      if (operation == 4) static_cast<void>(lists.snapshot());
      if (operation == 5) lists.take();
      if (operation == 6) lists.take(is_even);
    });
    if (!failed) break;
    CAPTURE(event);
    lists.add(1, 200);
    before[1].push_back(200);
    REQUIRE(lists.lookup(1) == before[1]);
    REQUIRE(as_map(lists.take()) == before);
  }
  CHECK(event > 1);
}

TEST_CASE("a Live loses nothing to keys whose copy, move, hash or comparison throws") {
  using Key = Fragile<false>;
  long event = 0;
  for (;; ++event) {
    auto counts = mapside::live<Key, int>(agg::count());
    std::map<int, std::size_t> expected;
    const auto add_keys = [&] {
      for (int key = 0; key < 4; ++key) {
        std::size_t& count = expected[key];
        counts.add(Key(key), 0);
        ++count;
      }
    };
    add_keys();
    static_cast<void>(counts.snapshot());
    const bool failed = fails_at(event, [&] {
      add_keys();
      counts.take([](const Key& key) { return key.number() < 2; });
      expected.erase(0);
      expected.erase(1);
    });
    std::map<int, std::size_t> found;
    for (const auto& [key, count] : counts.snapshot()) found[key.number()] = count;
    REQUIRE(found == expected);
    if (!failed) break;
  }
  CHECK(event > 20);
  CHECK(Key::alive == 0);
}

// Fails each allocation of each add in turn. The answer must be that of a Live that never failed.
template <class Aggregate, class Value>
void check_failed_adds(const Aggregate& aggregate, const std::vector<Value>& values) {
  auto tried = mapside::live<int, Value>(aggregate);
  auto spared = mapside::live<int, Value>(aggregate);
  int failures = 0;
  for (const Value& value : values) {
    for (long event = 0; fails_at(event, [&] { tried.add(0, value); }); ++event, ++failures)
      REQUIRE(tried.lookup(0) == spared.lookup(0));
    spared.add(0, value);
    REQUIRE(tried.lookup(0) == spared.lookup(0));
  }
  CHECK(failures > 0);
}

TEST_CASE("a record that a Live fails to add is in no part of a composed aggregate") {
  const auto parts = agg::all(agg::count(), agg::mean(), agg::collect());
  check_failed_adds(agg::all(agg::sum(), agg::where([](int value) { return value != 0; }, parts)),
                    numbers_below(20));
  check_failed_adds(agg::all(agg::count(), hooked_lists([](Step) { Fuse::tick(); })),
                    numbers_below(20));
}

TEST_CASE("a ready-made aggregate in a Live keeps its earlier records when an add fails") {
  std::vector<double> numbers;
  std::vector<std::string> texts;
  for (int i = 0; i < 90; ++i) {
    numbers.push_back(i * 37 % 90 + i);
    texts.push_back(std::to_string(100 + i * 37 % 90 + i) +
                    std::string(static_cast<std::size_t>(20 + i), '.'));
  }
  check_failed_adds(agg::approx_quantile(0.3), numbers);
  check_failed_adds(agg::approx_distinct_count(0.1), numbers);
  check_failed_adds(agg::max_by(std::identity{}), texts);
  const auto less = [](const std::string& a, const std::string& b) { return Fuse::tick(), a < b; };
  for (const std::size_t k : {3U, 17U})
    check_failed_adds(agg::top_k(k, std::identity{}, less), texts);
  // The fourth pushes the first out of the three terms, and the others then cancel.
  check_failed_adds(agg::exact_sum(), std::vector{1e-90, 1e-30, 1e30, 1e90, -1e90, -1e30, -1e-30});
}

TEST_CASE("a failed add leaves a Live's distinct values each there once") {
  // Few enough to be held inline, long enough to allocate, and then repeats.
  std::vector<std::string> texts;
  texts.reserve(40);
  for (int i = 0; i < 40; ++i) texts.emplace_back(20, static_cast<char>('a' + i % 20));
  check_failed_adds(agg::distinct_count(), texts);

  // A hash that throws while the first values move to a table.
  std::vector<Fragile<true>> keys;
  keys.reserve(8);
  for (int i = 0; i < 8; ++i) keys.emplace_back(i);
  for (long event = 0;; ++event) {
    auto kinds = mapside::live<int, Fragile<true>>(agg::distinct_count());
    for (std::size_t i = 0; i < 7; ++i) kinds.add(0, keys[i]);
    if (!fails_at(event, [&] { kinds.add(0, keys[7]); })) break;
    for (std::size_t i = 0; i < 7; ++i) kinds.add(0, keys[i]);
    REQUIRE(kinds.lookup(0) == 7U);
  }
}

TEST_CASE("a failed add leaves no half of its value in a Live") {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const std::size_t size : {20U, 50U})
    rows.emplace_back(std::string(size, 'a'), std::string(size, 'b'));
  check_failed_adds(agg::last(), rows);
}

TEST_CASE("a Live reads a key before it moves the value that holds it") {
  using Visit = std::pair<std::string, int>;
  auto latest = mapside::live<std::string, Visit>(agg::last());
  for (const int number : {1, 2}) {
    Visit visit{"/cart", number};
    const std::string& route = visit.first;
    latest.add(route, std::move(visit));
  }
  CHECK(as_map(latest.take()) == std::map<std::string, Visit>{{"/cart", {"/cart", 2}}});
}

TEST_CASE("a Live's memory stays flat through a day of windows, and take gives it back") {
  auto counts = mapside::live<int, int>(agg::count());
  counts.add(0, 0);
  counts.take();
  const long empty = live_allocations();
  long first = 0;
  long most = 0;
  for (int minute = 0; minute < 1440; ++minute) {
    for (int route = 0; route < 5; ++route) counts.add(minute * 5 + route, 0);
    REQUIRE(counts.take(IsClosed([&](int key) { return key < minute * 5; })).size() ==
            (minute == 0 ? 0 : 5));
    most = std::max(most, live_allocations());
    if (minute == 1) first = most;
  }
  CHECK(most == first);
  counts.take();
  CHECK(live_allocations() <= empty);
}

TEST_CASE("a snapshot leaves room for a Live's many keys to come again, and take does not") {
  constexpr int keys = 70000;
  auto counts = mapside::live<int, int>(agg::count());
  counts.add(0, 0);
  counts.take();
  const long empty = live_allocations();
  const auto add_keys = [&] {
    for (int key = 0; key < keys; ++key) counts.add(key, 0);
  };
  add_keys();
  CHECK(counts.snapshot().size() == keys);
  CHECK_FALSE(fails_at(0, add_keys));
  CHECK(counts.snapshot().lookup(keys - 1) == std::vector<std::size_t>{2});
  counts.take();
  CHECK(live_allocations() <= empty);
}

// Counts the states that a Live holds.
struct Counted {
  static inline std::atomic<int> alive = 0;

  Counted() { ++alive; }
  Counted(const Counted& /*other*/) noexcept { ++alive; }
  Counted& operator=(const Counted&) = default;
  ~Counted() { --alive; }
};

TEST_CASE("a Live's states follow its keys, not its threads, batches or snapshots") {
  constexpr int keys = 20;
  auto held = mapside::live<int, int>(
      agg::Aggregate{[](int) { return Counted(); }, [](Counted&, int) {},
                     [](Counted&, const Counted&) {}, [](const Counted&) { return 0; }});
  const auto add_keys = [&](int /*thread*/) {
    for (int key = 0; key < keys; ++key) held.add(key, 0);
  };

  SECTION("threads in turn") {
    for (int i = 0; i < 100; ++i) on_threads(1, add_keys);
    CHECK(Counted::alive == keys);
  }
  SECTION("threads at once") {
    const int stripes = 4 * static_cast<int>(std::max(2U, std::thread::hardware_concurrency()));
    std::latch all_added(std::ptrdiff_t{2} * stripes);
    on_threads(2 * stripes, [&](int thread) {
      add_keys(thread);
      all_added.arrive_and_wait();
    });
    CHECK(Counted::alive <= stripes * keys);
  }
  SECTION("batches") {
    for (int i = 0; i < 200; ++i) {
      i % 50 == 0 ? add_keys(0) : held.add(i % keys, 0);
      held.add(Records{{i * 7 % keys, 0}});
      REQUIRE(Counted::alive < 2 * keys);
    }
  }
  SECTION("snapshots") {
    for (int i = 0; i < 20; ++i) {
      add_keys(0);
      static_cast<void>(held.snapshot());
    }
  }
  CHECK(held.snapshot().size() == keys);
  CHECK(Counted::alive == keys);
  held.take();
  CHECK(Counted::alive == 0);
}

}  // namespace live_tests
