// Mailbox: moves blocks between ranks in rounds of bounded size.
//
// In a round each rank offers what it has queued, each receiver grants as much as fits in its
// buffer, and the granted bytes move. A block may span rounds, so no count nears an int's range
// and no buffer grows with the data. A rank with nothing left keeps taking part until all are done.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../codec/blocks.hpp"
#include "../meta/function_ref.hpp"
#include "communicator.hpp"

namespace mapside::detail {

class Mailbox : public BlockEncoder<Mailbox>, Pinned {
 public:
  static constexpr std::size_t default_round_bytes = 2 * mebibyte;

  // Blocks from one rank arrive in the order sent.
  using Deliver =
      FunctionRef<void(std::size_t source, const BlockHeader&, std::string_view payload)>;

  Mailbox(Communicator& comm, std::size_t round_bytes, Deliver deliver)
      : BlockEncoder(round_bytes / 32, nullptr),
        comm_(&comm),
        deliver_(deliver),
        inbox_(round_bytes),
        peers_(comm.size()),
        outgoing_(comm.size()),
        incoming_(comm.size()),
        requests_(2 * comm.size()) {}

  [[nodiscard]] std::uint64_t sent_bytes() const noexcept { return sent_bytes_; }

  // Addresses the items added next. All items for one rank must be added consecutively.
  void address(std::size_t rank, std::size_t lane) {
    flush();
    destination_ = rank;
    lane_ = lane;
  }

  void write_block(BlockHeader header, char* block) {
    header.link = lane_;
    std::memcpy(block, &header, sizeof header);
    Peer& peer = peers_[destination_];
    if (peer.next == peer.end) peer.next = outbox_.size();
    outbox_.append(block, sizeof header + static_cast<std::size_t>(header.bytes));
    peer.end = outbox_.size();
    unsent_ += sizeof header + static_cast<std::size_t>(header.bytes);
    // Leaves room for the next block, so that a full queue usually goes in one round.
    if (outbox_.size() < inbox_.capacity() / 8 * 7) return;
    while (unsent_ != 0) round();
    outbox_.clear();
  }

  void finish() {
    flush();
    while (round()) {
    }
  }

 private:
  struct Peer {
    std::size_t next = 0;  // Its part of the outbox.
    std::size_t end = 0;
    std::string partial;  // The start of a block from it.
  };

  bool round() {
    const std::size_t ranks = peers_.size();
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      outgoing_[rank] =
          static_cast<int>(smaller(peers_[rank].end - peers_[rank].next, default_round_bytes));
    }
    if (!comm_->agree(unsent_ != 0)) return false;
    MPI_Comm handle = comm_->handle();

    comm_->step(MPI_Alltoall(outgoing_.data(), 1, MPI_INT, incoming_.data(), 1, MPI_INT, handle));
    auto room = static_cast<int>(inbox_.capacity());
    for (int& bytes : incoming_) {
      bytes = bytes < room ? bytes : room;
      room -= bytes;
    }
    comm_->step(MPI_Alltoall(incoming_.data(), 1, MPI_INT, outgoing_.data(), 1, MPI_INT, handle));

    MPI_Request* request = requests_.data();
    char* arrival = inbox_.begin();
    for (std::size_t rank = 0; rank < ranks; arrival += incoming_[rank++]) {
      if (incoming_[rank] != 0)
        comm_->step(MPI_Irecv(arrival, incoming_[rank], MPI_BYTE, static_cast<int>(rank), 0, handle,
                              request++));
    }
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      if (outgoing_[rank] == 0) continue;
      comm_->step(MPI_Isend(outbox_.data() + peers_[rank].next, outgoing_[rank], MPI_BYTE,
                            static_cast<int>(rank), 0, handle, request++));
      const auto bytes = static_cast<std::size_t>(outgoing_[rank]);
      peers_[rank].next += bytes;
      unsent_ -= bytes;
      sent_bytes_ += bytes;
    }
    comm_->step(MPI_Waitall(static_cast<int>(request - requests_.data()), requests_.data(),
                            MPI_STATUSES_IGNORE));

    arrival = inbox_.begin();
    for (std::size_t rank = 0; rank < ranks; arrival += incoming_[rank++]) {
      if (incoming_[rank] != 0) receive(rank, {arrival, static_cast<std::size_t>(incoming_[rank])});
    }
    return true;
  }

  void receive(std::size_t source, std::string_view bytes) {
    std::string& partial = peers_[source].partial;
    if (!partial.empty()) bytes = partial.append(bytes);
    const std::size_t available = bytes.size();
    while (bytes.size() >= sizeof(BlockHeader)) {
      BlockHeader header;
      std::memcpy(&header, bytes.data(), sizeof header);
      const auto payload = static_cast<std::size_t>(header.bytes);
      if (bytes.size() - sizeof header < payload) break;
      deliver_(source, header, bytes.substr(sizeof header, payload));
      bytes.remove_prefix(sizeof header + payload);
    }
    if (partial.empty() || bytes.size() != available) std::string(bytes).swap(partial);
  }

  Communicator* comm_;
  Deliver deliver_;
  std::string outbox_;
  Array<char> inbox_;
  std::vector<Peer> peers_;
  std::vector<int> outgoing_;  // Bytes by rank: first offered, then granted.
  std::vector<int> incoming_;
  std::vector<MPI_Request> requests_;
  std::size_t destination_ = 0;
  std::size_t lane_ = 0;
  std::size_t unsent_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace mapside::detail
