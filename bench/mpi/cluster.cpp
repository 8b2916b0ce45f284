// OnCluster, one thread a rank, beside the usual hand-written program and beside InMemory.
#include <mapside/mpi.hpp>
#include <span>
#include <thread>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

using Record = std::pair<std::uint64_t, std::uint64_t>;
using Share = std::span<const Record>;

struct World {
  World() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }

  int rank = 0;
  int size = 0;
};

// A Boost map, MPI_Alltoallv, and another Boost map.
auto by_hand(Share records) {
  const auto ranks = static_cast<std::size_t>(World().size);
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> local;
  for (const auto& [key, value] : records) local[key] += value;

  std::vector<int> send_counts(ranks);
  std::vector<int> receive_counts(ranks);
  for (const auto& entry : local) send_counts[entry.first % ranks] += 2;
  MPI_Alltoall(send_counts.data(), 1, MPI_INT, receive_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  const auto offsets_of = [](const std::vector<int>& counts) {
    std::vector<int> offsets{0};
    for (const int count : counts) offsets.push_back(offsets.back() + count);
    return offsets;
  };
  const std::vector<int> send_offsets = offsets_of(send_counts);
  const std::vector<int> receive_offsets = offsets_of(receive_counts);
  std::vector<Record> outgoing(local.size());
  std::vector<int> next = send_offsets;
  for (const auto& entry : local)
    outgoing[static_cast<std::size_t>((next[entry.first % ranks] += 2) / 2 - 1)] = entry;
  std::vector<Record> incoming(static_cast<std::size_t>(receive_offsets.back() / 2));
  MPI_Alltoallv(outgoing.data(), send_counts.data(), send_offsets.data(), MPI_UINT64_T,
                incoming.data(), receive_counts.data(), receive_offsets.data(), MPI_UINT64_T,
                MPI_COMM_WORLD);
  return sum_loop<boost::unordered_flat_map>(incoming);
}

auto on_cluster(bool combine) {
  return [combine](Share records) {
    return mapside::combine_by_key(records, std::identity{}, add, add, combine,
                                   mapside::mpi::OnCluster{.threads = 1});
  };
}

// The slowest rank's time, and the digest of all shares.
Measurement of_all_ranks(Measurement mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &mine.digest, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

auto shared_out(auto call) {
  return [call](const Records<std::uint64_t>& records) {
    const World world;
    const Share share(records.begin() + std::ssize(records) * world.rank / world.size,
                      records.begin() + std::ssize(records) * (world.rank + 1) / world.size);
    MPI_Barrier(MPI_COMM_WORLD);
    return of_all_ranks(measure([&] { return call(share); }));
  };
}

// The other ranks sleep, since a blocking MPI call would spin on a core that the threads need.
Measurement in_one_process(const Records<std::uint64_t>& records) {
  const World world;
  MPI_Barrier(MPI_COMM_WORLD);
  Measurement mine;
  if (world.rank == 0)
    mine = measure([&] { return reduce_on(static_cast<std::size_t>(world.size))(records); });
  MPI_Request finished = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &finished);
  for (int done = 0; done == 0; MPI_Test(&finished, &done, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return of_all_ranks(mine);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  constexpr std::size_t count = 20000000;
  std::vector<Race> races;
  for (const std::uint64_t keys : {1000U, 1000000U, 10000000U}) {
    Workload(races, "keys " + std::to_string(keys), count,
             records_of(count, random_word, uniform(keys)))
        .add_measured("by hand", shared_out(by_hand))
        .add_measured("InMemory", in_one_process)
        .add_measured("OnCluster", shared_out(on_cluster(true)))
        .add_measured("OnCluster no combine", shared_out(on_cluster(false)));
  }
  const int status = run_races(argc, argv, races, 2, World().rank == 0, false);
  MPI_Finalize();
  return status;
}
