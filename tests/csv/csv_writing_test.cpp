#include <atomic>
#include <bit>
#include <chrono>
#include <fstream>
#include <mapside/csv.hpp>
#include <random>
#include <sstream>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace csv_writing_test {

namespace fs = std::filesystem;
using mapside::CsvFormat;
using mapside::Decimal;
using mapside::to_csv;
using namespace std::chrono;

template <class Row>
std::string written(const std::vector<Row>& rows, CsvFormat format = {}) {
  std::ostringstream out;
  format.header = false;
  to_csv(rows, {}, out, format);
  return out.str();
}

std::string text_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

struct Detail {
  enum class Kind : std::uint8_t { seven = 7 } kind;
  bool open;
  milliseconds stay;
};

TEST_CASE("nested rows become flat columns", "[csv]") {
  constexpr sys_days day = 2024y / March / 4;
  const std::vector<std::pair<std::tuple<Decimal<2>, year_month_day>, std::optional<Detail>>> rows{
      {{{.units = -5}, day}, Detail{Detail::Kind::seven, true, 20ms}},
      {{{.units = 100}, 1y / 1 / 1}, {}}};
  std::ostringstream out;
  to_csv(rows, {"a", "b,c", "d", "=e", "f"}, out);
  CHECK(out.str() == "a,\"b,c\",d,'=e,f\n-0.05,2024-03-04,7,true,20\n1.00,0001-01-01,,,\n");
  CHECK(error_of<std::invalid_argument>([&] { to_csv(rows, {"a"}, out); }) ==
        Mentioning{"1 names, but the rows have 5 columns"});

  CHECK(written(std::vector{
            std::tuple(day + 5min, sys_days() - 1ms, local_days(1970y / 1 / 2) + 1s)}) ==
        "2024-03-04T00:05:00Z,1969-12-31T23:59:59.999Z,1970-01-02T00:00:01\n");
  CHECK(written(std::vector{day, sys_days(9999y / 12 / 31)}) == "2024-03-04\n9999-12-31\n");
  CHECK_THROWS_AS(written(std::vector{sys_days(10000y / 1 / 1)}), std::range_error);
  CHECK(written(std::vector{true, false}) == "true\nfalse\n");
}

TEST_CASE("numbers are written so that they have one reading", "[csv]") {
  CHECK(written<double>({1e5, -0.1, 1e-7, 2e300, -0.0, 123456.75, 0.1 + 0.2}) ==
        "100000.0\n-0.1\n1e-07\n2e+300\n-0.0\n123456.75\n0.30000000000000004\n");
  CHECK(written<double>({1.234}, {.separator = ';'}) == "1.2340\n");
  CHECK(written<double>({1.234}, {.separator = ';', .decimal = ','}) == "1,234\n");
  CHECK(written<double>({1.5, 2}, {.decimal = ','}) == "\"1,5\"\n\"2,0\"\n");
  CHECK(written<float>({3, NAN, -INFINITY}) == "3.0\nNaN\n-inf\n");
  CHECK_THROWS_AS(written<int>({-999}, {.nulls = {"-999"}}), std::range_error);
}

TEST_CASE("a double has the digits that std::to_chars gives it", "[csv]") {
  std::mt19937_64 random(4);
  const auto check = [](double number) {
    if (number < 1e-5 || number >= 1e15) return;
    char ours[mapside::detail::float_chars];
    char theirs[64];
    const std::string_view text(ours, mapside::detail::print_float(ours, -number, '.'));
    const auto expected = std::to_chars(theirs, theirs + 64, -number, std::chars_format::fixed);
    if (text != std::string(theirs, expected.ptr) + (number == std::floor(number) ? ".0" : ""))
      FAIL(text);
  };
  for (int round = 0; round < 30000; ++round) {
    const auto whole = static_cast<double>(random() >> (11 + random() % 53));
    for (const double number : {std::ldexp(whole, -static_cast<int>(random() % 70)),
                                whole / std::pow(10.0, static_cast<double>(random() % 20))}) {
      check(number);
      check(std::nextafter(number, 0));
      check(std::nextafter(number, 1e99));
    }
  }
  CHECK(written<double>({1e-5, 999999999999999.9}) == "0.00001\n999999999999999.9\n");
}

