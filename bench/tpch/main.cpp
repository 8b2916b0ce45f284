// Runs queries for compare.py, and times them as support/isolated.py does the peers. For each
// it prints a line of JSON: [query, first ms, warm ms, peak MiB, rows].
#include <iomanip>
#include <iostream>
#include <optional>

#include "../../examples/support/program.hpp"
#include "../support/peak_memory.hpp"
#include "tables.hpp"

namespace tpch {
namespace {

void report(int query, bool once, const std::function<Answer()>& run) {
  Answer answer;
  const auto time = [&] {
    const auto start = std::chrono::steady_clock::now();
    answer = run();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  const PeakMemory memory;
  const double cold = time();
  const double peak = memory.mebibytes();
  double warm = cold;
  double total = 0;
  for (int call = 0; !once && call < 7 && total < 700; ++call) {
    const double took = time();
    warm = call == 0 ? took : std::min(warm, took);
    total += took;
  }

  std::cout << '[' << query << ',' << cold << ',' << warm << ',' << peak << ",[";
  for (const auto& row : answer.rows) {
    std::cout << (&row == answer.rows.data() ? "[" : ",[");
    for (const auto& cell : row) std::cout << (&cell == row.data() ? "" : ",") << std::quoted(cell);
    std::cout << ']';
  }
  std::cout << "]]\n";
}

void run_queries(const Arguments& given) {
  const bool once = !given.empty() && given[0] == "--once";
  const Arguments arguments(given.begin() + (once ? 1 : 0), given.end());
  if (arguments.size() < 3 || (arguments[1] != "csv" && arguments[1] != "rows"))
    throw std::invalid_argument("usage: bench_tpch [--once] DIRECTORY csv|rows QUERY...");
  const Files files{arguments[0]};
  std::optional<Tables> tables;
  if (arguments[1] == "rows") tables.emplace(files);

  const std::vector queries{q1, q3, q4, q6, q12, q13, q18, q21};
  for (const std::string& number : Arguments(arguments.begin() + 2, arguments.end())) {
    const auto query = std::ranges::find(
        queries, number, [](const Query& known) { return std::to_string(known.number); });
    if (query == queries.end()) throw std::invalid_argument("there is no query " + number);
    report(query->number, once,
           [&] { return tables ? query->from_rows(*tables) : query->from_files(files); });
  }
}

}  // namespace
}  // namespace tpch

int main(int argc, char** argv) { return run_program(argc, argv, tpch::run_queries); }
