// Array: a move-only sequence that grows only when asked to.
//
// Large arrays get huge pages. It also compiles far faster than the
// dozen instances of std::vector that it replaces in every user's source file.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "../base/attributes.hpp"
#include "pages.hpp"

namespace mapside::detail {

template <class T>
class Array {
 public:
  Array() = default;

  // `memory` is null for the system's.
  explicit Array(std::size_t capacity, std::pmr::memory_resource* memory = nullptr)
      : allocator_(memory),
        data_(capacity == 0 ? nullptr : allocator_.allocate(capacity)),
        capacity_(capacity) {}

  MAPSIDE_NOINLINE static Array zeroed(std::size_t size,
                                       std::pmr::memory_resource* memory = nullptr) {
    Array result(size, memory);
    for (std::size_t i = 0; i < size; ++i) ::new (static_cast<void*>(result.data_ + i)) T();
    result.size_ = size;
    return result;
  }

  Array(Array&& other) noexcept
      : allocator_(other.allocator_),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}

  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }

  void swap(Array& other) noexcept {
    std::swap(allocator_.memory, other.allocator_.memory);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  ~Array() {
    clear();
    if (data_ != nullptr) allocator_.deallocate(data_, capacity_);
  }

  // There must be room.
  template <class... Args>
  MAPSIDE_ALWAYS_INLINE T& emplace_back(Args&&... args) {
    T* const element = ::new (static_cast<void*>(data_ + size_)) T(std::forward<Args>(args)...);
    ++size_;
    return *element;
  }

  // Moves the elements if it has to make room.
  MAPSIDE_NOINLINE void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    Array bigger(capacity, allocator_.memory);
    for (T& earlier : *this) bigger.emplace_back(std::move(earlier));
    swap(bigger);
  }

  T& push_back(T element) {
    if (size_ == capacity_) reserve(2 * size_ + 2);
    return emplace_back(std::move(element));
  }

  // For elements that come into being when their bytes are copied in. There must be room.
  void* append_raw(std::size_t count) noexcept {
    return data_ + std::exchange(size_, size_ + count);
  }

  void pop_back() noexcept { data_[--size_].~T(); }

  void clear() noexcept {
    for (T& element : *this) element.~T();
    size_ = 0;
  }

  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  T& operator[](std::size_t index) const noexcept { return data_[index]; }

 private:
  PageAllocator<T> allocator_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace mapside::detail
