// Rows and values to encoded runs and back. The disk and the wire share this format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../serializer.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/traits.hpp"
#include "block_header.hpp"

namespace mapside::detail {

// A row may be written with a const key and read without, so the two kinds of pair have one form.
template <class Item>
concept SplitPair = is_instance<Item, std::pair> && !HasSerializer<typename Unconst<Item>::type>;

template <class Item>
MAPSIDE_ALWAYS_INLINE inline void encode_item(Writer& out, const Item& item) {
  if constexpr (SplitPair<Item>) {
    Codec::encode(out, item.first);
    Codec::encode(out, item.second);
  } else {
    Codec::encode<typename Unconst<Item>::type>(out, item);
  }
}

template <class Item>
MAPSIDE_ALWAYS_INLINE inline void decode_item(Reader& in, Array<Item>& items) {
  if constexpr (SplitPair<Item>) {
    auto first = Codec::decode<std::remove_const_t<typename Item::first_type>>(in);
    items.emplace_back(std::move(first), Codec::decode<typename Item::second_type>(in));
  } else {
    items.emplace_back(Codec::decode<typename Unconst<Item>::type>(in));
  }
}

// Whether a run of items is the same in memory as encoded one by one: plain fields, no padding.
template <class Item>
consteval bool copied_whole() {
  if constexpr (SplitPair<Item>) {
    using First = std::remove_const_t<typename Item::first_type>;
    using Second = typename Item::second_type;
    return detail::is_bitwise<First>() && detail::is_bitwise<Second>() &&
           sizeof(Item) == sizeof(First) + sizeof(Second);
  } else {
    return detail::is_bitwise<Item>();
  }
}

// Replaces the content of `items` with the block's.
template <class Item>
void decode_block(std::string_view payload, std::size_t count, const CodecContext* context,
                  Array<Item>& items) {
  Reader in = Codec::reader(payload, context);
  items.clear();
  if (items.capacity() < count) items = Array<Item>(count);
  if constexpr (detail::copied_whole<Item>()) {
    in.read_bytes(items.append_raw(count), count * sizeof(Item));
  } else {
    for (std::size_t i = 0; i < count; ++i) detail::decode_item(in, items);
  }
  Codec::expect_end(in);
}

// Fills blocks of about `block_bytes`, both encoded and decoded, and hands each to
// Output::write_block(header, block), where `block` starts with room for the header.
template <class Output>
class BlockEncoder {
 public:
  BlockEncoder(std::size_t block_bytes, CodecContext* context) : block_bytes_(block_bytes) {
    Codec::context(bytes_) = context;
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE void add(const Item& item) {
    if (items_ == 0) [[unlikely]]
      begin();
    if constexpr (detail::copied_whole<Item>()) {
      bytes_.write_bytes(detail::address_of(item), sizeof item);
    } else {
      detail::encode_item(bytes_, item);
    }
    if (++items_ * sizeof(Item) >= block_bytes_ || items_ == BlockHeader::max_items ||
        Codec::size(bytes_) >= block_bytes_) [[unlikely]]
      flush();
  }

  template <class Item>
  void add_run(const Item* run, std::size_t count) {
    if constexpr (detail::copied_whole<Item>()) {
      const std::size_t per_block = bounded(block_bytes_ / sizeof(Item), 1, BlockHeader::max_items);
      while (count != 0) {
        if (items_ == 0) begin();
        const std::size_t taken = smaller(count, per_block - items_);
        bytes_.write_bytes(run, taken * sizeof(Item));
        run += taken;
        count -= taken;
        items_ += taken;
        if (items_ == per_block) flush();
      }
    } else {
      for (std::size_t i = 0; i < count; ++i) add(run[i]);
    }
  }

  MAPSIDE_NOINLINE void flush() {
    if (items_ == 0) return;
    BlockHeader header;
    header.bytes = Codec::size(bytes_) - sizeof header;
    header.items = std::exchange(items_, 0);
    static_cast<Output*>(this)->write_block(header, Codec::data(bytes_));
    // One outsized item should not keep its buffer for the rest of the job.
    if (header.bytes > 4 * block_bytes_) {
      CodecContext* const context = Codec::context(bytes_);
      bytes_ = Writer();
      Codec::context(bytes_) = context;
    }
  }

 private:
  MAPSIDE_NOINLINE void begin() {
    Codec::rewind(bytes_);
    const BlockHeader room;
    bytes_.write_bytes(&room, sizeof room);
  }

  Writer bytes_;
  std::size_t block_bytes_;
  std::size_t items_ = 0;
};

}  // namespace mapside::detail
