// SpilledLanes: the start of each lane of a shuffle, on disk.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/sizes.hpp"
#include "../engine/shuffle_store.hpp"
#include "chains.hpp"

namespace mapside::detail {

// The Weigher of stores under a limit.
struct ExactWeight {
  template <class T>
  static constexpr bool weightless = detail::is_flat<std::remove_const_t<T>>();

  template <class T>
  static std::size_t of(const T& value) {
    return Codec::heap_bytes(value);
  }
};

// Different lanes may be written or read concurrently.
template <class Store>
class SpilledLanes {
  using Value = typename Store::Value;
  using Partial = typename Store::Partial;

 public:
  template <class B>
  SpilledLanes(B& backend, std::size_t lanes)
      : files_(&backend.scratch_files()), chains_(Array<Chain>::zeroed(lanes)) {}

  // Moves the lane here, from drain(on_values, on_combiners).
  template <class Drain>
  void append(std::size_t lane, ChainWriter& writer, const Drain& drain) {
    writer.resume(chains_[lane]);
    drain([&](Value* run, std::size_t count) { writer.add_run(run, count, ItemKind::value); },
          [&](Partial* run, std::size_t count) { writer.add_run(run, count, ItemKind::combiner); });
    chains_[lane] = writer.finish();
  }

  void append(std::size_t lane, ChainWriter& writer, const StoreList& stores) {
    append(lane, writer, [&](const auto& on_values, const auto& on_combiners) {
      detail::drain_stores<Store>(stores, lane, on_values, on_combiners);
    });
  }

  [[nodiscard]] bool holds(std::size_t lane) const noexcept { return chains_[lane] != 0; }

  // Shows the lane's first `blocks` blocks.
  template <class OnValues, class OnCombiners>
  void read(std::size_t lane, std::size_t blocks, const OnValues& on_values,
            const OnCombiners& on_combiners) const {
    if (!holds(lane)) return;
    ChainReader reader(*files_, chains_[lane]);
    Array<Value> values;
    Array<Partial> partials;
    for (; blocks != 0 && reader.next(); --blocks) {
      if (reader.kind() == ItemKind::value) {
        reader.decode(values);
        on_values(values.begin(), values.size());
      } else {
        reader.decode(partials);
        on_combiners(partials.begin(), partials.size());
      }
    }
  }

  template <class OnValues, class OnCombiners>
  void drain_earlier(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    read(lane, unbounded, on_values, on_combiners);
    chains_[lane] = 0;
  }

  static void drain_later(std::size_t /*lane*/, const auto&... /*visit*/) noexcept {}
  static std::size_t weight() noexcept { return 0; }
  static void spill() noexcept {}

 private:
  SpillFiles* files_;
  Array<Chain> chains_;
};

}  // namespace mapside::detail
