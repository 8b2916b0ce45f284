// Writer and Reader, the byte streams that a Serializer works on. codec.hpp completes them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "channels.hpp"

namespace mapside {

template <class T>
struct Serializer;

namespace detail {

struct Codec;
struct Scale;

}  // namespace detail

class Writer {
 public:
  template <class... Ts>
  void write(const Ts&... values);

  void write_bytes(const void* bytes, std::size_t count) {
    if (count == 0) return;
    if (buffer_.capacity() - size_ < count) [[unlikely]]
      return overflow(static_cast<const char*>(bytes), count);
    std::memcpy(buffer_.begin() + size_, bytes, count);
    size_ += count;
  }

 private:
  friend detail::Codec;
  friend detail::Scale;

  MAPSIDE_UNTYPED void overflow(const char* bytes, std::size_t count) {
    if (weight_ != nullptr) {
      weight_->fields += count;
      return;
    }
    if (sink_ == nullptr) grow(count);
    for (;;) {
      const std::size_t taken = detail::smaller(count, buffer_.capacity() - size_);
      std::memcpy(buffer_.begin() + size_, bytes, taken);
      size_ += taken;
      if (taken == count) return;
      bytes += taken;
      count -= taken;
      drain();
    }
  }

  void grow(std::size_t extra) {
    detail::Array<char> bigger(detail::larger(size_ + extra + 256, size_ + size_ / 2));
    if (size_ != 0) std::memcpy(bigger.begin(), buffer_.begin(), size_);
    buffer_ = std::move(bigger);
  }

  void drain() {
    sink_->consume({buffer_.begin(), size_});
    drained_ += std::exchange(size_, 0);
  }

  struct Weight {
    std::size_t fields = 0;
    std::size_t heap = 0;
  };

  detail::Array<char> buffer_;  // Used as raw storage.
  std::size_t size_ = 0;
  detail::CodecContext* context_ = nullptr;
  Weight* weight_ = nullptr;  // If set, values are added up there instead of written.

  // Only for the saved form.
  detail::ByteSink* sink_ = nullptr;
  std::uint64_t drained_ = 0;
  std::size_t depth_ = 0;
};

class Reader {
 public:
  template <class T>
  [[nodiscard]] T read();

  void read_bytes(void* bytes, std::size_t count) {
    if (count == 0) return;
    if (count > at_hand()) [[unlikely]]
      return underflow(static_cast<char*>(bytes), count);
    std::memcpy(bytes, std::exchange(next_, next_ + count), count);
  }

 private:
  friend detail::Codec;

  Reader(std::string_view bytes, const detail::CodecContext* context) noexcept
      : next_(bytes.data()), end_(bytes.data() + bytes.size()), context_(context) {}

  Reader(detail::ByteSource& source, std::uint64_t bytes) noexcept
      : source_(&source), pending_(bytes) {}

  [[nodiscard]] std::size_t at_hand() const noexcept {
    return static_cast<std::size_t>(end_ - next_);
  }
  [[nodiscard]] std::uint64_t remaining() const noexcept { return at_hand() + pending_; }

  MAPSIDE_UNTYPED void underflow(char* bytes, std::size_t count) {
    if (count > remaining()) mismatch();
    while (count != 0) {
      if (next_ == end_) {
        const std::string_view piece = source_->produce();
        next_ = piece.data();
        end_ = piece.data() + piece.size();
        pending_ -= piece.size();
      }
      const std::size_t taken = detail::smaller(count, at_hand());
      std::memcpy(bytes, std::exchange(next_, next_ + taken), taken);
      bytes += taken;
      count -= taken;
    }
  }

  [[noreturn]] static void mismatch() {
    detail::fail<detail::DecodeError>(
        "mapside: a Serializer's read does not consume the bytes that its write produced");
  }

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  const detail::CodecContext* context_ = nullptr;

  // Only for the saved form.
  detail::ByteSource* source_ = nullptr;
  std::uint64_t pending_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace mapside
