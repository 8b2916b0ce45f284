// Shapes of key and of input that should cost no surprise: strings from 2 to 200 bytes beside a
// loop over Boost's map, a join with either side small, and distinct_count over tiny groups.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

constexpr std::size_t count = 4000000;

auto text_of(std::size_t bytes) {
  return [bytes](std::uint64_t number) {
    std::string text(bytes, ' ');
    std::uint64_t state = number;
    for (char& letter : text) letter = static_cast<char>('0' + (state = random_word(state)) % 64);
    return text;
  };
}

std::string url_of(std::uint64_t number) {
  return "https://www.example.org/catalogue/products/by-name/" + random_text(number);
}

std::pair<std::string, std::string> two_texts(std::uint64_t number) {
  return {random_text(number / 100), random_text(number % 100)};
}

void add_strings(std::vector<Race>& races) {
  const auto sum = [&](const std::string& name, auto key_of, auto draw) {
    Workload(races, name, count, records_of(count, key_of, draw))
        .add("boost", sum_loop<boost::unordered_flat_map>)
        .add("mapside", reduce_on(2));
  };
  sum("2 bytes, 1e3", text_of(2), uniform(1000));
  for (const auto& [keys, name] : {std::pair(10000U, ", 1e4"), std::pair(1000000U, ", 1e6")}) {
    for (const std::size_t bytes : {8U, 16U, 32U, 200U})
      sum(std::to_string(bytes) + " bytes" + name, text_of(bytes), uniform(keys));
    sum(std::string("URLs") + name, url_of, uniform(keys));
    sum(std::string("two strings") + name, two_texts, uniform(keys));
  }
  sum("URLs, Zipf", url_of, zipf(1000000));
}

// A tenth of the large side's records find their key.
void add_joins(std::vector<Race>& races) {
  const auto make = [] {
    Records<std::uint64_t> small;
    for (std::uint64_t i = 0; i < 10000; ++i) small.emplace_back(random_word(i), i);
    return std::pair(small, records_of(2 * count, random_word, uniform(100000))());
  };
  Workload(races, "join", 2 * count, make)
      .add("small right",
           [](const auto& sides) {
             return mapside::join(sides.second, sides.first, std::plus<>{}, {.threads = 2});
           })
      .add("small left", [](const auto& sides) {
        return mapside::join(sides.first, sides.second, std::plus<>{}, {.threads = 2});
      });
  // The two answers differ, so only their existence is compared.
  const auto semi_join = [](const auto& left, const auto& right) {
    return Digest{mapside::semi_join(left, right, {.threads = 2}).size() != 0};
  };
  Workload(races, "semi_join", 2 * count, make)
      .add("small right", [=](const auto& sides) { return semi_join(sides.second, sides.first); })
      .add("small left", [=](const auto& sides) { return semi_join(sides.first, sides.second); });
}

// Four values for each key, on average.
void add_tiny_groups(std::vector<Race>& races) {
  namespace agg = mapside::agg;
  const auto rows_of = [](auto aggregate) {
    return [=](const auto& records) {
      return Digest{mapside::aggregate_by_key(records, aggregate, {.threads = 2}).size()};
    };
  };
  Workload(races, "tiny groups", count, records_of(count, random_word, uniform(count / 4)))
      .add("min and max", rows_of(agg::all(agg::min(), agg::max())))
      .add("distinct_count", rows_of(agg::distinct_count()));
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  add_strings(races);
  add_joins(races);
  add_tiny_groups(races);
  return run_races(argc, argv, races, 2);
}