TEST_CASE("text is quoted where it must be, and guarded against spreadsheets", "[csv]") {
  using Texts = std::vector<std::optional<std::string>>;
  const Texts formulas{"=1+1", "+1", "-x", "@a", "\tb", "\rc", "=\"a\",b", "a=b"};
  CHECK(written(formulas, {.separator = ','}) ==
        "'=1+1\n'+1\n'-x\n'@a\n'\tb\n\"'\rc\"\n\"'=\"\"a\"\",b\"\na=b\n");
  CHECK(written(formulas, {.separator = ',', .verbatim = true}) ==
        "=1+1\n+1\n-x\n@a\n\tb\n\"\rc\"\n\"=\"\"a\"\",b\"\na=b\n");
  CHECK(written(Texts{"\n=1", "\xef\xbc\x9dx", " @a", "'=1", "x;=1+1", "x\t\"-a", "x,=1"}) ==
        "\"'\n'=1\"\n'\xef\xbc\x9dx\n' @a\n''=1\n\"x;'=1+1\"\n\"x\t'\"\"-a\"\n\"x,=1\"\n");
  CHECK(written(Texts{"'@a'", "f(1,'+4')", "-b'"}) == "'@a'\n\"f(1,'+4')\"\n''-b'\n");
  CHECK_THROWS_AS(written(Texts{"sep=;"}, {.verbatim = true}), std::range_error);
  CHECK(written(Texts{"-", "+/-", "@", "-1.5", "'a", "a - b", std::nullopt, "\\."}) ==
        "-\n+/-\n@\n-1.5\n'a\na - b\n\n\"\\.\"\n");
  CHECK(written(std::vector<std::pair<std::string, int>>{{"", 1}, {"\"a", 2}}, {.quote = 0}) ==
        ",1\n\"a,2\n");
  CHECK_THROWS_AS(written(Texts{"a,b"}, {.quote = 0}), std::range_error);
  CHECK_THROWS_AS(written(std::vector<std::pair<std::string, std::string>>(1), {.quote = 0}),
                  std::range_error);
  CHECK(written(Texts{"", std::nullopt, "NULL", "a;b"}, {.nulls = {"NULL"}}) ==
        "\"\"\nNULL\n\"NULL\"\n\"a;b\"\n");
  // Bare, this would be read as A and 1.5.
  CHECK(written(std::vector{std::pair<std::string, int>("A;1", 5)}) == "\"A;1\",5\n");
}

TEST_CASE("what is written reads back to the same bits, in order", "[csv]") {
  using Time = sys_time<nanoseconds>;
  using Row = std::tuple<std::optional<std::string>, std::optional<double>, std::optional<float>,
                         std::optional<Decimal<3>>, std::optional<Time>>;
  std::mt19937_64 random(9);
  const auto whole = [&] { return static_cast<std::int64_t>(random()) >> random() % 64; };
  std::vector<Row> rows(20000);
  for (auto& [text, wide, narrow, money, time] : rows) {
    if (random() % 5 == 0) continue;
    if (random() % 5 != 0) text.emplace();
    while (text && random() % 4 != 0) *text += "a,;\"\n\r =N"[random() % 9];
    const auto bits = std::bit_cast<double>(random() & ~(std::uint64_t{1} << (52 + random() % 11)));
    wide = random() % 2 == 0 ? bits : static_cast<double>(whole()) / 1000;
    narrow = static_cast<float>(whole()) / 1000;
    money = Decimal<3>{.units = whole()};
    time = Time(nanoseconds(whole()));
  }
  const ScratchDirectory scratch;
  const fs::path path = scratch.path() / "rows.csv";
  for (const CsvFormat& format :
       {CsvFormat{}, CsvFormat{.separator = ';'}, CsvFormat{.decimal = ',', .nulls = {"N"}}}) {
    to_csv(rows, {"a", "b", "c", "d", "e"}, path, format);
    const auto back =
        mapside::from_csv<std::optional<std::string>, std::optional<double>, std::optional<float>,
                          std::optional<Decimal<3>>, std::optional<Time>>(path, format, "a", "b",
                                                                          "c", "d", "e");
    CHECK(std::ranges::equal(back, rows));
    // A file may be rewritten from itself.
    const std::string before = text_of(path);
    to_csv(back, {"a", "b", "c", "d", "e"}, path, format);
    CHECK((text_of(path) == before));
  }
}

