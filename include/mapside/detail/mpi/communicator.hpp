// Communicator: a private duplicate of the user's, and the protocol that turns one rank's
// exception into an exception on all of them.
//
// Invariant: every collective step begins with agree(), and nothing throws between agree() and
// the end of that step. A rank that fails anywhere else therefore meets the others in their next
// agree(), by calling it once from its handler, and nobody is left waiting.
#pragma once

#include <mpi.h>

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../../key_traits.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../meta/function_ref.hpp"
#include "rank_error.hpp"

namespace mapside::detail {

// Raise it whenever blocks or rounds change. agree() and require_same() must never change.
inline constexpr std::uint64_t wire_version = 3;

class Communicator : Pinned {
 public:
  static std::size_t size_of(MPI_Comm comm) {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started == 0 || finished != 0)
      fail<std::logic_error>(
          "mapside: call MPI_Init_thread before, and MPI_Finalize after, using ranks");
    if (comm == MPI_COMM_NULL)
      fail<std::invalid_argument>("mapside: the communicator is MPI_COMM_NULL");
    int inter = 0;
    int size = 0;
    check(MPI_Comm_test_inter(comm, &inter));
    if (inter != 0)
      fail<std::invalid_argument>(
          "mapside: the communicator is an intercommunicator; pass one from MPI_Intercomm_merge");
    check(MPI_Comm_size(comm, &size));
    return static_cast<std::size_t>(size);
  }

  // Runs job(communicator) on every rank. Either all of them return, or all of them throw.
  template <class Job>
  static auto run(MPI_Comm user_comm, const Job& job) {
    Communicator comm(user_comm);
    try {
      auto result = job(comm);
      comm.agree();
      comm.close();
      return result;
    } catch (const std::exception& error) {
      comm.announce(error.what());
      throw;
    } catch (...) {
      comm.announce("an exception that is not a std::exception");
      throw;
    }
  }

  [[nodiscard]] std::size_t rank() const noexcept { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] MPI_Comm handle() const noexcept { return comm_; }

  // Stands for these processes in this order, and is never 0.
  [[nodiscard]] std::uint64_t identity() const {
    std::vector<int> ranks(size_);
    std::vector<int> in_world(size_);
    for (std::size_t rank = 0; rank < size_; ++rank) ranks[rank] = static_cast<int>(rank);
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    check(MPI_Comm_group(comm_, &group));
    check(MPI_Comm_group(MPI_COMM_WORLD, &world));
    check(MPI_Group_translate_ranks(group, static_cast<int>(size_), ranks.data(), world,
                                    in_world.data()));
    check(MPI_Group_free(&group));
    check(MPI_Group_free(&world));
    return KeyHash<std::vector<int>>()(in_world) | 1;
  }

  // Throws if another rank has failed. Returns whether any rank has more to do.
  bool agree(bool more = false) { return vote(nullptr, more); }

  struct Setting {
    const char* name;
    std::uint64_t value;
    bool shown;  // False for digests and secrets.
  };
  static constexpr std::size_t max_settings = 8;

  void require_same(std::initializer_list<Setting> settings) {
    // A bit that is set both in some value and in some complement differs between ranks.
    std::array<std::uint64_t, 2 * max_settings> bits{};
    std::size_t i = 0;
    for (const Setting& setting : settings) {
      bits[i++] = setting.value;
      bits[i++] = ~setting.value;
    }
    agree();
    step(MPI_Allreduce(MPI_IN_PLACE, bits.data(), 2 * max_settings, MPI_UINT64_T, MPI_BOR, comm_));
    i = 0;
    for (const Setting& setting : settings) {
      if ((bits[i] & bits[i + 1]) != 0) {
        throw std::invalid_argument(std::string("mapside: the ranks disagree on ") + setting.name +
                                    (setting.shown ? "; rank " + std::to_string(rank_) + " has " +
                                                         std::to_string(setting.value)
                                                   : ""));
      }
      i += 2;
    }
  }

  std::uint64_t sum(std::uint64_t value) {
    agree();
    step(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, comm_));
    return value;
  }

  // Calls visit(rank, its bytes) for every rank in order. For small messages only.
  void all_gather(std::string_view bytes, FunctionRef<void(std::size_t, std::string_view)> visit) {
    const std::uint64_t total = sum(bytes.size());
    if (total > INT_MAX)
      fail<std::length_error>("mapside: the sampled keys take {} bytes; the most is {}",
                              {static_cast<std::size_t>(total), INT_MAX});
    std::vector<char> all(static_cast<std::size_t>(total) + 1);
    std::vector<int> counts(size_);
    std::vector<int> offsets(size_);
    const auto count = static_cast<int>(bytes.size());
    agree();
    step(MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, comm_));
    for (std::size_t i = 1; i < size_; ++i) offsets[i] = offsets[i - 1] + counts[i - 1];
    step(MPI_Allgatherv(bytes.data(), count, MPI_BYTE, all.data(), counts.data(), offsets.data(),
                        MPI_BYTE, comm_));
    for (std::size_t i = 0; i < size_; ++i)
      visit(i, {all.data() + offsets[i], static_cast<std::size_t>(counts[i])});
  }

  // For the status of each MPI call in a step. MPI's state is undefined after an error, so there
  // is no further communication. By default MPI ends the job instead of returning one.
  void step(int status) {
    if (status != MPI_SUCCESS) open_ = false;
    check(status);
  }

 private:
  explicit Communicator(MPI_Comm user_comm) : size_(size_of(user_comm)) {
    check(MPI_Comm_dup(user_comm, &comm_));
    check(MPI_Comm_rank(comm_, &rank_));
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw std::runtime_error(std::string("mapside: MPI failed: ") + text.data());
  }

  void announce(const char* cause) {
    if (open_) vote(cause, false);
  }

  bool vote(const char* failure, bool more) {
    std::array<int, 2> least{failure == nullptr ? INT_MAX : rank_, more ? 0 : 1};
    step(MPI_Allreduce(MPI_IN_PLACE, least.data(), 2, MPI_INT, MPI_MIN, comm_));
    if (least[0] == INT_MAX) return least[1] == 0;
    std::array<char, 1024> cause{};
    if (failure != nullptr) std::string_view(failure).copy(cause.data(), cause.size() - 1);
    step(MPI_Bcast(cause.data(), static_cast<int>(cause.size()), MPI_CHAR, least[0], comm_));
    close();
    if (failure == nullptr) throw mpi::RankError(least[0], cause.data());
    return false;
  }

  // Freeing is collective, so it is never left to a destructor.
  void close() {
    open_ = false;
    check(MPI_Comm_free(&comm_));
  }

  std::size_t size_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  bool open_ = true;
};

}  // namespace mapside::detail
