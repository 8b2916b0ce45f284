// For two ranks, which each bring one record of the same key.
#include <mapside/mpi.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the check, as it should.
int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const std::vector<std::pair<int, int>> records{{1, 10}};
  const auto mine = mapside::reduce_by_key(records, std::plus<>{}, mapside::mpi::OnCluster{});
  int total = mine.empty() ? 0 : mine.begin()->second * mine.begin()->second;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return total == 20 * 20 ? 0 : 1;
}
