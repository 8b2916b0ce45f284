// Text: a string as the engine holds it, with no allocation and no destructor.
//
// Up to 16 bytes are two words, which compare and hash with no pointer and no loop. A longer one
// refers to its bytes and carries its hash. Those that are lent outlast the job, so no block copies
// them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "../alloc/pages.hpp"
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
  [[nodiscard]] std::size_t size() const noexcept { return size_ & ~lent; }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_long(const Visit& visit) {
    if (is_long()) visit(*this);
  }

  // For a long text.
  [[nodiscard]] bool is_lent() const noexcept { return size_ >= lent; }
  void lend() noexcept { size_ |= lent; }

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
    return AnySalt ? hash_bytes(data(), size(), salt) : words_.back;
  }

  MAPSIDE_ALWAYS_INLINE friend bool operator==(const Text& a, const Text& b) noexcept {
    if (b.is_long()) return a.size() == b.size() && equal_bytes(a.data(), b.data(), b.size());
    return a.words_.front == b.words_.front && a.words_.back == b.words_.back && a.size_ == b.size_;
  }

  // A short text is unpacked into `buffer`.
  std::string_view view(char (&buffer)[inline_size]) const noexcept {
    if (is_long()) return {data(), size()};
    unpack_words(words_, size_, buffer);
    return {buffer, size_};
  }

  // Turns a short text's words into its characters, after which it is good only for `spelling`.
  MAPSIDE_ALWAYS_INLINE void spell_out() noexcept {
    if (!is_long()) unpack_words(words_, size_, reinterpret_cast<char*>(&words_));
  }
  [[nodiscard]] const char* spelling() const noexcept {
    return reinterpret_cast<const char*>(&words_);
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
  static constexpr std::size_t lent = ~(unbounded >> 1);  // A bit of the size.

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

// The bytes of a table's long keys. Lent ones are copied too, since a search would find few of them
// in the cache, and each copy follows the address of its original.
class TextStore {
 public:
  TextStore() = default;
  explicit TextStore(std::pmr::memory_resource* memory) noexcept : memory_(memory) {}

  TextStore(TextStore&& other) noexcept { swap(other); }
  TextStore(const TextStore&) = delete;
  TextStore& operator=(const TextStore&) = delete;
  MAPSIDE_NOINLINE ~TextStore() { clear(); }

  // With what is unused.
  [[nodiscard]] std::size_t bytes() const noexcept { return last_ == nullptr ? 0 : last_->total; }

  MAPSIDE_UNTYPED void swap(TextStore& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(last_, other.last_);
    std::swap(room_, other.room_);
  }

  // After this, keeping so many bytes cannot fail.
  MAPSIDE_ALWAYS_INLINE void reserve(std::size_t size) {
    if (room_ < size) grow(size);
  }

  // Makes a key's long texts refer to copies, and returns their size.
  template <class Form>
  MAPSIDE_ALWAYS_INLINE std::size_t keep(Form& key) {
    std::size_t kept = 0;
    key.for_each_long([&](Text& text) {
      const char* const original = text.data();
      const std::size_t lead = text.is_lent() ? sizeof original : 0;
      reserve(lead + text.size());
      char* const copy = reinterpret_cast<char*>(last_) + last_->bytes - room_;
      room_ -= lead + text.size();
      // A long text has room for this, and overwrites it unless it is lent.
      std::memcpy(copy, &original, sizeof original);
      text.move_to(std::memcpy(copy + lead, original, text.size()));
      kept += text.size();
    });
    return kept;
  }

  // Makes the lent texts of a key that was kept refer to their originals again. Returns their size.
  template <class Form>
  MAPSIDE_ALWAYS_INLINE static std::size_t give_back(Form& key) noexcept {
    std::size_t lent = 0;
    key.for_each_long([&](Text& text) {
      if (!text.is_lent()) return;
      const char* original = nullptr;
      std::memcpy(&original, text.data() - sizeof original, sizeof original);
      text.move_to(original);
      lent += text.size();
    });
    return lent;
  }

  // No chunk stays, or a table's weight would depend on what its worker did before.
  MAPSIDE_UNTYPED void clear() noexcept {
    while (Chunk* const chunk = last_) {
      last_ = chunk->earlier;
      free_pages(chunk, chunk->bytes, alignof(Chunk), memory_);
    }
    room_ = 0;
  }

 private:
  static constexpr std::size_t largest_chunk = 64 * kibibyte;

  // The texts follow it.
  struct Chunk {
    Chunk* earlier;
    std::size_t bytes;
    std::size_t total;  // With those of the earlier ones.
  };

  MAPSIDE_UNTYPED void grow(std::size_t size) {
    const std::size_t room =
        larger(size, bounded(bytes() / 2, 2 * smaller(size, 256), largest_chunk));
    const std::size_t whole = sizeof(Chunk) + room;
    last_ =
        ::new (allocate_pages(whole, alignof(Chunk), memory_)) Chunk{last_, whole, bytes() + whole};
    room_ = room;
  }

  std::pmr::memory_resource* memory_ = nullptr;
  Chunk* last_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace mapside::detail
