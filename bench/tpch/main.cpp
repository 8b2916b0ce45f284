// Runs queries for compare.py.
#include <optional>

#include "../../examples/support/program.hpp"
#include "tables.hpp"

namespace tpch {
namespace {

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
    report(number, once,
           [&] { return tables ? query->from_rows(*tables) : query->from_files(files); });
  }
}

}  // namespace
}  // namespace tpch

int main(int argc, char** argv) { return run_program(argc, argv, tpch::run_queries); }
