// Groups CSV files by the columns that its user names, and prints a summary of others as CSV.
#include <mapside/compressed.hpp>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/progress_line.hpp"

namespace {

constexpr const char* help =
    R"(usage: summarize FILE... [--by COLUMN,...] [--of COLUMN,...] [OPTION...]

Prints a row of CSV for each combination of values in the --by columns: how many rows
have it, and the count, sum, mean, least and greatest of the numbers in each --of column.
Numbers are read as doubles, of about 16 digits. Empty fields are not counted.

A FILE is CSV with a header, and may be compressed with gzip or zstd. It may also be a
directory, or - for standard input.

  --separator CHARACTER   between fields, if it is not found
  --decimal . or ,        the decimal mark, if a number such as 1,234 leaves it in doubt
  --help                  prints this
)";

struct Options {
  Arguments files, by, of;
  mapside::CsvFormat format;
};

[[noreturn]] void refuse(const std::string& problem) {
  throw std::invalid_argument("summarize: " + problem + ". Try --help");
}

void add_names(Arguments& names, const std::string& list) {
  for (const auto name : std::views::split(list, ',')) {
    if (names.emplace_back(name.begin(), name.end()).empty())
      refuse("'" + list + "' has an empty name");
  }
}

Options options_of(const Arguments& arguments) {
  Options options;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    if (!at->starts_with("--")) {
      for (std::string& path : mapside::files_matching(*at == "-" ? "/dev/stdin" : *at))
        options.files.push_back(std::move(path));
      continue;
    }
    const std::string name = at->substr(0, at->find('='));
    const auto value = [&] {
      if (name != *at) return at->substr(name.size() + 1);
      if (++at == arguments.end()) refuse(name + " needs a value");
      return *at;
    };
    if (name == "--by" || name == "--of") {
      add_names(name == "--by" ? options.by : options.of, value());
    } else if (name == "--separator" || name == "--decimal") {
      const std::string mark = value();
      if (mark.size() != 1) refuse(name + " needs one character");
      (name == "--decimal" ? options.format.decimal : options.format.separator) = mark[0];
    } else {
      refuse("there is no option " + name);
    }
  }
  if (options.files.empty()) refuse("name a file");
  if (options.by.empty() && options.of.empty()) refuse("name some columns, with --by or --of");
  return options;
}

void summarize(const Arguments& arguments) {
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") != 0) {
    std::cout << help;
    return;
  }
  const auto [files, by, of, format] = options_of(arguments);

  using namespace mapside;
  const auto rows = from_csv<std::vector<std::string_view>, std::vector<std::optional<double>>>(
      decompressed(files), format, by, of);
  const auto figures =
      agg::all(agg::count(std::identity()), agg::sum(), agg::mean(), agg::min(), agg::max());
  const ProgressLine progress;
  auto summary = aggregate_by_key(rows, agg::all(agg::count(), agg::each(figures)),
                                  InMemory{.progress = std::cref(progress)});

  Arguments names = by;
  names.emplace_back("rows");
  for (const std::string& name : of) {
    for (const char* const figure : {"_count", "_sum", "_mean", "_min", "_max"})
      names.push_back(name + figure);
  }
  to_csv(sort_by_key(std::move(summary)), names, std::cout);
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, summarize); }
