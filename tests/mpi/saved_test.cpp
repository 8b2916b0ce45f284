// Runs on every rank, in a directory that they all see.
#include <mapside/mpi.hpp>
#include <optional>

#include "saved/saved_support.hpp"

namespace saved_tests {

struct World {
  World() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::array<char, 64> name{};
    if (rank == 0) scratch.emplace().path().filename().string().copy(name.data(), name.size() - 1);
    MPI_Bcast(name.data(), static_cast<int>(name.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    directory = name.data();
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Barrier(MPI_COMM_WORLD); }

  int rank = 0;
  int size = 0;
  fs::path directory;
  std::optional<ScratchDirectory> scratch;
};

auto load_share(const fs::path& directory, MPI_Comm comm) {
  return mapside::mpi::load<std::string, std::int64_t>(directory, comm);
}

TEST_CASE("ranks' shares load on any number of ranks, each row once and in order", "[saved]") {
  const World world;
  // Rank 0 has no rows, and rank r has 5000 r.
  const auto start_of = [](int rank) { return 2500 * rank * (rank - 1); };
  const Totals all = totals_of("key", start_of(world.size));
  const Totals mine(all.begin() + start_of(world.rank), all.begin() + start_of(world.rank + 1));
  mapside::mpi::save(mine, world.directory, MPI_COMM_WORLD);
  CHECK((load_totals(world.directory) == all));

  for (int ranks = 1; ranks <= world.size; ++ranks) {
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank < ranks ? 0 : MPI_UNDEFINED, world.rank, &some);
    if (some == MPI_COMM_NULL) continue;
    const Totals expected(all.begin() + std::ssize(all) * world.rank / ranks,
                          all.begin() + std::ssize(all) * (world.rank + 1) / ranks);
    CHECK((rows_of(load_share(world.directory, some)) == expected));
    MPI_Comm_free(&some);
  }
}

TEST_CASE("if one rank fails to save or load, all do, and the old save stands", "[saved]") {
  const World world;
  const Totals rows = totals_of("key", 10);
  const bool last = world.rank == world.size - 1;
  mapside::mpi::save(rows, world.directory, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);  // Rank 0 may not have removed its lock yet.
  const auto files = files_in(world.directory);
  const Totals before = load_totals(world.directory);
  const auto save_error = [&](const auto& share, const fs::path& directory) {
    MPI_Barrier(MPI_COMM_WORLD);
    return error_of([&] { mapside::mpi::save(share, directory, MPI_COMM_WORLD); });
  };

  const auto failing = watched(rows, [&](std::size_t row) {
    if (last && row == 9) throw std::domain_error("out of luck");
  });
  CHECK(save_error(failing, world.directory) == Mentioning{"out of luck"});
  if (world.size > 1) {
    CHECK(save_error(rows, last ? "elsewhere" : world.directory) ==
          Mentioning{"shared file system"});
    const std::vector<std::pair<std::string, double>> other_type;
    CHECK((last ? save_error(other_type, world.directory) : save_error(rows, world.directory)) ==
          Mentioning{"disagree"});
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(files_in(world.directory) == files);
  CHECK(load_totals(world.directory) == before);

  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) fs::remove(files[0]);
  CHECK(error_of([&] { return load_share(world.directory, MPI_COMM_WORLD); }) ==
        Mentioning{files[0].filename().string()});
}

}  // namespace saved_tests
