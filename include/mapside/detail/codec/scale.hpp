// Scale: weighs the heap memory that a value owns, with the allocator's overhead. Every place
// uses it.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <tuple>
#include <type_traits>

#include "../base/sizes.hpp"
#include "../meta/members.hpp"
#include "../meta/parts.hpp"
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

// Any range that is taken to own its elements.
template <class T>
concept Collection = !std::ranges::view<T> && requires(const T& range) {
  range.begin() == range.end();
  std::size_t{range.size()};
  typename T::value_type;
};

struct Scale {
  template <class T>
  static constexpr bool weightless = detail::is_flat<std::remove_const_t<T>>();

  // Of a class that has neither hook, what it writes is weighed too, if it `Leaves` memory and so
  // may be written. Otherwise one that shows nothing of itself is guessed at.
  template <bool Leaves = true, class T>
  static std::size_t weigh([[maybe_unused]] const T& value, [[maybe_unused]] int depth = deepest) {
    if constexpr (requires { Serializer<T>::heap_bytes(value); }) {
      return Serializer<T>::heap_bytes(value);
    } else if constexpr (WeighsItself<T>) {
      return value.heap_bytes();
    } else if constexpr (weightless<T>) {
      return 0;
    } else if constexpr (Leaves && requires { Serializer<T>::mapside_weigh_written(value); }) {
      return Serializer<T>::mapside_weigh_written(value);
    } else if constexpr (Leaves && HasSerializer<T>) {
      return detail::larger(weigh_written(value), weigh_structure(value, depth));
    } else {
      return weigh_structure<Leaves>(value, depth, 4 * sizeof(T));
    }
  }

  // `unseen` is the weight of a class with private members.
  template <bool Leaves = true, class T>
  static std::size_t weigh_structure([[maybe_unused]] const T& value, int depth = deepest,
                                     [[maybe_unused]] std::size_t unseen = 0) {
    [[maybe_unused]] const auto weigh_all = [&](const auto&... parts) {
      return (weigh<Leaves>(parts, depth) + ... + std::size_t{0});
    };
    std::size_t bytes = 0;
    if constexpr (Optional<T>) {
      if (value) bytes = weigh_all(*value);
    } else if constexpr (Product<T>) {
      bytes = std::apply(weigh_all, value);
    } else if constexpr (Variant<T>) {
      detail::with_alternative(value, [&](const auto& held) { bytes = weigh_all(held); });
    } else if constexpr (is_array<T> || std::is_array_v<T>) {
      for (const auto& element : value) bytes += weigh_all(element);
    } else if constexpr (Struct<T> && !Container<T>) {
      bytes = detail::with_members(value, weigh_all);
    } else if constexpr (Collection<T> && Container<T>) {
      bytes = weigh_collection<Leaves>(value, depth - 1);
    } else if constexpr (Collection<T>) {
      // It may be a handle to a graph, or a JSON value that refuses to be a range.
      try {
        bytes = weigh_collection<Leaves>(value, depth - deepest / 8);
      } catch (...) {
        bytes = unseen;
      }
    } else if constexpr (is_instance<T, std::unique_ptr> && requires { sizeof(*value); }) {
      if (value && depth != 0)
        bytes = sizeof(*value) + allocation_overhead + weigh<Leaves>(*value, depth - 1);
    } else {
      bytes = unseen;
    }
    return bytes;
  }

  // Whether weigh<false> has to guess at some part of a T.
  template <class T>
  static consteval bool guesses_at() {
    return detail::any_part<Unseen, T>();
  }

 private:
  struct Unseen {
    template <class T>
    static constexpr bool skips = weightless<T> || std::is_empty_v<T> || WeighsItself<T> ||
                                  requires(const T& value) { Serializer<T>::heap_bytes(value); };
    template <class T>
    static constexpr bool holds = !(Optional<T> || Product<T> || Variant<T> || is_array<T> ||
                                    std::is_array_v<T> || Struct<T> || Collection<T>);
  };

  // Containers and pointers within one another, which bounds the stack.
  static constexpr int deepest = 1000;

  template <bool Leaves, class T>
  static std::size_t weigh_collection(const T& whole, [[maybe_unused]] int depth) {
    std::size_t bytes = storage_bytes(whole);
    if constexpr (!weightless<typename T::value_type>) {
      for (auto at = whole.begin(); depth >= 0 && !(at == whole.end()); ++at) {
        const auto& element = *at;
        // A value may be its own element, as a number is in some JSON libraries.
        if constexpr (std::same_as<decltype(element), const T&>) {
          if (detail::address_of(element) == detail::address_of(whole)) continue;
        }
        bytes += weigh<Leaves>(element, depth);
      }
    }
    return bytes;
  }

  // Without what the elements own.
  template <Collection T>
  static std::size_t storage_bytes(const T& container) {
    constexpr std::size_t element = sizeof(typename T::value_type);
    if constexpr (!Container<T>) {
      return container.size() * (element + (requires { container.capacity(); } ? 0 : 32));
    } else if constexpr (requires(T& bits) {
                           bits.flip();
                           bits.capacity();
                         }) {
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
