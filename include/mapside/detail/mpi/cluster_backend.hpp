// The Backend of OnCluster: OnDisk's, with an exchange of lanes between the two phases.
//
// Each rank owns a run of consecutive partitions, so sorted results are ordered across ranks.
// Its own records stay where the map side put them; the others' arrive in an inbox, and a lane
// is read source by source in rank order.
#pragma once

#include <mpi.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../codec/format_name.hpp"
#include "../disk/disk_backend.hpp"
#include "../engine/key_sample.hpp"
#include "lane_exchange.hpp"

namespace mapside::detail {

// Differs between types that would read each other's bytes wrongly.
template <class... Ts>
std::uint64_t fingerprint_of() {
  std::string names(std::endian::native == std::endian::little ? "little" : "big");
  ((names += ' ' + detail::format_name<Ts>() + std::to_string(sizeof(Ts))), ...);
  return KeyHash<std::string>()(names);
}

class ClusterBackend : public DiskBackend {
 public:
  template <class Store>
  using Offloaded = Inbox<Store>;

  ClusterBackend(const DiskSettings& settings, Communicator& comm)
      : DiskBackend(settings), comm_(&comm) {}

  template <class Where, class Job>
  static auto session(const Where& place, const Job& job) {
    const MemoryScope scope(place.memory);
    return Communicator::run(place.comm, [&](Communicator& comm) {
      DiskSettings settings = DiskSettings::of(place);
      settings.threads = allowed_threads(place.threads);
      if (settings.memory_limit == 0) settings.memory_limit = MemoryBudget::none;
      ClusterBackend backend(settings, comm);
      return job(backend);
    });
  }

  static std::size_t ranks_of(const auto& place) { return Communicator::size_of(place.comm); }

  [[nodiscard]] Layout plain_layout() const noexcept {
    return {.seed = DiskBackend::plain_layout().seed, .rank = rank(), .ranks = ranks()};
  }

  [[nodiscard]] bool holds_whole_keys(const Layout& layout) const noexcept {
    return layout.rank == rank() && layout.ranks == ranks();
  }

  // Lanes must be the same on every rank, so they depend on nothing local.
  static bool can_adopt(unsigned /*theirs*/, unsigned /*wanted*/) noexcept { return false; }

  std::size_t lanes_for(std::size_t /*bytes*/, std::size_t partitions, bool /*compacts*/) {
    const std::size_t lanes = bounded(16 * ranks(), 512, 4096);
    limit_threads_for(larger(lanes, partitions));
    // Scattering cannot serve more lanes, so with many ranks each splits its own.
    if (lanes / ranks() < 64) split_lanes_above(32768 * 7 / 8);
    return lanes;
  }

  // Gives each rank the lanes of its partitions. Rank 0 always has partition 0.
  void place_lanes(std::size_t lanes, std::size_t partitions,
                   FunctionRef<std::size_t(std::size_t)> partition_of) {
    first_lanes_.clear();
    for (std::size_t owner = 0, lane = 0; owner <= ranks(); ++owner) {
      const std::size_t first_partition =
          partitions - cut_point(ranks() - owner, partitions, ranks());
      while (lane < lanes && partition_of(lane) < first_partition) ++lane;
      first_lanes_.push_back(lane);
    }
  }

  template <class Plan, class... Fns>
  void begin_job(const Layout& layout, const auto&... sources) {
    DiskBackend::begin_job<Plan>(layout, sources...);
    if (first_lanes_.empty())
      place_lanes(layout.lanes(), layout.partitions,
                  [&](std::size_t lane) { return lane >> layout.bucket_bits; });
    using Row = RowOf<typename Plan::Key, typename Plan::Output>;
    const std::uint64_t types =
        detail::fingerprint_of<Row, typename Fns::Value..., typename Fns::Combiner...>();
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types", types + (Plan::combines ? 1 : 0) + (Plan::hashes ? 2 : 0),
          false},
         {"the partition count", layout.partitions, true},
         {"the seed", layout.seed, false},
         {"the partitioner", KeyHash<std::vector<std::size_t>>()(first_lanes_), false}});
  }

  // Only the first rank's records come first, so only combining that was asked for may merge any.
  WaveLimits begin_map(std::size_t workers, std::size_t inputs, std::size_t lanes, Combining mode,
                       bool flat) noexcept {
    WaveLimits limits = DiskBackend::begin_map(workers, inputs, lanes, mode, flat);
    limits.compacts = mode == Combining::on || ranks() == 1;
    limits.compacts_at_end = ranks() > 1;
    if (budget().is_limited() && ranks() > 1) limits.ceiling = limits.ceiling / 8 * 7;
    return limits;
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

  template <class Router, class... Mapped>
  void exchange(const Router& router, Mapped&... inputs) {
    if (ranks() > 1) {
      detail::compare_routing(*comm_, router, inputs...);
      (exchange_lanes(router, inputs), ...);
    }
    DiskBackend::exchange(router, inputs...);
  }

  template <class Vector>
  void gather_all(Vector& elements) {
    using Element = typename Vector::value_type;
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
    // The saved form has no padding, which could differ between equal rows.
    struct Digester final : ByteSink {
      void consume(std::string_view bytes) override {
        hash = hash_bytes(bytes.data(), bytes.size(), hash);
      }
      std::uint64_t hash = 0;
    } digester;
    Writer out = Codec::saving_writer(digester, 4 * kibibyte);
    std::uint64_t digest = 0;
    for (const auto& row : rows) {
      digester.hash = default_salt;
      out.write(row);
      Codec::drain(out);
      digest += digester.hash;
    }
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types", detail::fingerprint_of<typename Vector::value_type>() + 5,
          false},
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

  template <class Router, class Mapped>
  void exchange_lanes(const Router& router, Mapped& input) {
    const std::size_t owned = first_lanes_[rank() + 1] - first_lanes_[rank()];
    input.offloaded.open(*this, first_lanes_[rank()], owned,
                         control().threads_for(smaller(owned, 16)));
    LaneExchange<Router, Mapped> exchange(
        *comm_, control(), smaller(budget().limit() / 16, Mailbox::default_round_bytes), router,
        input);
    // Each rank starts with its neighbour, so that they do not all send to the same one.
    for (std::size_t step = 1; step < ranks(); ++step) {
      const std::size_t owner = (rank() + step) % ranks();
      for (std::size_t lane = first_lanes_[owner]; lane < first_lanes_[owner + 1]; ++lane)
        exchange.send(owner, lane);
    }
    sent_bytes_ += exchange.finish();
  }

  Communicator* comm_;
  std::vector<std::size_t> first_lanes_;  // By rank, and then the number of lanes.
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace mapside::detail
