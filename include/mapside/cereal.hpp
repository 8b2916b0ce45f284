// Optional: lets types that cereal can already serialise leave memory. Needs cereal's headers.
//
// Include it, and cereal's headers for your members' types, before the first such operation.
// Standard types, and structs without cereal functions, keep mapside's own, faster, encoding.
#pragma once

#include <array>
#include <bit>
#include <cereal/archives/binary.hpp>
#include <cstddef>
#include <istream>
#include <ostream>
#include <type_traits>

#include "detail/codec/cereal_bridge.hpp"
#include "serializer.hpp"

namespace mapside {

template <detail::UsesCereal T>
struct Serializer<T> {
  static void write(Writer& out, const T& value) {
    detail::WriterBuffer buffer(out);
    std::ostream stream(&buffer);
    cereal::BinaryOutputArchive archive(stream);
    const auto lock = detail::lock_cereal_versions();
    archive(value);
  }

  static T read(Reader& in) {
    detail::ReaderBuffer buffer(in);
    std::istream stream(&buffer);
    cereal::BinaryInputArchive archive(stream);
    T value = blank();
    archive(value);
    return value;
  }

  static std::size_t mapside_weigh_written(const T& value) {
    return detail::WeighingArchive::weigh(value);
  }

 private:
  // The check is here, since a type that stays in memory need not pass it.
  static T blank() {
    static_assert(std::is_default_constructible_v<T> || std::is_trivially_copyable_v<T>,
                  "cereal loads into a default-constructed object: add a default constructor, or "
                  "specialise mapside::Serializer<T>");
    if constexpr (std::is_default_constructible_v<T>) {
      return T{};
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      return std::bit_cast<T>(std::array<char, sizeof(T)>{});
    }
  }
};

}  // namespace mapside
