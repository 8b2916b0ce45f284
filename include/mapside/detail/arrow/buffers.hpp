// Growing Arrow arrays, and handing them and their schema to a consumer.
//
// Every exported struct owns its own memory and its children's structs, so a consumer may move a
// child out and release its parent, and may keep either beyond the stream.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "../alloc/pages.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "abi.hpp"

namespace mapside::detail::arrow {

// Bytes, aligned and padded to 64 as the format recommends.
class Buffer {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::byte* data() const noexcept { return data_.get(); }

  // Returns the new bytes, which are not initialised.
  MAPSIDE_ALWAYS_INLINE std::byte* extend(std::size_t bytes) {
    if (bytes > capacity_ - size_) [[unlikely]]
      reserve(larger(size_ + bytes, 2 * size_));
    return data_.get() + std::exchange(size_, size_ + bytes);
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE void push(T value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }

  // Sets bit `index`. Bits that are added before it are 1.
  void set_bit(std::size_t index, bool value) {
    cover_bits(index + 1);
    if (!value) data_[index / 8] &= ~(std::byte{1} << index % 8);
  }

  void cover_bits(std::size_t bits) {
    while (size_ < (bits + 7) / 8) push(std::byte{0xff});
  }

  // Even an empty buffer then has an address, which some consumers need.
  MAPSIDE_NOINLINE void reserve(std::size_t bytes) {
    if (data_ && bytes <= capacity_) return;
    const std::size_t capacity = round_up(larger(bytes, 1), cache_line);
    Memory memory(static_cast<std::byte*>(::operator new(capacity, alignment)));
    if (size_ != 0) std::memcpy(memory.get(), data_.get(), size_);
    data_ = std::move(memory);
    capacity_ = capacity;
  }

  void pad() noexcept { std::memset(data_.get() + size_, 0, round_up(size_, cache_line) - size_); }

 private:
  static constexpr std::align_val_t alignment{cache_line};

  struct Free {
    void operator()(std::byte* memory) const noexcept { ::operator delete(memory, alignment); }
  };
  using Memory = std::unique_ptr<std::byte[], Free>;

  Memory data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// The child structs of an exported struct, and the array of their addresses.
template <class Struct>
class Children {
 public:
  explicit Children(std::size_t count) : structs_(count) {
    for (Held<Struct>& child : structs_) addresses_.push_back(child.get());
  }

  Struct& operator[](std::size_t index) noexcept { return *addresses_[index]; }

  void attach_to(Struct& parent) noexcept {
    parent.n_children = static_cast<std::int64_t>(addresses_.size());
    parent.children = addresses_.data();
  }

 private:
  std::vector<Held<Struct>> structs_;
  std::vector<Struct*> addresses_;
};

template <class Struct, class Owner>
void hand_over(std::unique_ptr<Owner> owner, Struct& out) noexcept {
  out.private_data = owner.release();
  out.release = [](Struct* self) noexcept {
    delete static_cast<Owner*>(self->private_data);
    self->release = nullptr;
  };
}

// One field: its type, and its array in the batch that is being built.
// NOLINTBEGIN(misc-no-recursion): as deep as the type.
struct Builder {
  // Text, binary and lists have offsets, of 64 bits under the upper-case formats.
  [[nodiscard]] bool has_offsets() const noexcept {
    return format == "u" || format == "z" || format == "+l" || wide_offsets;
  }

  void widen_offsets() {
    if (has_offsets() && !wide_offsets) {
      format.back() = static_cast<char>(format.back() - 'a' + 'A');
      wide_offsets = true;
    }
    for (Builder& child : children) child.widen_offsets();
  }

  MAPSIDE_ALWAYS_INLINE void push_offset(std::size_t offset) {
    wide_offsets ? offsets.push(static_cast<std::int64_t>(offset))
                 : offsets.push(static_cast<std::int32_t>(offset));
  }

  void mark_null() {
    validity.set_bit(length, false);
    ++null_count;
  }

  // A batch is likely to be as large as the one before.
  void begin_batch() {
    values.reserve(last_values + last_values / 16);
    advise_filling(values.data(), last_values);
    if (has_offsets()) {
      offsets.reserve(last_offsets);
      advise_filling(offsets.data(), last_offsets);
      push_offset(0);
    }
    for (Builder& child : children) child.begin_batch();
  }

  void export_batch(ArrowArray& out) {
    struct Owner {
      Children<ArrowArray> children;
      std::array<Buffer, 3> buffers{};
      std::array<const void*, 3> addresses{};
    };
    auto owner = std::make_unique<Owner>(Owner{Children<ArrowArray>(children.size())});
    for (std::size_t i = 0; i < children.size(); ++i) children[i].export_batch(owner->children[i]);
    if (null_count != 0) validity.cover_bits(length);
    last_values = values.size();
    last_offsets = offsets.size();

    std::size_t count = 0;
    const auto give = [&](Buffer& buffer) {
      if (buffer.data() != nullptr) buffer.pad();
      owner->addresses[count] = buffer.data();
      owner->buffers[count++] = std::exchange(buffer, {});
    };
    give(validity);
    if (has_offsets()) give(offsets);
    if (format[0] != '+') give(values);

    out = {};
    out.length = static_cast<std::int64_t>(std::exchange(length, 0));
    out.null_count = static_cast<std::int64_t>(std::exchange(null_count, 0));
    out.n_buffers = static_cast<std::int64_t>(count);
    out.buffers = owner->addresses.data();
    owner->children.attach_to(out);
    arrow::hand_over(std::move(owner), out);
  }

  void export_schema(ArrowSchema& out) const {
    struct Owner {
      Children<ArrowSchema> children;
      std::string format;
      std::string name;
    };
    auto owner =
        std::make_unique<Owner>(Owner{Children<ArrowSchema>(children.size()), format, name});
    for (std::size_t i = 0; i < children.size(); ++i) children[i].export_schema(owner->children[i]);
    out = {};
    out.format = owner->format.c_str();
    out.name = owner->name.c_str();
    out.flags = nullable ? ARROW_FLAG_NULLABLE : 0;
    owner->children.attach_to(out);
    arrow::hand_over(std::move(owner), out);
  }

  std::string format;
  std::string name = {};
  bool nullable = false;
  bool wide_offsets = false;
  std::vector<Builder> children = {};

  std::size_t length = 0;
  std::size_t null_count = 0;
  Buffer validity = {};  // Empty until the first null.
  Buffer offsets = {};
  Buffer values = {};
  std::size_t last_offsets = 0;
  std::size_t last_values = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace mapside::detail::arrow
