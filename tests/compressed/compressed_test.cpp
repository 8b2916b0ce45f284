#include <atomic>
#include <fstream>
#include <map>
#include <mapside/compressed.hpp>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <random>
#include <sstream>

#include "support/catch.hpp"
#include "support/fed_pipe.hpp"
#include "support/shrunk_engine.hpp"
#include "support/text_files.hpp"

namespace compressed_test {

using namespace mapside;
using namespace std::string_literals;
using Texts = std::vector<std::string>;

// What gzip 1.12 and zstd 1.5 make of a file with "k,v" and "a,1". The first has the file's name.
const std::string from_gzip =
    "\x1f\x8b\x08\x08\x80\x00\x92\x65\x00\x03\x74\x2e\x63\x73\x76\x00\xcb\xd6\x29\xe3\x4a\xd4\x31\xe4\x02\x00\x5f\x07\x30\xe3\x08\x00\x00\x00"s;
const std::string from_zstd =
    "\x28\xb5\x2f\xfd\x24\x08\x41\x00\x00\x6b\x2c\x76\x0a\x61\x2c\x31\x0a\x6f\x05\x4e\xb0"s;

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string packed(const std::string& text, const std::string& extension) {
  const ScratchDirectory scratch;
  const std::string path = (scratch.path() / "text").string() + extension;
  detail::write_text(compressed(path),
                     [&](detail::Write write, bool /*replaces*/) { write(text); });
  return bytes_of(path);
}

Texts lines_of(const auto& paths) {
  const auto all = lines(decompressed(paths));
  return {all.begin(), all.end()};
}

TEST_CASE("gzip and zstd are told by their content, and other files pass through", "[compressed]") {
  TextFiles files;
  const std::string skipped = "\x53\x2a\x4d\x18\2\0\0\0ab"s;
  const Texts contents{from_gzip,
                       "k,v\na,1",
                       "",
                       from_zstd,
                       skipped + from_zstd,
                       packed("", ".gz"),
                       packed("", ".zst"),
                       from_gzip + from_gzip + "\0\0\0"s,
                       from_zstd + skipped + from_zstd};
  Texts paths;
  Texts expected;
  for (const std::string& content : contents) paths.push_back(files.add(content));
  for (int i = 0; i < 8; ++i) expected.insert(expected.end(), {"k,v", "a,1"});
  CHECK(lines_of(paths) == expected);
  for (const char* const text : {"(", "P", "P*M", "(a)"})
    CHECK(lines_of(files.add(text)) == Texts{text});
  CHECK(error_of([&] { return lines(paths[0]).begin(); }) == Mentioning{"mapside::decompressed"});
  CHECK(error_of([&] { return from_csv<int>(paths[3], "v").begin(); }) ==
        Mentioning{"mapside::decompressed"});
#ifndef _WIN32
  for (std::size_t i = 0; i < contents.size(); ++i) {
    for (const std::size_t step : {1U, 3U, 4096U})
      CHECK(lines_of(FedPipe(contents[i], step).path()) == lines_of(paths[i]));
  }
#endif
}

TEST_CASE("a compressed file that is cut or changed anywhere gives no wrong text", "[compressed]") {
  TextFiles files;
  const Texts samples{from_gzip, from_zstd, packed("k,v\na,1\n", ".gz"),
                      packed("k,v\na,1\n", ".zst")};
  const std::string& whole = samples[GENERATE(0U, 1U, 2U, 3U)];
  for (std::size_t size = 2; size < 2 * whole.size(); ++size) {
    CAPTURE(size);
    const std::string path = files.add((whole + whole).substr(0, size));
    if (size != whole.size())
      CHECK(error_of([&] { return lines_of(path); }) == Mentioning{path + "': it is cut short"});
  }
  CHECK(error_of([&] { return lines_of(files.add(whole + "more text than a header has")); }) ==
        Mentioning{"cannot decompress"});
  std::size_t refused = 0;
  for (std::size_t bit = 32; bit < 8 * whole.size(); ++bit) {
    std::string changed = whole;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    try {
      const Texts found = lines_of(files.add(changed));
      CHECK(found == Texts{"k,v", "a,1"});
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  CHECK(refused >= std::size_t{8} * 12);
}

struct Table {
  Table(unsigned seed, std::size_t count) {
    std::mt19937 random(seed);
    for (std::size_t file = 0; file < count; ++file) {
      std::string text = "v,k\n";
      for (std::size_t row = 0, rows = 30000 + random() % 9000; row < rows; ++row) {
        const std::string key =
            random() % 5000 == 0 ? "a\nb" : "key " + std::to_string(random() % 5);
        const std::string value = std::to_string(random() % 10);
        text += value + ',' + (key[0] == 'a' ? '"' + key + '"' : key) + '\n';
        joined[key] += value;
      }
      paths.push_back(files.add(file == 3 ? text : packed(text, file % 2 == 0 ? ".gz" : ".zst")));
    }
  }

  [[nodiscard]] auto rows() const {
    return from_csv<std::string_view, std::string>(decompressed(paths), "k", "v");
  }

  TextFiles files;
  Texts paths;
  std::map<std::string, std::string> joined;
};

TEST_CASE("compressed files give their rows in order, to any workers and ranks", "[compressed]") {
  const std::size_t count = GENERATE(1U, 5U);
  const Table table(1, count);
  for (const std::size_t threads : {1U, 3U})
    CHECK((reduce_by_key(table.rows(), std::plus<>(), {.threads = threads}).to<std::map>() ==
           table.joined));
  const auto on_disk = reduce_by_key(concat(table.rows()), std::plus<>(),
                                     OnDisk{.memory_limit = 8 << 20, .threads = 2});
  CHECK((std::map<std::string, std::string>(on_disk.begin(), on_disk.end()) == table.joined));

  std::map<std::string, std::string> shared;
  std::size_t busy = 0;
  for (std::size_t rank = 0; rank < 3; ++rank) {
    const auto share = table.rows().mapside_portion({rank, 3});
    busy += share.begin() == share.end() ? 0U : 1U;
    for (const auto& [key, value] : share) shared[std::string(key)] += value;
  }
  CHECK((shared == table.joined));
  CHECK((busy > 1) == (count > 1));
}

TEST_CASE("workers take whole files only where there are several", "[compressed]") {
  const std::size_t count = GENERATE(1U, 3U);
  TextFiles files;
  std::string text;
  for (int i = 0; i < 200000; ++i)
    text += std::to_string(i * 7919 % 10) + std::string(20, 'x') + '\n';
  const ShrunkEngine engine;
  const Texts paths(count, files.add(packed(text, ".gz")));
  const auto counts =
      count_by_key(keyed(lines(decompressed(paths)), [](std::string_view line) { return line[0]; }),
                   {.threads = 2});
  CHECK(counts.lookup('7') == std::vector{20000 * count});
  CHECK(engine.took(ShrunkEngine::Path::whole_file) == (count > 1));
}

TEST_CASE("the error among compressed files is the first bad row's", "[compressed]") {
  TextFiles files;
  std::string good = "k,v\n";
  for (int i = 0; i < 100000; ++i) good += "a," + std::to_string(i) + '\n';
  const Texts paths{files.add(packed(good, ".gz")), files.add(packed(good + "a,late\n", ".zst")),
                    files.add(packed("k,v\na,soon\n" + good, ".gz"))};
  for (const std::size_t threads : {1U, 4U}) {
    CHECK(error_of<RowError>([&] {
            return aggregate_by_key(from_csv<std::string_view, int>(decompressed(paths), "k", "v"),
                                    agg::sum(), {.threads = threads});
          }) == Mentioning{paths[1] + "', line 100002, column 'v'"});
  }
}

TEST_CASE("reading a whole file notices a cancellation", "[compressed]") {
  const Table table(2, 3);
  std::atomic<bool> cancel = false;
  std::atomic<int> seen = 0;
  const auto none =
      filtered(table.rows(), [&](const auto& /*row*/) { return cancel = true, ++seen < 0; });
  CHECK_THROWS_AS(count_by_key(none, {.threads = 2, .cancel = &cancel}), Cancelled);
  CHECK(seen < 5000);
}

TEST_CASE("to_csv compresses by the extension, and refuses plain text there", "[compressed]") {
  const ScratchDirectory scratch;
  std::vector<std::tuple<int, std::string>> rows;
  rows.reserve(50000);
  for (int i = 0; i < 50000; ++i) rows.emplace_back(i, std::to_string(i * 31));
  for (const std::string_view name : {"out.csv.gz", "OUT.ZST"}) {
    const std::string path = (scratch.path() / name).string();
    to_csv(rows, {"n", "text"}, compressed(path), {.threads = 3});
    const std::string bytes = bytes_of(path);
    CHECK(bytes[0] == (name[0] == 'o' ? '\x1f' : '\x28'));
    CHECK(std::ranges::equal(from_csv<int, std::string>(decompressed(path), "n", "text"), rows));
    CHECK(error_of<std::invalid_argument>([&] { to_csv(rows, {"n", "text"}, path); }) ==
          Mentioning{"mapside::compressed"});
    const auto failing = std::views::iota(0, 90000) | std::views::transform([](int n) {
                           return n < 80000 ? n : throw std::range_error("late");
                         });
    CHECK_THROWS_AS(to_csv(failing, {"n"}, compressed(path)), std::range_error);
    CHECK((bytes_of(path) == bytes));
  }
  CHECK(error_of<std::invalid_argument>([] { return compressed("out.bz2"); }) ==
        Mentioning{".gz or .zst"});
}

}  // namespace compressed_test
