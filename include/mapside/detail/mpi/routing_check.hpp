// Finding out that ranks would put one key in different places.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../codec/codec.hpp"
#include "../engine/shuffle_store.hpp"
#include "communicator.hpp"

namespace mapside::detail {

[[noreturn]] inline void routing_differs(std::size_t source, std::size_t rank) {
  fail<std::invalid_argument>(
      "mapside: ranks {} and {} put the same key in different places: the key's hash and the "
      "partitioner must not depend on addresses, or on anything else that differs between "
      "processes",
      {source, rank});
}

// Every rank would get a copy of it.
template <class Q>
bool too_large_to_show(const Q& key) {
  if constexpr (std::same_as<Q, std::string_view>) {
    return key.size() > 64 * kibibyte;
  } else {
    return Codec::heap_bytes(key) > 64 * kibibyte;
  }
}

// Calls show(key) for the lane's first key, if it has one.
template <class Mapped, class Show>
void show_one_key(const Mapped& input, std::size_t lane, const Show& show) {
  using Store = typename Mapped::Store;
  bool shown = false;
  const auto on_values = [&](typename Store::Value* run, std::size_t count) {
    if (count != 0 && !std::exchange(shown, true)) show(ShuffledAccess::key(*run));
  };
  const auto on_combiners = [&](typename Store::Partial* run, std::size_t count) {
    if (count != 0 && !std::exchange(shown, true)) show(run->first);
  };
  input.offloaded.read(lane, 1, on_values, on_combiners);
  for (LaneBlocks* store = input.stores.first(); store != nullptr && !shown;
       store = store->next_store)
    static_cast<Store*>(store)->peek(lane, on_values, on_combiners);
}

// Arriving records are checked too, but two ranks that each keep a key would send nothing.
// So every rank shows the others a few of its keys, with their hashes and lanes.
template <class Router, class... Mapped>
void compare_routing(Communicator& comm, const Router& router, const Mapped&... inputs) {
  using K = typename Router::Key;
  Writer out;
  std::size_t count = 0;
  const auto add_probes = [&](const auto& input) {
    const std::size_t wanted = count + 8;
    for (std::size_t lane = 0;
         lane < router.layout().lanes() && count < wanted && Codec::size(out) < 4 * kibibyte;
         ++lane) {
      detail::show_one_key(input, lane, [&](const auto& key) {
        if (detail::too_large_to_show(key)) return;
        out.write(true, detail::as_stored<K>(key), router.hash(key), std::uint64_t{lane});
        ++count;
      });
    }
  };
  (add_probes(inputs), ...);
  out.write(false);
  comm.all_gather({Codec::data(out), Codec::size(out)}, [&](std::size_t source,
                                                            std::string_view bytes) {
    for (Reader in = Codec::reader(bytes); in.read<bool>();) {
      const K key = in.read<K>();
      const std::uint64_t hash = router.hash(key);
      if (in.read<std::uint64_t>() != hash || in.read<std::uint64_t>() != router.lane(hash, key))
        routing_differs(source, comm.rank());
    }
  });
}

}  // namespace mapside::detail
