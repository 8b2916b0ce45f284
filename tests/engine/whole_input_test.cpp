// An operation that returns has read its whole input.

#include <mapside/mapside.hpp>
#include <vector>

#include "support/catch.hpp"

TEST_CASE("elements that each emit far more than a task holds are all read", "[engine][large]") {
  const std::vector<long> files(6, 3'000'000);
  const auto records = mapside::emit_from<long, long>(files, [](long count, auto& emit) {
    for (long long i = 0; i < count; ++i)
      emit(static_cast<long>(i * 1'000'003 % 999'983 * 2053), 1L);
  });
  const mapside::OnDisk place{.memory_limit = 1 << 20, .directory = ".", .threads = 2};

  long total = 0;
  for (const auto& row : mapside::reduce_by_key(records, std::plus<>{}, place)) total += row.second;

  CHECK(total == 18'000'000);
}
