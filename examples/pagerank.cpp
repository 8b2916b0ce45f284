// PageRank over a file of "from to" lines; # starts a comment line. Prints rank<TAB>page, highest
// first. The links are partitioned once, so no round's join shuffles anything.
#include <iomanip>
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/text_blocks.hpp"

namespace {

constexpr double damping = 0.85;

using Link = std::pair<std::string, std::string>;

std::optional<Link> parse(std::string_view line) {
  if (line.empty() || line.starts_with('#')) return std::nullopt;
  std::vector<std::string_view> pages;
  for_each_word(line, [&](std::string_view page) { pages.push_back(page); });
  if (pages.size() != 2) throw MalformedLine("expected two page names with white space between");
  return Link(pages[0], pages[1]);
}

// Each page with the pages that it links to, which may be none.
auto read_links(const Arguments& files, const mapside::HashPartitioner& partitioner) {
  using Targets = std::vector<std::string>;
  const std::vector<TextBlock> blocks = blocks_of(files);
  const auto links =
      mapside::emit_from<std::string, Targets>(blocks, [](const TextBlock& block, auto& emit) {
        for_each_line(block, [&](std::string_view line) {
          if (const auto link = parse(line)) {
            emit(link->first, Targets{link->second});
            emit(link->second, Targets{});
          }
        });
      });
  const auto append = [](Targets& all, const Targets& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  try {
    return mapside::reduce_by_key(links, append, partitioner);
  } catch (const MalformedLine&) {
    report_first_malformed_line(blocks, parse);
    throw;
  }
}

void pagerank(const Arguments& files) {
  if (files.size() != 1) throw std::invalid_argument("usage: pagerank FILE");
  const mapside::HashPartitioner partitioner(8);
  const auto links = read_links(files, partitioner);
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
