// FunctionRef: a callable that is referred to and not owned.
#pragma once

#include <concepts>
#include <utility>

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
      : object_(__builtin_addressof(function)), call_(call<F>) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }

 private:
  template <class F>
  static Result call(const void* object, Args... args) {
    return (*static_cast<const F*>(object))(std::forward<Args>(args)...);
  }

  const void* object_;
  Result (*call_)(const void*, Args...);
};

}  // namespace mapside::detail
