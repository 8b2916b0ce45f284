#include <atomic>
#include <fstream>
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"
#include "support/shrunk_engine.hpp"

namespace filtered_tests {

using mapside::filtered;
using mapside::reversed;

using Numbers = std::vector<std::pair<int, int>>;
using Groups = std::map<int, std::vector<int>>;

template <class In>
Groups grouped(In&& records) {
  Groups groups;
  for (const auto& [key, value] : mapside::partition_by(std::forward<In>(records), {.threads = 3}))
    groups[key].push_back(value);
  return groups;
}

TEST_CASE("filtered tests each element once, in any range", "[query]") {
  const ShrunkEngine engine;
  const int count = GENERATE(0, 1, 32, 3001);
  Numbers records;
  std::vector<int> keys;
  std::vector<int> values;
  Groups expected;
  const ScratchDirectory directory;
  const auto path = directory.path() / "numbers.csv";
  std::ofstream file(path);
  file << "key,value\n";
  for (int i = 0; i < count; ++i) {
    records.emplace_back(keys.emplace_back(i * 7 % 101), values.emplace_back(i));
    file << keys.back() << ',' << i << '\n';
    if (i % 3 != 1) expected[keys.back()].push_back(i);
  }
  file.close();

  std::atomic<int> calls = 0;
  const auto keep = [&](const auto& record) { return ++calls, std::get<1>(record) % 3 != 1; };
  const auto check = [&](const Groups& found) {
    CHECK((found == expected));
    CHECK(calls.exchange(0) == count);
  };
  const auto kept = filtered(records, keep);
  check(grouped(kept));
  check(grouped(filtered(mapside::columns(keys, values), keep)));
  check(grouped(filtered(mapside::from_csv<int, int>(path, "key", "value"), keep)));
  check(grouped(mapside::concat(filtered(Numbers(), keep), kept)));

  Groups looped;
  for (const auto& [key, value] : filtered(mapside::columns(keys, values), keep))
    looped[key].push_back(value);
  check(looped);
  CHECK(std::ssize(Numbers(kept.begin(), kept.end())) == count - (count + 1) / 3);
  calls = 0;

  // The rows of a result are shuffled anew, since a filter has no partitioner.
  const auto result = mapside::partition_by(records, mapside::HashPartitioner{5});
  const auto again = mapside::partition_by(filtered(result, keep));
  CHECK(again.num_partitions() == 1);
  CHECK(again.stats().shuffled_records == again.size());
  CHECK(again.lookup(0) == Groups(expected)[0]);
}

TEST_CASE("filtered leaves an lvalue whole, moves from an rvalue, and owns passing views",
          "[query]") {
  std::vector<std::unique_ptr<int>> boxes;
  for (const int number : {3, 8, 5, 9}) boxes.push_back(std::make_unique<int>(number));
  const auto best =
      mapside::top_by(filtered(std::move(boxes), [](const auto& box) { return *box != 9; }), 1,
                      [](const auto& box) { return *box; });
  CHECK(*best.at(0) == 8);

  const ScratchDirectory directory;
  const auto path = directory.path() / "words";
  std::ofstream(path) << "pear\n# zebra\nfig\napple\n";
  const auto is_word = [](std::string_view line) { return !line.starts_with('#'); };
  const std::vector<std::string> first{"apple", "fig"};
  CHECK(mapside::top_by(filtered(mapside::lines(path), is_word), 2, reversed(std::identity{})) ==
        first);

  std::istringstream text("pear #zebra fig apple");
  auto once = filtered(std::ranges::istream_view<std::string>(text), is_word);
  CHECK(mapside::top_by(once, 2, reversed(std::identity{})) == first);

  std::vector<std::string> words = first;
  CHECK(mapside::top_by(filtered(words, is_word), 1, &std::string::size).at(0) == "apple");
  CHECK(words == first);
}

TEST_CASE("a filter that lets nothing through can be cancelled", "[query]") {
  const Numbers records(100000);
  std::atomic<bool> cancel = false;
  std::size_t calls = 0;
  const auto none = [&](const auto& /*record*/) { return !(cancel = ++calls > 0); };
  CHECK_THROWS_AS(mapside::partition_by(filtered(records, none), {.threads = 1, .cancel = &cancel}),
                  mapside::Cancelled);
  CHECK(calls < 5000);
}

// As a std::regex_iterator does, it holds its element.
struct Counter {
  using value_type = std::pair<int, std::string>;
  using difference_type = std::ptrdiff_t;

  const value_type& operator*() const { return record; }
  Counter& operator++() { return *this = {{record.first + 1, record.second + "x"}}; }
  Counter operator++(int) { return std::exchange(*this, ++Counter(*this)); }
  friend bool operator==(const Counter& a, const Counter& b) { return (*a).first == (*b).first; }

  value_type record;
};

TEST_CASE("no address is kept of an element that lies within its iterator", "[query]") {
  const std::ranges::subrange records(Counter{{0, ""}}, Counter{{4, ""}});
  const auto odd = filtered(records, [](const auto& record) { return record.first % 2 == 1; });
  const auto rows = mapside::join(odd, odd, std::plus<>{});
  CHECK((rows.to<std::map>() == std::map<int, std::string>{{1, "xx"}, {3, "xxxxxx"}}));
}

}  // namespace filtered_tests
