// However a file is cut and in whatever order its slices are read, the answer is a serial reader's.
#include <fstream>
#include <random>

#include "csv_support.hpp"
#include "support/catch.hpp"
#include "support/fed_pipe.hpp"
#include "support/scratch_directory.hpp"

namespace csv_test {

namespace csv = mapside::detail::csv;

// Rows whose quoted fields look like rows, and among them `noise` in a hundred of anything.
std::string awkward_rows(std::mt19937& random, unsigned noise) {
  const auto any = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const bool few_quotes = random() % 3 == 0;
  std::string text = sound_start();
  for (auto rows = random() % 120; rows != 0; --rows) {
    if (random() % 100 < noise) {
      for (auto n = random() % 9; n != 0; --n)
        text += any({"\"", ",", "\n", "\r", "x", " ", ",,", "#", "\t", "\n#,\""});
      continue;
    }
    for (const char* const end : {",", ",", any({"\n", "\r\n", "\r", "\n\n,,\r\n"})}) {
      if (random() % (few_quotes ? 40 : 2) != 0) {
        text += any({"", "a", "bc", "some longer text", few_quotes ? "z" : "5\" nail"});
      } else {
        text += any({"\"", "\"", "\"", "\"", "  \""});
        for (auto n = random() % (random() % 10 == 0 ? 60 : 4); n != 0; --n)
          text += any({few_quotes ? "y" : "\"\"", ",", "\n", "\r\n", "p,q,r\n", "\n#"});
        text += '"';
      }
      text += end;
    }
  }
  if (random() % 2 == 0) text.pop_back();
  return text;
}

csv::Sizes tiny_sizes(std::mt19937& random, std::size_t row) {
  return {.block = 1 + random() % 300,
          .read = 1 + random() % (random() % 2 == 0 ? 40 : 4000),
          .first_look = 1 + random() % 100,
          .row = row,
          .start = random() % 500};
}

std::uint64_t line_of_error(const csv::Request& request, const auto& shuffle) {
  try {
    read_slices(request, shuffle);
  } catch (const mapside::CsvError& error) {
    return error.line();
  }
  return 0;
}

TEST_CASE("slices of tiny blocks give a simple reader's rows and errors", "[csv]") {
  const ScratchDirectory scratch;
  const std::string path = (scratch.path() / "rows.csv").string();
  std::size_t rows = 0;
  std::size_t bad_rows = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto shuffle = [&](auto& order) { std::ranges::shuffle(order, random); };
    const bool noisy = seed % 2 == 0;
    const std::string text = awkward_rows(random, noisy ? 8 : 0);
    std::ofstream(path, std::ios::binary) << text;
    const mapside::CsvFormat format = dialect(seed / 2);
    const Outcome expected = read_simply(text, format);
    rows += expected.rows.size();
    bad_rows += expected.bad_lines.size();

    // Under a small limit, the search for a row's start stops short of the file's.
    csv::Request request = request_for(path, tiny_sizes(random, noisy ? text.size() : 700), format);
    REQUIRE((outcome_of_slices(request, shuffle) == expected));
    REQUIRE(line_of_error(request, shuffle) ==
            (expected.bad_lines.empty() ? 0 : expected.bad_lines[0]));

    Outcome shared;
    request.format.on_bad_row = [&](const auto& error) {
      shared.bad_lines.push_back(error.line());
    };
    for (std::size_t rank = 0, ranks = 1 + random() % 9; rank < ranks; ++rank) {
      for (const TextRow& row :
           mapside::detail::csv::Rows<TextRow>(request).mapside_portion({rank, ranks}))
        shared.rows.push_back(row);
    }
    REQUIRE((shared == expected));

#ifndef _WIN32
    // Blank lines carry the rest past the bytes that are read with the header.
    const std::string piped = std::string(text).insert(sound_start().size(), 16300, '\n');
    const FedPipe pipe(piped);
    REQUIRE((outcome_of_slices(request_for(pipe.path(), request.sizes, format), shuffle) ==
             read_simply(piped, format)));
#endif
  }
  CHECK(rows > 5000);
  CHECK(bad_rows > 200);
}

