// Real schedulers as executors.
#include <omp.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <mapside/by_key.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

using Task = std::function<void(std::size_t)>;

// Shows each merge to a hook.
auto join_with(const Records<std::uint64_t>& records, const mapside::InMemory& place,
               const std::function<void(Trace)>& hook) {
  return mapside::reduce_by_key(records, [&](Trace a, Trace b) { return hook(b), a + b; }, place);
}

}  // namespace

TEST_CASE("oneTBB runs the workers, also from its own tasks and with its own tasks inside",
          "[host]") {
  const auto records = make_records(Shape::shifting, 150000, 100000);
  const auto expected = join_with(records, {.threads = 6}, [](Trace /*value*/) {});
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 4);
  std::atomic<int> right = 0;
  std::atomic<bool> strayed = false;
  const auto on_tbb = [](std::size_t count, const Task& task) {
    tbb::parallel_for(std::size_t{0}, count, task);
  };
  // Waiting for the inner loop, a thread may steal another worker.
  const auto hook = [&](Trace value) {
    if (tbb::this_task_arena::current_thread_index() == tbb::task_arena::not_initialized)
      strayed = true;
    if (value.hash % 4096 == 0)
      tbb::parallel_for(0, 8, [](int /*part*/) { std::this_thread::yield(); });
  };
  tbb::task_arena(GENERATE(1, 4)).execute([&] {
    tbb::parallel_for(0, 5, [&](int /*job*/) {
      right +=
          std::ranges::equal(join_with(records, {.threads = 6, .executor = on_tbb}, hook), expected)
              ? 1
              : 0;
    });
  });
  CHECK(right == 5);
  CHECK(!strayed);
}

TEST_CASE("OpenMP runs the workers, and an exception leaves its region safely", "[host]") {
  const auto records = make_records(Shape::shifting, 150000, 100000);
  const auto on_openmp = [](std::size_t count, const Task& task) {
#pragma omp parallel for num_threads(3)
    for (std::size_t i = 0; i < count; ++i) task(i);
  };
  const mapside::InMemory place{.threads = 4, .executor = on_openmp};
  std::atomic<bool> strayed = false;
  const auto hook = [&](Trace /*value*/) {
    if (omp_get_level() == 0) strayed = true;
  };
  CHECK(digest_of(join_with(records, place, hook)) == digest_of(joined_by_key(records)));
  CHECK(!strayed);
  CHECK_THROWS_AS(
      join_with(records, place, [](Trace /*value*/) { throw std::range_error("stop"); }),
      std::range_error);
}
