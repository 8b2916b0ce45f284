// Totals that roll forward: daily_totals DIRECTORY [FILE...]
//
// Adds the files' "item amount" lines to what DIRECTORY holds, without reading an earlier day
// again, and prints each item's count, sum, mean and largest amount so far.
#include <iomanip>
#include <map>
#include <mapside/mapside.hpp>
#include <mapside/saved.hpp>
#include <sstream>

#include "support/program.hpp"
#include "support/text.hpp"

namespace {

namespace agg = mapside::agg;

// A mean cannot be added to, but its unfinished state can.
const auto summary = agg::all(agg::count(), agg::exact_sum(), agg::mean(), agg::max());
using State = agg::StateOf<decltype(summary), double>;
using Sale = std::pair<std::string, double>;

std::optional<Sale> parse(std::string_view whole_line) {
  const std::string_view line = trimmed(without_mark(whole_line));
  if (line.empty()) return std::nullopt;
  std::istringstream fields{std::string(line)};
  Sale sale;
  if (!(fields >> sale.first >> sale.second) || !fields.eof())
    throw MalformedLine(line, "an item and an amount");
  return sale;
}

void add_day(const std::filesystem::path& directory, const Arguments& files) {
  const auto sales = mapside::emit_from<std::string, double>(mapside::lines(files),
                                                             [](std::string_view line, auto& emit) {
                                                               if (const auto sale = parse(line))
                                                                 emit(sale->first, sale->second);
                                                             });
  const auto today = naming_malformed_lines(
      files, parse, [&] { return mapside::aggregate_by_key(sales, agg::partial(summary)); });
  if (!std::filesystem::exists(directory / "mapside.manifest"))
    return mapside::save(today, directory);

  const auto before = mapside::load<std::string, State>(directory);
  const auto so_far =
      mapside::aggregate_by_key(mapside::concat(before, today), agg::partial(agg::merged(summary)));
  mapside::save(so_far, directory);
}

void daily_totals(const Arguments& arguments) {
  if (arguments.empty()) throw std::invalid_argument("usage: daily_totals DIRECTORY [FILE...]");
  if (arguments.size() > 1) add_day(arguments[0], {arguments.begin() + 1, arguments.end()});

  const auto totals = mapside::aggregate_by_key(mapside::load<std::string, State>(arguments[0]),
                                                agg::merged(summary));
  std::cout << std::fixed << std::setprecision(2);
  for (const auto& [item, answers] : std::map(totals.begin(), totals.end())) {
    const auto [count, sum, mean, largest] = answers;
    std::cout << item << '\t' << count << '\t' << sum << '\t' << mean << '\t' << largest << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, daily_totals); }
