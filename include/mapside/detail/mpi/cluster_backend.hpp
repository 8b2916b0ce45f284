// The Backend of OnCluster: OnDisk's, with an exchange of lanes between the two phases.
//
// Each rank owns a run of consecutive partitions, so sorted results are ordered across ranks.
// A lane is read source by source in rank order.
#pragma once

#include <mpi.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../codec/format_name.hpp"
#include "../disk/disk_backend.hpp"
#include "../engine/key_sample.hpp"
#include "../meta/function_ref.hpp"
#include "lane_exchange.hpp"
#include "routing_check.hpp"

namespace mapside::detail {

// Differs between types that would read each other's bytes wrongly.
template <class... Ts>
std::uint64_t fingerprint_of() {
  std::string names(std::endian::native == std::endian::little ? "little" : "big");
  // Standard libraries lay tuples out in different orders.
  const std::tuple<char, char> probe;
  names += &std::get<0>(probe) < &std::get<1>(probe) ? '<' : '>';
  ((names += ' ' + detail::format_name<Ts>() + std::to_string(sizeof(Ts))), ...);
  return KeyHash<std::string>()(names);
}

class ClusterBackend final : public DiskBackend {
 public:
  static constexpr bool distributed = true;

  ClusterBackend(const DiskSettings& settings, Communicator& comm)
      : DiskBackend(settings), comm_(&comm) {
    plain_layout.ranks = comm.size();
    plain_layout.cluster = comm.identity();
    gives_share = comm.size() > 1;
  }

  template <class Where, class Job>
  static auto session(const Where& place, const Job& job) {
    return Communicator::run(place.comm, [&](Communicator& comm) {
      DiskSettings settings = DiskSettings::of(place);
      settings.threads = allowed_threads(place.threads);
      if (settings.memory_limit == 0) settings.memory_limit = MemoryBudget::none;
      ClusterBackend backend(settings, comm);
      return job(backend);
    });
  }

  static std::size_t ranks_of(const auto& place) { return Communicator::size_of(place.comm); }

  // Collective.
  bool holds_everywhere(bool here) { return !comm_->agree(!here); }

  // This rank's first, and the next rank's.
  [[nodiscard]] std::pair<std::size_t, std::size_t> owned_partitions(
      std::size_t count) const noexcept {
    return {first_partition(rank(), count), first_partition(rank() + 1, count)};
  }

  // Lanes must be the same on every rank, so they depend on nothing local.
  std::size_t lanes_for(std::size_t /*bytes*/, std::size_t partitions, bool /*compacts*/) {
    const std::size_t lanes = bounded(16 * ranks(), 2 * tuning.cached_lanes, 2 * tuning.most_lanes);
    limit_threads_for(larger(lanes, partitions));
    // Scattering cannot serve more lanes, so with many ranks each splits its own.
    if (lanes / ranks() < 64) cached_keys = 2 * tuning.cached_keys;
    return lanes;
  }

  // Gives each rank the lanes of its partitions.
  void place_lanes(std::size_t lanes, std::size_t partitions,
                   FunctionRef<std::size_t(std::size_t)> partition_of) {
    first_lanes_.clear();
    for (std::size_t owner = 0, lane = 0; owner <= ranks(); ++owner) {
      while (lane < lanes && partition_of(lane) < first_partition(owner, partitions)) ++lane;
      first_lanes_.push_back(lane);
    }
  }

