// The backend of OnCluster: OnDisk's, with an exchange of lanes between the two phases.
//
// Each rank owns a run of consecutive partitions, so sorted results are ordered across ranks.
// Its own records stay where the map side put them; the others' arrive in an inbox, and a lane
// is read source by source in rank order.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../base/errors.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../disk/disk_backend.hpp"
#include "../engine/key_sample.hpp"
#include "../engine/router.hpp"
#include "communicator.hpp"
#include "mailbox.hpp"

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
};

}  // namespace mpi

namespace detail {

template <>
inline constexpr bool is_place<mpi::OnCluster> = true;

// One store for all sources, with a lane for each pair of source and owned lane.
template <class Store>
struct ClusterInbox {
  [[nodiscard]] bool owns(std::size_t lane) const noexcept { return lane - first_lane < lanes; }
  [[nodiscard]] std::size_t index_of(std::size_t source, std::size_t lane) const noexcept {
    return source * lanes + lane - first_lane;
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return store ? store->bytes() : 0; }

  template <class Visit>
  void for_each_earlier(std::size_t lane, const Visit& visit) const {
    for (std::size_t source = 0; owns(lane) && source < rank; ++source)
      visit(*store, index_of(source, lane));
  }

  template <class Visit>
  void for_each_later(std::size_t lane, const Visit& visit) const {
    for (std::size_t source = rank + 1; owns(lane) && source < ranks; ++source)
      visit(*store, index_of(source, lane));
  }

  void spill_all() {
    if (store) store->spill(false);
  }

  std::unique_ptr<Store> store = nullptr;
  std::size_t first_lane = 0;
  std::size_t lanes = 0;
  std::size_t rank = 0;
  std::size_t ranks = 0;
};

template <>
class Backend<mpi::OnCluster> : public Backend<OnDisk> {
 public:
  static constexpr bool distributed = true;

  template <class S>
  using Inbox = ClusterInbox<S>;

  Backend(const mpi::OnCluster& place, Communicator& comm)
      : Backend<OnDisk>(OnDisk{place.memory_limit == 0 ? MemoryBudget::none : place.memory_limit,
                               place.directory, allowed_threads(place.threads), place.cancel,
                               place.progress, place.seed}),
        comm_(&comm) {}

  template <class Job>
  static auto session(const mpi::OnCluster& place, const Job& job) {
    return Communicator::run(place.comm, [&](Communicator& comm) {
      Backend backend(place, comm);
      return job(backend);
    });
  }

  static std::size_t ranks_of(const mpi::OnCluster& place) {
    return Communicator::size_of(place.comm);
  }
  [[nodiscard]] std::size_t rank() const noexcept { return comm_->rank(); }
  [[nodiscard]] std::size_t ranks() const noexcept { return comm_->size(); }

