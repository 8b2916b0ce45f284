// Codec: encodes, decodes and weighs any storable type.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../byte_streams.hpp"
#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "../base/shapes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "plain_types.hpp"

namespace mapside {
namespace detail {

template <class T>
concept Container = !std::ranges::view<T> && std::ranges::forward_range<const T> &&
                    std::is_default_constructible_v<T> &&
                    (requires { typename T::allocator_type; } || is_instance<T, CompactBuffer>) &&
                    requires(const T& container) { container.size(); };

template <class T>
concept BitwiseContainer =
    Container<T> && std::ranges::contiguous_range<T> && is_bitwise<typename T::value_type>();

// A map's element, without the const that would stop its key being moved.
template <class T>
struct Unconst : std::type_identity<T> {};
template <class K, class V>
struct Unconst<std::pair<const K, V>> : std::type_identity<std::pair<K, V>> {};

struct Codec {
  template <class T>
  MAPSIDE_ALWAYS_INLINE static void encode(Writer& out, const T& value) {
    if constexpr (HasSerializer<T>) {
      Serializer<T>::write(out, value);
    } else if constexpr (is_bitwise<T>() || std::same_as<T, bool>) {
      out.write_bytes(address_of(value), sizeof(T));
    } else if constexpr (Optional<T>) {
      encode(out, value.has_value());
      if (value) encode(out, *value);
    } else if constexpr (Product<T>) {
      std::apply([&](const auto&... parts) { (encode(out, parts), ...); }, value);
    } else if constexpr (is_array<T>) {
      for (const auto& element : value) encode(out, element);
    } else if constexpr (BitwiseContainer<T>) {
      encode_size(out, value.size());
      out.write_bytes(value.data(), value.size() * sizeof(typename T::value_type));
    } else if constexpr (Container<T>) {
      encode_size(out, value.size());
      for (const typename T::value_type& element : value) encode_element(out, element);
    } else {
      refuse<T>();
    }
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static T decode(Reader& in) {
    if constexpr (HasSerializer<T>) {
      return Serializer<T>::read(in);
    } else if constexpr (std::same_as<T, bool>) {
      return *in.take(1) != 0;
    } else if constexpr (is_bitwise<T>()) {
      std::array<char, sizeof(T)> bytes;
      std::memcpy(bytes.data(), in.take(sizeof(T)), sizeof(T));
      return std::bit_cast<T>(bytes);
    } else if constexpr (Optional<T>) {
      if (!decode<bool>(in)) return std::nullopt;
      return T(std::in_place, decode<typename T::value_type>(in));
    } else if constexpr (Product<T> || is_array<T>) {
      // Braces evaluate left to right.
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return T{decode<std::remove_cv_t<std::tuple_element_t<I, T>>>(in)...};
      }(indices_of<T>);
    } else if constexpr (Container<T>) {
      return decode_container<T>(in);
    } else {
      refuse<T>();
      if constexpr (std::same_as<T, Ignored>) {
        return {};
      } else {
        Reader::mismatch();
      }
    }
  }

  // The heap memory that `value` owns, with the allocator's overhead.
  template <class T>
  static std::size_t heap_bytes([[maybe_unused]] const T& value) {
    if constexpr (requires { Serializer<T>::heap_bytes(value); }) {
      return Serializer<T>::heap_bytes(value);
    } else if constexpr (is_flat<T>()) {
      return 0;
    } else if constexpr (HasSerializer<T>) {
      Writer scale;
      scale.measuring_ = true;
      Serializer<T>::write(scale, value);
      return scale.heap_bytes_;
    } else if constexpr (Optional<T>) {
      return value ? heap_bytes(*value) : 0;
    } else if constexpr (Product<T>) {
      return std::apply([](const auto&... parts) { return (heap_bytes(parts) + ... + 0); }, value);
    } else if constexpr (Container<T> || is_array<T>) {
      std::size_t bytes = storage_bytes(value);
      if constexpr (!is_flat<typename T::value_type>()) {
        for (const auto& element : value) bytes += heap_bytes(element);
      }
      return bytes;
    } else {
      return 0;  // Not storable: encode says why.
    }
  }

  static void encode_size(Writer& out, std::uint64_t size) {
    for (; size >= 0x80; size >>= 7) encode(out, static_cast<std::uint8_t>(size | 0x80));
    encode(out, static_cast<std::uint8_t>(size));
  }

