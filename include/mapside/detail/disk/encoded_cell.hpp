// How values lie in the blocks of a place that may spill or send them: as bytes that own nothing.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../serializer.hpp"
#include "../shuffle/items.hpp"

namespace mapside::detail {

// Its bytes mean the same in another process, wherever a block puts them.
template <class T>
consteval bool travels_as_it_is() {
  if constexpr (std::same_as<T, Ignored> || std::same_as<T, bool>) {
    return true;
  } else if constexpr (std::is_reference_v<T> || HasSerializer<T> || alignof(T) > alignof(Block)) {
    return false;
  } else if constexpr (Product<T> || Optional<T>) {
    return std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
           []<class... Parts>(TypeList<Parts...> /*parts*/) {
             return (detail::travels_as_it_is<std::remove_cv_t<Parts>>() && ...);
           }(detail::parts_of<T>());
  } else {
    return detail::is_bitwise<T>();
  }
}

struct EncodedBytes {
  operator std::string_view() const noexcept { return {Codec::data(out), Codec::size(out)}; }

  Writer out;
};

// A cell (see items.hpp) that holds what the codec makes of a T.
template <class T>
struct EncodedCell {
  static constexpr bool cheap_to_load = false;

  template <class Arg>
  MAPSIDE_NOINLINE static EncodedBytes prepare(Arg&& value, CodecContext* context) {
    EncodedBytes bytes;
    Codec::context(bytes.out) = context;
    if constexpr (std::same_as<std::remove_cvref_t<Arg>, T> || std::is_copy_constructible_v<T>) {
      // Nothing is moved, since the item's key may be a view into it.
      Codec::encode<T>(bytes.out, detail::as_stored<T>(value));
    } else {
      Codec::encode<T>(bytes.out, detail::own<T>(std::forward<Arg>(value)));
    }
    return bytes;
  }

  static std::size_t tail_bytes(std::string_view bytes) noexcept {
    return StringCell::tail_bytes(bytes);
  }

  EncodedCell(std::string_view bytes, Tail tail) noexcept : text(tail.store(Text(bytes, 0))) {}

  [[nodiscard]] MAPSIDE_NOINLINE T load(Origin origin) const {
    char buffer[Text::inline_size];
    Reader in = Codec::reader(origin.load(text).view(buffer), origin.context);
    T value = Codec::decode<T>(in);
    Codec::expect_end(in);
    return value;
  }

  Text text;
};

template <class T>
using PortableCell = std::conditional_t<
    std::same_as<T, std::string> && !HasSerializer<T>, StringCell,
    std::conditional_t<detail::travels_as_it_is<T>(), ObjectCell<T>, EncodedCell<T>>>;

}  // namespace mapside::detail
