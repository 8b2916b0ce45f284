// Counts visits per visitor under a memory limit, then streams that result into a second
// operation, which counts the visitors with each number of visits.
#include <map>
#include <mapside/mapside.hpp>
#include <random>

#include "support/program.hpp"

namespace {

void count_visits(const Arguments& arguments) {
  if (arguments.size() > 3)
    throw std::invalid_argument("usage: larger_than_memory [VISITS [LIMIT_MIB [DIRECTORY]]]");
  const std::uint64_t visits = arguments.empty() ? 20000000 : parse_count(arguments[0]);
  const std::uint64_t mebibytes = arguments.size() < 2 ? 16 : parse_count(arguments[1]);
  if (mebibytes > SIZE_MAX >> 20) throw std::invalid_argument("the limit is in MiB, and too large");
  const mapside::OnDisk place{.memory_limit = static_cast<std::size_t>(mebibytes) << 20,
                              .directory = arguments.size() < 3 ? "" : arguments[2]};

  // The records arrive one at a time, as they would from a socket.
  auto counter =
      mapside::reduce_by_key(mapside::pushed<std::uint64_t, std::uint64_t>, std::plus<>{}, place);
  std::mt19937_64 random(visits);
  for (std::uint64_t i = 0; i < visits; ++i) counter.push(random() % visits, 1);
  const auto per_visitor = counter.finish();

  const auto histogram = mapside::count_by_key(
      mapside::keyed(per_visitor, [](const auto& row) { return row.second; }));

  std::cout << visits << " visits by " << per_visitor.size() << " visitors; "
            << (per_visitor.stats().spilled_bytes >> 20) << " MiB spilled under a limit of "
            << mebibytes << " MiB\nvisits\tvisitors\n";
  for (const auto& [count, visitors] : histogram.to<std::map>())
    std::cout << count << '\t' << visitors << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, count_visits); }
