// AppendOnlyMap alone, one call at a time, beside Boost's map.
#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

constexpr std::size_t calls = 4000000;

template <class K>
struct Fixture {
  std::vector<K> keys;
  std::vector<K> present;
  std::vector<K> absent;
  mutable boost::unordered_flat_map<K, std::uint64_t> theirs;
  mutable mapside::AppendOnlyMap<K, std::uint64_t> ours;
};

template <class KeyOf>
auto make_fixture(std::size_t size, KeyOf key_of) {
  Fixture<decltype(key_of(0))> fixture;
  for (std::size_t i = 0; i < size; ++i) {
    fixture.keys.push_back(key_of(i));
    fixture.theirs[key_of(i)] = fixture.ours[key_of(i)] = i;
  }
  Random random(size);
  for (std::size_t i = 0; i < calls; ++i) {
    fixture.present.push_back(key_of(random() % size));
    fixture.absent.push_back(key_of(size + i));
  }
  return fixture;
}

template <class Map, class K>
[[gnu::noinline]] Digest insert(const std::vector<K>& keys) {
  Digest digest;
  for (std::size_t done = 0; done < calls; done += keys.size()) {
    Map map;
    for (const K& key : keys) map.try_emplace(key, done);
    digest.rows += map.size();
  }
  return digest;
}

template <class Map, class K>
[[gnu::noinline]] Digest update(Map& map, const std::vector<K>& keys) {
  for (const K& key : keys) ++map[key];
  return {map.size(), 0};
}

template <class Map, class K>
[[gnu::noinline]] Digest look_up(const Map& map, const std::vector<K>& keys) {
  Digest digest;
  for (const K& key : keys) {
    if (const auto found = map.find(key); found != map.end())
      digest = {digest.rows + 1, digest.sum + found->second};
  }
  return digest;
}

template <class KeyOf>
void add_operations(std::vector<Race>& races, const std::string& type, std::size_t size,
                    KeyOf key_of) {
  const auto race = [&](const std::string& operation, auto run) {
    Workload(races, operation + ' ' + type + ' ' + std::to_string(size), calls, [=] {
      return make_fixture(size, key_of);
    }).add("boost", [run](const auto& fixture) {
        return run(fixture.theirs, fixture);
      }).add("AppendOnlyMap", [run](const auto& fixture) { return run(fixture.ours, fixture); });
  };
  race("insert",
       []<class Map>(Map& /*map*/, const auto& fixture) { return insert<Map>(fixture.keys); });
  race("update", [](auto& map, const auto& fixture) { return update(map, fixture.present); });
  race("hit", [](auto& map, const auto& fixture) { return look_up(map, fixture.present); });
  race("miss", [](auto& map, const auto& fixture) { return look_up(map, fixture.absent); });
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  for (const std::size_t size : {1000U, 2000000U}) {
    add_operations(races, "u64", size, random_word);
    add_operations(races, "string", size, random_text);
  }
  return run_races(argc, argv, races, 3);
}
