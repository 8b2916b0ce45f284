// Long strings that stay in the input are not copied on their way, and no others are lent.
#include <array>
#include <cstdint>
#include <map>
#include <mapside/mapside.hpp>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/counting_resource.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace lending_tests {

// A view type whose copy has other characters.
struct Code {
  operator std::string_view() const { return characters.data(); }
  std::array<char, 64> characters;
};

}  // namespace lending_tests

template <>
struct mapside::KeyTraits<lending_tests::Code> {
  using Owned = std::string;
};

namespace lending_tests {

using namespace mapside;
using Path = ShrunkEngine::Path;

struct Visit {
  int site;
  std::string page;
  std::optional<std::string> source;
};

// Of 0 to 59 bytes, so on both sides of every length that changes how a string is held.
std::string text_of(std::uint64_t number) {
  std::string text = number == 0 ? "" : std::to_string(number);
  text.resize(std::max<std::size_t>(text.size(), static_cast<std::size_t>(number * 7 % 60)), '\0');
  return text;
}

// Small numbers are common.
std::vector<Visit> draw_visits(std::uint64_t seed, std::uint64_t sites, std::uint64_t pages) {
  std::mt19937_64 random(seed);
  const auto skewed = [&](std::uint64_t most) { return random() % (1 + random() % most); };
  std::vector<Visit> visits(6000);
  for (Visit& visit : visits) {
    visit = {static_cast<int>(skewed(sites)), text_of(skewed(pages)), std::nullopt};
    if (random() % 4 != 0) visit.source = text_of(skewed(pages));
  }
  return visits;
}

// Its result is good only until the thread's next call.
const std::string& in_buffer(const Visit& visit) {
  thread_local std::string buffer;
  return buffer = visit.page;
}

TEST_CASE("string keys count the same whether or not they can be lent", "[engine]") {
  const ShrunkEngine shrunk;
  for (const std::uint64_t pages : {30U, 400U, 100000U}) {
    const std::vector<Visit> visits = draw_visits(pages, 5, pages);
    std::map<std::string, std::size_t> by_page;
    std::map<std::tuple<int, std::string>, std::size_t> by_both;
    for (const Visit& visit : visits) ++by_page[visit.page], ++by_both[{visit.site, visit.page}];
    const InMemory place{.threads = 3};
    CHECK(as_map(count_by_key(keyed(visits, &Visit::page), place)) == by_page);
    CHECK(as_map(count_by_key(keyed(visits, in_buffer), place)) == by_page);
    CHECK(as_map(count_by_key(keyed(visits, members(&Visit::site, &Visit::page)), place)) ==
          by_both);
    CHECK(as_map(count_by_key(keyed(visits, members(&Visit::site, &in_buffer)), place)) == by_both);
  }
  CHECK(ShrunkEngine::took(Path::compact));
  CHECK(ShrunkEngine::took(Path::batches));
}

TEST_CASE("the characters within a copied member are not lent", "[engine]") {
  struct Row {
    Code code;
    int site;
  };
  const ShrunkEngine shrunk;
  std::vector<Row> rows(3000);
  std::map<std::tuple<std::string, int>, std::size_t> expected;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string code = "a customer with the number " + std::to_string(i % 1000);
    code.copy(rows[i].code.characters.data(), code.size());
    ++expected[{code, 0}];
  }
  CHECK(as_map(count_by_key(keyed(rows, members(&Row::code, &Row::site)), {.threads = 2})) ==
        expected);
  CHECK(ShrunkEngine::took(Path::bypass));
}

TEST_CASE("a lent key may have a combiner that fills its task's blocks", "[engine]") {
  const ShrunkEngine shrunk;
  const std::vector<Visit> visits = draw_visits(1, 2000, 8);
  std::map<std::string, std::set<int>> sites;
  for (const Visit& visit : visits) sites[visit.page].insert(visit.site);
  for (const std::size_t threads : {1U, 4U}) {
    const auto counts = aggregate_by_key(keyed(visits, &Visit::page),
                                         agg::distinct_count(&Visit::site), {.threads = threads});
    REQUIRE(counts.size() == sites.size());
    for (const auto& [page, count] : counts) REQUIRE(count == sites.at(page).size());
  }
  CHECK(ShrunkEngine::took(Path::hand_in));
}

