// live beside the concurrent maps of Boost and oneTBB, all with a count and a sum for each key; one
// thread beside a plain loop; and how long an add takes while another thread takes snapshots.
#include <tbb/concurrent_hash_map.h>

#include <atomic>
#include <boost/unordered/concurrent_flat_map.hpp>
#include <mapside/live.hpp>
#include <span>
#include <thread>

#include "../support/data.hpp"
#include "../support/harness.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Totals = std::pair<std::uint64_t, std::uint64_t>;

constexpr std::size_t record_count = 4000000;

constexpr auto create = [](std::uint64_t value) { return Totals(1, value); };
constexpr auto merge_value = [](Totals& totals, std::uint64_t value) {
  ++totals.first;
  totals.second += value;
};
constexpr auto merge_totals = [](Totals& totals, const Totals& later) {
  totals.first += later.first;
  totals.second += later.second;
};

// Each contender has add(key, value), and rows() for a digest of every key's totals.

template <class K>
struct Ours {
  void add(const K& key, std::uint64_t value) { totals.add(key, value); }
  Digest rows() { return digest_of(totals.snapshot()); }

  using Aggregate = decltype(mapside::agg::Aggregate{create, merge_value, merge_totals});
  mapside::Live<K, std::uint64_t, Aggregate> totals{{create, merge_value, merge_totals}};
};

template <class K>
struct Plain {
  void add(const K& key, std::uint64_t value) { merge_value(map[key], value); }
  Digest rows() { return digest_of(map); }

  mapside::AppendOnlyMap<K, Totals> map;
};

template <class K>
struct Boost {
  void add(const K& key, std::uint64_t value) {
    map.try_emplace_or_visit(key, create(value),
                             [&](auto& entry) { merge_value(entry.second, value); });
  }

  // Shared locks, one group at a time.
  Digest rows() {
    std::vector<std::pair<K, Totals>> copy;
    copy.reserve(map.size());
    map.cvisit_all([&](const auto& entry) { copy.emplace_back(entry); });
    return digest_of(copy);
  }

  boost::concurrent_flat_map<K, Totals> map;
};

template <class K>
struct Tbb {
  void add(const K& key, std::uint64_t value) {
    typename decltype(map)::accessor entry;
    map.insert(entry, key);
    merge_value(entry->second, value);
  }

  Digest rows() { return digest_of(map); }

  tbb::concurrent_hash_map<K, Totals> map;
};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <class Map, class K>
[[gnu::noinline]] void add_each(Map& map, std::span<const std::pair<K, std::uint64_t>> records) {
  for (const auto& [key, value] : records) map.add(key, value);
}

// Times the adds into an empty map. The note has the time to read every row afterwards.
template <template <class> class Map, class K>
Measurement add_on_threads(const Records<K>& records, std::size_t threads) {
  Map<K> map;
  const std::size_t share = records.size() / threads;
  const std::clock_t processor = std::clock();
  const auto start = Clock::now();
  std::vector<std::thread> adders;
  adders.reserve(threads);
  for (std::size_t i = 0; i < threads; ++i)
    adders.emplace_back([&, i] { add_each(map, std::span(records).subspan(i * share, share)); });
  for (std::thread& adder : adders) adder.join();
  const double seconds = seconds_since(start);
  const double processor_seconds = static_cast<double>(std::clock() - processor) / CLOCKS_PER_SEC;
  const auto added = Clock::now();
  const Digest digest = map.rows();
  const std::string note = "read in " + std::to_string(int(1e3 * seconds_since(added))) + " ms";
  return {seconds, digest, note, processor_seconds};
}

// One thread times each add, while another reads all the rows again and again.
template <template <class> class Map, class K>
Measurement add_during_snapshots(const Records<K>& records) {
  Map<K> map;
  add_each(map, std::span(records));
  std::vector<float> waits(records.size());
  std::atomic<bool> done = false;
  int snapshots = 0;
  const auto start = Clock::now();
  std::thread reader([&] {
    for (; !done; ++snapshots) map.rows();
  });
  for (std::size_t i = 0; i < records.size(); ++i) {
    const auto before = Clock::now();
    map.add(records[i].first, records[i].second);
    waits[i] = static_cast<float>(seconds_since(before));
  }
  const double seconds = seconds_since(start);
  done = true;
  reader.join();
  const double snapshot = seconds_since(start) / snapshots;

  const auto rare = waits.end() - std::ssize(waits) / 1000;
  std::nth_element(waits.begin(), rare, waits.end());
  const float worst = *std::max_element(rare, waits.end());
  return {seconds, map.rows(),
          "99.9% " + std::to_string(int(1e9 * *rare)) + " ns, worst " +
              std::to_string(int(1e6 * worst)) + " us, snapshot " +
              std::to_string(int(1e3 * snapshot)) + " ms"};
}

template <class Make>
void add_races(std::vector<Race>& races, const std::string& name, Make make) {
  using Data = decltype(make());
  for (const std::size_t threads : {2U, 8U}) {
    Workload(races, name + " x" + std::to_string(threads), record_count, make)
        .add_measured("boost", [=](const Data& in) { return add_on_threads<Boost>(in, threads); })
        .add_measured("tbb", [=](const Data& in) { return add_on_threads<Tbb>(in, threads); })
        .add_measured("live", [=](const Data& in) { return add_on_threads<Ours>(in, threads); });
  }
  Workload(races, name + " x1", record_count, make)
      .add_measured("AppendOnlyMap", [](const Data& in) { return add_on_threads<Plain>(in, 1); })
      .add_measured("live", [](const Data& in) { return add_on_threads<Ours>(in, 1); });
}

template <class KeyOf>
void add_key_type(std::vector<Race>& races, const std::string& type, KeyOf key_of) {
  for (const std::uint64_t keys : {1U, 100U, 10000U, 1000000U}) {
    add_races(races, type + ' ' + std::to_string(keys),
              records_of(record_count, key_of, uniform(keys)));
  }
  add_races(races, type + " zipf", records_of(record_count, key_of, zipf(1000000)));

  // oneTBB's map cannot be read whole while a thread adds.
  Workload(races, type + " snapshots", record_count,
           records_of(record_count, key_of, uniform(1000000)))
      .add_measured("boost", [](const auto& in) { return add_during_snapshots<Boost>(in); })
      .add_measured("live", [](const auto& in) { return add_during_snapshots<Ours>(in); });
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  add_key_type(races, "int", random_word);
  add_key_type(races, "string", random_text);
  return run_races(argc, argv, races, 2);
}
