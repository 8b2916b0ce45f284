// The engine's decisions, each apart from the engine.
#include <fstream>
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace {

namespace inner = mapside::detail;
constexpr std::size_t window = inner::CombinePolicy::window;

// Plays a table that obeys the policy, on keys that are spread evenly.
struct Simulation {
  Simulation(inner::Combining mode, double keys, std::size_t windows,
             std::size_t most_keys = 1 << 19)
      : policy(mode, most_keys) {
    policy.begin_slice(windows * window);
    for (std::size_t i = 0; i < windows; ++i) {
      const auto misses =
          static_cast<std::size_t>(window * std::max(0.0, 1 - static_cast<double>(size) / keys));
      const std::size_t inserted =
          policy.combining() ? std::min(misses, policy.key_limit() - size) : 0;
      combined += policy.combining() ? 1U : 0U;
      largest = std::max(largest, size += inserted);
      if (policy.review(size, misses - inserted) == inner::CombinePolicy::Action::flush) {
        size = 0;
        ++flushes;
      }
    }
  }

  inner::CombinePolicy policy;
  std::size_t size = 0;
  std::size_t largest = 0;
  std::size_t combined = 0;
  std::size_t flushes = 0;
};

}  // namespace

TEST_CASE("the combine policy keeps a table that pays and gives up one that does not", "[policy]") {
  using inner::Combining;
  const Simulation few(Combining::on, 5000, 3000);
  CHECK((few.combined == 3000 && few.flushes == 0));
  const Simulation many(Combining::on, 1e9, 3000);
  CHECK(many.combined < 100);
  CHECK(many.flushes > 3);  // It looks again.
  const Simulation grown(Combining::on, 200000, 30000);
  CHECK((grown.flushes == 0 && grown.largest > 190000));
  CHECK(Simulation(Combining::on, 200000, 30000, 60000).largest <= 60000);
  CHECK(Simulation(Combining::on, 1e9, 1, 1).largest == window);
  CHECK(Simulation(Combining::off, 10, 50).combined == 0);
  CHECK(Simulation(Combining::first_epoch, 1e9, 3000).flushes == 1);
}

TEST_CASE("tasks are large beside their tables, and small where nothing combines", "[policy]") {
  const auto plan_after = [](std::size_t keys, std::size_t hits, bool evenly_spread) {
    inner::TaskPlanner planner({100000000, true, true, 4, 100000, 500000, 0});
    const inner::TaskPlan probe = planner.next();
    CHECK(probe.outlook == inner::Outlook::combine);
    planner.learn({probe.items, probe.items, {keys, hits, evenly_spread, false}, 0});
    return planner.next();
  };
  const inner::TaskPlan middling = plan_after(28000, window * 28 / 100, true);
  CHECK((middling.outlook == inner::Outlook::combine && middling.items > 10000000));
  const inner::TaskPlan few = plan_after(100, window, false);
  CHECK((few.outlook == inner::Outlook::combine && few.items < 2000000));
  const inner::TaskPlan many = plan_after(32000, 10, true);
  CHECK((many.outlook == inner::Outlook::scatter && many.items == 100000));
}

TEST_CASE("a wave grows with the keys, and spills only what compaction cannot fit", "[policy]") {
  using inner::FoldKind;
  constexpr std::size_t mib = 1 << 20;
  inner::WavePolicy unlimited({.compacts = true});
  CHECK(unlimited.on_growth(mib) == FoldKind::none);
  CHECK(unlimited.on_growth(40 * mib) == FoldKind::sample);
  CHECK(unlimited.after_sample(40 * mib, 39 * mib) == FoldKind::none);
  CHECK(unlimited.on_growth(100 * mib) == FoldKind::none);
  CHECK(unlimited.after_sample(150 * mib, 40 * mib) == FoldKind::compact);

  inner::WavePolicy limited({.ceiling = 16 * mib, .compacts = true});
  CHECK(limited.after_sample(16 * mib, 8 * mib) == FoldKind::compact);
  CHECK(limited.after_compaction(8 * mib) == FoldKind::none);
  CHECK(limited.after_sample(16 * mib, 16 * mib) == FoldKind::spill);
  limited.after_spill();
  CHECK(limited.on_growth(16 * mib) == FoldKind::spill);
}
