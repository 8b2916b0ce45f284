// PageRank over a file of "from to" lines; # starts a comment line. Prints rank<TAB>page, highest
// first. The links are partitioned once, so no round's join shuffles anything.
#include <iomanip>
#include <mapside/mapside.hpp>

#include "support/links.hpp"
#include "support/program.hpp"

namespace {

constexpr double damping = 0.85;

// Each page with the pages that it links to, which may be none.
auto targets_by_page(const std::vector<Link>& links, const mapside::HashPartitioner& partitioner) {
  using Targets = std::vector<std::string>;
  const auto pages =
      mapside::emit_from<std::string, Targets>(links, [](const Link& link, auto& emit) {
        emit(link.first, Targets{link.second});
        emit(link.second, Targets{});
      });
  const auto append = [](Targets& all, const Targets& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  return mapside::reduce_by_key(pages, append, partitioner);
}

void pagerank(const Arguments& arguments) {
  const bool no_header = arguments.size() == 2 && arguments[0] == "--no-header";
  if (arguments.size() != 1 && !no_header)
    throw std::invalid_argument("usage: pagerank [--no-header] FILE");
  const mapside::HashPartitioner partitioner(8);
  const auto links = targets_by_page(read_links(arguments.back(), no_header), partitioner);
  const auto pages = static_cast<double>(links.size());
  auto ranks = links.map_values([&](const auto& /*targets*/) { return 1 / pages; });

  std::size_t shuffled_by_joins = 0;
  for (int round = 0; round < 50; ++round) {
    const auto joined = mapside::join(links, ranks);
    shuffled_by_joins += joined.stats().shuffled_records;

    const auto shares =
        mapside::emit_from<std::string_view, double>(joined, [](const auto& row, auto& emit) {
          const auto& [targets, rank] = row.second;
          emit(row.first, 0.0);  // A page that nobody links to stays in the result.
          for (const std::string& target : targets)
            emit(target, rank / static_cast<double>(targets.size()));
        });
    auto received = mapside::reduce_by_key(shares, std::plus<>{}, partitioner);

    // What no link carried is spread over all pages, so the ranks add up to 1.
    double carried = 0;
    for (const auto& row : received) carried += damping * row.second;
    ranks = std::move(received).map_values(
        [&](double sum) { return damping * sum + (1 - carried) / pages; });
  }

  const auto by_rank = mapside::keyed(
      ranks, [](const auto& row) { return std::pair(-row.second, row.first); },
      [](const auto& row) { return row.second; });
  for (const auto& [key, rank] : mapside::sort_by_key(by_rank))
    std::cout << std::setprecision(6) << rank << '\t' << key.second << '\n';
  std::cerr << links.size() << " pages; the joins shuffled " << shuffled_by_joins << " records\n";
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, pagerank); }