  template <class Plan, class... Fns>
  void begin_job(const Layout& layout, const auto& partitioner, const auto&... sources) {
    DiskBackend::begin_job<Plan, Fns...>(layout, partitioner, sources...);
    if (first_lanes_.empty())
      place_lanes(layout.lanes(), layout.partitions,
                  [&](std::size_t lane) { return lane >> layout.bucket_bits; });
    using Row = RowOf<typename Plan::Key, typename Plan::Output>;
    const std::uint64_t types =
        detail::fingerprint_of<Row, typename Fns::Value..., typename Fns::Combiner...>();
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types",
          types + (std::is_void_v<typename Plan::Combiner> ? 0 : 1) + (Plan::hashes ? 2 : 0),
          false},
         {"the partition count", layout.partitions, true},
         {"the seed", layout.seed, false},
         {"the partitioner",
          KeyHash<std::vector<std::size_t>>()(first_lanes_) +
              detail::digest_of_partitioner(partitioner),
          false}});
  }

  // Each rank contributes in proportion to its records, and all get the same sample.
  template <class K, class Take>
  WeightedKeys<K> sample(const Take& take, std::size_t size, std::size_t records) {
    const double share =
        static_cast<double>(records) / static_cast<double>(comm_->sum(records) + 1);
    mapside::Writer out;
    out.write(DiskBackend::sample<K>(take, size, records, share));
    WeightedKeys<K> all;
    comm_->all_gather({Codec::data(out), Codec::size(out)},
                      [&](std::size_t /*source*/, std::string_view bytes) {
                        Reader in = Codec::reader(bytes);
                        for (auto&& key : in.read<WeightedKeys<K>>()) all.push_back(std::move(key));
                      });
    return all;
  }

  // Returns the shuffle of this rank's lanes.
  template <class K, bool Hashes>
  Shuffle& exchange(Shuffle& sent, const Router& router) {
    if (ranks() == 1) return sent;
    detail::compare_routing<K, Hashes>(*this, *comm_, router, sent);
    arrived_.emplace(pool, spill,
                     Shuffle::Shape{first_lanes_[rank() + 1] - first_lanes_[rank()],
                                    sent.shape().inputs, ranks(), first_lanes_[rank()]});
    sent_bytes_ += detail::exchange_lanes(*this, *comm_, first_lanes_, sent, *arrived_,
                                          [&](Block& block, std::size_t lane, std::size_t source) {
                                            if (!detail::belongs_in<K, Hashes>(router, block, lane))
                                              routing_differs(source, rank());
                                          });
    return *arrived_;
  }

  // Gives every rank the elements of all, in rank order.
  template <class Vector>
  void gather_all(Vector& elements) {
    using Element = std::remove_cvref_t<decltype(*elements.begin())>;
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types", detail::fingerprint_of<Element>() + 4, false}});
    Writer out;
    for (const Element& element : elements) out.write(true, element);
    out.write(false);
    hold(static_cast<std::size_t>(comm_->sum(Codec::size(out))), "what is gathered from all ranks");
    elements.clear();
    sent_bytes_ += Codec::size(out) * (ranks() - 1);
    comm_->all_gather({Codec::data(out), Codec::size(out)},
                      [&](std::size_t /*source*/, std::string_view bytes) {
                        for (Reader in = Codec::reader(bytes); in.read<bool>();)
                          elements.push_back(in.read<Element>());
                      });
  }

  // In any order.
  template <class Vector>
  void require_same_rows(const Vector& rows) {
    Digester digester;
    std::uint64_t digest = 0;
    for (const auto& row : rows) digest += digester.of(row);
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types",
          detail::fingerprint_of<std::remove_cvref_t<decltype(*rows.begin())>>() + 5, false},
         {"the number of rows in the broadcast table, which each must hold whole", rows.size(),
          true},
         {"the rows of the broadcast table, which each must hold whole", digest, false}});
  }

  void report(Stats& stats) const noexcept {
    DiskBackend::report(stats);
    stats.sent_bytes = sent_bytes_;
  }

 private:
  [[nodiscard]] std::size_t rank() const noexcept { return comm_->rank(); }
  [[nodiscard]] std::size_t ranks() const noexcept { return comm_->size(); }

  // Under MPI_THREAD_SINGLE the process may have no other thread, even one that never calls MPI.
  static std::size_t allowed_threads(std::size_t wanted) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level >= MPI_THREAD_FUNNELED) return wanted;
    if (wanted > 1)
      fail<std::invalid_argument>(
          "mapside: {} threads need MPI_Init_thread with MPI_THREAD_FUNNELED", {wanted});
    return 1;
  }

  // Rank 0 always has partition 0.
  [[nodiscard]] std::size_t first_partition(std::size_t owner, std::size_t count) const noexcept {
    return count - cut_point(ranks() - owner, count, ranks());
  }

  Communicator* comm_;
  std::vector<std::size_t> first_lanes_;  // By rank, and then the number of lanes.
  std::optional<Shuffle> arrived_;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace mapside::detail
