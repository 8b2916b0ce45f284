// Reading the cells of one Arrow array.
//
// The storage is known only at run time, so it is examined once for a run of cells, and the loop
// over them is compiled for each storage that the C++ type can have. Buffers need not be aligned.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"
#include "abi.hpp"
#include "types.hpp"

namespace mapside::detail::arrow {

template <class T>
MAPSIDE_ALWAYS_INLINE inline T load(const void* buffer, std::size_t index) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof(T), sizeof(T));
  return value;
}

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

template <cell::Date T>
T date_after_epoch(std::int32_t days) noexcept {
  if constexpr (std::same_as<T, std::chrono::year_month_day>) {
    return T(std::chrono::sys_days(std::chrono::days(days)));
  } else {
    return T(std::chrono::days(days));
  }
}

using Decimal128 = std::array<std::int64_t, 2>;
inline constexpr std::size_t low_half = std::endian::native == std::endian::little ? 0 : 1;

inline Decimal128 as_decimal128(std::int64_t units) noexcept {
  Decimal128 halves{units >> 63, units >> 63};
  halves[low_half] = units;
  return halves;
}

// A decimal cell as a count of units at `scale`. It is a two's complement integer of any width.
MAPSIDE_NOINLINE inline std::int64_t rescaled(Storage storage, const void* values, std::size_t at,
                                              int scale, std::string_view column) {
  const auto refuse = [&](const char* problem) {
    refuse_column(column, problem + ("Decimal<" + std::to_string(scale)) + '>');
  };
  const std::size_t count = storage.width / 4;
  const auto word = [&](std::size_t significance) {
    constexpr bool little = std::endian::native == std::endian::little;
    return load<std::uint32_t>(values,
                               at * count + (little ? significance : count - 1 - significance));
  };
  const bool negative = word(count - 1) >> 31 != 0;
  std::uint32_t digits[8] = {};  // Of the magnitude, in base 2^32, lowest first.
  std::size_t length = 0;
  std::uint64_t carry = negative ? 1 : 0;
  for (std::size_t i = 0; i < count; ++i, carry >>= 32) {
    carry += negative ? ~word(i) : word(i);
    digits[i] = static_cast<std::uint32_t>(carry);
    if (digits[i] != 0) length = i + 1;
  }
  for (int finer = storage.scale - scale; finer > 0; --finer) {
    std::uint64_t rest = 0;
    for (std::size_t i = length; i-- > 0; rest %= 10) {
      rest = rest << 32 | digits[i];
      digits[i] = static_cast<std::uint32_t>(rest / 10);
    }
    if (rest != 0) refuse("has a decimal with more digits after the point than a ");
  }
  while (length > 2 && digits[length - 1] == 0) --length;
  const std::uint64_t most = detail::magnitude_of(negative ? INT64_MIN : INT64_MAX);
  std::uint64_t magnitude = std::uint64_t{digits[1]} << 32 | digits[0];
  int coarser = scale - storage.scale;
  for (; coarser > 0 && magnitude <= most / 10; --coarser) magnitude *= 10;
  if (length > 2 || coarser > 0 || magnitude > most) refuse("has a decimal beyond the range of a ");
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

// Calls use(cell), where cell(position) gives what a T is made from. The position must not be null.
// `storage` came from storage_for<T>, and is not `nothing`.
template <Leaf T, class Use>
void with_cells(Storage storage, const ArrowArray& array, std::string_view column, const Use& use) {
  const void* const values = array.buffers[1];
  if constexpr (std::same_as<T, bool>) {
    use([values](std::size_t at) { return arrow::bit_at(values, at); });
  } else if constexpr (cell::Number<T>) {
    const auto widen = [&]<class From>(From) {
      if constexpr (Widens<From, T>)
        use([values](std::size_t at) { return static_cast<T>(arrow::load<From>(values, at)); });
    };
    if (storage.kind == Storage::float64) widen(double{});
    if (storage.kind == Storage::float32) widen(float{});
    if constexpr (Widens<float, T>) {
      if (storage.kind == Storage::float16)
        use([values](std::size_t at) { return T{from_half(load<std::uint16_t>(values, at))}; });
    }
    arrow::with_integer_type(storage.kind, widen);
  } else if constexpr (is_decimal<T>) {
    const bool as_written = storage.width == 16 && storage.scale == decimal_scale<T>;
    use([=](std::size_t at) {
      if (as_written) {
        const auto cell = arrow::load<Decimal128>(values, at);
        if (cell == as_decimal128(cell[low_half])) return T{.units = cell[low_half]};
      }
      return T{.units = arrow::rescaled(storage, values, at, decimal_scale<T>, column)};
    });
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
  } else if constexpr (cell::Date<T>) {
    use([values, column, wide = storage.kind == Storage::day_milliseconds](std::size_t at) {
      constexpr std::int64_t day = 86'400'000;
      const std::int64_t count =
          wide ? arrow::load<std::int64_t>(values, at) : day * load<std::int32_t>(values, at);
      const auto days = static_cast<std::int32_t>(count / day);
      if (days * day != count) refuse_column(column, "has a date64 that is not a whole day");
      // Its year has 16 bits.
      if (std::same_as<T, std::chrono::year_month_day> && (days < -12'687'428 || days > 11'248'737))
        refuse_column(column, "has a date beyond the years of std::chrono::year_month_day");
      return arrow::date_after_epoch<T>(days);
    });
  } else if constexpr (cell::Duration<T>) {
    use([values](std::size_t at) { return T(arrow::load<std::int64_t>(values, at)); });
  } else {
    use([values](std::size_t at) {
      return T(typename T::duration(arrow::load<std::int64_t>(values, at)));
    });
  }
}

}  // namespace mapside::detail::arrow
