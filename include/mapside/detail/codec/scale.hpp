// Scale: weighs the heap memory that a value owns, with the allocator's overhead.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <tuple>
#include <type_traits>

#include "../base/sizes.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "byte_streams.hpp"
#include "containers.hpp"
#include "plain_types.hpp"

namespace mapside::detail {

// What malloc adds to an allocation, roughly.
inline constexpr std::size_t allocation_overhead = 24;

// Calls use(alternative). A variant that has lost its value has none.
template <class T, class Use>
void with_alternative(const T& variant, const Use& use) {
  [&]<class... Ts>(TypeList<Ts...> /*alternatives*/) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      static_cast<void>(((variant.index() == I && (use(get<I>(variant)), true)) || ...));
    }(std::index_sequence_for<Ts...>{});
  }(detail::parts_of<T>());
}

struct Scale {
  template <class T>
  static std::size_t weigh([[maybe_unused]] const T& value) {
    if constexpr (requires { Serializer<T>::heap_bytes(value); }) {
      return Serializer<T>::heap_bytes(value);
    } else if constexpr (detail::is_flat<T>()) {
      return 0;
    } else if constexpr (HasSerializer<T>) {
      return detail::larger(weigh_written(value), weigh_structure(value));
    } else {
      return weigh_structure(value);
    }
  }

  // Without what the elements own.
  template <Container T>
  static std::size_t storage_bytes(const T& container) {
    constexpr std::size_t element = sizeof(typename T::value_type);
    if constexpr (requires(T& bits) { bits.flip(); }) {
      return container.capacity() == 0 ? 0 : container.capacity() / 8 + allocation_overhead;
    } else if constexpr (requires { container.capacity(); }) {
      // Strings and CompactBuffer keep a few elements inside the object.
      if (container.capacity() <= T().capacity()) return 0;
      // A hash table also has a tag for each slot, and padding.
      const std::size_t extra =
          requires { typename T::hasher; } ? 2 * container.capacity() + 2 * cache_line : 0;
      return container.capacity() * element + extra + allocation_overhead;
    } else if constexpr (std::ranges::random_access_range<T>) {
      return deque_bytes(container.size(), element);
    } else if constexpr (requires { container.bucket_count(); }) {
      const std::size_t buckets = container.bucket_count();
      return container.size() * (element + 2 * sizeof(void*) + allocation_overhead) +
             (buckets <= 1 ? 0 : buckets * sizeof(void*) + allocation_overhead);
    } else {
      return container.size() * (element + 4 * sizeof(void*) + allocation_overhead);
    }
  }

  // As far as it can be seen: nothing for a class with private members.
  template <class T>
  static std::size_t weigh_structure([[maybe_unused]] const T& value) {
    [[maybe_unused]] const auto weigh_all = [](const auto&... parts) {
      return (weigh(parts) + ... + std::size_t{0});
    };
    std::size_t bytes = 0;
    if constexpr (Optional<T>) {
      if (value) bytes = weigh(*value);
    } else if constexpr (Product<T>) {
      bytes = std::apply(weigh_all, value);
    } else if constexpr (Variant<T>) {
      detail::with_alternative(value, [&](const auto& held) { bytes = weigh(held); });
    } else if constexpr (Container<T> || is_array<T> || std::is_array_v<T>) {
      if constexpr (Container<T>) bytes = storage_bytes(value);
      if constexpr (!detail::is_flat<std::ranges::range_value_t<const T>>()) {
        for (const auto& element : value) bytes += weigh(element);
      }
    } else if constexpr (is_instance<T, std::unique_ptr> && requires { sizeof(*value); }) {
      if (value) bytes = sizeof(*value) + allocation_overhead + weigh(*value);
    } else if constexpr (Struct<T>) {
      bytes = detail::with_members(value, weigh_all);
    }
    return bytes;
  }

 private:
  // Fields that outnumber the bytes of the object came from the heap, one by one. A growing array
  // has room for up to twice its elements.
  template <class T>
  static std::size_t weigh_written(const T& value) {
    Writer::Weight weight;
    Writer out;
    out.weight_ = &weight;
    Serializer<T>::write(out, value);
    return weight.heap + (weight.fields > sizeof(T) ? 2 * weight.fields + allocation_overhead : 0);
  }

  // Whole blocks, one of them spare or partly used at the far end, and an array that lists them.
  static constexpr std::size_t deque_bytes(std::size_t size, std::size_t element) noexcept {
#if defined(_LIBCPP_VERSION)
    if (size == 0) return 0;
    const std::size_t per_block = detail::larger(4096 / element, 16);
#elif defined(_MSVC_STL_VERSION)
    const std::size_t per_block = detail::larger(16 / element, 1);
#else
    const std::size_t per_block = detail::larger(512 / element, 1);
#endif
    const std::size_t blocks = (size + per_block - 1) / per_block + 1;
    return blocks * (per_block * element + allocation_overhead + 4 * sizeof(void*)) +
           8 * sizeof(void*) + allocation_overhead;
  }
};

}  // namespace mapside::detail
