// mpi::OnCluster: the place for data on several machines. Users include <mapside/mpi.hpp>.
//
// Every rank of the communicator makes the same call with its own records, and gets a Streamed
// with its own partitions. The caller initialises MPI; only the calling thread uses it.
// place.hpp describes the fields that all places have.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <type_traits>

#include "../../on_disk.hpp"
#include "cluster_backend.hpp"
#include "rank_error.hpp"

namespace mapside {
namespace mpi {

struct OnCluster {
  MPI_Comm comm = MPI_COMM_WORLD;
  std::size_t threads = 0;       // In each rank.
  std::size_t memory_limit = 0;  // Bytes in each rank, as for OnDisk. 0: no limit.
  Directory directory = {};
  const std::atomic<bool>* cancel = nullptr;
  std::function<void(const Progress&)> progress = {};
  std::uint64_t seed = 0;
  std::function<void(std::size_t n, const std::function<void(std::size_t)>& task)> executor = {};
  std::pmr::memory_resource* memory = nullptr;
};

}  // namespace mpi

template <>
inline constexpr bool detail::is_place<mpi::OnCluster> = true;
template <>
struct detail::BackendFor<mpi::OnCluster> : std::type_identity<detail::ClusterBackend> {};

}  // namespace mapside
