// The structs of Arrow's C interfaces, and their ownership.
#pragma once

#if !defined(ARROW_C_DATA_INTERFACE) || !defined(ARROW_C_STREAM_INTERFACE)
#include <arrow/c/abi.h>
#endif

#include <stdexcept>
#include <string>
#include <string_view>

#include "../base/attributes.hpp"

namespace mapside::detail::arrow {

// Owns an ArrowSchema, ArrowArray or ArrowArrayStream. A struct is live while its `release` is set,
// and moves by being copied and then marked as released.
template <class Struct>
class Held {
 public:
  Held() = default;
  explicit Held(Struct& source) noexcept : value_(source) { source.release = nullptr; }
  Held(Held&& other) noexcept : Held(other.value_) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  Held& operator=(Held&&) = delete;
  ~Held() { release(); }

  void release() noexcept {
    if (value_.release != nullptr) value_.release(&value_);
    value_.release = nullptr;
  }

  explicit operator bool() const noexcept { return value_.release != nullptr; }
  Struct* get() noexcept { return &value_; }
  const Struct& operator*() const noexcept { return value_; }
  const Struct* operator->() const noexcept { return &value_; }

 private:
  Struct value_{};
};

[[noreturn]] MAPSIDE_COLD inline void refuse_column(std::string_view name,
                                                    std::string_view problem) {
  throw std::invalid_argument(
      std::string("mapside: the Arrow column \"").append(name).append("\" ").append(problem));
}

}  // namespace mapside::detail::arrow
