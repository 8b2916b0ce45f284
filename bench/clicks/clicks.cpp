// Writes the hits, or answers questions about them, for compare.py.
#include <mapside/csv.hpp>

#include "../../examples/support/program.hpp"
#include "questions.hpp"

namespace {

using namespace clicks;

void write(const Hits& hits, const std::string& path) {
  const auto row = members(&Hit::user, &Hit::site, &Hit::region, &Hit::width, &Hit::advert,
                           &Hit::engine, &Hit::url, &Hit::phrase, &Hit::model);
  to_csv(hits | std::views::transform(row),
         {"person", "site", "region", "width", "advert", "engine", "url", "phrase", "model"}, path);
}

void run(const Arguments& given) {
  if (given.size() < 3 || (given[1] != "write" && given[1] != "once" && given[1] != "time"))
    throw std::invalid_argument("usage: bench_clicks ROWS (write PATH | once|time QUESTION...)");
  const Hits hits = generate(parse_count(given[0]));
  if (given[1] == "write") return write(hits, given[2]);
  const auto known = questions();
  for (const std::string& name : Arguments(given.begin() + 2, given.end())) {
    if (!known.contains(name)) throw std::invalid_argument("there is no question '" + name + "'");
    report(name, given[1] == "once", [&] { return known.at(name)(hits, {}); });
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
