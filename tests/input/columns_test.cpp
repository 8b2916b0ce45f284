#include <algorithm>
#include <list>
#include <map>
#include <mapside/mapside.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "support/catch.hpp"

namespace {

using Ints = std::vector<int>;
using TextColumn = std::vector<std::string>;

using Borrowing = decltype(mapside::zip(std::declval<Ints&>(), std::declval<const TextColumn&>()));
static_assert(std::ranges::random_access_range<Borrowing> && std::ranges::sized_range<Borrowing> &&
              std::ranges::view<Borrowing> && std::ranges::borrowed_range<Borrowing>);
static_assert(std::ranges::iterator_t<Borrowing>::mapside_cheap_to_read);
static_assert(!std::ranges::view<decltype(mapside::zip(Ints{}))>);

}  // namespace

TEST_CASE("zip refers to its columns") {
  TextColumn names{"ash", "birch", "cedar"};
  const std::vector<bool> flags{true, false, true};
  const int sizes[] = {3, 5, 5};

  const auto rows = mapside::zip(names, flags, sizes);

  CHECK(rows.size() == 3);
  CHECK(&std::get<0>(rows[1]) == &names[1]);
  CHECK(*(rows.end() - 1) == std::tuple("cedar", true, 5));
  CHECK(*(rows | std::views::reverse | std::views::drop(1)).begin() ==
        std::tuple("birch", false, 5));
}

TEST_CASE("columns without random access are walked side by side") {
  const std::list<int> keys{4, 5, 6};
  const Ints numbers{1, 2, 3, 4, 5, 6};
  auto odd = numbers | std::views::filter([](int number) { return number % 2 == 1; });

  auto records = mapside::columns(keys, odd);

  using Pairs = std::vector<std::pair<int, int>>;
  CHECK(Pairs(records.begin(), records.end()) == Pairs{{4, 1}, {5, 3}, {6, 5}});
}

TEST_CASE("unequal lengths are refused with both numbers") {
  const Ints three(3);
  const Ints seven(7);
  CHECK(error_of<std::invalid_argument>([&] { return mapside::columns(three, seven); }) ==
        Mentioning{"have 3 elements and range 2, the values, has 7"});
  CHECK(error_of<std::invalid_argument>([&] { return mapside::zip(seven, seven, three); }) ==
        Mentioning{"has 7 elements and range 3 has 3"});
}

TEST_CASE("zipped keys and values are merged in input order, and left as they were") {
  TextColumn names;
  Ints days;
  TextColumn letters;
  using Row = std::tuple<std::string, int>;
  std::map<Row, Row> expected;
  for (int i = 0; i < 50000; ++i) {
    names.push_back("a name too long for a short string " + std::to_string(i % 13));
    days.push_back(i % 7);
    letters.emplace_back(1, static_cast<char>('a' + i % 23));
    auto& [text, total] = expected[{names.back(), days.back()}];
    text += letters.back();
    total += days.back();
  }
  const TextColumn names_before = names;

  const auto result = mapside::reduce_by_key(
      mapside::columns(mapside::zip(names, days), mapside::zip(letters, std::span(days))),
      [](Row& row, const Row& later) {
        std::get<0>(row) += std::get<0>(later);
        std::get<1>(row) += std::get<1>(later);
      },
      {.threads = 3});

  CHECK(std::map<Row, Row>(result.begin(), result.end()) == expected);
  CHECK(names == names_before);
}

TEST_CASE("a column that was given as an rvalue is moved from") {
  const Ints keys{1, 2, 1};
  std::vector<std::unique_ptr<int>> values;
  for (const int value : {10, 20, 30}) values.push_back(std::make_unique<int>(value));

  const auto result = mapside::reduce_by_key(
      mapside::columns(keys, std::move(values)),
      [](std::unique_ptr<int>& total, const std::unique_ptr<int>& value) { *total += *value; });

  std::map<int, int> totals;
  for (const auto& [key, total] : result) totals[key] = *total;
  CHECK(totals == std::map<int, int>{{1, 40}, {2, 20}});
}
