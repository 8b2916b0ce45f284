// Router: which lane a key belongs to.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../partitioner.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// Each partition is cut into 2^bucket_bits lanes by the top bits of the hash, so that a lane's
// table fits in the cache however few partitions the user wants.
struct Layout {
  static constexpr unsigned max_bucket_bits = 12;

  [[nodiscard]] std::size_t lanes() const noexcept {
    return (((partitions - 1) >> partition_shift) + 1) << bucket_bits;
  }

  [[nodiscard]] std::size_t first_lane_of(std::size_t partition) const noexcept {
    return partition >> partition_shift << bucket_bits;
  }

  [[nodiscard]] std::size_t bucket(std::uint64_t hash) const noexcept {
    return static_cast<std::size_t>(hash >> 1 >> (63 - bucket_bits));
  }

  // The most bits that give no more than `lanes` lanes.
  static unsigned bits_for(std::size_t lanes, std::size_t partitions) noexcept {
    if (lanes <= partitions) return 0;
    return static_cast<unsigned>(
        smaller(static_cast<std::size_t>(std::bit_width(lanes / partitions / 2)), max_bucket_bits));
  }

  std::size_t partitions = 1;
  unsigned bucket_bits = 0;
  // During a job with very many partitions, 2^partition_shift neighbours share a lane.
  unsigned partition_shift = 0;
  std::uint64_t seed = 0;
  // The processes among which a shuffle spread the partitions.
  std::size_t ranks = 1;
  // Not 0 for a share of a distributed result: it stands for the ranks that hold the others.
  std::uint64_t cluster = 0;
};

// It refers to the partitioner through a function pointer, so that no loop is compiled for each.
class Router {
 public:
  // For a job that has one lane.
  explicit Router(const Layout& layout = {}) noexcept : layout_(layout), first_lane_(0) {}

  template <class K, class P>
  static Router of(const P& partitioner, const Layout& layout) noexcept {
    const Ask ask = [](const void* asked, const void* key) {
      return static_cast<std::size_t>(
          static_cast<const P*>(asked)->partition(*static_cast<const K*>(key)));
    };
    return Router(layout, detail::address_of(partitioner), ask, std::same_as<P, HashPartitioner>);
  }

  // Into `lanes` lanes, by bits of the hash that nothing else has used. Keys that overflow again
  // may share all of its bits, so each later depth has a salt of its own.
  static Router for_overflow(std::size_t lanes, std::size_t depth) noexcept {
    Router router({.partitions = lanes}, 3);
    router.own_salt_ = depth == 0 ? 0 : salt_of(~std::uint64_t{depth});
    return router;
  }

  static Router into(std::size_t lane) noexcept {
    Router router;
    router.first_lane_ = lane;
    return router;
  }

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  // If not 0, the hashes that `lane` takes must be made with it.
  [[nodiscard]] std::uint64_t own_salt() const noexcept { return own_salt_; }
  [[nodiscard]] bool knows_partition() const noexcept { return first_lane_ != unbounded; }

  [[nodiscard]] bool has_one_lane() const noexcept {
    return knows_partition() && layout_.bucket_bits == 0;
  }

  // For records that are already in their partition: the partitioner is not asked again.
  void assume_partition(std::size_t partition) noexcept {
    first_lane_ = layout_.first_lane_of(partition);
  }

  // `key` is a K, or converts to one.
  template <class K, class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t lane(std::uint64_t hash, const Q& key) const {
    return (knows_partition() ? first_lane_ : first_lane_of<K, Q>(hash, key)) |
           layout_.bucket(hash);
  }

  // `key` points to a K.
  [[nodiscard]] std::size_t partition(const void* key) const {
    const std::size_t index = ask_(partitioner_, key);
    if (index >= layout_.partitions) refuse(index);
    return index;
  }

 private:
  using Ask = std::size_t (*)(const void* partitioner, const void* key);

  // HashPartitioner ignores the seed, so only without one does it go by the hash that is at hand.
  MAPSIDE_NOINLINE Router(const Layout& layout, const void* partitioner, Ask ask,
                          bool hashes) noexcept
      : layout_(layout),
        first_lane_(hashes && layout.partitions == 1 ? 0 : unbounded),
        by_hash_(hashes && layout.seed == 0),
        ask_(ask),
        partitioner_(partitioner) {}

  Router(const Layout& layout, std::uint64_t purpose) noexcept
      : layout_(layout), purpose_(purpose) {}

  template <class K, class Q>
  [[nodiscard]] MAPSIDE_NOINLINE std::size_t first_lane_of(std::uint64_t hash,
                                                           Cheaply<Q> key) const {
    if (by_hash_) return layout_.first_lane_of(pick(hash, purpose_, layout_.partitions));
    const K& stored = detail::as_stored<K>(key);
    return layout_.first_lane_of(partition(detail::address_of(stored)));
  }

  MAPSIDE_UNTYPED void refuse(std::size_t index) const {
    checked_partition(index, layout_.partitions);
  }

  Layout layout_;
  std::size_t first_lane_ = unbounded;
  bool by_hash_ = true;
  std::uint64_t purpose_ = 0;
  std::uint64_t own_salt_ = 0;
  Ask ask_ = nullptr;
  const void* partitioner_ = nullptr;
};

}  // namespace mapside::detail
