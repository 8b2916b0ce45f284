// Text: a string as the engine holds it, with no allocation and no destructor.
//
// Up to 16 bytes are two words, which compare and hash with no pointer and no loop. A longer one
// refers to its bytes and carries its hash. KeyForm<K> is Text for strings, and K for other keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "../../key_traits.hpp"
#include "../base/array.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../keys/hash.hpp"

namespace mapside::detail {

class Text {
 public:
  static constexpr std::size_t inline_size = 16;

  // `hash` is that of the bytes, if this text is ever hashed or compared.
  MAPSIDE_ALWAYS_INLINE Text(std::string_view bytes, std::uint64_t hash) noexcept
      : words_(bytes.size() > inline_size ? Words{address_of(bytes.data()), hash}
                                          : words_of(bytes.data(), bytes.size())),
        size_(bytes.size()) {}

  [[nodiscard]] bool is_long() const noexcept { return size_ > inline_size; }
  [[nodiscard]] std::size_t long_bytes() const noexcept { return is_long() ? size_ : 0; }

  // A long text's bytes.
  [[nodiscard]] const char* data() const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const char*>(static_cast<std::uintptr_t>(words_.front));
  }

  // For a long text whose bytes have been copied.
  void move_to(const void* copy) noexcept { words_.front = address_of(copy); }

  // Where addresses do not last, a long text says how far before some `end` its bytes lie.
  void measure_from(const void* end) noexcept { words_.front = address_of(end) - words_.front; }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash(std::uint64_t salt) const noexcept {
    return is_long() ? words_.back : hash_words(words_, size_, salt, salt);
  }

  MAPSIDE_ALWAYS_INLINE friend bool operator==(const Text& a, const Text& b) noexcept {
    if (((a.words_.back ^ b.words_.back) | (a.size_ ^ b.size_)) != 0) return false;
    return b.is_long() ? equal_bytes(a.data(), b.data(), b.size_)
                       : a.words_.front == b.words_.front;
  }

  // A short text is unpacked into `buffer`.
  std::string_view view(char (&buffer)[inline_size]) const noexcept {
    if (is_long()) return {data(), size_};
    unpack_words(words_, size_, buffer);
    return {buffer, size_};
  }

  explicit operator std::string() const {
    char buffer[inline_size];
    return std::string(view(buffer));
  }

 private:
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

  MAPSIDE_NOINLINE void swap(TextStore& other) noexcept {
    open_.swap(other.open_);
    full_.swap(other.full_);
    std::swap(bytes_, other.bytes_);
  }

  // Makes the text refer to a copy.
  MAPSIDE_ALWAYS_INLINE void keep(Text& text) {
    if (!text.is_long()) return;
    const std::size_t size = text.long_bytes();
    if (open_.capacity() - open_.size() < size) grow(size);
    text.move_to(std::memcpy(open_.append_raw(size), text.data(), size));
    bytes_ += size;
  }

  MAPSIDE_NOINLINE void clear() noexcept {
    full_.clear();
    if (open_.capacity() > largest_chunk) open_ = {};
    open_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr std::size_t largest_chunk = 64 * kibibyte;

  MAPSIDE_NOINLINE void grow(std::size_t size) {
    Array<char> chunk(larger(size, bounded(bytes_, kibibyte, largest_chunk)), memory_);
    if (open_.size() != 0) full_.push_back(std::move(open_));
    open_ = std::move(chunk);
  }

  std::pmr::memory_resource* memory_;
  Array<char> open_;
  Array<Array<char>> full_;
  std::size_t bytes_ = 0;
};

template <class K>
concept TextKey = std::same_as<K, std::string> && !Customised<K>;

template <class K>
using KeyForm = std::conditional_t<TextKey<K>, Text, K>;

// hash_key, for a K or a view of one that may also be a Text. `known` is the answer, or null.
template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline std::uint64_t hash_of(const Q& key, std::uint64_t salt,
                                                   const std::uint64_t* known = nullptr) {
  if (known != nullptr) [[unlikely]]
    return *known;
  if constexpr (std::same_as<Q, Text>) {
    return key.hash(salt);
  } else {
    return detail::hash_key<K>(key, salt);
  }
}

// The key as tables and blocks take it, which may still refer to `key`. It also sets `hash`, from
// `known` unless that is null. A short text's words are loaded once for both.
template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) in_key_form(Q&& key, std::uint64_t salt,
                                                        const std::uint64_t* known,
                                                        std::uint64_t& hash) {
  if constexpr (!TextKey<K>) {
    hash = detail::hash_of<K>(key, salt, known);
    return std::forward<Q>(key);
  } else if constexpr (std::same_as<std::remove_cvref_t<Q>, Text>) {
    hash = detail::hash_of<K>(key, salt, known);
    return Text(key);
  } else {
    const std::string_view bytes = detail::characters_of<K>(key);
    if (bytes.size() > Text::inline_size) {
      hash = detail::hash_of<K>(bytes, salt, known);
      return Text(bytes, hash);
    }
    Text text(bytes, 0);
    hash = detail::hash_of<K>(text, salt, known);
    return text;
  }
}

}  // namespace mapside::detail
