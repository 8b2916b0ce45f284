// Partitioners decide which part of a result holds a key.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "detail/base/errors.hpp"
#include "key_traits.hpp"

namespace mapside {

// Equal keys must get the same partition.
template <class P, class K>
concept PartitionerFor = requires(const P& partitioner, const K& key) {
  { partitioner.num_partitions() } -> std::convertible_to<std::size_t>;
  { partitioner.partition(key) } -> std::convertible_to<std::size_t>;
};

namespace detail {

inline constexpr std::size_t max_partitions = std::size_t{1} << 24;

MAPSIDE_UNTYPED std::size_t checked_partition_count(std::size_t count) {
  if (count == 0 || count > max_partitions) {
    fail<std::invalid_argument>("mapside: a partitioner has {} partitions; it needs from 1 to {}",
                                {count, max_partitions});
  }
  return count;
}

inline std::size_t checked_partition(std::size_t index, std::size_t count) {
  if (index >= count) {
    fail<std::out_of_range>("mapside: partition {} is out of range for {} partitions",
                            {index, count});
  }
  return index;
}

// The hash must be the key's under the default salt.
inline std::size_t partition_of_hash(std::uint64_t hash, std::size_t count) noexcept {
  return pick(hash, 0, count);
}

}  // namespace detail

// Spreads keys evenly by their KeyTraits hash, whatever the place's seed.
class HashPartitioner {
 public:
  explicit HashPartitioner(std::size_t partitions)
      : partitions_(detail::checked_partition_count(partitions)) {}

  template <std::signed_integral Count>
  explicit HashPartitioner(Count partitions)
      : HashPartitioner(static_cast<std::size_t>(partitions)) {}

  [[nodiscard]] std::size_t num_partitions() const noexcept { return partitions_; }

  template <class K>
  [[nodiscard]] std::size_t partition(const K& key) const {
    return detail::partition_of_hash(KeyHash<K>()(key), partitions_);
  }

  friend bool operator==(const HashPartitioner&, const HashPartitioner&) = default;

 private:
  std::size_t partitions_;
};

}  // namespace mapside
