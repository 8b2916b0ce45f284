#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <random>
#include <sstream>

#include "support/catch.hpp"
#include "support/text_files.hpp"

namespace selection_test {

using namespace mapside;
using namespace std::chrono;
using std::optional;
using Texts = std::vector<std::string>;

struct Point {
  int x, y;
};

TEST_CASE("a parsed column is made by the user's function, whose exception is a bad row",
          "[selection]") {
  TextFiles files;
  const std::string path = files.add(
      "price,when,at\n\"$1,200\",04/Mar/2024,3:4\n,05/Mar/2024,5:6\nfree,06/Mar/2024,\n$7,7 "
      "March,\n");
  const auto dollars = [](std::string_view text) {
    if (!text.starts_with('$')) throw std::domain_error("no dollar sign");
    std::string digits(text.substr(1));
    std::erase(digits, ',');
    return std::stoll(digits);
  };
  Texts told;
  const CsvFormat skip{
      .on_bad_row = [&](const CsvError& error) { told.emplace_back(error.what()); }};
  const std::vector<std::tuple<optional<int>, sys_days>> expected{{1200, 2024y / 3 / 4},
                                                                  {std::nullopt, 2024y / 3 / 5}};
  CHECK(
      std::ranges::equal(from_csv<optional<int>, sys_days>(path, skip, parsed("price", dollars),
                                                           parsed("when", TimeFormat{"%d/%b/%Y"})),
                         expected));
  REQUIRE(told.size() == 2);
  CHECK(told[0] == Mentioning{"line 4, column 'price': 'free' cannot be parsed: no dollar sign"});
  CHECK(told[1] == Mentioning{"line 5, column 'when'"});
  CHECK(error_of<RowError>([&] {
          return from_csv<std::int8_t>(path, parsed(0, dollars)).begin();
        }) == Mentioning{"1200 does not fit"});

  const std::string codes = files.add("code,day\nNA,NA\n");
  const auto [code, day] =
      *from_csv<optional<std::string>, optional<sys_days>>(codes, parsed("code", std::identity()),
                                                           parsed("day", TimeFormat("%F")))
           .begin();
  CHECK((code == "NA" && !day));

  const auto point = [](std::string_view text) {
    return Point{text.at(0) - '0', text.at(2) - '0'};
  };
  CHECK(std::get<0>(*from_csv<Point>(path, parsed(2, point)).begin()).y == 4);
  const auto halves = [](std::string_view text) {
    return std::vector{text.substr(0, 1), text.substr(2)};
  };
  CHECK(std::get<0>(*from_csv<std::vector<std::string_view>>(path, parsed(2, halves)).begin())
            .at(1) == "4");
}

TEST_CASE("columns chosen at run time give what fixed ones do, and are written back",
          "[selection]") {
  std::mt19937 random(9);
  std::string text = "x,a,flag,y,b\n";
  std::map<Texts, std::vector<optional<std::int64_t>>> expected;
  for (int row = 0; row < 20000; ++row) {
    const Texts key{"b" + std::to_string(random() % 9), std::string(random() % 30, 'a')};
    const auto x = static_cast<std::int64_t>(random() % 100);
    auto& sums = expected.try_emplace(key, 2).first->second;
    sums[1] = sums[1].value_or(0) + x;
    if (key[0] != "b3") sums[0] = sums[0].value_or(0) + 1;
    text +=
        std::to_string(x) + ',' + key[1] + ",true," + (key[0] != "b3" ? "1," : ",") + key[0] + '\n';
  }
  TextFiles files;
  const std::string path = files.add(text);
  const auto rows_of = [](const std::string& from, const auto& by, const auto& of) {
    return from_csv<std::vector<std::string_view>, std::vector<optional<std::int64_t>>>(from, by,
                                                                                        of);
  };
  const auto sums = aggregate_by_key(rows_of(path, Texts{"b", "a"}, Texts{"y", "x"}),
                                     agg::each(agg::sum()), {.threads = 3});
  CHECK((sums.to<std::map>() == expected));
  const std::string copy = files.add("");
  to_csv(sums, {"b", "a", "y", "x"}, copy);
  CHECK((
      aggregate_by_key(rows_of(copy, std::vector{0, 1}, std::vector{2, 3}), agg::each(agg::first()))
          .to<std::map>() == expected));
  CHECK(count_by_key(rows_of(path, Texts(), Texts{"x"})).lookup(Texts()) ==
        std::vector<std::size_t>{20000});
  CHECK(std::get<0>(*from_csv<std::vector<bool>, int>(path, Texts{"flag", "flag"}, "x").begin()) ==
        std::vector{true, true});
  CHECK(error_of<std::invalid_argument>([&] { return rows_of(path, Texts(), Texts()); }) ==
        Mentioning{"no column"});
}

std::string written(auto&& rows, const Texts& names) {
  std::ostringstream out;
  to_csv(std::forward<decltype(rows)>(rows), names, out, {.threads = 3});
  return out.str();
}

TEST_CASE("to_csv takes any input, and the keys that dates give", "[selection]") {
  std::string expected = "k,v\n";
  for (int n = 0; n < 30000; ++n) expected += "odd," + std::to_string(n) + "\neven,-1\n";
  const auto emitted =
      emit_from<std::string, long>(std::views::iota(0, 30000), [](int n, auto& emit) {
        emit("odd", n);
        emit(std::string("even"), -1);
      });
  CHECK((written(emitted, {"k", "v"}) == expected));
  const std::vector<Point> points{{1, 2}};
  CHECK(written(concat(keyed(points, &Point::y), keyed(points, &Point::x)), {"k", "x", "y"}) ==
        "k,x,y\n2,1,2\n1,1,2\n");

  const std::vector dates{std::tuple(2024y / 3, 2024y, March, Sunday)};
  const std::string text = written(dates, {"month", "y", "m", "d"});
  CHECK(text == "month,y,m,d\n2024-03,2024,3,7\n");
  TextFiles files;
  for (const auto& [month] :
       from_csv<year_month>(files.add(text + "Mar 2024,,,\n3/2024,,,\n2024-03-01,,,\n"), 0))
    CHECK((month == 2024y / 3));
  CHECK(error_of<RowError>([&] {
          return from_csv<year_month>(files.add("m\n2024-03-02\n"), 0).begin();
        }) == Mentioning{"rounded"});
}

TEST_CASE("to_csv refuses vectors that would put items under the wrong names", "[selection]") {
  using Rows = std::vector<std::pair<std::vector<optional<int>>, std::vector<optional<int>>>>;
  CHECK(written(Rows{{{1}, {2, 3}}, {{std::nullopt}, {std::nullopt, std::nullopt}}},
                {"a", "b", "c"}) == "a,b,c\n1,2,3\n,,\n");
  CHECK(error_of<std::invalid_argument>([] { return written(Rows{{{1}, {2, 3}}}, {"a", "b"}); }) ==
        Mentioning{"2 names, but a row has 3"});
  CHECK(error_of<std::invalid_argument>([] {
          return written(Rows{{{1}, {2, 3}}, {{1, 2}, {3}}}, {"a", "b", "c"});
        }) == Mentioning{"same length"});
}

}  // namespace selection_test
