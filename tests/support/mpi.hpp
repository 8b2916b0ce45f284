// Where a rank stands in a communicator, and its part of an input that every rank builds.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline bool is_last() { return rank_in() == size_of() - 1; }

// Uneven consecutive parts. From three ranks on, rank 1 has none.
template <class T>
std::vector<T> my_part(const std::vector<T>& all, MPI_Comm comm = MPI_COMM_WORLD) {
  const int ranks = size_of(comm);
  const auto start = [&](int rank) {
    if (rank == 2 && ranks > 2) rank = 1;
    return all.begin() + static_cast<std::ptrdiff_t>(all.size()) * rank * rank / ranks / ranks;
  };
  return {start(rank_in(comm)), start(rank_in(comm) + 1)};
}
