// TextList: a std::vector of strings, or of optional ones, packed as one Text.
//
// Each string follows a byte that is one more than its length. That is 0 for a null, and 255 if
// the length follows in full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "text.hpp"

namespace mapside::detail {

// It has the members of Text that the engine uses.
template <class K>
struct TextList {
  template <bool AnySalt>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t hash(std::uint64_t salt) const {
    return AnySalt ? detail::hash_key<K>(K(*this), salt) : job_hash;
  }

  MAPSIDE_ALWAYS_INLINE friend bool operator==(const TextList& a, const TextList& b) noexcept {
    return a.text == b.text;
  }

  template <class Visit>
  MAPSIDE_ALWAYS_INLINE void for_each_long(const Visit& visit) {
    text.for_each_long(visit);
  }

  explicit operator K() const {
    char buffer[Text::inline_size];
    const std::string_view bytes = text.view(buffer);
    std::size_t count = 0;
    for (std::string_view rest = bytes; !rest.empty(); ++count) take_one(rest);
    K key(count);
    std::string_view rest = bytes;
    for (auto& each : key) {
      if (const auto given = take_one(rest)) each = *given;
    }
    return key;
  }

  [[nodiscard]] bool has_null() const noexcept {
    char buffer[Text::inline_size];
    for (std::string_view rest = text.view(buffer); !rest.empty();) {
      if (!take_one(rest)) return true;
    }
    return false;
  }

  static constexpr std::size_t long_form = 255;

  static std::optional<std::string_view> take_one(std::string_view& rest) noexcept {
    const std::size_t mark = static_cast<unsigned char>(rest[0]);
    rest.remove_prefix(1);
    if (mark == 0) return std::nullopt;
    std::size_t size = mark - 1;
    if (mark == long_form)
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&size), sizeof size));
    rest.remove_prefix(size);
    return std::string_view(rest.data() - size, size);
  }

  Text text{{}, 0};
  std::uint64_t job_hash = 0;
};

// A TextList with the bytes that it refers to. A copy of the base lasts only as long as this does.
template <class K>
class PackedList : public TextList<K>, Pinned {
 public:
  template <class Q>
  MAPSIDE_ALWAYS_INLINE PackedList(const Q& key, std::uint64_t hash) {
    std::size_t most = 0;
    for (const auto& each : key) most += 1 + sizeof most + view_of(each).value_or("").size();
    if (most > sizeof local_) [[unlikely]]
      heap_.reset(new char[most]);
    char* const first = heap_ ? heap_.get() : local_;
    char* end = first;
    for (const auto& each : key) {
      const std::optional<std::string_view> given = view_of(each);
      const std::size_t size = given.value_or("").size();
      *end++ = static_cast<char>(given ? detail::smaller(size + 1, TextList<K>::long_form) : 0);
      if (size + 1 >= TextList<K>::long_form) [[unlikely]]
        end = static_cast<char*>(std::memcpy(end, &size, sizeof size)) + sizeof size;
      if (size > Text::inline_size) {
        std::memcpy(end, given->data(), size);
      } else if (size != 0) {
        unpack_words(words_of(given->data(), size), size, end);
      }
      end += size;
    }
    this->text = Text({first, static_cast<std::size_t>(end - first)}, 0);
    this->job_hash = hash;
  }

 private:
  template <class T>
  MAPSIDE_ALWAYS_INLINE static std::optional<std::string_view> view_of(const T& each) {
    if constexpr (Optional<T>) {
      return each ? view_of(*each) : std::nullopt;
    } else {
      return detail::characters_of<std::string>(each);
    }
  }

  char local_[256];
  std::unique_ptr<char[]> heap_;
};

}  // namespace mapside::detail
