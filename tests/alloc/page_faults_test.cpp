// Failures of the page allocator, which only blocks of a mebibyte and more reach.
#include "support/page_faults.hpp"

#include <mapside/mapside.hpp>

#include "support/awkward_types.hpp"
#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

// Whether `action` fails when the mapping of this number is refused.
template <class Action>
bool fails_without_mapping(long number, const Action& action) {
  bool failed = false;
  PageFaults::enabled = true;
  Fuse::arm(number);
  try {
    action();
  } catch (const std::bad_alloc&) {
    failed = true;
  }
  Fuse::disarm();
  PageFaults::enabled = false;
  return failed;
}

}  // namespace

TEST_CASE("an operation that is refused pages throws and leaks nothing", "[pages]") {
  const std::size_t count = 200000;
  const auto records = make_records(Shape::sorted, count, count);
  const mapside::InMemory place{.threads = GENERATE(as<std::size_t>(), 1, 2)};
  long faults = 0;
  for (long mapping = 0;; mapping += 1 + mapping / 2, ++faults) {
    std::pair<std::size_t, std::uint64_t> digest;
    const long allocated = live_allocations();
    const bool failed = fails_without_mapping(mapping, [&] {
      digest = digest_of(mapside::reduce_by_key(records, std::plus<>{}, place));
    });
    const long leaked = live_allocations() - allocated;
    REQUIRE(leaked == 0);
    if (failed) continue;
    CHECK(digest == digest_of(records));
    break;
  }
  CHECK(faults != 0);
}
