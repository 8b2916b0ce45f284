// Items: keys with their values or combiners, as they lie in a block.
//
// An item is two cells of fixed size. A backend B chooses the cell for each type, as B::Cell<T>.
// A cell has
//
//   prepare(x, context)    static; what the constructor takes. It may refer to x
//   tail_bytes(prepared)   static; what that needs in the block's tail
//   load(origin)           the content again, as an rvalue
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../codec/scale.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "../table/packed_key.hpp"
#include "lane_writer.hpp"

namespace mapside::detail {

// The tail of the block that is being written.
struct Tail {
  // For a Text, or a key that has some.
  template <class Form>
  MAPSIDE_ALWAYS_INLINE Form store(Form form) const noexcept {
    form.for_each_long([this](Text& text) {
      if (text.is_lent()) return;
      cursor.end -= text.size();
      detail::prefetch_ahead(cursor.end, 0 - cache_line);
      text.move_to(std::memcpy(cursor.end, text.data(), text.size()));
      text.measure_from(writer.block_end(lane));
    });
    return form;
  }

  LaneWriter::Cursor& cursor;
  const LaneWriter& writer;
  std::size_t lane;
};

// The block that is being read.
struct Origin {
  template <class Form>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Form load(Form form) const noexcept {
    form.for_each_long([this](Text& text) {
      if (!text.is_lent()) text.measure_from(block_end);
    });
    return form;
  }

  const std::byte* block_end;
  const CodecContext* context;
};

// The object itself.
template <class T>
struct ObjectCell {
  static constexpr bool cheap_to_load = true;

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE static Arg&& prepare(Arg&& value, CodecContext* /*context*/) noexcept {
    return std::forward<Arg>(value);
  }

  static constexpr std::size_t tail_bytes(const auto& /*prepared*/) noexcept { return 0; }

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE ObjectCell(Arg&& value, Tail /*tail*/)
      : object(detail::own<T>(std::forward<Arg>(value))) {}

  MAPSIDE_ALWAYS_INLINE T&& load(Origin /*origin*/) noexcept { return std::move(object); }

  T object;
};

// Keys alone need no room for a value.
template <>
struct ObjectCell<Ignored> {
  static Ignored prepare(const auto& /*value*/, CodecContext* /*context*/) noexcept { return {}; }
  static constexpr std::size_t tail_bytes(Ignored /*prepared*/) noexcept { return 0; }
  ObjectCell(Ignored /*value*/, Tail /*tail*/) noexcept {}
  static Ignored load(Origin /*origin*/) noexcept { return {}; }

  static constexpr bool cheap_to_load = true;
};

// A key with strings, which stays in its PackedKey until it becomes a row.
template <class Form>
struct TextCell {
  static constexpr bool cheap_to_load = true;

  static const Form& prepare(const Form& key, CodecContext* /*context*/) noexcept {
    return key;  // NOLINT(bugprone-return-const-ref-from-parameter): put_item's caller holds it.
  }

  static std::size_t tail_bytes(const Form& key) noexcept { return detail::long_bytes_of(key); }
  MAPSIDE_ALWAYS_INLINE TextCell(const Form& key, Tail tail) noexcept : form(tail.store(key)) {}

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Form load(Origin origin) const noexcept {
    return origin.load(form);
  }

  Form form;
};

// Any other std::string.
struct StringCell {
  static constexpr bool cheap_to_load = false;

  template <class Arg>
  MAPSIDE_ALWAYS_INLINE static auto prepare(Arg&& value, CodecContext* /*context*/) {
    if constexpr (std::is_convertible_v<Arg, std::string_view>) {
      return detail::characters_of<std::string>(value);
    } else {
      return detail::own<std::string>(std::forward<Arg>(value));
    }
  }

  static std::size_t tail_bytes(std::string_view bytes) noexcept {
    return bytes.size() > Text::inline_size ? bytes.size() : 0;
  }

  StringCell(std::string_view bytes, Tail tail) noexcept : text(tail.store(Text(bytes, 0))) {}
  [[nodiscard]] std::string load(Origin origin) const { return std::string(origin.load(text)); }

