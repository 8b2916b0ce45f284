// OnDisk beside InMemory. Spill files go to TMPDIR: the largest race writes about 23 GB there.
#include <ranges>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

auto under_limit(std::size_t mebibytes) {
  return [mebibytes](const auto& records) {
    return mapside::reduce_by_key(records, add,
                                  mapside::OnDisk{.memory_limit = mebibytes << 20, .threads = 2});
  };
}

// Reading is timed too, since a streamed result comes back from the disk only then.
auto and_read(auto call) {
  return [call](const auto& records) {
    std::string note;
    Measurement measurement = measure([&] {
      const auto result = call(records);
      note = std::to_string(result.stats().spilled_bytes >> 20) + " MiB spilled";
      Digest digest;
      for (const auto& [key, sum] : result) digest = {digest.rows + 1, digest.sum + key * sum};
      return digest;
    });
    measurement.note = note;
    return measurement;
  };
}

// Made as they are read, since the larger input would not fit in memory.
auto generated(std::uint64_t count) {
  return [count] {
    return std::views::iota(std::uint64_t{0}, count) |
           std::views::transform([count](std::uint64_t i) {
             return std::pair(random_word(scramble(i) % (count / 2)), i % 1000);
           });
  };
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t count = 100000000;
  std::vector<Race> races;
  Workload(races, "100M stored", count, records_of(count, random_word, uniform(count / 2)))
      .add_measured("InMemory", and_read(reduce_on(2)))
      .add_measured("OnDisk 256 MiB", and_read(under_limit(256)))
      .add_measured("OnDisk 16 GiB", and_read(under_limit(16384)));
  Workload(races, "100M generated", count, generated(count))
      .add_measured("OnDisk 256 MiB", and_read(under_limit(256)));
  Workload(races, "1000M generated", 10 * count, generated(10 * count))
      .add_measured("OnDisk 256 MiB", and_read(under_limit(256)));
  return run_races(argc, argv, races, 1);
}
