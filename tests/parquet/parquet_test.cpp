// tests/check_files has the files of other programs.
#include <fstream>
#include <map>
#include <mapside/mapside.hpp>
#include <mapside/parquet.hpp>
#include <random>

#include "support/catch.hpp"
#include "support/fed_pipe.hpp"
#include "support/text_files.hpp"

namespace parquet_test {

using namespace mapside;
using namespace std::chrono;
using std::optional;
using Texts = std::vector<std::string>;

struct Row {
  optional<std::string> text;
  std::string bytes;
  bool flag;
  std::uint64_t large;
  Decimal<2> price;
  year_month month;
  sys_time<hours> hour;
  optional<seconds> pause;
  bool operator==(const Row&) const = default;
};

TEST_CASE("what to_parquet writes is read back equal", "[parquet]") {
  const std::vector<Row> rows{
      {"é",
       "\xff",
       true,
       UINT64_MAX,
       {.units = INT64_MIN},
       2024y / 3,
       sys_days(1969y / 3 / 4) + 5h,
       7s},
      {{}, "", false, 0, {.units = 1999}, 1y / 12, sys_days(9999y / 1 / 1), {}}};
  TextFiles files;
  const std::string path = files.add("old");
  to_parquet(rows, {"a", "b", "c", "d", "e", "f", "g", "h"}, path);
  CHECK(std::ranges::equal(from_parquet<Row>(path, "A", "b", "c", "d", "e", "f", "g", "h"), rows));
  const auto twice = from_parquet<std::vector<double>>(path, Texts{"e", "e"});
  CHECK(std::get<0>(*std::ranges::next(twice.begin())) == std::vector{19.99, 19.99});
  to_parquet(std::vector<int>(), {"none"}, path);
  CHECK(std::ranges::distance(from_parquet<int>(path, "none")) == 0);
}

// Of all row groups.
struct CodeCounter {
  void add_run(auto /*at*/, std::size_t count, const auto& /*access*/) { plain += count; }
  void add_coded_run(auto /*at*/, std::size_t count, const auto& /*access*/,
                     detail::Dictionary /*keys*/) {
    coded += count;
  }
  void end_items(std::size_t /*items*/) {}

