// Text: a string as the engine holds it, with no allocation and no destructor.
//
// Up to 16 bytes are two words, which compare and hash with no pointer and no loop. A longer one
// refers to its bytes and carries its hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "../alloc/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../keys/hash.hpp"

namespace mapside::detail {

class Text {
 public:
  static constexpr std::size_t inline_size = 16;

  // `hash` is that of the bytes, if this text is ever hashed.
  MAPSIDE_ALWAYS_INLINE Text(std::string_view bytes, std::uint64_t hash) noexcept
      : words_(bytes.size() > inline_size ? Words{address_of(bytes.data()), hash}
                                          : words_of(bytes.data(), bytes.size())),
        size_(bytes.size()) {}

  [[nodiscard]] bool is_long() const noexcept { return size_ > inline_size; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_long(const Visit& visit) {
    if (is_long()) visit(*this);
  }

  // A long text's bytes.
  [[nodiscard]] const char* data() const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const char*>(static_cast<std::uintptr_t>(words_.front));
  }

  // For a long text whose bytes have been copied.
  void move_to(const void* copy) noexcept { words_.front = address_of(copy); }

  // Where addresses do not last, a long text says how far before some `end` its bytes lie.
  void measure_from(const void* end) noexcept { words_.front = address_of(end) - words_.front; }

  // With AnySalt, the hash that a long text carries is not used.
  template <bool AnySalt = false>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash(std::uint64_t salt) const noexcept {
    if (!is_long()) return hash_words(words_, size_, salt, salt);
    return AnySalt ? hash_bytes(data(), size_, salt) : words_.back;
  }

  MAPSIDE_ALWAYS_INLINE friend bool operator==(const Text& a, const Text& b) noexcept {
    if (b.is_long()) return a.size_ == b.size_ && equal_bytes(a.data(), b.data(), b.size_);
    return a.words_.front == b.words_.front && a.words_.back == b.words_.back && a.size_ == b.size_;
  }

  // A short text is unpacked into `buffer`.
  std::string_view view(char (&buffer)[inline_size]) const noexcept {
    if (is_long()) return {data(), size_};
    unpack_words(words_, size_, buffer);
    return {buffer, size_};
  }

  explicit operator std::string() const {
    constexpr std::size_t small = 15;
    if (size_ > small) {
      char buffer[inline_size];
      return std::string(view(buffer));
    }
    return unpacked<small>();
  }

 private:
  // A string of constant length is made inline, with no allocation and no call to copy its bytes.
  template <std::size_t Most>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::string unpacked() const {
    std::string text(Most, '\0');
    unpack_words(words_, size_, text.data());
    text.erase(size_);
    return text;
  }

  static std::uint64_t address_of(const void* bytes) noexcept {
    return reinterpret_cast<std::uintptr_t>(bytes);
  }

  Words words_;
  std::size_t size_;
};

// The bytes of a table's long keys.
class TextStore {
 public:
  explicit TextStore(std::pmr::memory_resource* memory) noexcept : memory_(memory) {}

  TextStore(const TextStore&) = delete;
  TextStore& operator=(const TextStore&) = delete;
  MAPSIDE_NOINLINE ~TextStore() = default;

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

  MAPSIDE_UNTYPED void swap(TextStore& other) noexcept {
    open_.swap(other.open_);
    full_.swap(other.full_);
    std::swap(bytes_, other.bytes_);
  }

  // Makes a key's long texts refer to copies.
  template <class Form>
  MAPSIDE_ALWAYS_INLINE void keep(Form& key) {
    key.for_each_long([this](Text& text) {
      if (open_.capacity() - open_.size() < text.size()) grow(text.size());
      text.move_to(std::memcpy(open_.append_raw(text.size()), text.data(), text.size()));
      bytes_ += text.size();
    });
  }

  MAPSIDE_UNTYPED void clear() noexcept {
    full_.clear();
    if (open_.capacity() > largest_chunk) open_ = {};
    open_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr std::size_t largest_chunk = 64 * kibibyte;

  MAPSIDE_UNTYPED void grow(std::size_t size) {
    Array<char> chunk(larger(size, bounded(bytes_, kibibyte, largest_chunk)), memory_);
    if (open_.size() != 0) full_.push_back(std::move(open_));
    open_ = std::move(chunk);
  }

  std::pmr::memory_resource* memory_;
  Array<char> open_;
  Array<Array<char>> full_;
  std::size_t bytes_ = 0;
};

}  // namespace mapside::detail
