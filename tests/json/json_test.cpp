#include <map>
#include <mapside/json.hpp>
#include <mapside/mapside.hpp>
#include <random>

#include "support/catch.hpp"
#include "support/fed_pipe.hpp"
#include "support/text_files.hpp"

namespace json_test {

using namespace mapside;
using namespace std::chrono;
using std::optional;

template <class T>
T read_one(const std::string& line, const auto& field) {
  TextFiles files;
  return std::get<0>(*from_json_lines<T>(files.add(line), field).begin());
}

template <class T>
T value_of(const std::string& spelling) {
  return read_one<T>("{\"x\":" + spelling + "}", "x");
}

template <class T>
std::string problem_of(const std::string& spelling) {
  return error_of<RowError>([&] { return value_of<T>(spelling); });
}

TEST_CASE("a JSON value becomes a cell exactly, or is a bad row", "[json]") {
  CHECK(value_of<std::uint64_t>("18446744073709551615") == UINT64_MAX);
  CHECK(value_of<int>(" 1.5e3 ") == 1500);
  CHECK(value_of<Decimal<2>>("12345678901234567.89").units == 1234567890123456789);
  CHECK(value_of<double>("0.1") == 0.1);
  CHECK(value_of<double>("123456789012345678901234567890") == 123456789012345678901234567890.0);
  CHECK(std::isnan(value_of<double>("NaN")));
  CHECK(value_of<float>("-Infinity") == -INFINITY);
  CHECK(value_of<bool>("true"));
  CHECK(value_of<std::string>(R"("a\"\\\n\u00e9\ud83d\ude00")") ==
        "a\"\\\n\xc3\xa9\xf0\x9f\x98\x80");
  CHECK((value_of<optional<std::string>>("\"\"") == ""));
  CHECK(!value_of<optional<std::string>>("null"));
  CHECK((value_of<sys_seconds>("\"2024-03-04T01:00:00+01:00\"") == sys_days(2024y / 3 / 4)));
  CHECK((value_of<year_month_day>("\"Mar 4, 2024\"") == 2024y / 3 / 4));
  CHECK((value_of<year_month>("\"2024-03\"") == 2024y / 3));

  CHECK(problem_of<int>("1.5") == Mentioning{"line 1, field 'x': '1.5' is not a whole number"});
  CHECK(problem_of<std::int8_t>("128") == Mentioning{"out of the range"});
  CHECK(problem_of<double>("1e999") == Mentioning{"out of the range"});
  CHECK(problem_of<Decimal<1>>("0.25") == Mentioning{"more digits"});
  CHECK(problem_of<int>("\"1\"") == Mentioning{"is a string"});
  CHECK(problem_of<int>("null") == Mentioning{"std::optional"});
  CHECK(problem_of<bool>("1") == Mentioning{"not true or false"});
  CHECK(problem_of<optional<std::string>>("1") == Mentioning{"not a string"});
  CHECK(problem_of<optional<std::string>>("{}") == Mentioning{"an object is not a string"});
  CHECK(problem_of<sys_days>("\"03/04/2024\"") == Mentioning{"TimeFormat"});
  for (const char* const spelling :
       {"01", "1.", "+1", "1'000", "tru", "nulls", "\"\\ud83d\"", "\"\xff\"", "1 2", ""})
    CHECK(problem_of<optional<std::string>>(spelling) == Mentioning{"not JSON"});
}

TEST_CASE("fields are found by dots or by a pointer, however they are spelled", "[json]") {
  const std::string line =
      R"( {"big": 1e999, "a.b": [10, {"c": 11}], "a" : {"\u0062": 12, "bb": 13, "n": null}, "x/~\"": 14,)"
      R"( "": 15, "a name of more than 16 bytes": 16, "a name of more than": 17, "sixteen bytes ok": 18, "0": 19} )";
  const std::map<std::string, optional<int>> expected{{"/a.b/0", 10},
                                                      {"/a.b/1/c", 11},
                                                      {"/a.b/2", {}},
                                                      {"a.b", 12},
                                                      {"a.bb", 13},
                                                      {"a.n.deep", {}},
                                                      {"a.c", {}},
                                                      {"/x~1~0\"", 14},
                                                      {"/", 15},
                                                      {"a name of more than 16 bytes", 16},
                                                      {"a name of more than", 17},
                                                      {"a name of more than 1", {}},
                                                      {"sixteen bytes ok", 18},
                                                      {"sixteen bytes o", {}},
                                                      {"0", 19},
                                                      {"A", {}}};
  for (const auto& [name, value] : expected) {
    CAPTURE(name);
    CHECK((read_one<optional<int>>(line, name) == value));
  }
  CHECK(read_one<int>("[[1,2],3]\n", "/0/1") == 2);
  CHECK(error_of<RowError>([&] { return read_one<int>(line, "a.c"); }) ==
        Mentioning{"field 'a.c': it is missing"});
  CHECK(error_of<RowError>([&] { return read_one<optional<int>>(line, "a.b.c"); }) ==
        Mentioning{"is not an object"});
  CHECK(error_of<RowError>([] { return read_one<int>(R"({"a":1,"\u0061":2})", "a"); }) ==
        Mentioning{"twice"});
  for (const std::string& name : {std::string("a..b"), std::string("/~2"), std::string(65, '/')})
    CHECK_THROWS_AS(from_json_lines<int>("none", name), std::invalid_argument);
  const std::string deep = std::string(5000, '[') + std::string(5000, ']');
  CHECK(read_one<int>("{\"deep\":" + deep + ",\"x\":1}", "x") == 1);
}

