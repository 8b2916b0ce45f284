// FunctionRef: a callable that is referred to and not owned.
#pragma once

#include <concepts>
#include <utility>

#include "traits.hpp"

namespace mapside::detail {

// With it, thread and I/O code is compiled once rather than per job.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires(!std::same_as<F, FunctionRef>)
  FunctionRef(const F& function) noexcept
      : object_(detail::address_of(function)),
        call_([](const void* object, Args... args) -> Result {
          return (*static_cast<const F*>(object))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Args...);
};

}  // namespace mapside::detail
