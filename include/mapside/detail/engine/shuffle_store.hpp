// ShuffleStore: a stretch of the map output in memory, as values and partial combiners by lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../base/prefetch.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "lane_blocks.hpp"

namespace mapside::detail {

// A string key on its way through the shuffle. Short text travels in the record and long text
// in the arena, so no record costs an allocation or a destructor call.
class PackedString {
 public:
  static constexpr std::size_t inline_size = 31;

  // Long text is referred to, not copied.
  MAPSIDE_ALWAYS_INLINE explicit PackedString(std::string_view text) noexcept {
    const std::size_t size = text.size();
    const auto copy = [&]<std::size_t Width>(std::size_t at) {
      std::memcpy(bytes_ + at, text.data() + at, Width);
    };
    size_ = static_cast<std::uint8_t>(smaller(size, inline_size + 1));
    // The same size classes as hash_bytes, which has just run: these branches are predicted.
    if (size > inline_size) {
      std::memcpy(bytes_, static_cast<const void*>(&text), sizeof text);
    } else if (size > 16) {
      copy.template operator()<16>(0);
      copy.template operator()<16>(size - 16);
    } else if (size >= 4) {
      const std::size_t inset = size / 8 * 4;
      for (const std::size_t at : {std::size_t{0}, inset, size - 4 - inset, size - 4}) {
        copy.template operator()<4>(at);
      }
    } else if (size > 0) {
      for (const std::size_t at : {std::size_t{0}, size / 2, size - 1})
        copy.template operator()<1>(at);
    }
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::string_view view() const noexcept {
    if (size_ <= inline_size) [[likely]]
      return {bytes_, size_};
    std::string_view text;
    std::memcpy(static_cast<void*>(&text), bytes_, sizeof text);
    return text;
  }

 private:
  char bytes_[inline_size];
  std::uint8_t size_;
};

template <class K>
concept Packed = std::same_as<K, std::string> && !Customised<K>;

template <class K, class Key>
MAPSIDE_ALWAYS_INLINE inline auto shuffled_key(Key&& key) {
  if constexpr (Packed<K>) {
    return PackedString(key);
  } else {
    return detail::own<K>(std::forward<Key>(key));
  }
}

template <class K, class V>
struct Shuffled {
  // The key is built first, since it may be a view into the value.
  template <class Key, class Value>
  MAPSIDE_ALWAYS_INLINE Shuffled(Key&& k, Value&& v)
      : key(detail::shuffled_key<K>(std::forward<Key>(k))),
        value(detail::own<V>(std::forward<Value>(v))) {}

  std::conditional_t<Packed<K>, PackedString, K> key;
  V value;
};

// Keys alone need no room for a value.
template <class K>
struct Shuffled<K, Ignored> {
  template <class Key, class Value>
  MAPSIDE_ALWAYS_INLINE Shuffled(Key&& k, const Value& /*v*/)
      : key(detail::shuffled_key<K>(std::forward<Key>(k))) {}

  std::conditional_t<Packed<K>, PackedString, K> key;
  static constexpr Ignored value{};
};

// An Access hands out an element's key and value, as rvalues where they may be moved.
struct ShuffledAccess {
  static constexpr bool rereadable = true;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) key(Item& item) noexcept {
    if constexpr (std::same_as<decltype(item.key), PackedString>) {
      return item.key.view();
    } else {
      return std::move(item.key);
    }
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) value(Item& item) noexcept {
    return std::move(item.value);
  }
};

// Weigher::of(x) is the heap memory that x owns.
template <class K, class V, class C, class Weigher>
class ShuffleStore final : public LaneBlocks {
 public:
  using Value = Shuffled<K, V>;
  using Partial = std::pair<K, C>;

  using LaneBlocks::LaneBlocks;

  MAPSIDE_NOINLINE ~ShuffleStore() override {
    if constexpr (!std::is_trivially_destructible_v<Value> ||
                  !std::is_trivially_destructible_v<Partial>) {
      const auto ignore = [](auto* /*first*/, std::size_t /*count*/) {};
      for (std::size_t lane = 0; lane < lanes(); ++lane) drain(lane, ignore, ignore);
    }
  }

