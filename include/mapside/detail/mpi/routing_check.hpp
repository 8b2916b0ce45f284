// Finding out that ranks would put one key in different places.
//
// The library's partitioners are compared whole. A user's partitioner or hash can only be tried: on
// every key that arrives, and on a few of those that each rank keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../codec/codec.hpp"
#include "../disk/disk_backend.hpp"
#include "../meta/type_name.hpp"
#include "../shuffle/items.hpp"
#include "communicator.hpp"

namespace mapside::detail {

// Of values in their saved form, which has no padding that could differ between equal ones.
class Digester final : ByteSink {
 public:
  template <class T>
  std::uint64_t of(const T& value) {
    hash_ = default_salt;
    out_.write(value);
    Codec::drain(out_);
    return hash_;
  }

 private:
  void consume(std::string_view bytes) override {
    hash_ = hash_bytes(bytes.data(), bytes.size(), hash_);
  }

  std::uint64_t hash_ = 0;
  Writer out_ = Codec::saving_writer(*this, 4 * kibibyte);
};

// The same on two ranks if their partitioners are, as far as can be seen.
template <class P>
std::uint64_t digest_of_partitioner([[maybe_unused]] const P& partitioner) {
  const std::uint64_t kind = KeyHash<std::string>()(detail::bare_name<P>());
  if constexpr (requires { typename P::mapside_order; }) {
    return kind + Digester().of(partitioner.bounds()) +
           KeyHash<std::string>()(detail::bare_name<typename P::mapside_order>());
  } else {
    return kind;
  }
}

[[noreturn]] inline void routing_differs(std::size_t source, std::size_t rank) {
  fail<std::invalid_argument>(
      "mapside: ranks {} and {} put the same key in different places: the key's hash and the "
      "partitioner must not depend on addresses, or on anything else that differs between "
      "processes",
      {source, rank});
}

template <class K, bool Hashes, class Q>
std::uint64_t routing_hash([[maybe_unused]] const Router& router, [[maybe_unused]] const Q& key) {
  if constexpr (Hashes) return detail::hash_of<K>(key, salt_of(router.layout().seed));
  return 0;
}

template <class K, bool Hashes>
bool belongs_in(const Router& router, Block& block, std::size_t lane) {
  for (std::size_t i = 0; i < block.count; ++i) {
    const auto& key = detail::key_in<DiskBackend, K>(block, i, nullptr);
    if (router.lane<K>(detail::routing_hash<K, Hashes>(router, key), key) != lane) return false;
  }
  return true;
}

// Two ranks that each keep a key would send nothing. So every rank shows the others the first key
// of a few lanes, with its hash and its lane.
template <class K, bool Hashes>
void compare_routing(DiskBackend& backend, Communicator& comm, const Router& router,
                     const Shuffle& shuffle) {
  Writer out;
  for (std::size_t input = 0; input < shuffle.shape().inputs; ++input) {
    std::size_t shown = 0;
    for (std::size_t lane = 0;
         lane < shuffle.shape().lanes && shown < 8 && Codec::size(out) < 4 * kibibyte; ++lane) {
      const auto show = [&](Block& block) {
        // Every rank would get a copy of a huge key.
        if (block.count == 0 || block.tail_bytes > 64 * kibibyte) return;
        const auto& loaded = detail::key_in<DiskBackend, K>(block, 0, nullptr);
        const K& key = detail::as_stored<K>(loaded);
        out.write(true, key, detail::routing_hash<K, Hashes>(router, key), std::uint64_t{lane});
        ++shown;
      };
      const Shuffle::Part* const part = shuffle.part(lane, input);
      if (part != nullptr && part->spilled != 0) {
        backend.spill->read(part->spilled, 1, show);
      } else if (part != nullptr && part->resident.first() != nullptr) {
        show(*part->resident.first());
      }
    }
  }
  out.write(false);

  comm.all_gather({Codec::data(out), Codec::size(out)}, [&](std::size_t source,
                                                            std::string_view bytes) {
    for (Reader in = Codec::reader(bytes); in.read<bool>();) {
      const K key = in.read<K>();
      const std::uint64_t hash = detail::routing_hash<K, Hashes>(router, key);
      if (in.read<std::uint64_t>() != hash || in.read<std::uint64_t>() != router.lane<K>(hash, key))
        routing_differs(source, comm.rank());
    }
  });
}

}  // namespace mapside::detail