  static std::size_t decode_size(Reader& in) {
    std::size_t size = 0;
    for (unsigned shift = 0; shift < 8 * sizeof size; shift += 7) {
      const auto byte = decode<std::uint8_t>(in);
      size |= std::size_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return size;
    }
    Reader::mismatch();
  }

  // The same bytes as a std::string, without making one.
  static void encode_text(Writer& out, std::string_view text) {
    encode_size(out, text.size());
    out.write_bytes(text.data(), text.size());
  }

  static std::string_view decode_text(Reader& in) {
    const std::size_t size = decode_size(in);
    return {in.take(size), size};
  }

  // The engine's access to the two streams.
  static char* data(const Writer& out) noexcept { return out.buffer_.begin(); }
  static std::size_t size(const Writer& out) noexcept { return out.size_; }
  static void rewind(Writer& out) noexcept { out.size_ = 0; }
  static SpillFiles*& files(Writer& out) noexcept { return out.files_; }
  static const SpillFiles* files(const Reader& in) noexcept { return in.files_; }
  static Reader reader(std::string_view bytes, const SpillFiles* source = nullptr) noexcept {
    return {bytes.data(), bytes.size(), source};
  }
  static void expect_end(const Reader& in) {
    if (in.remaining() != 0) Reader::mismatch();
  }

 private:
  // Not forced inline, so that a type may contain itself.
  template <class T>
  static void encode_element(Writer& out, const T& element) {
    encode(out, element);
  }

  template <class T>
  static void refuse() {
    constexpr bool is_pointer = points_elsewhere<T>() || requires { typename T::element_type; };
    static_assert(!is_pointer,
                  "a pointer or view, or a struct that holds one, cannot leave memory: store the "
                  "data itself (std::string, std::vector), or specialise mapside::Serializer<T>");
    static_assert(is_pointer || std::same_as<T, Ignored>,
                  "this type cannot leave memory yet: specialise mapside::Serializer<T> with "
                  "write and read, or include <mapside/cereal.hpp> if it uses cereal");
  }

  template <class T>
  static T decode_container(Reader& in) {
    using Element = typename Unconst<typename T::value_type>::type;
    const std::size_t count = decode_size(in);
    T container;
    if constexpr (BitwiseContainer<T> && std::is_default_constructible_v<Element> &&
                  requires { container.resize(count); }) {
      if (count > in.remaining() / sizeof(Element)) Reader::mismatch();
      container.resize(count);
      in.read_bytes(container.data(), count * sizeof(Element));
    } else {
      if constexpr (requires { container.reserve(count); })
        container.reserve(smaller(count, in.remaining()));
      for (std::size_t i = 0; i < count; ++i) {
        Element element = decode<Element>(in);
        if constexpr (requires { container.push_back(std::move(element)); }) {
          container.push_back(std::move(element));
        } else if constexpr (requires {
                               container.emplace_hint(container.end(), std::move(element));
                             }) {
          container.emplace_hint(container.end(), std::move(element));
        } else {
          container.try_emplace(std::move(element.first), std::move(element.second));
        }
      }
    }
    return container;
  }

  template <class T>
  static std::size_t storage_bytes([[maybe_unused]] const T& container) {
    constexpr std::size_t element = sizeof(typename T::value_type);
    if constexpr (is_array<T>) {
      return 0;
    } else if constexpr (requires { container.capacity(); }) {
      // Strings and CompactBuffer keep a few elements inside the object.

      if (container.capacity() <= T().capacity()) return 0;
      // A hash table also has a tag for each slot, and padding.
      const std::size_t extra =
          requires { typename T::hasher; } ? 2 * container.capacity() + 2 * cache_line : 0;
      return container.capacity() * element + extra + allocation_overhead;
    } else if constexpr (std::ranges::random_access_range<T>) {
      return container.size() * (element + 1) + 640;  // A deque starts with a whole block.
    } else {
      return container.size() * (element + 4 * sizeof(void*) + allocation_overhead);
    }
  }
};

}  // namespace detail

template <class... Ts>
void Writer::write(const Ts&... values) {
  if (measuring_) {
    heap_bytes_ += (detail::Codec::heap_bytes(values) + ... + 0);
  } else {
    (detail::Codec::encode(*this, values), ...);
  }
}

template <class T>
T Reader::read() {
  return detail::Codec::decode<T>(*this);
}

}  // namespace mapside
