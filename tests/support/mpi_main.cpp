#include <cstdlib>
#include <string>

#include "mpi.hpp"

int run_catch(int argc, char** argv);

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  // A launcher from another MPI starts separate one-rank jobs, which would all pass.
  const char* const expected = std::getenv("MAPSIDE_RANKS");  // NOLINT(concurrency-mt-unsafe)
  const int failures =
      expected != nullptr && std::to_string(size_of()) != expected ? 1 : run_catch(argc, argv);
  MPI_Finalize();
  return failures;
}
