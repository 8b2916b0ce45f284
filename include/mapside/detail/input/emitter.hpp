// Records that the user hands over one by one, and Emitter, which emit_from's function calls.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include "../../key_traits.hpp"
#include "../base/attributes.hpp"
#include "../keep/braces.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

// Whether emit, push or add may take a Q and a W, where the user named K and V. An integer that
// might not fit is checked as it comes, since even a literal has a type.
template <class Q, class W, class K, class V, class Stored = Owned<K>>
inline constexpr bool can_hand_over =
    converts_whole<Unbraced<Q>, std::conditional_t<Related<Unbraced<Q>, Stored>, Stored, K>,
                   Loss::range> &&
    converts_whole<Unbraced<W>, V, Loss::range>;

template <class V, class Stored, class Sink, class Q, class W>
MAPSIDE_ALWAYS_INLINE inline void hand_over(Sink& sink, Q&& key, W&& value) {
  sink.add(detail::lookup_form<Stored>(detail::unbraced(std::forward<Q>(key))),
           detail::converted<V>(detail::unbraced(std::forward<W>(value))));
}

// It does not depend on the sink, so that it fails only once.
template <class... Arguments>
void refuse_emitted() {
  static_assert(always_false<Arguments...>,
                "emit takes one key and one value: put several parts in a std::tuple");
}

struct NoSink {
  void add(auto&& /*key*/, auto&& /*value*/) noexcept {}
};

// The way from an Emitter and its copies to a sink. It closes for good when a record is refused,
// since the user's function may catch that exception along with its own.
template <class Sink>
class Outlet {
 public:
  explicit Outlet(Sink& sink) noexcept : sink_(detail::address_of(sink)) {}

  template <class V, class Stored, class Q, class W>
  MAPSIDE_ALWAYS_INLINE void add(Q&& key, W&& value) {
    throw_if_closed();
    try {
      detail::hand_over<V, Stored>(*sink_, std::forward<Q>(key), std::forward<W>(value));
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

template <class K, class V, class Stored, class Sink>
class Emitter {
 public:
  explicit Emitter(Outlet<Sink>& outlet) noexcept : outlet_(&outlet) {}

  template <class Q = Braced<K>, class W = Braced<V>>
  MAPSIDE_ALWAYS_INLINE void operator()(Q&& key, W&& value) const {
    if constexpr (can_hand_over<Q, W, K, V, Stored>)
      outlet_->template add<V, Stored>(std::forward<Q>(key), std::forward<W>(value));
  }

  template <class... Arguments>
    requires(sizeof...(Arguments) != 2)
  void operator()(Arguments&&... /*arguments*/) const {
    detail::refuse_emitted<Arguments...>();
  }

 private:
  Outlet<Sink>* outlet_;
};

}  // namespace mapside::detail
