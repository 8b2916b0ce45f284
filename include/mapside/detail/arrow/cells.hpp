// Reading the cells of one Arrow array.
//
// The storage is known only at run time, so it is examined once for a run of cells, and the loop
// over them is compiled for each storage that the C++ type can have. Buffers need not be aligned.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"
#include "abi.hpp"
#include "judging.hpp"
#include "types.hpp"

namespace mapside::detail::arrow {

MAPSIDE_ALWAYS_INLINE inline bool bit_at(const void* bits, std::size_t index) noexcept {
  return (unsigned{arrow::load<std::uint8_t>(bits, index / 8)} >> index % 8 & 1U) != 0;
}

inline std::size_t offset_of(const ArrowArray& array) noexcept {
  return static_cast<std::size_t>(array.offset);
}

// Null if no cell is null. A null count of -1 means unknown.
inline const void* validity_of(const ArrowArray& array) noexcept {
  return array.null_count == 0 || array.n_buffers == 0 ? nullptr : array.buffers[0];
}

// Here and below, positions already include the array's offset.
inline bool has_null(const void* validity, std::size_t first, std::size_t count) noexcept {
  if (validity == nullptr) return false;
  for (std::size_t at = first, last = first + count; at < last;) {
    if (at % 8 == 0 && last - at >= 8) {
      if (arrow::load<std::uint8_t>(validity, at / 8) != 0xff) return true;
      at += 8;
    } else if (!arrow::bit_at(validity, at++)) {
      return true;
    }
  }
  return false;
}

inline float from_half(std::uint16_t half) noexcept {
  const int exponent = half >> 10 & 31;
  const int fraction = half & 1023;
  using Limits = std::numeric_limits<float>;
  const float size = exponent == 31 ? (fraction == 0 ? Limits::infinity() : Limits::quiet_NaN())
                     : exponent == 0
                         ? std::ldexp(static_cast<float>(fraction), -24)
                         : std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
  return half >> 15 == 0 ? size : -size;
}

// A view has 16 bytes: the length, and then either up to 12 characters, or four characters, the
// number of a data buffer and an offset into that.
MAPSIDE_ALWAYS_INLINE inline std::string_view viewed(const void* const* buffers,
                                                     std::size_t at) noexcept {
  const char* const view = static_cast<const char*>(buffers[1]) + 16 * at;
  const std::size_t size = arrow::load<std::uint32_t>(view, 0);
  if (size <= 12) return {view + 4, size};
  const auto* const data =
      static_cast<const char*>(buffers[2 + arrow::load<std::uint32_t>(view, 2)]);
  return {data + arrow::load<std::uint32_t>(view, 3), size};
}

template <class Use>
void with_bytes(Storage storage, const ArrowArray& array, const Use& use) {
  const void* const values = array.buffers[1];
  const auto with_offsets = [&]<class Offset>(Offset) {
    use([values, data = static_cast<const char*>(array.buffers[2])](std::size_t at) {
      const auto first = static_cast<std::size_t>(arrow::load<Offset>(values, at));
      const auto last = static_cast<std::size_t>(arrow::load<Offset>(values, at + 1));
      return std::string_view(data + first, last - first);
    });
  };
  if (storage.kind == Storage::offsets32) {
    with_offsets(std::int32_t{});
  } else if (storage.kind == Storage::offsets64) {
    with_offsets(std::int64_t{});
  } else if (storage.kind == Storage::views) {
    use([buffers = array.buffers](std::size_t at) { return arrow::viewed(buffers, at); });
  } else {
    use([values, width = storage.width](std::size_t at) {
      return std::string_view(static_cast<const char*>(values) + at * width, width);
    });
  }
}

// Calls use(cell), where cell(position) gives what a T is made from. The position must not be null.
// `storage` may hold Ts, and is not `nothing`.
template <cell::Value T, class Use>
void with_cells(Storage storage, const ArrowArray& array, std::string_view column, const Use& use) {
  const void* const values = array.buffers[1];
  if constexpr (std::same_as<T, bool>) {
    use([values](std::size_t at) { return arrow::bit_at(values, at); });
  } else if constexpr (cell::Number<T> || is_decimal<T>) {
    const auto judge = [&]<class From>(From) {
      use([=](std::size_t at) {
        return arrow::from_number<T>(arrow::load<From>(values, at), column);
      });
    };
    if (storage.kind == Storage::float64) judge(double{});
    if (storage.kind == Storage::float32) judge(float{});
    if (storage.kind == Storage::float16)
      use([=](std::size_t at) {
        return arrow::from_number<T>(from_half(load<std::uint16_t>(values, at)), column);
      });
    if (storage.kind == Storage::decimal)
      use([=](std::size_t at) { return arrow::from_decimal<T>(storage, values, at, column); });
    arrow::with_integer_type(storage.kind, judge);
  } else if constexpr (cell::Text<T>) {
    arrow::with_bytes(storage, array, use);
  } else if constexpr (cell::Bytes<T>) {
    arrow::with_bytes(storage, array, [&](auto cell) {
      use([cell](std::size_t at) {
        const std::string_view bytes = cell(at);
        const auto* const first = reinterpret_cast<const std::byte*>(bytes.data());
        return T(first, first + bytes.size());
      });
    });
  } else {
    use([values, wide = storage.kind == Storage::int64,
         retime = Retimer<T>(storage.tick, column)](std::size_t at) {
      return retime(wide ? load<std::int64_t>(values, at) : load<std::int32_t>(values, at));
    });
  }
}

}  // namespace mapside::detail::arrow
