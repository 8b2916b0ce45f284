// The word count on several ranks, which must all see the same files. Rank 0 prints.
#include <mapside/mpi.hpp>

#include "support/program.hpp"
#include "support/word_counts.hpp"

namespace {

void wordcount(const Arguments& files) {
  if (files.empty()) throw std::invalid_argument("usage: mpi_wordcount FILE...");
  const auto words = mapside::emit_from<std::string_view, std::uint64_t>(
      mapside::mpi::share_of(mapside::lines(files), MPI_COMM_WORLD), emit_words);
  const auto mine = naming_malformed_lines(files, check_text, [&] {
    return mapside::reduce_by_key(words, std::plus<>{},
                                  mapside::mpi::OnCluster{.comm = MPI_COMM_WORLD});
  });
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