  template <class Key, class Val>
  MAPSIDE_ALWAYS_INLINE void push_value(std::size_t lane, Key&& key, Val&& value) {
    if constexpr (Packed<K>) {
      std::string_view text = detail::characters_of<K>(key);
      if (text.size() > PackedString::inline_size) [[unlikely]] {
        void* const copy = arena_of(lane).allocate(text.size(), 1);
        text = {static_cast<const char*>(std::memcpy(copy, text.data(), text.size())), text.size()};
        text_bytes_ += text.size();
      }
      weigh(push<Value>(lane, ItemKind::value, text, std::forward<Val>(value)).value);
    } else {
      const Value& item =
          push<Value>(lane, ItemKind::value, std::forward<Key>(key), std::forward<Val>(value));
      weigh(item.key);
      weigh(item.value);
    }
  }

  MAPSIDE_ALWAYS_INLINE void push_combiner(std::size_t lane, K&& key, C&& combiner) {
    const Partial& item =
        push<Partial>(lane, ItemKind::combiner, std::move(key), std::move(combiner));
    weigh(item.first);
    weigh(item.second);
  }

  // Shows the lane's items in order, as (pointer, count) runs.
  template <class OnValues, class OnCombiners>
  void peek(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    for (Segment* segment = seal(lane); segment != nullptr; segment = segment->next) {
      visit(*segment, on_values, on_combiners);
    }
  }

  // The same, but the items may be moved from and are gone afterwards.
  template <class OnValues, class OnCombiners>
  void drain(std::size_t lane, const OnValues& on_values, const OnCombiners& on_combiners) {
    const auto destroy = []<class Item>(Item* first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) first[i].~Item();
    };
    for (Segment* segment = seal(lane); segment != nullptr; segment = pop(lane)) {
      prefetch(segment->next);
      visit(*segment, on_values, on_combiners);
      visit(*segment, destroy, destroy);
    }
  }

 private:
  template <class T>
  MAPSIDE_ALWAYS_INLINE void weigh([[maybe_unused]] const T& part) {
    if constexpr (!Weigher::template weightless<T>) heap_bytes_ += Weigher::of(part);
  }

  template <class Item, class... Args>
  MAPSIDE_ALWAYS_INLINE Item& push(std::size_t lane, ItemKind kind, Args&&... args) {
    Cursor& cursor = cursors(kind)[lane];
    if (cursor.next == cursor.end) [[unlikely]]
      open(lane, kind, sizeof(Item), alignof(Item));
    std::byte* const slot = cursor.next;
    // There are too many lanes for the hardware prefetcher to follow.
    prefetch_ahead(slot, cache_line + sizeof(Item));
    Item* const item = ::new (static_cast<void*>(slot)) Item(std::forward<Args>(args)...);
    cursor.next = slot + sizeof(Item);
    return *item;
  }

  template <class OnValues, class OnCombiners>
  static void visit(const Segment& segment, const OnValues& on_values,
                    const OnCombiners& on_combiners) {
    const auto bytes = static_cast<std::size_t>(segment.end - segment.begin);
    if (segment.kind == ItemKind::value) {
      on_values(reinterpret_cast<Value*>(segment.begin), bytes / sizeof(Value));
    } else {
      on_combiners(reinterpret_cast<Partial*>(segment.begin), bytes / sizeof(Partial));
    }
  }
};

// Drains a lane from each store of a list, which are all of one type.
template <class Store, class OnValues, class OnCombiners>
void drain_stores(const StoreList& stores, std::size_t lane, const OnValues& on_values,
                  const OnCombiners& on_combiners) {
  for (LaneBlocks* store = stores.first(); store != nullptr; store = store->next_store) {
    if (store->next_store != nullptr) store->next_store->prefetch_lane(lane);
    static_cast<Store*>(store)->drain(lane, on_values, on_combiners);
  }
}

}  // namespace mapside::detail
