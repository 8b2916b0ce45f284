// An operation that returns has read its whole input.

#include <functional>
#include <mapside/mapside.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/shrunk_engine.hpp"

namespace whole_input_tests {

using Pairs = std::vector<std::pair<int, int>>;

// Its reader says that it has ended before it has given all that it announced.
struct EndsEarly : Pairs {
  struct Reader : mapside::detail::MultiPassElements<const Pairs> {
    using MultiPassElements::MultiPassElements;
    [[nodiscard]] std::size_t size() const noexcept { return MultiPassElements::size() + 1; }
  };

  [[nodiscard]] Reader mapside_elements(const mapside::detail::ReadTerms& /*terms*/) const {
    return Reader(*this);
  }
};

TEST_CASE("elements that each emit thousands of tasks' records are all read", "[engine]") {
  const ShrunkEngine shrunk;
  const std::vector<int> files(6, 150'000);
  const auto records = mapside::emit_from<int, int>(files, [](int count, auto& emit) {
    for (int i = 0; i < count; ++i) emit(i % 9973 * 4099, 1);
  });
  const mapside::OnDisk place{
      .memory_limit = ShrunkEngine::smallest_limit, .directory = ".", .threads = 2};

  int total = 0;
  for (const auto& row : mapside::reduce_by_key(records, std::plus<>{}, place)) total += row.second;

  CHECK(total == 900'000);
}

TEST_CASE("an input that falls short of its size is an error, not an answer", "[engine]") {
  const EndsEarly records{Pairs(100, {1, 1})};
  const Mentioning unread{"not read to its end"};
  CHECK(error_of<std::logic_error>(
            [&] { return mapside::reduce_by_key(records, std::plus<>{}); }) == unread);
  CHECK(error_of<std::logic_error>([&] { return mapside::top_by_value(records, 1); }) == unread);
  CHECK(error_of<std::logic_error>([&] { return mapside::RangePartitioner(2, records); }) ==
        unread);
}

TEST_CASE("a block that stays in the shuffle is an error", "[engine]") {
  namespace inner = mapside::detail;
  inner::SlabPool pool(inner::huge_page, nullptr);
  inner::Shuffle shuffle(pool, nullptr, {});
  inner::BlockList blocks;
  inner::Block* const block = inner::BlockCutter().cut(pool, inner::Shelf::of_rows(), 64, 1, 0);
  block->count = 3;
  blocks.append(block);
  shuffle.append(0, 0, blocks);

  CHECK_THROWS_AS(shuffle.check_all_read(), std::logic_error);
  shuffle.drain(0, 0, [](inner::Block& /*block*/) {});
  CHECK_NOTHROW(shuffle.check_all_read());
}

}  // namespace whole_input_tests
