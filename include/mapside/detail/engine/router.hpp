// Router: which lane a key belongs to.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "../../partitioner.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"

namespace mapside::detail {

// Each partition is cut into 2^bucket_bits lanes by the top bits of the hash, so that a lane's
// table fits in the cache however few partitions the user wants.
struct Layout {
  static constexpr unsigned max_bucket_bits = 12;

  std::size_t partitions = 1;
  unsigned bucket_bits = 0;
  std::uint64_t seed = 0;
  // For a share of a distributed result: whose it is, and of how many.
  std::size_t rank = 0;
  std::size_t ranks = 1;
  // During a job with very many partitions, 2^partition_shift neighbours share a lane.
  unsigned partition_shift = 0;

  [[nodiscard]] std::size_t lanes() const noexcept {
    return (((partitions - 1) >> partition_shift) + 1) << bucket_bits;
  }

  [[nodiscard]] std::size_t bucket(std::uint64_t hash) const noexcept {
    return static_cast<std::size_t>(hash >> (64 - max_bucket_bits)) >>
           (max_bucket_bits - bucket_bits);
  }

  // The most bits that give no more than `lanes` lanes.
  static unsigned bits_for(std::size_t lanes, std::size_t partitions) noexcept {
    return static_cast<unsigned>(
        smaller(static_cast<std::size_t>(std::bit_width(lanes / partitions / 2)), max_bucket_bits));
  }
};

// One of the library's own, which is quick and never out of range.
template <class P>
inline constexpr bool is_trusted_partitioner = false;

template <class K, class P, bool Hashes = true>
class Router {
 public:
  using Key = K;

  Router(const P& partitioner, const Layout& layout) noexcept
      : partitioner_(detail::address_of(partitioner)),
        layout_(layout),
        salt_(salt_of(layout.seed)) {
    if (std::same_as<P, HashPartitioner> && layout.partitions == 1) first_lane_ = 0;
  }

  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }

  [[nodiscard]] bool knows_partition() const noexcept { return first_lane_ != unbounded; }

  // For records that are already in their partition: the partitioner is not asked again.
  void assume_partition(std::size_t partition) noexcept { first_lane_ = first_lane_of(partition); }

  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash([[maybe_unused]] const Q& key) const {
    if constexpr (Hashes) {
      return detail::hash_key<K>(key, salt_);
    } else {
      return 0;
    }
  }

  template <class Q>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t lane(std::uint64_t key_hash, const Q& key) const {
    return (first_lane_ != unbounded ? first_lane_ : first_lane_of(partition_of(key_hash, key))) |
           layout_.bucket(key_hash);
  }

  [[nodiscard]] std::size_t partition(const K& key) const { return ask_partitioner(key); }

 private:
  [[nodiscard]] std::size_t first_lane_of(std::size_t partition) const noexcept {
    return partition >> layout_.partition_shift << layout_.bucket_bits;
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE std::size_t partition_of([[maybe_unused]] std::uint64_t key_hash,
                                                 const Q& key) const {
    if constexpr (std::same_as<P, HashPartitioner>) {
      if (Hashes && layout_.seed == 0) [[likely]]
        return partition_of_hash(key_hash, layout_.partitions);
    }
    if constexpr (is_trusted_partitioner<P> && std::same_as<Q, K>)
      return partitioner_->partition(key);
    return ask_partitioner(key);
  }

  template <class Q>
  MAPSIDE_NOINLINE std::size_t ask_partitioner(const Q& key) const {
    if constexpr (PartitionerFor<P, Q>) {
      return checked_partition(static_cast<std::size_t>(partitioner_->partition(key)),
                               layout_.partitions);
    } else {
      return ask_partitioner(detail::own<K>(key));
    }
  }

  const P* partitioner_;
  Layout layout_;
  std::uint64_t salt_;
  std::size_t first_lane_ = unbounded;
};

}  // namespace mapside::detail
