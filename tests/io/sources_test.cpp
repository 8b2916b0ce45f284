// What both readers of text do with a file or a pipe, before they look at its rows.
#include <fstream>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/fed_pipe.hpp"
#include "support/scratch_directory.hpp"

namespace sources_tests {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

const mapside::CsvFormat no_header{.header = false};

auto cells_of(const std::filesystem::path& path) {
  return mapside::from_csv<std::string>(path, no_header, 0);
}

Texts listed(const mapside::detail::Lines<>& lines) { return {lines.begin(), lines.end()}; }

Texts listed(const mapside::detail::csv::Rows<std::tuple<std::string>>& rows) {
  Texts cells;
  for (const auto& [cell] : rows) cells.push_back(cell);
  return cells;
}

TEST_CASE("what is not text is refused by name, and not shown", "[files]") {
  const ScratchDirectory scratch;
  const auto path = scratch.path() / "file";
  for (const auto& [start, name] : {std::pair("\x1f\x8b\x08"s, "gzip"),
                                    {"BZh91AY&SY", "bzip2"},
                                    {"\xfd\x37zXZ", "xz"},
                                    {"\x28\xb5\x2f\xfd", "zstd"},
                                    {"\x04\x22\x4d\x18", "lz4"},
                                    {"PK\3\4", "zip"},
                                    {"name" + std::string(253, '\0') + "ustar", "tar"},
                                    {"PAR1\x15\x04", "Parquet"},
                                    {"\xff\xfez\0"s, "UTF-16"},
                                    {"z\0\n\0"s, "UTF-16"},
                                    {"\0z\0y"s, "UTF-16"}}) {
    CAPTURE(name);
    const std::string bytes = start + "secret\n";
    std::ofstream(path, std::ios::binary) << bytes;
    Texts errors{error_of([&] { return listed(mapside::lines(path)); }),
                 error_of<mapside::CsvError>([&] { return listed(cells_of(path)); })};
#ifndef _WIN32
    errors.push_back(error_of([&] { return listed(mapside::lines(FedPipe(bytes, 1).path())); }));
    errors.push_back(error_of([&] { return listed(cells_of(FedPipe(bytes, 1).path())); }));
#endif
    for (const std::string& error : errors) {
      CHECK(error == Mentioning{name});
      CHECK_FALSE(error == Mentioning{"secret"});
    }
  }
  for (const std::string& text : {"PAR1"s, "BZh9"s, "PK"s, "\0\0\0\0log"s}) {
    std::ofstream(path, std::ios::binary) << text << '\n';
    CHECK(listed(mapside::lines(path)) == Texts{text});
  }
}

TEST_CASE("a line that was half written when its file was listed is finished", "[files]") {
  const ScratchDirectory scratch;
  const auto path = scratch.path() / "growing";
  const auto check = [&](const auto& range) {
    std::ofstream(path, std::ios::binary) << "1\n12345";
    const std::vector halves{range.mapside_portion({0, 2}), range.mapside_portion({1, 2})};
    std::ofstream(path, std::ios::binary | std::ios::app) << "678\nlater\n";
    CHECK(listed(halves[0]) == Texts{"1", "12345678"});
    CHECK(listed(halves[1]).empty());
  };
  check(mapside::lines(path));
  check(cells_of(path));
}

#ifndef _WIN32
TEST_CASE("a pipe is read once", "[files]") {
  const auto check = [](const auto& source) {
    const FedPipe pipe("a\nb\n");
    const auto rows = source(pipe.path());
    const auto count = [](const auto& range) {
      return mapside::count_by_key(
                 mapside::keyed(
                     range, [](const auto&) { return 0; }, [](const auto&) { return 0; }))
          .lookup(0);
    };
    CHECK(count(rows) == std::vector<std::size_t>{2});
    const Mentioning once{"can be read only once"};
    CHECK(error_of<std::logic_error>([&] { return count(rows); }) == once);
    CHECK(error_of<std::logic_error>([&] { return listed(decltype(rows)(rows)); }) == once);
#ifdef __linux__
    CHECK(error_of<std::logic_error>([&] { return listed(source(pipe.path())); }) == once);
#endif
    const auto nothing = source("/dev/null");
    CHECK((listed(nothing).empty() && listed(nothing).empty()));
  };
  check([](const std::string& path) { return mapside::lines(path); });
  check(cells_of);
}
#endif

}  // namespace sources_tests