TEST_CASE("a line that is cut anywhere is a bad row, whatever follows it", "[json]") {
  const std::string line =
      R"({"k":1,"o":{"k":2,"s":"}"},"rest":{"a":[1,{"b":"c\"}"}],"d":{}},"n":123,"t":{}})";
  TextFiles files;
  for (std::size_t size = 1; size < line.size(); ++size) {
    CAPTURE(size);
    const std::string cut = line.substr(0, size);
    std::vector<std::uint64_t> bad;
    const JsonFormat format{[&](const RowError& error) { bad.push_back(error.line()); }};
    const std::string text =
        line + '\n' + cut + "\r\n\n" + cut + line + '\n' + line + line + '\n' + cut;
    CHECK(std::ranges::distance(from_json_lines<int, int>(files.add(text), format, "k", "o.k")) ==
          1);
    CHECK(bad == std::vector<std::uint64_t>{2, 4, 5, 6});
  }
}

TEST_CASE("a file that is not JSON Lines is refused by name, even if bad rows are skipped",
          "[json]") {
  TextFiles files;
  const auto problem = [&](const std::string& text) {
    return error_of([&] {
      return from_json_lines<int>(files.add(text), {[](const RowError&) {}}, "x").begin();
    });
  };
  for (const char* const text :
       {"[{\"x\":1},{\"x\":2}]", "\xef\xbb\xbf\n [\r\n {\"x\":1}\r\n]", "[]"})
    CHECK(problem(text) == Mentioning{"one JSON array"});
  for (const char* const text :
       {"{\n \"x\": 1\n}\n", "{\"all\":[\n{\"x\":1},\n{\"x\":2}\n]}", "{\"y\":1,\n \"x\":2}"})
    CHECK(problem(text) == Mentioning{"spread over lines"});
  CHECK(problem("{\"y\":1,\n{\"x\":1}\n{\"x\":2}\n") == "nothing was thrown");
  CHECK(problem("\x1f\x8b\x08") == Mentioning{"decompressed"});
  CHECK(problem("[INFO] starting\n{\"x\":1}\n") == "nothing was thrown");
}

struct Visit {
  std::string_view page;
  optional<std::int64_t> bytes;
  std::vector<optional<int>> marks;
  sys_days day;
};

TEST_CASE("workers, ranks and pipes read the rows and errors that a loop does", "[json]") {
  std::mt19937 random(7);
  std::string text;
  std::map<std::string, std::vector<optional<std::int64_t>>> expected;
  std::vector<std::uint64_t> bad_lines;
  for (std::uint64_t line = 1; line <= 20000; ++line) {
    const std::string number = std::to_string(random() % 40);
    std::vector<std::string> fields{
        R"("page":"p\t)" + number + '"', R"("at":"4.3.2024")", R"("m":[3,null])",
        R"("other":{"page":")" + std::string(random() % 300, 'x') + "\"}"};
    const optional<std::int64_t> bytes = random() % 4 == 0 ? optional<std::int64_t>() : random();
    const bool bad = line > 9000 && random() % 900 == 0;
    if (bytes || bad)
      fields.push_back(R"("sent":{"bytes":)" + (bad ? "true" : std::to_string(*bytes)) + '}');
    std::ranges::shuffle(fields, random);
    for (const std::string& field : fields) text += (&field == fields.data() ? '{' : ',') + field;
    text += line % 3 == 0 ? "}\r\n" : "}\n";
    bad ? bad_lines.push_back(line) : expected["p\t" + number].push_back(bytes);
  }
  TextFiles files;
  const std::string path = files.add(text);
  std::vector<std::uint64_t> told;
  const JsonFormat skip{[&](const RowError& error) { told.push_back(error.line()); }};
  const auto visits = [](const std::string& from, const JsonFormat& format) {
    return from_json_lines<Visit>(from, format, "page", "sent.bytes",
                                  std::vector{"m.0", "m.1", "m.2"},
                                  parsed("at", TimeFormat("%d.%m.%Y")));
  };
  const auto by_page = [](const auto& rows, std::size_t threads) {
    return aggregate_by_key(keyed(rows, &Visit::page, &Visit::bytes), agg::collect(),
                            {.threads = threads})
        .template to<std::map>();
  };
  const auto check_told = [&] {
    std::ranges::sort(told);
    CHECK(std::exchange(told, {}) == bad_lines);
  };
  for (const std::size_t threads : {1U, 4U}) {
    CHECK((by_page(visits(path, skip), threads) == expected));
    check_told();
    CHECK(error_of<RowError>([&] { return by_page(visits(path, {}), threads); }) ==
          Mentioning{"line " + std::to_string(bad_lines.at(0)) + ", field 'sent.bytes'"});
  }
#ifndef _WIN32
  CHECK((by_page(visits(FedPipe(text, 50000).path(), skip), 3) == expected));
  check_told();
#endif
  decltype(expected) shared;
  for (std::size_t rank = 0; rank < 7; ++rank) {
    for (const Visit& visit : visits(path, skip).mapside_portion({rank, 7})) {
      shared[std::string(visit.page)].push_back(visit.bytes);
      if (visit.marks != std::vector<optional<int>>{3, {}, {}} ||
          visit.day != sys_days(2024y / 3 / 4))
        FAIL("a wrong row");
    }
  }
  CHECK((shared == expected));
  check_told();
}

}  // namespace json_test