  // The same on every rank, so it depends on nothing local.
  std::size_t lanes_for(std::size_t /*bytes*/, std::size_t partitions) {
    const std::size_t lanes = bounded(16 * ranks(), 512, 4096);
    limit_threads_for(larger(lanes, partitions));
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
  void agree_on_job(const Layout& layout) {
    if (first_lanes_.empty())
      place_lanes(layout.lanes(), layout.partitions,
                  [&](std::size_t lane) { return lane >> layout.bucket_bits; });
    using Row = RowOf<typename Plan::Key, typename Plan::Output>;
    const auto shape =
        std::tuple(Plan::combines, Plan::hashes, sizeof(typename Plan::Key), sizeof(Row),
                   sizeof(typename Fns::Value)..., sizeof(typename Fns::Combiner)...,
                   std::endian::native == std::endian::little);
    comm_->require_same(
        {{"the wire version", wire_version, true},
         {"the operation or its types", KeyHash<decltype(shape)>()(shape), false},
         {"the partition count", layout.partitions, true},
         {"the seed", layout.salt, false},
         {"the partitioner", KeyHash<std::vector<std::size_t>>()(first_lanes_), false}});
  }

  // Each rank contributes in proportion to its records, and all get the same sample.
  template <class K, class Take>
  WeightedKeys<K> sample(const Take& take, std::size_t size, std::size_t records) {
    const double share =
        static_cast<double>(records) / static_cast<double>(comm_->sum(records) + 1);
    mapside::Writer out;
    out.write(Backend<OnDisk>::sample<K>(take, size, records, share));
    WeightedKeys<K> all;
    comm_->all_gather({Codec::data(out), Codec::size(out)},
                      [&](std::size_t /*source*/, std::string_view bytes) {
                        Reader in = Codec::reader(bytes);
                        for (auto&& key : in.read<WeightedKeys<K>>()) all.push_back(std::move(key));
                      });
    return all;
  }

  template <class Router, class... Sides>
  void exchange(const Router& router, Sides&... sides) {
    if (ranks() == 1) return;
    compare_routing(router, sides...);
    (exchange_side(router, sides), ...);
  }

  void report(Stats& stats) const noexcept {
    Backend<OnDisk>::report(stats);
    stats.sent_bytes = sent_bytes_;
  }

 private:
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

  [[noreturn]] void routing_differs(std::size_t source) const {
    fail<std::invalid_argument>(
        "mapside: ranks {} and {} put the same key in different places: the key's hash and the "
        "partitioner must not depend on addresses, or on anything else that differs between "
        "processes",
        {source, rank()});
  }

  // Every rank would get a copy of it.
  template <class Q>
  static bool too_large_to_show(const Q& key) {
    if constexpr (std::same_as<Q, std::string_view>) {
      return key.size() > 64 * kibibyte;
    } else {
      return Codec::heap_bytes(key) > 64 * kibibyte;
    }
  }

  // Arriving records are checked too, but two ranks that each keep a key would send nothing.
  // So every rank shows the others a few of its keys, with their hashes and lanes.
  template <class Router, class... Sides>
  void compare_routing(const Router& router, const Sides&... sides) {
    using K = typename Router::Key;
    mapside::Writer out;
    std::size_t count = 0;
    const auto add_probes = [&](const auto& side) {
      const std::size_t wanted = count + 8;
      for (const auto& store : side.stores) {
        for (std::size_t lane = 0;
             lane < store->lanes() && count < wanted && Codec::size(out) < 4 * kibibyte; ++lane) {
          store->show_one_key(lane, [&](const auto& key) {
            if (too_large_to_show(key)) return;
            out.write(true, as_stored<K>(key), router.hash(key), std::uint64_t{lane});
            ++count;
          });
        }
      }
    };
    (add_probes(sides), ...);
    out.write(false);
    comm_->all_gather({Codec::data(out), Codec::size(out)}, [&](std::size_t source,
                                                                std::string_view bytes) {
      for (Reader in = Codec::reader(bytes); in.read<bool>();) {
        const K key = in.read<K>();
        const std::uint64_t hash = router.hash(key);
        if (in.read<std::uint64_t>() != hash || in.read<std::uint64_t>() != router.lane(hash, key))
          routing_differs(source);
      }
    });
  }

  template <class Router, class Side>
  void exchange_side(const Router& router, Side& side) {
    using SideStore = typename Side::Store;
    auto& inbox = side.inbox;
    inbox = {nullptr, first_lanes_[rank()], first_lanes_[rank() + 1] - first_lanes_[rank()], rank(),
             ranks()};
    inbox.store = std::make_unique<SideStore>(inbox.lanes * ranks(), *this);

    Array<typename SideStore::Value> values;
    Array<typename SideStore::Partial> partials;
    const auto deliver = [&](std::size_t source, const BlockHeader& header,
                             std::string_view payload) {
      const auto lane = static_cast<std::size_t>(header.link);
      const auto checked_index = [&](const auto& key) {
        if (router.lane(router.hash(key), key) != lane) routing_differs(source);
        return inbox.index_of(source, lane);
      };
      if (static_cast<ItemKind>(header.kind) == ItemKind::value) {
        decode_block(payload, header.items, nullptr, values);
        for (auto& item : values)
          inbox.store->push_value(checked_index(ShuffledAccess::key(item)),
                                  ShuffledAccess::key(item), ShuffledAccess::value(item));
      } else {
        decode_block(payload, header.items, nullptr, partials);
        for (auto& item : partials)
          inbox.store->push_combiner(checked_index(item.first), std::move(item.first),
                                     std::move(item.second));
      }
      side.records += header.items;
      if (inbox.bytes() > budget().inbox_bytes()) inbox.store->spill(true);
    };

    Mailbox mail(*comm_, smaller(budget().limit() / 16, Mailbox::default_round_bytes), deliver);
    // Each rank starts with its neighbour, so that they do not all send to the same one.
    for (std::size_t step = 1; step < ranks(); ++step) {
      const std::size_t owner = (rank() + step) % ranks();
      for (std::size_t lane = first_lanes_[owner]; lane < first_lanes_[owner + 1]; ++lane) {
        control().check_cancelled();
        mail.address(owner, lane);
        for (const auto& store : side.stores) {
          store->drain(
              lane,
              [&](const auto* run, std::size_t count) {
                mail.add_run(run, count, ItemKind::value);
              },
              [&](const auto* run, std::size_t count) {
                mail.add_run(run, count, ItemKind::combiner);
              });
        }
      }
    }
    mail.finish();
    sent_bytes_ += mail.sent_bytes();
  }

  Communicator* comm_;
  std::vector<std::size_t> first_lanes_;  // By rank, and then the number of lanes.
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace detail
}  // namespace mapside
