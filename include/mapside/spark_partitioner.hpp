// SparkHashPartitioner: puts a key where Spark's HashPartitioner does on the JVM (Scala 2.13).
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "detail/base/errors.hpp"
#include "detail/meta/shapes.hpp"
#include "detail/meta/traits.hpp"
#include "partitioner.hpp"

namespace mapside {
namespace detail {

// Java hashes UTF-16 code units. Bytes that are not UTF-8 name no Java string, so they are refused.
constexpr std::uint32_t java_string_hash(std::string_view text) {
  std::uint32_t hash = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    const auto length = static_cast<std::size_t>(lead < 0x80 ? 1 : std::countl_one(lead));
    bool valid = lead < 0x80 || (length >= 2 && length <= 4 && at + length <= text.size());
    std::uint32_t point = length == 1 ? lead : lead & (0x7fU >> length);
    for (std::size_t i = 1; valid && i < length; ++i) {
      const auto next = static_cast<std::uint8_t>(text[at + i]);
      valid = (next & 0xc0) == 0x80;
      point = point << 6 | (next & 0x3fU);
    }
    constexpr std::uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!valid || point < least_of_length[length] || point > 0x10ffff || (point >> 11) == 0x1b) {
      fail<std::invalid_argument>(
          "mapside: SparkHashPartitioner needs UTF-8, but a key is malformed at byte {}", {at});
    }
    if (point >= 0x10000) {
      hash = 31 * hash + 0xd800 + ((point - 0x10000) >> 10);
      point = 0xdc00 + (point & 0x3ff);
    }
    hash = 31 * hash + point;
    at += length;
  }
  return hash;
}

constexpr std::uint32_t java_long_hash(std::uint64_t bits) noexcept {
  return static_cast<std::uint32_t>(bits ^ bits >> 32);
}

// MurmurHash3 over the type's name and the two elements.
constexpr std::uint32_t scala_pair_hash(std::uint32_t first, std::uint32_t second) {
  constexpr std::uint32_t name = java_string_hash("Tuple2");
  std::uint32_t hash = 0xcafebabe;
  for (const std::uint32_t word : {name, first, second}) {
    hash =
        std::rotl(hash ^ (std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U), 13) * 5 + 0xe6546b64U;
  }
  hash ^= 2;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

// Java's hashCode, or with InTuple Scala's ##, under which equal numbers hash alike whatever
// their type. -0.0 hashes as 0.0, since here the two are one key.
template <bool InTuple, class K>
std::uint32_t jvm_hash(const K& key) {
  if constexpr (Optional<K>) {
    return key ? detail::jvm_hash<InTuple>(*key) : 0;
  } else if constexpr (std::same_as<K, bool>) {
    return key ? 1231 : 1237;
  } else if constexpr (std::signed_integral<K> && (sizeof(K) == 4 || sizeof(K) == 8)) {
    const bool as_int = sizeof(K) == 4 || (InTuple && key == static_cast<std::int32_t>(key));
    return as_int ? static_cast<std::uint32_t>(key)
                  : java_long_hash(static_cast<std::uint64_t>(key));
  } else if constexpr (std::same_as<K, float> || std::same_as<K, double>) {
    if constexpr (InTuple) {
      const auto wide = static_cast<double>(key);
      if (wide >= -0x1p63 && wide <= 0x1p63) {
        const std::int64_t whole = wide == 0x1p63 ? INT64_MAX : static_cast<std::int64_t>(wide);
        if (static_cast<double>(whole) == wide) return jvm_hash<true>(whole);
      }
      if (static_cast<double>(static_cast<float>(key)) == wide)
        return jvm_hash<false>(static_cast<float>(key));
      return jvm_hash<false>(wide);
    } else if constexpr (std::same_as<K, float>) {
      return key != key ? 0x7fc00000 : key == 0 ? 0 : std::bit_cast<std::uint32_t>(key);
    } else {
      return key != key ? 0x7ff80000
             : key == 0 ? 0
                        : detail::java_long_hash(std::bit_cast<std::uint64_t>(key));
    }
  } else if constexpr (std::is_convertible_v<const K&, std::string_view>) {
    return detail::java_string_hash(detail::characters_of<std::string>(key));
  } else if constexpr (requires { requires Product<K> && std::tuple_size<K>::value == 2; }) {
    return detail::scala_pair_hash(detail::jvm_hash<true>(std::get<0>(key)),
                                   detail::jvm_hash<true>(std::get<1>(key)));
  } else {
    static_assert(
        always_false<K>,
        "SparkHashPartitioner takes signed 32- and 64-bit integers, bool, float, double, "
        "UTF-8 strings, and optionals and pairs of these: convert the key to its JVM type");
    return 0;
  }
}

}  // namespace detail

class SparkHashPartitioner {
 public:
  template <std::integral Count>
  explicit SparkHashPartitioner(Count partitions)
      : partitions_(detail::checked_partition_count(static_cast<std::size_t>(partitions))) {}

  [[nodiscard]] std::size_t num_partitions() const noexcept { return partitions_; }

  template <class K>
  [[nodiscard]] std::size_t partition(const K& key) const {
    const auto count = static_cast<std::int32_t>(partitions_);
    const std::int32_t remainder = static_cast<std::int32_t>(detail::jvm_hash<false>(key)) % count;
    return static_cast<std::size_t>(remainder < 0 ? remainder + count : remainder);
  }

  friend bool operator==(const SparkHashPartitioner&, const SparkHashPartitioner&) = default;

 private:
  std::size_t partitions_;
};

}  // namespace mapside
