// Codec: encodes and decodes any storable type, in the two forms that channels.hpp describes.
// docs/saved_format.md specifies the saved form, which may never change.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "byte_streams.hpp"
#include "containers.hpp"
#include "padding.hpp"
#include "plain_types.hpp"
#include "refusals.hpp"
#include "scale.hpp"
#include "stand_ins.hpp"

namespace mapside {
namespace detail {

struct Codec {
  // Bounds the stack that a saved file can make its reader use.
  static constexpr std::size_t max_saved_depth = 1000;

  template <class T>
  MAPSIDE_ALWAYS_INLINE static void encode(Writer& out, const T& value) {
    if constexpr (HasSerializer<T>) {
      Serializer<T>::write(out, value);
    } else if constexpr (detail::is_verbatim<T>() || std::same_as<T, bool>) {
      out.write_bytes(detail::address_of(value), sizeof(T));
    } else if constexpr (detail::is_bitwise<T>()) {
      if (is_saving(out)) return encode_parts(out, value);
      out.write_bytes(detail::address_of(value), sizeof(T));
    } else if constexpr (Optional<T>) {
      encode(out, value.has_value());
      if (value) encode(out, *value);
    } else if constexpr (Product<T>) {
      std::apply([&](const auto&... parts) { (encode(out, parts), ...); }, value);
    } else if constexpr (Container<T>) {
      encode_container(out, value);
    } else if constexpr (!std::same_as<T, Ignored>) {
      encode_parts(out, value);
    }
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static T decode(Reader& in) {
    if constexpr (HasSerializer<T>) {
      return Serializer<T>::read(in);
    } else if constexpr (std::same_as<T, bool>) {
      return decode_bytes<std::uint8_t>(in) != 0;
    } else if constexpr (detail::is_verbatim<T>()) {
      return decode_bytes<T>(in);
    } else if constexpr (detail::is_bitwise<T>()) {
      return is_loading(in) ? decode_parts<T>(in) : decode_bytes<T>(in);
    } else if constexpr (Optional<T>) {
      if (!decode<bool>(in)) return std::nullopt;
      return T(std::in_place, decode<std::remove_cv_t<typename T::value_type>>(in));
    } else if constexpr (Product<T>) {
      // Braces evaluate left to right.
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return T{decode<std::remove_cv_t<std::tuple_element_t<I, T>>>(in)...};
      }(indices_of<T>);
    } else if constexpr (std::same_as<T, std::string>) {
      return decode_string(in);
    } else if constexpr (Container<T>) {
      return decode_container<T>(in);
    } else if constexpr (std::same_as<T, Ignored>) {
      return {};
    } else {
      return decode_parts<T>(in);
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
      const std::size_t digit = byte & 0x7fU;
      if (digit << shift >> shift != digit) break;
      size |= digit << shift;
      if (byte < 0x80) return size;
    }
    Reader::mismatch();
  }

  // Saved elements take at least a byte each, with padding after the last if need be, so that the
  // size of a file bounds their number.
  template <class T>
  static void encode_elements(Writer& out, const T& elements) {
    if (++out.depth_ > max_saved_depth && is_saving(out))
      fail<std::length_error>("mapside: containers nest more than {} deep", {max_saved_depth});
    const std::uint64_t least_end = position(out) + elements.size();
    for (const typename T::value_type& element : elements) encode(out, element);
    while (is_saving(out) && position(out) < least_end) encode(out, false);
    --out.depth_;
  }

  template <class Element, class Add>
  static void decode_elements(Reader& in, std::size_t count, const Add& add) {
    const std::uint64_t before = in.remaining();
    if ((++in.depth_ > max_saved_depth || count > before) && is_loading(in)) Reader::mismatch();
    for (std::size_t i = 0; i < count; ++i) add(decode_element<Element>(in));
    while (is_loading(in) && before - in.remaining() < count) decode<bool>(in);
    --in.depth_;
  }

  // The library's access to the two streams.
  static char* data(const Writer& out) noexcept { return out.buffer_.begin(); }
  static std::size_t size(const Writer& out) noexcept { return out.size_; }
  static void rewind(Writer& out) noexcept { out.size_ = 0; }
  static CodecContext*& context(Writer& out) noexcept { return out.context_; }
  static const CodecContext* context(const Reader& in) noexcept { return in.context_; }
  static Reader reader(std::string_view bytes, const CodecContext* origin = nullptr) noexcept {
    return {bytes, origin};
  }
  static void expect_end(const Reader& in) {
    if (in.remaining() != 0) Reader::mismatch();
  }

