// PageRank on several ranks, with checkpoints: mpi_pagerank FILE DIRECTORY [ROUNDS]
//
// FILE has "from to" lines, as for pagerank. Every five rounds the scores are saved in DIRECTORY.
// If the job dies, run the same command again, on any number of ranks, and it goes on from there.
#include <iomanip>
#include <mapside/mpi.hpp>

#include "support/links.hpp"
#include "support/program.hpp"

namespace {

constexpr double damping = 0.85;
constexpr std::uint64_t rounds_per_checkpoint = 5;

// The round is in the rows, so that one save commits both.
struct Score {
  double value;
  std::uint64_t round;
};

using Targets = std::vector<std::string>;
using Scores = std::vector<std::pair<std::string, Score>>;  // This rank's share.

bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

void report(const std::string& news) {
  if (is_first_rank()) std::cerr << news + '\n';
}

double over_all_ranks(double mine, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return mine;
}

// Each page with the pages that it links to, which may be none.
auto read_graph(const std::string& file, const mapside::mpi::OnCluster& cluster) {
  const std::vector<Link> links = read_links(file, false);
  const auto pages = mapside::emit_from<std::string, Targets>(
      mapside::mpi::share_of(links, cluster.comm), [](const Link& link, auto& emit) {
        emit(link.first, Targets{link.second});
        emit(link.second, Targets{});
      });
  const auto append = [](Targets& all, const Targets& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  return mapside::reduce_by_key(pages, append, cluster);
}

template <class Graph>
Scores next_scores(const Graph& graph, double pages, const Scores& scores, std::uint64_t round,
                   const mapside::mpi::OnCluster& cluster) {
  const auto joined = mapside::join(graph, scores, cluster);
  if (over_all_ranks(static_cast<double>(joined.size()), MPI_SUM) != pages)
    throw std::runtime_error("the checkpoint is of another graph");
  const auto shares =
      mapside::emit_from<std::string_view, double>(joined, [](const auto& row, auto& emit) {
        const auto& [targets, score] = row.second;
        emit(row.first, 0.0);  // A page that nobody links to stays in the result.
        for (const std::string& target : targets)
          emit(target, damping * score.value / static_cast<double>(targets.size()));
      });
  const auto received = mapside::reduce_by_key(shares, std::plus<>{}, cluster);

  // What no link carried is spread over all pages, so the scores add up to 1.
  double carried = 0;
  for (const auto& row : received) carried += row.second;
  const double spread = (1 - over_all_ranks(carried, MPI_SUM)) / pages;
  Scores next;
  for (const auto& [page, sum] : received) next.emplace_back(page, Score{sum + spread, round});
  return next;
}

void pagerank(const Arguments& arguments) {
  if (arguments.size() != 2 && arguments.size() != 3)
    throw std::invalid_argument("usage: mpi_pagerank FILE DIRECTORY [ROUNDS]");
  const std::filesystem::path checkpoint = arguments[1];
  const std::uint64_t rounds = arguments.size() == 3 ? parse_count(arguments[2]) : 50;
  const mapside::mpi::OnCluster cluster{.comm = MPI_COMM_WORLD};
  const auto graph = read_graph(arguments[0], cluster);
  const double pages = over_all_ranks(static_cast<double>(graph.size()), MPI_SUM);

  Scores scores;
  std::uint64_t done = 0;
  if (over_all_ranks(std::filesystem::exists(checkpoint / "mapside.manifest") ? 1 : 0, MPI_MAX) !=
      0) {
    const auto mine = mapside::mpi::load<std::string, Score>(checkpoint, cluster.comm);
    scores.assign(mine.begin(), mine.end());
    done = scores.empty() ? 0 : scores[0].second.round;
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_UINT64_T, MPI_MAX, cluster.comm);
    report("resumed after round " + std::to_string(done));
  } else {
    for (const auto& row : graph) scores.emplace_back(row.first, Score{1 / pages, 0});
  }

  while (done < rounds) {
    scores = next_scores(graph, pages, scores, ++done, cluster);
    if (done % rounds_per_checkpoint != 0 && done != rounds) continue;
    mapside::mpi::save(scores, checkpoint, cluster.comm);
    report("saved round " + std::to_string(done));
  }

  // What the ranks saved together, one process can load.
  if (!is_first_rank() || done == 0) return;
  const auto all = mapside::load<std::string, Score>(checkpoint);
  std::vector<std::pair<double, std::string>> highest_first;
  for (const auto& [page, score] : all) highest_first.emplace_back(-score.value, page);
  std::ranges::sort(highest_first);
  for (const auto& [negated, page] : highest_first)
    std::cout << std::setprecision(15) << -negated << '\t' << page << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // A rank that fails outside a mapside call would leave the others waiting.
  if (run_program(argc, argv, pagerank) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
}
