// Which threads destroy a result's rows.
#include <atomic>
#include <mapside/mapside.hpp>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace disposal_tests {

using namespace mapside;

struct Witness {
  Witness() = default;
  Witness(const Witness&) = default;
  Witness& operator=(const Witness&) = default;
  ~Witness() { strangers += std::this_thread::get_id() == owner ? 0 : 1; }

  static inline const std::thread::id owner = std::this_thread::get_id();
  static inline std::atomic<int> strangers = 0;
};

// Whether the rows will be destroyed on several threads, once two workers have written some.
template <class Value>
bool is_shared(const Value& value, InMemory place) {
  std::vector<std::pair<std::string, int>> records;
  records.reserve(3000);
  for (int i = 0; i < 3000; ++i) records.emplace_back(std::to_string(i) + std::string(20, 'x'), i);
  place.threads = 2;
  const auto rows = partition_by(records, place);
  ShrunkEngine::took(ShrunkEngine::Path::shared_disposal);

  std::atomic<bool> helped = false;
  const auto result = rows.map_values([&](int /*number*/) {
    if (std::this_thread::get_id() != Witness::owner) helped = true;
    while (!helped) std::this_thread::yield();
    return value;
  });
  Witness::strangers = 0;
  return ShrunkEngine::took(ShrunkEngine::Path::shared_disposal);
}

TEST_CASE("only rows of known types are destroyed on other threads", "[result]") {
  const ShrunkEngine shrunk;
  CHECK(is_shared(std::vector<std::string>(2), {}) == detail::has_arenas);
  CHECK(!is_shared(std::vector<Witness>(2), {}));
  CHECK(Witness::strangers == 0);

  const auto on_threads = [](std::size_t tasks, const std::function<void(std::size_t)>& task) {
    std::vector<std::thread> threads;
    threads.reserve(tasks);
    for (std::size_t index = 0; index < tasks; ++index) threads.emplace_back(task, index);
    for (std::thread& thread : threads) thread.join();
  };
  CHECK(!is_shared(std::vector<std::string>(2), {.executor = on_threads}));
}

}  // namespace disposal_tests