TEST_CASE("every table of text reads back equal, with its names and its null rows", "[csv]") {
  using Cell = std::optional<std::string>;
  const std::vector<std::string> pieces{"a",
                                        "1",
                                        ",",
                                        ";",
                                        "\t",
                                        "|",
                                        "\"",
                                        "\n",
                                        "\r",
                                        " ",
                                        "'",
                                        "=",
                                        "-",
                                        "+",
                                        "@",
                                        "#",
                                        "\\.",
                                        "sep=",
                                        "NULL",
                                        "\xef\xbb\xbf",
                                        "\xef\xbc\x9d",
                                        "\x1f\x8b",
                                        std::string(1, '\0')};
  const std::vector<CsvFormat> formats{{},
                                       {.header = false},
                                       {.separator = ';'},
                                       {.separator = '\t', .header = false},
                                       {.nulls = {"NULL"}},
                                       {.quote = '\'', .comment = '#'},
                                       {.separator = ' ', .short_rows = true}};
  const ScratchDirectory scratch;
  const fs::path path = scratch.path() / "table.csv";
  for (unsigned seed = 0; seed < 1400; ++seed) {
    std::mt19937 random(seed);
    const auto text = [&] {
      std::string made;
      while (random() % 3 != 0) made += pieces[random() % pieces.size()];
      return made;
    };
    const auto cell = [&] { return random() % 3 == 0 ? Cell() : text(); };
    const CsvFormat& format = formats[seed % formats.size()];
    const auto check = [&]<class... Cells, std::size_t... I>(std::vector<std::tuple<Cells...>> rows,
                                                             std::index_sequence<I...>) {
      for (auto& row : rows) row = {(static_cast<void>(I), cell())...};
      const std::vector<std::string> names{text() + std::string(I, 'x')...};
      fs::remove(path);
      to_csv(rows, names, path, format);
      CAPTURE(seed, text_of(path));
      REQUIRE(std::ranges::equal(mapside::from_csv<Cells...>(path, format, I...), rows));
      if (format.header)
        REQUIRE(std::ranges::equal(mapside::from_csv<Cells...>(path, format, names[I]...), rows));
    };
    check(std::vector<std::tuple<Cell>>(random() % 4), std::index_sequence<0>());
    check(std::vector<std::tuple<Cell, Cell>>(random() % 4), std::index_sequence<0, 1>());
  }
}

TEST_CASE("a file is replaced whole, or left as it was", "[csv]") {
  const ScratchDirectory scratch;
  const fs::path path = scratch.path() / "days.csv";
  const auto files = [&] { return std::distance(fs::directory_iterator(scratch.path()), {}); };
  std::vector<sys_days> days(50000);
  to_csv(std::vector<sys_days>(), {"old"}, path);

  days[30000] = sys_days::max();
  CHECK_THROWS_AS(to_csv(days, {"day"}, path), std::range_error);
  days[30000] = {};
  CHECK(error_of<std::system_error>([&] { to_csv(days, {"day"}, path / "below"); }) ==
        Mentioning{"below'"});
  std::ostream closed(nullptr);
  CHECK_THROWS_AS(to_csv(days, {"day"}, closed), std::ios_base::failure);
  CHECK_THROWS_AS(to_csv(std::vector<sys_days>(), {}, closed, {.header = false}),
                  std::ios_base::failure);
#ifdef __linux__
  CHECK(error_of([] { to_csv(std::vector<sys_days>(1), {"day"}, "/dev/full"); }) ==
        Mentioning{"No space left"});
#endif
  CHECK(text_of(path) == "old\n");
  CHECK(files() == 1);

#ifndef _WIN32
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("days.csv", scratch.path() / "link");
  to_csv(days, {"day"}, scratch.path() / "link");
  CHECK(fs::file_size(path) == 4 + 11 * days.size());
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(files() == 2);
#endif
}

TEST_CASE("to_csv takes a place, and gives the same text on any executor", "[csv]") {
  // The first row to pass would be read as a byte order mark, were it not quoted.
  std::vector<std::string> rows(50000, "skipped");
  std::string expected = "\"\xef\xbb\xbf\"\n";
  rows.emplace_back("\xef\xbb\xbf");
  for (std::size_t i = 0; i < 30000; ++i)
    expected += rows.emplace_back(i % 5000 == 7 ? 700000 : 1 + i % 9, 'x') + '\n';
  const auto kept =
      mapside::filtered(rows, [](const std::string& row) { return row != "skipped"; });
  std::size_t tasks = 0;
  const auto backwards = [&](std::size_t count, const std::function<void(std::size_t)>& task) {
    for (tasks = count; count-- != 0;) task(count);
  };
  for (const mapside::InMemory& place :
       {mapside::InMemory{.threads = 3}, {.threads = 4, .executor = backwards}}) {
    std::ostringstream out;
    to_csv(kept, {}, out, {.header = false}, place);
    CHECK((out.str() == expected));
  }
  CHECK(tasks == 4);

  const ScratchDirectory scratch;
  const fs::path path = scratch.path() / "rows.csv";
  to_csv(std::vector<std::string>{"old"}, {"text"}, path, {});
  std::atomic<bool> stop = false;
  const auto stop_at_once = [&](const mapside::Progress& /*progress*/) { stop = true; };
  CHECK_THROWS_AS(to_csv(kept, {"text"}, path, {.cancel = &stop, .progress = stop_at_once}),
                  mapside::Cancelled);
  CHECK(text_of(path) == "text\nold\n");
}

TEST_CASE("a single-pass range is written too", "[csv]") {
  std::istringstream numbers("1 -2 3");
  std::ostringstream out;
  to_csv(std::ranges::istream_view<int>(numbers), {"n"}, out);
  CHECK(out.str() == "n\n1\n-2\n3\n");
}

}  // namespace csv_writing_test