  std::size_t plain = 0;
  std::size_t coded = 0;
};

TEST_CASE("files with their own orders of columns are read in order, by code", "[parquet]") {
  TextFiles files;
  std::mt19937 random(3);
  Texts paths;
  std::map<optional<std::string>, std::uint64_t> expected;
  const auto mix = [](std::uint64_t& hash, std::uint64_t value) { hash = hash * 31 + value; };
  for (const int count : {270000, 0, 9, 2000}) {
    std::vector<std::pair<optional<std::string>, int>> rows(static_cast<std::size_t>(count));
    for (auto& [key, value] : rows) {
      if (random() % 50 != 0) key = "city " + std::to_string(random() % 300);
      value = static_cast<int>(random() % 100);
      mix(expected[key], static_cast<std::uint64_t>(value));
    }
    paths.push_back(files.add(""));
    if (count == 9) {
      to_parquet(keyed(rows, [](const auto& row) { return row.second; }), {"v", "k", "again"},
                 paths.back());
    } else {
      to_parquet(rows, {"k", "v"}, paths.back());
    }
  }
  const auto rows = from_parquet<optional<std::string_view>, std::uint64_t>(paths, "k", "v");
  const auto hash_all = [&](const auto& values) {
    std::uint64_t hash = 0;
    for (const std::uint64_t value : values) mix(hash, value);
    return hash;
  };
  CHECK(
      (aggregate_by_key(rows, agg::collect(), {.threads = 3}).map_values(hash_all).to<std::map>() ==
       expected));
  CHECK(
      (group_by_key(concat(rows), {.threads = 1}).map_values(hash_all).to<std::map>() == expected));
  decltype(expected) shared;
  for (std::size_t rank = 0; rank < 5; ++rank) {
    for (const auto& [key, value] : rows.mapside_portion({rank, 5}))
      mix(shared[optional<std::string>(key)], value);
  }
  CHECK((shared == expected));

  auto source = detail::source_of<decltype(rows)&, optional<std::string>, std::uint64_t>(rows, {});
  CHECK(source.size() == 4);
  CodeCounter counter;
  detail::read_all(source, counter);
  CHECK(counter.coded == 272009);
}

TEST_CASE("a Parquet value that does not fit is a bad row", "[parquet]") {
  TextFiles files;
  std::vector<std::pair<std::string, optional<std::int64_t>>> rows(300000, {"k", 1});
  rows[262000].second = 1LL << 40;
  rows[262200].second = std::nullopt;
  const std::string path = files.add("");
  to_parquet(rows, {"k", "v"}, path);
  const auto sum = [&](const ParquetFormat& format) {
    return aggregate_by_key(from_parquet<std::string_view, int>(path, format, "k", "v"), agg::sum(),
                            {.threads = 2})
        .begin()
        ->second;
  };
  CHECK(error_of<RowError>([&] { return sum({}); }) ==
        Mentioning{path + "', row 262001, column 'v': it has 1099511627776"});
  std::vector<std::uint64_t> told;
  CHECK(sum({[&](const RowError& error) { told.push_back(error.line()); }}) == 299998);
  std::ranges::sort(told);
  CHECK(told == std::vector<std::uint64_t>{262001, 262201});
  const auto length = [](std::string_view text) { return text.size(); };
  CHECK(count_by_key(from_parquet<std::size_t, std::string>(path, parsed("k", length), "k"))
            .lookup(1U) == std::vector<std::size_t>{300000});
}

TEST_CASE("a file that cannot be read as Parquet is named, with the cause", "[parquet]") {
  TextFiles files;
  const std::string path = files.add("");
  const auto problem = [](const std::string& from, const char* column) {
    return error_of([&] { return std::ranges::distance(from_parquet<int>(from, column)); });
  };
  CHECK(problem(path, "n") == Mentioning{path + "' as Parquet"});
  CHECK(problem(files.add("n\n1\n2\n3\n4\n"), "n") == Mentioning{"magic bytes"});
#ifndef _WIN32
  CHECK(problem(FedPipe("").path(), "n") == Mentioning{"pipe"});
#endif
  std::vector<std::tuple<int, std::string, std::vector<int>>> rows(5000);
  for (int i = 0; auto& row : rows) std::get<0>(row) = i++;
  to_parquet(rows, {"n", "text", "list"}, path);
  CHECK(problem(path, "m") == Mentioning{"'m' is missing: there are \"n\", \"text\""});
  CHECK(problem(path, "text") == Mentioning{path + "' as Parquet: the column 'text' is utf8"});
  CHECK(problem(path, "list") == Mentioning{"is nested"});
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(5000).put('\x7f');
  CHECK(problem(path, "n") == Mentioning{"CRC"});
}

TEST_CASE("a changed footer loses no rows in silence", "[parquet]") {
  TextFiles files;
  const std::string path = files.add("");
  to_parquet(std::views::iota(0, 200), {"n"}, path);
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  std::size_t refused = 0;
  // Each count of 200 rows is written so, and its lowest bit is its sign.
  for (std::size_t at = bytes.find("\x90\x03"); at != std::string::npos;
       at = bytes.find("\x90\x03", at + 1)) {
    std::string changed = bytes;
    changed[at] = '\x91';
    try {
      const auto rows = std::ranges::distance(from_parquet<int>(files.add(changed), "n"));
      CHECK(rows == 200);
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  CHECK(refused >= 3);
}

TEST_CASE("to_parquet leaves the old file if it fails or is cancelled", "[parquet]") {
  TextFiles files;
  const std::string path = files.add("old");
  struct Late {};
  std::atomic<bool> cancel = false;
  const auto records = [&](bool throws) {
    return emit_from<std::string, int>(std::views::iota(0, 90000), [&, throws](int n, auto& emit) {
      if (n == 80000) throws ? throw Late() : void(cancel = true);
      emit("key", n);
    });
  };
  CHECK_THROWS_AS(to_parquet(records(true), {"k", "v"}, path), Late);
  CHECK_THROWS_AS(to_parquet(records(false), {"k", "v"}, path, {.cancel = &cancel}), Cancelled);
  CHECK_THROWS_AS(to_parquet(records(false), {"k"}, path), std::invalid_argument);
  CHECK_THROWS_AS(to_parquet(records(false), {"k", "k"}, path), std::invalid_argument);
  CHECK(std::filesystem::file_size(path) == 3);
#ifdef __linux__
  CHECK_THROWS_AS(to_parquet(records(false), {"k", "v"}, "/dev/full"), std::system_error);
#endif
}

}  // namespace parquet_test
