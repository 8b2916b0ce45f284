// CompactBuffer: an append-only array whose first two values need no allocation.
//
// Most groups are tiny, so this saves an allocation per key. The values are always contiguous.
// Appending may invalidate references, but its argument may refer into the buffer.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "detail/alloc/group_memory.hpp"
#include "detail/base/attributes.hpp"
#include "detail/base/errors.hpp"
#include "detail/base/sizes.hpp"

namespace mapside {

namespace detail {
struct GroupGrowth;
}  // namespace detail

template <class V>
class CompactBuffer {
  static constexpr bool nothrow_move = std::is_nothrow_move_constructible_v<V>;

 public:
  using value_type = V;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = V&;
  using const_reference = const V&;
  using iterator = V*;
  using const_iterator = const V*;

  static constexpr size_type inline_capacity = 2;

  CompactBuffer() noexcept = default;

  CompactBuffer(std::initializer_list<V> values) : CompactBuffer() { copy_from(values); }

  CompactBuffer(const CompactBuffer& other)
    requires std::is_copy_constructible_v<V>
      : CompactBuffer() {
    copy_from(other);
  }

  // The source is left empty.
  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if moving a V does.
  CompactBuffer(CompactBuffer&& other) noexcept(nothrow_move) : CompactBuffer() { take(other); }

  CompactBuffer& operator=(const CompactBuffer& other)
    requires std::is_copy_constructible_v<V>
  {
    if (this != &other) *this = CompactBuffer(other);
    return *this;
  }

  CompactBuffer& operator=(CompactBuffer&& other) noexcept(nothrow_move) {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  ~CompactBuffer() { release(); }

  [[nodiscard]] V* data() noexcept { return on_heap() ? storage_.heap : storage_.local; }
  [[nodiscard]] const V* data() const noexcept {
    return on_heap() ? storage_.heap : storage_.local;
  }
  [[nodiscard]] iterator begin() noexcept { return data(); }
  [[nodiscard]] const_iterator begin() const noexcept { return data(); }
  [[nodiscard]] iterator end() noexcept { return data() + size_; }
  [[nodiscard]] const_iterator end() const noexcept { return data() + size_; }
  [[nodiscard]] size_type size() const noexcept { return size_; }
  [[nodiscard]] size_type capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] V& operator[](size_type index) noexcept { return data()[checked(index)]; }
  [[nodiscard]] const V& operator[](size_type index) const noexcept {
    return data()[checked(index)];
  }
  [[nodiscard]] V& front() noexcept { return data()[checked(0)]; }
  [[nodiscard]] const V& front() const noexcept { return data()[checked(0)]; }
  [[nodiscard]] V& back() noexcept { return data()[checked(size_ - 1)]; }
  [[nodiscard]] const V& back() const noexcept { return data()[checked(size_ - 1)]; }

  void push_back(const V& value) { emplace_back(value); }
  void push_back(V&& value) { emplace_back(std::move(value)); }

  template <class... Args>
    requires std::is_constructible_v<V, Args...>
  V& emplace_back(Args&&... args) {
    if (size_ == capacity_) [[unlikely]]
      return grow_and_append(V(std::forward<Args>(args)...), nullptr);
    V* const value = std::construct_at(data() + size_, std::forward<Args>(args)...);
    ++size_;
    return *value;
  }

  // Moves the values of another buffer to the end of this one.
  void append(CompactBuffer other) {
    if (size_ + other.size_ > capacity_) reserve(detail::larger(size_ + other.size_, 2 * size_));
    for (V& value : other) emplace_back(std::move(value));
  }

  void reserve(size_type wanted) { reserve(wanted, nullptr); }

  friend bool operator==(const CompactBuffer& a, const CompactBuffer& b)
    requires std::equality_comparable<V>
  {
    if (a.size_ != b.size_) return false;
    for (size_type i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  friend detail::GroupGrowth;

  MAPSIDE_NOINLINE void reserve(size_type wanted, std::pmr::memory_resource* memory) {
    if (wanted <= capacity_) return;
    CompactBuffer bigger;
    bigger.storage_.heap = detail::GroupMemory<V>::allocate(wanted, memory);
    bigger.capacity_ = wanted;
    if constexpr (nothrow_move || !std::is_copy_constructible_v<V>) {
      std::uninitialized_move_n(data(), size_, bigger.storage_.heap);
    } else {
      std::uninitialized_copy_n(data(), size_, bigger.storage_.heap);
    }
    const size_type count = size_;
    release();
    storage_.heap = bigger.storage_.heap;
    size_ = count;
    capacity_ = std::exchange(bigger.capacity_, inline_capacity);
  }

  [[nodiscard]] bool on_heap() const noexcept { return capacity_ > inline_capacity; }

  [[nodiscard]] size_type checked(size_type index) const noexcept {
    detail::debug_check(index < size_, "an index is out of range for its CompactBuffer");
    return index;
  }

  MAPSIDE_NOINLINE V& grow_and_append(V&& value, std::pmr::memory_resource* memory) {
    reserve(detail::larger(2 * capacity_, 8), memory);
    V* const appended = std::construct_at(data() + size_, std::move(value));
    ++size_;
    return *appended;
  }

  template <class Values>
  void copy_from(const Values& values) {
    reserve(values.size());
    for (const V& value : values) emplace_back(value);
  }

  // This buffer must be empty and inline.
  void take(CompactBuffer& other) noexcept(nothrow_move) {
    if (other.on_heap()) {
      storage_.heap = other.storage_.heap;
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, inline_capacity);
      return;
    }
    for (; size_ < other.size_ && size_ < inline_capacity; ++size_) {
      std::construct_at(storage_.local + size_, std::move(other.storage_.local[size_]));
    }
    other.release();
  }

  void release() noexcept {
    std::destroy_n(data(), size_);
    if (on_heap()) detail::GroupMemory<V>::deallocate(storage_.heap, capacity_);
    size_ = 0;
    capacity_ = inline_capacity;
  }

  union Storage {
    Storage() noexcept : heap(nullptr) {}
    ~Storage() {}  // NOLINT(modernize-use-equals-default): that would be deleted in a union.
    V* heap;
    V local[inline_capacity];
  } storage_;
  size_type size_ = 0;
  size_type capacity_ = inline_capacity;
};

namespace detail {

// How an operation's own groups grow: from its place's memory, which a user's buffer never does.
struct GroupGrowth {
  template <class V>
  void reserve(CompactBuffer<V>& group, std::size_t count) const {
    group.reserve(count, memory);
  }

  template <class V, class Value>
  MAPSIDE_ALWAYS_INLINE void push(CompactBuffer<V>& group, Value&& value) const {
    if (group.size() == group.capacity()) [[unlikely]] {
      group.grow_and_append(V(std::forward<Value>(value)), memory);
    } else {
      std::construct_at(group.end(), std::forward<Value>(value));
      ++group.size_;
    }
  }

  template <class V>
  void append(CompactBuffer<V>& group, CompactBuffer<V>&& later) const {
    if (group.size() + later.size() > group.capacity())
      reserve(group, detail::larger(group.size() + later.size(), 2 * group.size()));
    group.append(std::move(later));
  }

  // Any other group's memory is small or on disk.
  template <class Group, class Value>
  void push(Group& group, Value&& value) const {
    group.push_back(std::forward<Value>(value));
  }

  template <class Group>
  void append(Group& group, std::type_identity_t<Group>&& later) const {
    group.append(std::move(later));
  }

  std::pmr::memory_resource* memory;
};

}  // namespace detail

}  // namespace mapside
