// The structs of Arrow's C interfaces, and their ownership.
#pragma once

#if !defined(ARROW_C_DATA_INTERFACE) || !defined(ARROW_C_STREAM_INTERFACE)
#include <arrow/c/abi.h>
#endif

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"

namespace mapside::detail::arrow {

// Owns an ArrowSchema, ArrowArray or ArrowArrayStream. A struct is live while its `release` is set,
// and moves by being copied and then marked as released.
template <class Struct>
class Held {
 public:
  Held() = default;
  explicit Held(Struct& source) noexcept : value_(source) { source.release = nullptr; }
  Held(Held&& other) noexcept : Held(other.value_) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  Held& operator=(Held&&) = delete;
  ~Held() { release(); }

  void release() noexcept {
    if (value_.release != nullptr) value_.release(&value_);
    value_.release = nullptr;
  }

  explicit operator bool() const noexcept { return value_.release != nullptr; }
  Struct* get() noexcept { return &value_; }
  const Struct& operator*() const noexcept { return value_; }
  const Struct* operator->() const noexcept { return &value_; }

 private:
  Struct value_{};
};

// what() names the column.
class ColumnError : public std::invalid_argument {
 public:
  ColumnError(std::string_view column, std::string_view problem)
      : std::invalid_argument(std::string(lead).append(column).append("\" ").append(problem)),
        column_size_(column.size()) {}

  [[nodiscard]] std::string column() const { return {what() + lead.size(), column_size_}; }
  [[nodiscard]] std::string problem() const { return what() + lead.size() + column_size_ + 2; }

 private:
  static constexpr std::string_view lead = "mapside: the Arrow column \"";

  std::size_t column_size_;
};

// The fault is in one row.
struct BadValue : ColumnError {
  using ColumnError::ColumnError;
};

[[noreturn]] MAPSIDE_COLD inline void refuse_column(std::string_view name,
                                                    std::string_view problem) {
  throw ColumnError(name, problem);
}

template <class T>
MAPSIDE_ALWAYS_INLINE inline T load(const void* buffer, std::size_t index) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof(T), sizeof(T));
  return value;
}

using Decimal128 = std::array<std::int64_t, 2>;
inline constexpr std::size_t low_half = std::endian::native == std::endian::little ? 0 : 1;

inline Decimal128 as_decimal128(std::int64_t units) noexcept {
  Decimal128 halves{units >> 63, units >> 63};
  halves[low_half] = units;
  return halves;
}

}  // namespace mapside::detail::arrow