TEST_CASE("strings in states give what a loop over ordered containers does", "[aggregates]") {
  using Answer = std::tuple<std::size_t, std::size_t, std::string, std::string,
                            std::optional<std::string>, std::string, std::size_t>;
  const auto is_long = [](const Visit& visit) { return visit.page.size() > 20; };
  const auto answers_by = [](auto page) {
    return agg::all(agg::distinct_count(page), agg::distinct_count(&Visit::source), agg::mode(page),
                    agg::min(page), agg::max(&Visit::source), agg::last(page), agg::count());
  };

  const ShrunkEngine shrunk;
  for (const auto& [sites, pages] : {std::pair(1U, 5000U), {4U, 300U}, {40U, 2000U}, {3000U, 9U}}) {
    const std::vector<Visit> visits = draw_visits(sites, sites, pages);
    std::map<int, std::map<std::string, std::size_t>> tallies;
    std::map<int, std::set<std::string>> sources;
    for (const Visit& visit : visits) {
      ++tallies[visit.site][visit.page];
      if (visit.source) sources[visit.site].insert(*visit.source);
    }
    std::map<int, Answer> expected;
    std::map<int, std::size_t> long_pages;
    for (const Visit& visit : visits) {
      auto& tally = tallies[visit.site];
      const auto& seen = sources[visit.site];
      auto& [distinct, others, mode, least, greatest, last, count] = expected[visit.site];
      if (count++ == 0 || tally[visit.page] > tally[mode]) mode = visit.page;
      distinct = tally.size();
      others = seen.size();
      least = tally.begin()->first;
      if (!seen.empty()) greatest = *seen.rbegin();
      last = visit.page;
    }
    for (const auto& [site, tally] : tallies) {
      long_pages[site] = static_cast<std::size_t>(
          std::ranges::count_if(tally, [](const auto& page) { return page.first.size() > 20; }));
    }

    const auto by_site = keyed(visits, &Visit::site);
    for (const std::size_t threads : {1U, 4U}) {
      const InMemory place{.threads = threads};
      CHECK(as_map(aggregate_by_key(by_site, answers_by(&Visit::page), place)) == expected);
      CHECK(as_map(aggregate_by_key(by_site, agg::where(is_long, agg::distinct_count(&Visit::page)),
                                    place)) == long_pages);
    }
    const auto states = aggregate_by_key(by_site, agg::partial(answers_by(&Visit::page)));
    CHECK(as_map(aggregate_by_key(states, agg::merged(answers_by(&Visit::page)))) == expected);
    const auto least = as_map(aggregate_by_key(by_site, agg::min(&in_buffer), {.threads = 2}));
    for (const auto& [site, answer] : expected) REQUIRE(least.at(site) == std::get<3>(answer));
  }
  CHECK(ShrunkEngine::took(Path::shared_merge));
  CHECK(ShrunkEngine::took(Path::bypass));
}

TEST_CASE("the shuffle holds no copy of a string that stays in the input", "[engine]") {
  constexpr std::size_t count = 40000;
  constexpr std::size_t length = 500;
  std::vector<Visit> visits;
  visits.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    visits.push_back(
        {static_cast<int>(i * 7919), std::to_string(i) + std::string(length, 'x'), {}});

  const auto peak_of = [&](const auto& call) {
    CountingResource memory;
    CHECK(call(InMemory{.threads = 2, .memory = &memory}).size() == count);
    return memory.peak;
  };
  const auto groups_by = [&](auto page) {
    return peak_of([&](const InMemory& place) {
      return group_by_key(keyed(visits, page, &Visit::site), place);
    });
  };
  CHECK(groups_by(&Visit::page) < count * length / 2);
  CHECK(groups_by(&in_buffer) > count * length);
}

}  // namespace lending_tests