  // The sink gets pieces of exactly `piece_bytes`, and from drain() whatever is left.
  static Writer saving_writer(ByteSink& sink, std::size_t piece_bytes) {
    Writer out;
    out.buffer_ = Array<char>(piece_bytes);
    out.sink_ = &sink;
    return out;
  }
  static Reader loading_reader(ByteSource& from, std::uint64_t bytes) noexcept {
    return {from, bytes};
  }
  static void drain(Writer& out) { out.drain(); }
  static std::uint64_t position(const Writer& out) noexcept { return out.drained_ + out.size_; }
  static std::uint64_t remaining(const Reader& in) noexcept { return in.remaining(); }
  static ByteSource* source(const Reader& in) noexcept { return in.source_; }
  static bool is_saving(const Writer& out) noexcept { return out.sink_ != nullptr; }
  static bool is_loading(const Reader& in) noexcept { return in.source_ != nullptr; }

 private:
  template <class T>
  MAPSIDE_ALWAYS_INLINE static T decode_bytes(Reader& in) {
    std::array<char, sizeof(T)> bytes;
    in.read_bytes(bytes.data(), sizeof(T));
    return std::bit_cast<T>(bytes);
  }

  // A map's entry is read as the type that was written, though it is given without the const.
  template <class T, class Movable = typename Unconst<T>::type>
  MAPSIDE_ALWAYS_INLINE static Movable decode_element(Reader& in) {
    if constexpr (std::same_as<T, Movable> || HasSerializer<T>) {
      return decode<T>(in);
    } else {
      return Movable{decode<typename Movable::first_type>(in),
                     decode<std::remove_cv_t<typename Movable::second_type>>(in)};
    }
  }

  // Spares the commonest container from being filled with zeros first.
  static std::string decode_string(Reader& in) {
    const std::size_t size = decode_size(in);
    if (size <= in.at_hand() && size != 0) [[likely]]
      return {std::exchange(in.next_, in.next_ + size), size};
    if (size > in.remaining()) Reader::mismatch();
    std::string text(size, '\0');
    in.read_bytes(text.data(), size);
    return text;
  }

  // Neither this nor the functions for containers are forced inline, so a type may contain itself.
  template <class T>
  static void encode_parts([[maybe_unused]] Writer& out, [[maybe_unused]] const T& value) {
    if constexpr (is_array<T>) {
      for (const auto& element : value) encode(out, element);
    } else if constexpr (Variant<T>) {
      if (value.valueless_by_exception())
        fail<std::invalid_argument>("mapside: a std::variant has lost its value to an exception");
      encode_size(out, value.index());
      detail::with_alternative(value, [&](const auto& held) { encode(out, held); });
    } else if constexpr (HasStandIn<T>) {
      encode(out, StandIn<T>::of(value));
    } else if constexpr (Struct<T> && !std::ranges::view<T>) {
      detail::with_members(value,
                           [&](const auto&... members) { (encode_member(out, members), ...); });
    } else if constexpr (detail::is_bitwise<T>()) {
      if constexpr (detail::outer_namespace<T>() == "std")
        detail::refuse_to_save(detail::bare_name<T>());
      alignas(T) char bytes[sizeof(T)] = {};
      if (!detail::copy_without_padding(value, bytes))
        detail::refuse_padding(detail::bare_name<T>());
      out.write_bytes(bytes, sizeof bytes);
    } else {
      detail::refuse<T>();
    }
  }

  template <class T>
  static T decode_parts(Reader& in) {
    if constexpr (is_array<T>) {
      return decode_array<T>(in);
    } else if constexpr (Variant<T>) {
      return decode_alternative<T, 0>(in, decode_size(in), detail::parts_of<T>());
    } else if constexpr (HasStandIn<T>) {
      return StandIn<T>::value(decode<StandInOf<T>>(in));
    } else if constexpr (Struct<T> && !std::ranges::view<T>) {
      return decode_struct<T>(in, SlotTypes<T>{});
    } else if constexpr (detail::is_bitwise<T>()) {
      return decode_bytes<T>(in);
    } else {
      detail::refuse<T>();
      Reader::mismatch();
    }
  }

  template <class T>
  static void encode_member(Writer& out, const T& member) {
    if constexpr (std::is_array_v<T>) {
      for (const auto& element : member) encode_member(out, element);
    } else {
      encode(out, const_cast<const std::remove_volatile_t<T>&>(member));
    }
  }

  template <class T>
  static T decode_member(Reader& in) {
    return decode<T>(in);
  }

  // A bit-field gets a value that came from one, and a C array gets no braces of its own.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
  template <class T, class... Slot>
  static T decode_struct([[maybe_unused]] Reader& in, TypeList<Slot...> /*slots*/) {
    return T{decode_member<Slot>(in)...};
  }
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

  template <class T>
  static T decode_array(Reader& in) {
    using Element = std::remove_cv_t<typename T::value_type>;
    if constexpr (std::is_default_constructible_v<T> && std::is_move_assignable_v<T>) {
      T elements{};
      for (Element& element : elements) element = decode<Element>(in);
      return elements;
    } else {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return T{(static_cast<void>(I), decode_member<Element>(in))...};
      }(indices_of<T>);
    }
  }

