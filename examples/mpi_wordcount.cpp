// The word count on several ranks, which must all see the same files. Rank 0 prints.
#include <mapside/mpi.hpp>

#include "support/program.hpp"
#include "support/word_counts.hpp"

namespace {

std::vector<TextBlock> share_of(const Arguments& files) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<TextBlock> blocks = blocks_of(files);
  return {blocks.begin() + std::ssize(blocks) * rank / ranks,
          blocks.begin() + std::ssize(blocks) * (rank + 1) / ranks};
}

void wordcount(const Arguments& files) {
  if (files.empty()) throw std::invalid_argument("usage: mpi_wordcount FILE...");
  auto words = mapside::emit_from<std::string_view, std::uint64_t>(share_of(files), emit_words);
  const auto mine =
      mapside::reduce_by_key(words, std::plus<>{}, mapside::mpi::OnCluster{.comm = MPI_COMM_WORLD});
  print_counts(mapside::mpi::gather(mine, MPI_COMM_WORLD));
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // A rank that fails before its first mapside call would leave the others waiting.
  if (run_program(argc, argv, wordcount) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
}
