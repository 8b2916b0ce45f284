// Seeded chains of operations. Each is fed the last one's result through some adaptor, as an lvalue
// or an rvalue, in memory or on disk, and is checked against a std::map and against itself.
#include <algorithm>
#include <cstdint>
#include <map>
#include <mapside/mapside.hpp>
#include <random>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace chain_tests {

using namespace mapside;

// One key type and one value type, so that there are only two types of result.
using Key = std::uint64_t;
using Value = std::uint64_t;
using Pairs = std::vector<std::pair<Key, Value>>;
using Oracle = std::map<Key, std::vector<Value>>;
using Held = decltype(partition_by(Pairs()));
using Spilled = decltype(partition_by(Pairs(), OnDisk{}));
using Result = std::variant<Held, Spilled>;

// A value is the function x -> high * x + low, modulo 2^32. Composing does not commute.
struct Compose {
  Value operator()(Value first, Value then) const {
    const Value factor = then >> 32;
    return (factor * (first >> 32) << 32) | static_cast<std::uint32_t>(factor * first + then);
  }
};

struct Joined {
  Value operator()(const std::pair<Value, Value>& row) const {
    return Compose{}(row.first, row.second);
  }
};

enum class Operation : std::uint8_t { partition, reduce, join, broadcast_join, subtract, count };
enum class Adaptor : std::uint8_t { none, concat, rekey, count };

constexpr Key key_mask = 0xfff;

struct Step {
  Operation operation;
  Adaptor adaptor;
  bool consumes;
  bool on_disk;
  std::size_t partitions;
  Pairs more;   // What concat appends.
  Pairs table;  // The right input.
};

Pairs draw_pairs(std::mt19937_64& random, std::uint64_t count, Key keys) {
  Pairs pairs;
  while (pairs.size() < count) {
    const Key key = random() % keys * 7919;
    pairs.emplace_back(key, random() | Value{1} << 32);
  }
  return pairs;
}

Oracle by_key(const auto& rows) {
  Oracle oracle;
  for (const auto& [key, value] : rows) oracle[key].push_back(value);
  return oracle;
}

Oracle expected_of(const Step& step, Pairs input) {
  if (step.adaptor == Adaptor::concat)
    input.insert(input.end(), step.more.begin(), step.more.end());
  if (step.adaptor == Adaptor::rekey) {
    for (auto& record : input) record.first = (record.first & key_mask) * 7919;
  }
  const Oracle table = by_key(step.table);
  Oracle output;
  for (const auto& [key, value] : input) {
    const auto match = table.find(key);
    if (step.operation == Operation::join || step.operation == Operation::broadcast_join) {
      if (match == table.end()) continue;
      for (const Value right : match->second) output[key].push_back(Compose{}(value, right));
    } else if (step.operation == Operation::reduce && output.contains(key)) {
      output[key][0] = Compose{}(output[key][0], value);
    } else if (step.operation != Operation::subtract || match == table.end()) {
      output[key].push_back(value);
    }
  }
  return output;
}

template <class In, class Where>
Result operate(const Step& step, In&& input, const Where& place) {
  const HashPartitioner partitioner(step.partitions);
  switch (step.operation) {
    case Operation::partition:
      return partition_by(std::forward<In>(input), partitioner, place);
    case Operation::reduce:
      return reduce_by_key(std::forward<In>(input), Compose{}, partitioner, place);
    case Operation::join:
      return join(std::forward<In>(input), step.table, partitioner, place).map_values(Joined{});
    case Operation::broadcast_join:
      return join(std::forward<In>(input), broadcast(step.table), place).map_values(Joined{});
    default:
      return subtract_by_key(std::forward<In>(input), step.table, partitioner, place);
  }
}

template <class In, class Where>
Result adapt(const Step& step, In&& input, const Where& place) {
  using Row = std::pair<const Key, Value>;
  if (step.adaptor == Adaptor::none) return operate(step, std::forward<In>(input), place);
  if (step.adaptor == Adaptor::concat)
    return operate(step, concat(std::forward<In>(input), step.more), place);
  constexpr Key (*rekey)(const Row&) = [](const Row& row) { return (row.first & key_mask) * 7919; };
  return operate(step, keyed(std::forward<In>(input), rekey, &Row::second), place);
}

void check_result(const auto& result, const Oracle& expected) {
  const Pairs rows(result.begin(), result.end());
  REQUIRE(rows.size() == result.size());
  REQUIRE((by_key(rows) == expected));

  Pairs by_partition;
  std::size_t misplaced = 0;
  for (std::size_t p = 0; p < result.num_partitions(); ++p) {
    for (const auto& row : result.partition(p)) {
      by_partition.emplace_back(row);
      if (result.partitioner().partition(row.first) != p) ++misplaced;
    }
  }
  REQUIRE(misplaced == 0);
  REQUIRE((by_partition == rows));

  // A lookup reads a whole lane, so only some of many keys are tried.
  std::size_t seen = 0;
  for (const auto& [key, values] : expected) {
    if (seen++ % (expected.size() / 20 + 1) == 0) REQUIRE((result.lookup(key) == values));
  }
  REQUIRE(result.lookup(1).empty());
}

TEST_CASE("a chain of operations agrees with a std::map, and each result with itself", "[chains]") {
  const ScratchDirectory scratch;
  const OnDisk disk{.memory_limit = 1 << 20, .directory = scratch.path(), .threads = 2};
  const InMemory memory{.threads = 2};
  std::set<std::pair<Operation, Adaptor>> tried;
  bool spilled = false;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    const std::uint64_t count = seed % 15 == 0 ? 70000 : random() % 2000;
    const Key keys = 1 + (seed % 2 == 0 ? count : random() % 300);
    Result result = partition_by(draw_pairs(random, count, keys),
                                 HashPartitioner(seed % 3 == 0 ? 1 : 3), memory);
    for (int link = 0; link < 3; ++link) {
      const Step step{static_cast<Operation>(random() % static_cast<unsigned>(Operation::count)),
                      static_cast<Adaptor>(random() % static_cast<unsigned>(Adaptor::count)),
                      random() % 2 == 0,
                      random() % 3 == 0,
                      random() % 2 == 0 ? 1U : 3U,
                      draw_pairs(random, random() % 5, keys),
                      draw_pairs(random, std::min<Key>(keys, 1000), keys)};
      CAPTURE(seed, link, step.operation, step.adaptor, step.consumes, step.on_disk);
      tried.emplace(step.operation, step.adaptor);
      Oracle expected;
      result = std::visit(
          [&](auto& last) {
            expected = expected_of(step, Pairs(last.begin(), last.end()));
            const auto run = [&](const auto& place) {
              return step.consumes ? adapt(step, std::move(last), place) : adapt(step, last, place);
            };
            return step.on_disk ? run(disk) : run(memory);
          },
          result);
      std::visit(
          [&](const auto& next) {
            check_result(next, expected);
            spilled = spilled || next.stats().spilled_bytes > 0;
          },
          result);
    }
  }
  CHECK(tried.size() == 15);
  CHECK(spilled);
}

}  // namespace chain_tests