  template <class T, std::size_t I, class First, class... Rest>
  static T decode_alternative(Reader& in, std::size_t index, TypeList<First, Rest...> /*left*/) {
    if (index == I) return T(std::in_place_index<I>, decode<std::remove_cv_t<First>>(in));
    if constexpr (sizeof...(Rest) != 0) {
      return decode_alternative<T, I + 1>(in, index, TypeList<Rest...>{});
    } else {
      Reader::mismatch();
    }
  }

  template <class Policy>
  static void encode_policy([[maybe_unused]] Writer& out, [[maybe_unused]] const Policy& policy) {
    if constexpr (!std::is_empty_v<Policy> && CarriedPolicy<Policy>) {
      if (SavedPolicy<Policy> || !is_saving(out)) encode(out, policy);
    }
  }

  template <class Policy>
  static Policy decode_policy([[maybe_unused]] Reader& in) {
    if constexpr (SavedPolicy<Policy>) {
      return decode<Policy>(in);
    } else if constexpr (std::is_empty_v<Policy>) {
      return Policy();
    } else {
      return is_loading(in) ? Policy() : decode<Policy>(in);
    }
  }

  template <class T, class... Policies>
  static T decode_empty_container([[maybe_unused]] Reader& in, TypeList<Policies...> /*types*/) {
    if constexpr (sizeof...(Policies) == 0 || !detail::carries_policies<T>()) {
      return T();
    } else {
      [[maybe_unused]] const std::tuple<Policies...> policies{decode_policy<Policies>(in)...};
      if constexpr (sizeof...(Policies) == 1) {
        return T(std::get<0>(policies));
      } else if constexpr (std::is_constructible_v<T, std::size_t, Policies...>) {
        return T(std::size_t{0}, std::get<0>(policies), std::get<1>(policies));
      } else {
        return T();
      }
    }
  }

  template <class T>
  static void encode_container(Writer& out, const T& container) {
    using Element = typename T::value_type;
    detail::require_whole_container<T>();
    if constexpr (std::tuple_size_v<PoliciesOf<T>> != 0) {
      std::apply([&](const auto&... policies) { (encode_policy(out, policies), ...); },
                 detail::policies_of(container));
    }
    encode_size(out, container.size());
    if constexpr (!BitwiseContainer<T>) {
      encode_elements(out, container);
    } else {
      if constexpr (!detail::is_verbatim<Element>()) {
        if (is_saving(out)) return encode_elements(out, container);
      }
      out.write_bytes(container.data(), container.size() * sizeof(Element));
    }
  }

  template <class T>
  static T decode_container(Reader& in) {
    using Element = typename Unconst<typename T::value_type>::type;
    detail::require_whole_container<T>();
    T container = decode_empty_container<T>(in, typename TypeArguments<PoliciesOf<T>>::type{});
    const std::size_t count = decode_size(in);
    constexpr bool resizes = BitwiseContainer<T> && std::is_default_constructible_v<Element> &&
                             requires { container.resize(count); };
    if constexpr (resizes) {
      if (detail::is_verbatim<Element>() || !is_loading(in)) {
        if (count > in.remaining() / sizeof(Element)) Reader::mismatch();
        container.resize(count);
        in.read_bytes(container.data(), count * sizeof(Element));
        return container;
      }
    }
    if constexpr (!resizes || !detail::is_verbatim<Element>()) {
      // From a file, no more memory is set aside than the bytes that are left in it.
      if constexpr (requires { container.reserve(count); }) {
        const std::uint64_t most = in.remaining() / (is_loading(in) ? sizeof(Element) : 1);
        container.reserve(count < most ? count : static_cast<std::size_t>(most));
      }
      decode_elements<typename T::value_type>(in, count, [&](Element&& element) {
        if constexpr (requires { container.push_back(std::move(element)); }) {
          container.push_back(std::move(element));
        } else if constexpr (requires {
                               container.emplace_hint(container.end(), std::move(element));
                             }) {
          container.emplace_hint(container.end(), std::move(element));
        } else {
          container.try_emplace(std::move(element.first), std::move(element.second));
        }
      });
    }
    return container;
  }
};

}  // namespace detail

template <class... Ts>
void Writer::write(const Ts&... values) {
  if (weight_ != nullptr) {
    weight_->fields += (sizeof(Ts) + ... + 0);
    weight_->heap += (detail::Scale::weigh(values) + ... + 0);
  } else {
    (detail::Codec::encode(*this, values), ...);
  }
}

template <class T>
T Reader::read() {
  return detail::Codec::decode<T>(*this);
}

}  // namespace mapside
