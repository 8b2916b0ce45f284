// RankError: how the failure of one rank reaches the others.
#pragma once

#include <stdexcept>
#include <string>

namespace mapside::mpi {

// Thrown on the other ranks when one fails. That rank gets its own exception, unchanged.
class RankError : public std::runtime_error {
 public:
  RankError(int rank, const std::string& cause)
      : std::runtime_error("mapside: rank " + std::to_string(rank) + " failed: " + cause),
        rank_(rank) {}

  // The lowest rank that failed.
  [[nodiscard]] int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

}  // namespace mapside::mpi
