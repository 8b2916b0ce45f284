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
// which includes a fraction for an integer: check_emitted_key refuses that.
template <class Q, class K>
concept EmittedAsIs = !std::is_arithmetic_v<K> || !std::is_arithmetic_v<std::remove_cvref_t<Q>> ||
                      (std::is_floating_point_v<std::remove_cvref_t<Q>> && std::is_integral_v<K>);

// These checks do not depend on the sink, so that each fails only once.
template <class Q, class K, class Stored>
consteval bool check_emitted_key() {
  constexpr bool converts = LookupFor<Q, Stored> || std::is_convertible_v<Q, K>;
  static_assert(converts,
                "this key does not convert to the key type K that was named with the input");
  constexpr bool truncates =
      std::is_floating_point_v<std::remove_cvref_t<Q>> && std::is_integral_v<K>;
  static_assert(!truncates,
                "a floating-point key would be truncated: round it, or name a floating-point K");
  return converts && !truncates;
}

template <class... Args>
void refuse_emitted() {
  static_assert(
      always_false<Args...>,
      "emit and push take a key, and a value that converts to the V that was named with the input");
}

struct NoSink {
  void add(auto&& /*key*/, auto&& /*value*/) noexcept {}
};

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
    add<detail::check_emitted_key<Q, K, Stored>()>(std::forward<Q>(key), value);
  }

  template <EmittedAsIs<K> Q = K>
  MAPSIDE_ALWAYS_INLINE void operator()(Q&& key, V&& value) const {
    add<detail::check_emitted_key<Q, K, Stored>()>(std::forward<Q>(key), std::move(value));
  }

  MAPSIDE_ALWAYS_INLINE void operator()(const K& key, const V& value) const
    requires std::is_arithmetic_v<K>
  {
    add<true>(key, value);
  }

  MAPSIDE_ALWAYS_INLINE void operator()(const K& key, V&& value) const
    requires std::is_arithmetic_v<K>
  {
    add<true>(key, std::move(value));
  }

  template <class Q, class... Values>
    requires(sizeof...(Values) != 1 || !(std::is_convertible_v<Values, const V&> && ...))
  void operator()(Q&& /*key*/, Values&&... /*values*/) const {
    detail::refuse_emitted<V, Values...>();
  }

 private:
  template <bool Suits, class Q, class Value>
  MAPSIDE_ALWAYS_INLINE void add([[maybe_unused]] Q&& key, [[maybe_unused]] Value&& value) const {
    if constexpr (Suits)
      sink_->add(detail::lookup_form<Stored>(std::forward<Q>(key)), std::forward<Value>(value));
  }

  Sink* sink_;
};

}  // namespace mapside::detail