  Text text;
};

template <class B, class K>
using KeyCell =
    std::conditional_t<TextKey<K>, TextCell<PackedKey<K>>, typename B::template Cell<K>>;

template <class KeyCellType, class ValueCell>
struct Item {
  using Key = KeyCellType;
  using Value = ValueCell;

  // The key is stored first, since it may be a view into the value.
  template <class Q, class Arg>
  MAPSIDE_ALWAYS_INLINE Item(Q&& prepared_key, Arg&& prepared_value, Tail tail)
      : key(std::forward<Q>(prepared_key), tail), value(std::forward<Arg>(prepared_value), tail) {}

  Key key;
  MAPSIDE_NO_UNIQUE_ADDRESS Value value;
};

template <class B, class K, class V>
using ItemFor = Item<KeyCell<B, K>, typename B::template Cell<V>>;

template <class B, class Cell>
MAPSIDE_ALWAYS_INLINE inline std::size_t heap_of([[maybe_unused]] const Cell& cell) {
  if constexpr (std::is_trivially_destructible_v<Cell>) {
    return 0;
  } else {
    return Scale::weigh<B::limited>(cell.object);
  }
}

// Of a cell or an Access: a value can be looked at ahead of its turn, and its strings may be lent.
template <class T>
concept ShowsItems = requires { requires T::shows_items; };

// `out` must have begun on this type of item, and `key` must be in its PackedKey or a view of that.
// The item weighs `lent_bytes` more than it owns.
template <class B, class K, class V, class Q, class Value>
MAPSIDE_ALWAYS_INLINE inline void put_item(LaneWriter& out, std::size_t lane, Q&& key,
                                           Value&& value, std::size_t lent_bytes = 0) {
  using Put = ItemFor<B, K, V>;
  auto&& first = Put::Key::prepare(std::forward<Q>(key), out.context);
  auto&& second = Put::Value::prepare(std::forward<Value>(value), out.context);
  const bool is_lent = ShowsItems<typename Put::Value> && out.lent.values;
  LaneWriter::Cursor& cursor =
      out.room_in(lane, sizeof(Put) + Put::Key::tail_bytes(first) +
                            (is_lent ? 0 : Put::Value::tail_bytes(second)));

  std::byte* const slot = cursor.next;
  // There are too many lanes for the hardware prefetcher to follow.
  detail::prefetch_ahead(slot, cache_line + sizeof(Put));
  [[maybe_unused]] const Put* const item = ::new (static_cast<void*>(slot))
      Put(std::forward<decltype(first)>(first), std::forward<decltype(second)>(second),
          Tail{cursor, out, lane});
  cursor.next = slot + sizeof(Put);
  if (!std::is_trivially_destructible_v<Put> || lent_bytes != 0)
    out.add_heap(lane,
                 lent_bytes + detail::heap_of<B>(item->key) + detail::heap_of<B>(item->value));
}

// The Access (see input/access.hpp) to a block's items.
template <class Read>
struct ItemAccess {
  static constexpr bool rereadable = Read::Key::cheap_to_load;
  static constexpr bool shows_items = ShowsItems<typename Read::Value>;

  MAPSIDE_ALWAYS_INLINE decltype(auto) key(Read& item) const { return item.key.load(origin); }
  MAPSIDE_ALWAYS_INLINE decltype(auto) value(Read& item) const { return item.value.load(origin); }

  Origin origin;
  // A lane's blocks are small and lie apart, so reading one fetches the next, item by item.
  std::size_t distance_to_next;
};

// Calls visit(items, count, access).
template <class B, class K, class V, class Visit>
MAPSIDE_ALWAYS_INLINE inline void visit_items(Block& block, const CodecContext* context,
                                              const Visit& visit) {
  using Read = ItemFor<B, K, V>;
  visit(reinterpret_cast<Read*>(block.items()), std::size_t{block.count},
        ItemAccess<Read>{{block.end(), context}, block.distance_to_next()});
}

// The key of an item of any kind, which starts with it.
template <class B, class K>
decltype(auto) key_in(Block& block, std::size_t index, const CodecContext* context) {
  const std::size_t stride = (block.items_end - block.items_begin) / block.count;
  return reinterpret_cast<KeyCell<B, K>*>(block.items() + index * stride)
      ->load({block.end(), context});
}

}  // namespace mapside::detail
