// Where a job's rows go, and whether an input is there already.
#pragma once

#include <concepts>
#include <cstddef>

#include "../../partitioner.hpp"
#include "../base/sizes.hpp"
#include "../input/callbacks.hpp"
#include "../keys/key_order.hpp"
#include "../rows/result_source.hpp"
#include "../shuffle/items.hpp"
#include "backend.hpp"

namespace mapside::detail {

template <class P, class K>
consteval bool check_partitioner() {
  static_assert(PartitionerFor<P, K>,
                "a partitioner needs const members num_partitions() and partition(key), each "
                "returning std::size_t; for a count, pass mapside::HashPartitioner{count}");
  return PartitionerFor<P, K>;
}

template <class In, class K>
concept ResultWithKeys = IsResult<In> && std::same_as<typename In::key_type, K>;

// The partitioner of an operation that was given none: its input's, or else one partition a rank.
template <class K, class Where, class In>
auto default_partitioner(const Where& place, const In& input) {
  std::size_t ranks = 1;
  if constexpr (BackendOf<Where>::distributed) ranks = BackendOf<Where>::ranks_of(place);
  if constexpr (!ResultWithKeys<In, K>) {
    return HashPartitioner(ranks);
  } else if constexpr (!KeepsEqualKeysTogether<typename In::partitioner_type, K>) {
    return HashPartitioner(input.num_partitions());
  } else if constexpr (std::same_as<typename In::partitioner_type, HashPartitioner>) {
    // A local result's partition count says nothing about the cluster.
    const bool fits = ranks == 1 || ResultAccess::parts(input).layout.ranks == ranks;
    return fits ? input.partitioner() : HashPartitioner(ranks);
  } else {
    return input.partitioner();
  }
}

// Spark's rule: the partitioner with the most partitions, the left on a tie. The result's type
// is fixed at compile time, so between two different types the left always wins.
template <class K, class Where, class Left, class Right>
auto default_partitioner(const Where& place, const Left& left, const Right& right) {
  if constexpr (!ResultWithKeys<Left, K>) {
    return detail::default_partitioner<K>(place, right);
  } else if constexpr (requires {
                         requires ResultWithKeys<Right, K>;
                         requires std::same_as<typename Left::partitioner_type,
                                               typename Right::partitioner_type>;
                       }) {
    return right.num_partitions() > left.num_partitions()
               ? detail::default_partitioner<K>(place, right)
               : detail::default_partitioner<K>(place, left);
  } else {
    return detail::default_partitioner<K>(place, left);
  }
}

// The one test of whether an input needs no shuffle: each record is in its partition, and on a
// cluster on the rank that owns that partition. It is collective, and every rank gets one answer.
template <class B, class P, class Source>
bool already_partitioned([[maybe_unused]] B& backend, [[maybe_unused]] const P& partitioner,
                         [[maybe_unused]] const Source& source) {
  bool partitioned = false;
  if constexpr (HasLanes<Source>) {
    partitioned = source.partitioned_by(partitioner);
    if constexpr (B::distributed) {
      const auto [first, last] = backend.owned_partitions(source.layout().partitions);
      // Only a shuffle among these ranks has checked that their partitioners agree.
      partitioned = partitioned && source.layout().ranks == backend.plain_layout.ranks &&
                    source.layout().cluster == backend.plain_layout.cluster &&
                    source.rows_in(first, last) == source.size();
    }
  }
  if constexpr (B::distributed) partitioned = backend.holds_everywhere(partitioned);
  return partitioned;
}

// Adds an input to the bytes of those before it. Either may be unbounded.
template <class B, class K, class V, class Source>
std::size_t add_bytes(std::size_t bytes, const Source& source) noexcept {
  constexpr std::size_t each = sizeof(ItemFor<typename B::Local, K, V>);
  if (!Source::counts_records || source.size() == unbounded || bytes == unbounded) return unbounded;
  return bytes + detail::smaller(source.size(), unbounded / 4 / each) * each;
}

template <class Plan, class B, class P, class... Inputs>
Layout choose_layout(B& backend, const P& partitioner, const Inputs&... inputs) {
  std::size_t bytes = 0;
  ((bytes = detail::add_bytes<B, typename Plan::Key, typename Inputs::Functions::Value>(
        bytes, inputs.source)),
   ...);

  const std::size_t partitions =
      checked_partition_count(static_cast<std::size_t>(partitioner.num_partitions()));
  const std::size_t lanes =
      backend.lanes_for(bytes, partitions, (!keeps_every_value<typename Inputs::Functions> && ...));
  Layout layout = backend.layout_for(partitions, Plan::hashes ? lanes : 1);

  // Adopting the lanes of the largest partitioned input lets it be read where it lies. They must be
  // nearly as many as were wanted. A cluster's must be the same on every rank.
  const unsigned wanted = layout.bucket_bits;
  std::size_t largest = 0;
  const auto adopt = [&]([[maybe_unused]] const auto& source) {
    if constexpr (Plan::hashes && HasLanes<decltype(source)> && !B::distributed) {
      const Layout& theirs = source.layout();
      if (source.size() > largest && theirs.seed == layout.seed && layout.partition_shift == 0 &&
          theirs.bucket_bits + 2 >= wanted && (!B::limited || theirs.bucket_bits <= wanted + 2) &&
          source.partitioned_by(partitioner)) {
        largest = source.size();
        layout.bucket_bits = theirs.bucket_bits;
      }
    }
  };
  (adopt(inputs.source), ...);
  return layout;
}

}  // namespace mapside::detail
