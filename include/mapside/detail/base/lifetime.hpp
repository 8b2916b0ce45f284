// Objects that stay in one place, and actions at the end of a scope.
#pragma once

#include <utility>

namespace mapside::detail {

// Base of objects that others point to, or that only ever live in one place.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

template <class F>
class OnExit : Pinned {
 public:
  explicit OnExit(F action) : action_(std::move(action)) {}
  ~OnExit() { action_(); }

 private:
  F action_;
};

}  // namespace mapside::detail
