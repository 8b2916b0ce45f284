// Writer and Reader, the byte streams that a Serializer works on. codec.hpp completes them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "detail/base/array.hpp"
#include "detail/base/attributes.hpp"
#include "detail/base/errors.hpp"
#include "detail/base/sizes.hpp"

namespace mapside {

template <class T>
struct Serializer;

namespace detail {

class SpillFiles;
struct Codec;

// What malloc adds to an allocation, roughly.
inline constexpr std::size_t allocation_overhead = 24;

}  // namespace detail

class Writer {
 public:
  template <class... Ts>
  void write(const Ts&... values);

  void write_bytes(const void* bytes, std::size_t count) {
    if (count == 0) return;
    if (buffer_.capacity() - size_ < count) [[unlikely]] {
      if (measuring_) {
        heap_bytes_ += count;
        return;
      }
      grow(count);
    }
    std::memcpy(buffer_.begin() + size_, bytes, count);
    size_ += count;
  }

 private:
  friend detail::Codec;

  MAPSIDE_NOINLINE void grow(std::size_t extra) {
    detail::Array<char> bigger(detail::larger(size_ + extra + 256, size_ + size_ / 2));
    if (size_ != 0) std::memcpy(bigger.begin(), buffer_.begin(), size_);
    buffer_ = std::move(bigger);
  }

  detail::Array<char> buffer_;  // Used as raw storage.
  std::size_t size_ = 0;
  detail::SpillFiles* files_ = nullptr;  // Where the bytes are going; null for the wire.
  bool measuring_ = false;               // Add up the heap memory of the values instead.
  std::size_t heap_bytes_ = 0;
};

class Reader {
 public:
  template <class T>
  [[nodiscard]] T read();

  void read_bytes(void* bytes, std::size_t count) {
    if (count != 0) std::memcpy(bytes, take(count), count);
  }

 private:
  friend detail::Codec;

  Reader(const char* bytes, std::size_t count, const detail::SpillFiles* files) noexcept
      : next_(bytes), end_(bytes + count), files_(files) {}

  [[nodiscard]] std::size_t remaining() const noexcept {
    return static_cast<std::size_t>(end_ - next_);
  }

  const char* take(std::size_t count) {
    if (count > remaining()) [[unlikely]]
      mismatch();
    return std::exchange(next_, next_ + count);
  }

  [[noreturn]] static void mismatch() {
    detail::fail<std::runtime_error>(
        "mapside: a Serializer's read does not consume the bytes that its write produced");
  }

  const char* next_;
  const char* end_;
  const detail::SpillFiles* files_;
};

}  // namespace mapside
