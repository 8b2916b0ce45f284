// Boxed: a value on the heap that may be absent, for the large part that few states ever need.
#pragma once

#include <memory>
#include <type_traits>

namespace mapside::detail {

template <class T>
class Boxed {
 public:
  Boxed() = default;
  Boxed(const Boxed& other)
    requires std::is_copy_constructible_v<T>
      : value_(other.value_ ? std::make_unique<T>(*other.value_) : nullptr) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_.swap(other.value_);
    return *this;
  }
  ~Boxed() = default;

  explicit operator bool() const noexcept { return value_ != nullptr; }
  T& operator*() const noexcept { return *value_; }
  T* operator->() const noexcept { return value_.get(); }

  T& get_or_create() {
    if (!value_) value_ = std::make_unique<T>();
    return *value_;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace mapside::detail
