// Emitter: what emit_from's function calls.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../base/traits.hpp"

namespace mapside::detail {

// emit and push take a number for a numeric K through a parameter of type K. It is then converted
// in the caller's line, where the compiler's warnings apply. They take any other key as it is,
// which includes a fraction for an integer: emitted_key refuses that.
template <class Q, class K>
concept EmittedAsIs = !std::is_arithmetic_v<K> || !std::is_arithmetic_v<std::remove_cvref_t<Q>> ||
                      (std::is_floating_point_v<std::remove_cvref_t<Q>> && std::is_integral_v<K>);

// The lookup form of a key given to emit or push. K is as the user wrote it.
template <class K, class Stored, class Q>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) emitted_key(Q&& key) {
  static_assert(LookupFor<Q, Stored> || std::is_convertible_v<Q, K>,
                "this key does not convert to the key type K that was named with the input");
  static_assert(!std::is_floating_point_v<std::remove_cvref_t<Q>> || !std::is_integral_v<Stored>,
                "a floating-point key would be truncated: round it, or name a floating-point K");
  return detail::lookup_form<Stored>(std::forward<Q>(key));
}

// The way from an Emitter and its copies to a sink. It closes for good when the sink throws,
// since the user's function may catch that exception along with its own.
template <class Sink>
class Outlet {
 public:
  explicit Outlet(Sink& sink) noexcept : sink_(detail::address_of(sink)) {}

  template <class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, Value&& value) {
    throw_if_closed();
    try {
      sink_->add(std::forward<Q>(key), std::forward<Value>(value));
    } catch (...) {
      sink_ = nullptr;
      failure_ = std::current_exception();
      throw;
    }
  }

  MAPSIDE_ALWAYS_INLINE void throw_if_closed() const {
    if (sink_ == nullptr) [[unlikely]]
      std::rethrow_exception(failure_);
  }

 private:
  Sink* sink_;
  std::exception_ptr failure_;
};

// K and V are as the user wrote them.
template <class K, class V, class Stored, class Sink>
class Emitter {
 public:
  explicit Emitter(Sink& sink) noexcept : sink_(detail::address_of(sink)) {}

  template <EmittedAsIs<K> Q = K>
  MAPSIDE_ALWAYS_INLINE void operator()(Q&& key, const V& value) const {
    sink_->add(detail::emitted_key<K, Stored>(std::forward<Q>(key)), value);
  }

  template <EmittedAsIs<K> Q = K>
  MAPSIDE_ALWAYS_INLINE void operator()(Q&& key, V&& value) const {
    sink_->add(detail::emitted_key<K, Stored>(std::forward<Q>(key)), std::move(value));
  }

  MAPSIDE_ALWAYS_INLINE void operator()(const K& key, const V& value) const
    requires std::is_arithmetic_v<K>
  {
    sink_->add(detail::emitted_key<K, Stored>(key), value);
  }

  MAPSIDE_ALWAYS_INLINE void operator()(const K& key, V&& value) const
    requires std::is_arithmetic_v<K>
  {
    sink_->add(detail::emitted_key<K, Stored>(key), std::move(value));
  }

 private:
  Sink* sink_;
};

}  // namespace mapside::detail
