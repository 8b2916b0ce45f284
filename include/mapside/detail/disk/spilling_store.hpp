// SpillingStore: a ShuffleStore whose lanes begin on disk and end in memory.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../engine/shuffle_store.hpp"
#include "chains.hpp"

namespace mapside::detail {

template <class K, class V, class C>
class SpillingStore : public ShuffleStore<K, V, C> {
  using Base = ShuffleStore<K, V, C>;

 public:
  using typename Base::Partial;
  using typename Base::Value;

  template <class Backend>
  SpillingStore(std::size_t lanes, Backend& backend)
      : Base(lanes, backend),
        files_(&backend.scratch_files()),
        writer_(*files_, backend.budget().block_bytes()),
        chains_(Array<Chain>::zeroed(lanes)) {}

  [[nodiscard]] std::size_t bytes() const noexcept { return Base::bytes() + heap_bytes_; }

  [[nodiscard]] bool has_spilled() const noexcept { return has_spilled_; }

  template <class Key, class Val>
  MAPSIDE_ALWAYS_INLINE void push_value(std::size_t lane, Key&& key, Val&& value) {
    [[maybe_unused]] const Value& item =
        Base::push_value(lane, std::forward<Key>(key), std::forward<Val>(value));
    if constexpr (!is_flat<decltype(item.key)>() || !is_flat<V>()) {
      heap_bytes_ += Codec::heap_bytes(item.key) + Codec::heap_bytes(item.value);
    }
  }

  void push_combiner(std::size_t lane, K&& key, C&& combiner) {
    heap_bytes_ +=
        Codec::heap_bytes(Base::push_combiner(lane, std::move(key), std::move(combiner)));
  }

  // Takes over the spilled part of a store whose resident part will be added to this one.
  void continue_after(SpillingStore& earlier) noexcept {
    std::swap(chains_, earlier.chains_);
    has_spilled_ = earlier.has_spilled_;
  }

  // Moves everything resident to disk. With `refill`, the pages are kept for more records.
  MAPSIDE_NOINLINE void spill(bool refill) {
    for (std::size_t lane = 0; lane < this->lanes(); ++lane) {
      writer_.resume(chains_[lane]);
      this->drain_resident(
          lane,
          [&](Value* run, std::size_t count) { writer_.add_run(run, count, ItemKind::value); },
          [&](Partial* run, std::size_t count) {
            writer_.add_run(run, count, ItemKind::combiner);
          });
      chains_[lane] = writer_.finish();
    }
    // Kept pages would come on top of heap memory if later records owned more of it.
    if (refill && is_flat<decltype(Value::key)>() && is_flat<V>() &&
        heap_bytes_ <= Base::bytes() / 8) {
      this->arena().rewind();
    } else {
      this->arena().release();
    }
    heap_bytes_ = 0;
    has_spilled_ = true;
  }

  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    read_blocks(std::exchange(chains_[lane], 0), unbounded, on_values, on_combiners);
    this->drain_resident(lane, on_values, on_combiners);
  }

  // Calls show(key) for the lane's first key, if it has one.
  template <class Show>
  void show_one_key(std::size_t lane, const Show& show) {
    bool shown = false;
    const auto on_values = [&](Value* run, std::size_t count) {
      if (count != 0 && !std::exchange(shown, true)) show(ShuffledAccess::key(*run));
    };
    const auto on_combiners = [&](Partial* run, std::size_t count) {
      if (count != 0 && !std::exchange(shown, true)) show(run->first);
    };
    read_blocks(chains_[lane], 1, on_values, on_combiners);
    this->peek(lane, on_values, on_combiners);
  }

 private:
  template <class OnValues, class OnCombiners>
  void read_blocks(Chain chain, std::size_t count, const OnValues& on_values,
                   const OnCombiners& on_combiners) const {
    if (chain == 0) return;
    ChainReader reader(*files_, chain);
    Array<Value> values;
    Array<Partial> partials;
    for (; count != 0 && reader.next(); --count) {
      if (reader.kind() == ItemKind::value) {
        reader.decode(values);
        on_values(values.begin(), values.size());
      } else {
        reader.decode(partials);
        on_combiners(partials.begin(), partials.size());
      }
    }
  }

  SpillFiles* files_;
  ChainWriter writer_;
  Array<Chain> chains_;
  std::size_t heap_bytes_ = 0;
  bool has_spilled_ = false;
};

}  // namespace mapside::detail