TEST_CASE("however one column is cut, each empty line is one null", "[csv]") {
  using Row = std::tuple<std::optional<int>>;
  const ScratchDirectory scratch;
  const std::string path = (scratch.path() / "column.csv").string();
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::string ending = std::array{"\n", "\r\n", "\r", "\r\r\n"}[seed / 2 % 4];
    const bool header = seed % 2 == 0;
    std::string text = header ? "n" + ending : "";
    std::vector<Row> expected(random() % 200);
    for (auto& [number] : expected) {
      if (random() % 4 < seed % 5) number = random() % 100;
      text += (number ? std::to_string(*number) : "") + ending;
    }
    const auto rows_in = [&](const std::string& source) {
      return mapside::detail::csv::Rows<Row>({mapside::detail::FileList<>({source}),
                                              {.header = header},
                                              {.positions = {0}, .members = {{}}},
                                              tiny_sizes(random, 700)});
    };
    std::ofstream(path, std::ios::binary) << text;
    std::vector<Row> shared;
    for (std::size_t rank = 0, ranks = 1 + random() % 40; rank < ranks; ++rank)
      std::ranges::copy(rows_in(path).mapside_portion({rank, ranks}), std::back_inserter(shared));
    REQUIRE((shared == expected));
#ifndef _WIN32
    REQUIRE(std::ranges::equal(rows_in(FedPipe(text, 1 + seed % 4).path()), expected));
#endif
  }
}

TEST_CASE("a row past the limit is the error, even for a slice that starts within it", "[csv]") {
  const ScratchDirectory scratch;
  const std::string path = (scratch.path() / "rows.csv").string();
  std::string long_row = "x,y,\"";
  while (long_row.size() < 2000) long_row += "p,q\n";
  long_row += '"';
  std::ofstream(path, std::ios::binary) << sound_start() << long_row << "\nx,y,z\n";
  const auto backwards = [](auto& order) { std::ranges::reverse(order); };
  const auto with_limit = [&](std::size_t row) { return request_for(path, {50, 30, 8, row}); };
  CHECK(read_slices(with_limit(long_row.size()), backwards).size() == 19);
  CHECK(line_of_error(with_limit(long_row.size() - 1), backwards) == 19);
  CHECK(line_of_error(with_limit(200), backwards) == 19);
  CHECK_THROWS_AS(outcome_of_slices(with_limit(200), backwards), mapside::CsvError);
}

TEST_CASE("every way to search finds the same fields and digits", "[csv]") {
  std::mt19937 random(5);
  for (int round = 0; round < 50; ++round) {
    std::string text = awkward_rows(random, 10) + "\xac\x8a\xa2";
    const auto size = static_cast<std::uint32_t>(text.size());
    text.append(csv::padding, ',');
    const auto ends_by = [&](auto build) {
      std::vector<std::uint32_t> ends(size + csv::FieldIndex::spare_fields);
      csv::FieldIndex index{{}, ends.data(), size, size};
      (index.*build)(text.data(), 0, size);
      ends.resize(index.fields);
      return ends;
    };
    const auto portable = ends_by(&csv::FieldIndex::build_with<csv::WordSearch>);
    REQUIRE(portable.size() > 50);
    REQUIRE((ends_by(&csv::FieldIndex::build_with<csv::BaseSearch>) == portable));
    REQUIRE((ends_by(&csv::FieldIndex::build) == portable));
  }
  for (int round = 0; round < 5000; ++round) {
    char bytes[16];
    for (char& byte : bytes) byte = "0123456789012345678901234567..:/"[random() % 32];
    const std::string_view text = std::string_view(bytes, 16).substr(random() % 16);
    mapside::detail::ShortNumber quick;
    mapside::detail::ShortNumber plain;
    const bool read = mapside::detail::read_digits_singly<true>(text, '.', plain);
    if (mapside::detail::read_digits<true>(text, '.', quick) != read ||
        (read && (quick.digits != plain.digits || quick.scale != plain.scale)))
      FAIL(text);
  }
}

}  // namespace csv_test
