// The aggregates whose answer is made of the values themselves: one, the best few, or all.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "../base/merge_sort.hpp"
#include "../keys/key_forms.hpp"
#include "../keys/key_order.hpp"
#include "../meta/shapes.hpp"
#include "fold.hpp"

namespace mapside::detail {

template <class T>
inline constexpr Fault order_fault =
    detail::leaves_of<Owned<T>>().unordered ? Fault::not_ordered : Fault::none;

// min, max, first and last. The state is one of the values.
template <Kind Made>
struct SelectFold : BasicFold<Made> {
  static constexpr bool compares = Made == Kind::min || Made == Kind::max;

  template <class Item>
  static consteval Fault fault() {
    return compares ? order_fault<Item> : Fault::none;
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static Owned<Item> create(Item&& item) {
    return detail::own<Owned<Item>>(std::forward<Item>(item));
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(State& state, Item&& item) {
    if constexpr (std::is_arithmetic_v<State>) {
      // Always storing needs no branch, which a key's first few values would mispredict.
      const State kept = state;
      const State offered = item;
      state = SelectFold::replaces(kept, offered) ? offered : kept;
    } else if constexpr (compares && Optional<State> && !CustomNull<State> &&
                         !OverloadsLess<State>) {
      if (!item) return;
      if (state) [[likely]] {
        SelectFold::add(*state, *std::forward<Item>(item));
      } else {
        state = SelectFold::create(std::forward<Item>(item));
      }
    } else if (SelectFold::replaces(state, item)) {
      // An assignment that throws would leave parts of two values, unless it is a string's.
      using Plain = std::remove_cvref_t<Item>;
      if constexpr (std::same_as<Plain, State>
                        ? std::is_nothrow_assignable_v<State&, Item> || is_string<State>
                        : is_instance<Plain, std::basic_string_view> && is_string<State>) {
        state = std::forward<Item>(item);
      } else {
        state = detail::own<State>(std::forward<Item>(item));
      }
    }
  }

  template <class State>
  static void merge(State& state, std::type_identity_t<State>&& later) {
    SelectFold::add(state, std::move(later));
  }

  template <class State>
  static State finish(State state) {
    return state;
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE static bool replaces([[maybe_unused]] const State& kept,
                                             [[maybe_unused]] const Item& offered) {
    if constexpr (!compares) {
      return Made == Kind::last;
    } else {
      if (detail::is_null_value(offered)) return false;
      if (detail::is_null_value(kept)) return true;
      if constexpr (Made == Kind::min) {
        return detail::natural_less(offered, kept);
      } else {
        return detail::natural_less(kept, offered);
      }
    }
  }
};

// The state of an item that is a tuple of a rank and a payload.
template <class Item>
using Ranked = std::pair<Owned<std::tuple_element_t<0, std::remove_cvref_t<Item>>>,
                         Owned<std::tuple_element_t<1, std::remove_cvref_t<Item>>>>;

// min_by and max_by.
template <Kind Made>
struct SelectByFold : BasicFold<Made> {
  template <class Item>
  static consteval Fault fault() {
    return order_fault<std::tuple_element_t<0, Item>>;
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static Ranked<Item> create(Item&& item) {
    return detail::own<Ranked<Item>>(std::forward<Item>(item));
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(State& state, Item&& item) {
    using Order = SelectFold<Made == Kind::min_by ? Kind::min : Kind::max>;
    // One comparison settles it unless there is a NaN.
    if constexpr (std::is_floating_point_v<decltype(state.first)> &&
                  !Customised<decltype(state.first)>) {
      if (Made == Kind::min_by ? std::get<0>(item) >= state.first
                               : std::get<0>(item) <= state.first) [[likely]]
        return;
    }
    if (Order::replaces(state.first, std::get<0>(item))) {
      // NOLINTBEGIN(bugprone-use-after-move): each element is forwarded once.
      auto rank = detail::own<decltype(state.first)>(std::get<0>(std::forward<Item>(item)));
      SelectFold<Kind::last>::add(state.second, std::get<1>(std::forward<Item>(item)));
      state.first = std::move(rank);
      // NOLINTEND(bugprone-use-after-move)
    }
  }

  template <class State>
  static void merge(State& state, std::type_identity_t<State>&& later) {
    SelectByFold::add(state, std::move(later));
  }

  template <class Rank, class Payload>
  static Payload finish(std::pair<Rank, Payload> state) {
    return std::move(state.second);
  }
};

template <class T>
std::vector<T> to_vector(CompactBuffer<T>& values) {
  return std::vector<T>(std::make_move_iterator(values.begin()),
                        std::make_move_iterator(values.end()));
}

// The parameters are k and the kind of order: 0 for less, 1 for greater, 2 for any other.
//
// Invariant: once there are k candidates, the first k are sorted, best first. A short list is
// always sorted and never longer than k. A long one gathers up to k more before it sorts again,
// which costs O(log k) a value.
template <class Less>
class TopFold : public BasicFold<Kind::top_k, std::uint64_t, std::uint8_t> {
  static constexpr std::size_t short_list = 16;

 public:
  static constexpr bool answers_empty = true;

  TopFold(std::size_t k, Less less) : less_(std::move(less)) {
    constexpr bool ascending =
        is_instance<Less, std::less> || std::same_as<Less, std::ranges::less>;
    constexpr bool descending =
        is_instance<Less, std::greater> || std::same_as<Less, std::ranges::greater>;
    parameters = {k, std::uint8_t{ascending ? 0 : descending ? 1 : 2}};
  }

  template <class Item>
  static consteval Fault fault() {
    using T = Owned<Item>;
    if constexpr (std::same_as<Less, std::less<>> || std::same_as<Less, std::greater<>>) {
      return order_fault<T>;
    } else if constexpr (std::is_invocable_r_v<bool, const Less&, const T&, const T&>) {
      return Fault::none;
    } else if constexpr (Optional<T>) {
      return fault<typename T::value_type>();
    } else {
      return Fault::order;
    }
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE CompactBuffer<Owned<Item>> create(Item&& item) const {
    CompactBuffer<Owned<Item>> best;
    add(best, std::forward<Item>(item));
    return best;
  }

  template <class T, class Item>
  MAPSIDE_ALWAYS_INLINE void add(CompactBuffer<T>& best, Item&& item) const {
    if constexpr (!std::same_as<std::remove_cvref_t<Item>, T>) {
      offer(best, detail::own<T>(std::forward<Item>(item)));
    } else {
      offer(best, std::forward<Item>(item));
    }
  }

  template <class T>
  void merge(CompactBuffer<T>& best, CompactBuffer<T>&& later) const {
    for (T& value : later) offer(best, std::move(value));
  }

  template <class T>
  [[nodiscard]] std::vector<T> finish(CompactBuffer<T> best) const {
    if (k() > short_list) trim(best);
    return detail::to_vector(best);
  }

  template <class T>
  [[nodiscard]] auto seal(CompactBuffer<T> best) const {
    if (k() > short_list) trim(best);
    return BasicFold::seal(std::move(best));
  }

  template <class T>
  [[nodiscard]] CompactBuffer<T> open(
      Sealed<Kind::top_k, CompactBuffer<T>, std::uint64_t, std::uint8_t> sealed) const {
    CompactBuffer<T> best = BasicFold::open(std::move(sealed));
    detail::check_state(best.size() <= k(), "top_k");
    for (std::size_t i = 1; i < best.size(); ++i) {
      if (beats(best[i], best[i - 1])) detail::refuse_parameters<Kind::top_k>();
    }
    return best;
  }

 private:
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::size_t k() const noexcept {
    return static_cast<std::size_t>(std::get<0>(parameters));
  }

  template <class T>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool beats(const T& a, const T& b) const {
    return detail::key_before(less_, b, a);
  }

  template <class T, class Value>
  MAPSIDE_ALWAYS_INLINE void offer(CompactBuffer<T>& best, Value&& value) const {
    if (best.size() < k() || (k() != 0 && beats<T>(value, best[k() - 1])))
      admit<T>(best, detail::own<T>(std::forward<Value>(value)));
  }

  template <class T>
  void admit(CompactBuffer<T>& best, T value) const {
    if (k() > short_list) {
      const std::size_t size = best.size() + 1;
      if (size == k() || size / 2 >= k()) return trim(best, detail::address_of(value));
      return best.push_back(std::move(value));
    }
    std::size_t place = detail::smaller(best.size(), k() - 1);
    while (place != 0 && beats(value, best[place - 1])) --place;
    if (best.size() < k()) {
      best.push_back(std::move(value));
    } else {
      best.back() = std::move(value);
    }
    for (T* at = best.end() - 1; at != best.data() + place; --at) std::iter_swap(at, at - 1);
  }

  // Sorts pointers, so that nothing has moved if the order or the allocator throws.
  template <class T>
  MAPSIDE_NOINLINE void trim(CompactBuffer<T>& best, T* newest = nullptr) const {
    std::vector<T*> sorted;
    sorted.reserve(best.size() + 1);
    for (T& value : best) sorted.push_back(detail::address_of(value));
    if (newest != nullptr) sorted.push_back(newest);
    detail::merge_sort(sorted, [&](const T* a, const T* b) { return beats(*a, *b); });
    CompactBuffer<T> kept;
    kept.reserve(sorted.size());
    for (std::size_t i = 0; i < sorted.size() && i < k(); ++i)
      kept.push_back(std::move_if_noexcept(*sorted[i]));
    best = std::move(kept);
  }

  MAPSIDE_NO_UNIQUE_ADDRESS Less less_;
};

// collect, and the gathering half of sorted_by.
template <Kind Made>
struct ListFold : BasicFold<Made> {
  static constexpr bool answers_empty = true;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static auto create(Item&& item) {
    std::vector<Owned<Item>> values;
    ListFold::add(values, std::forward<Item>(item));
    return values;
  }

  template <class T, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(std::vector<T>& values, Item&& item) {
    values.push_back(detail::own<T>(std::forward<Item>(item)));
  }

  template <class T>
  static void merge(std::vector<T>& values, std::vector<T>&& later) {
    if constexpr (std::is_move_assignable_v<T>) {
      values.insert(values.end(), std::make_move_iterator(later.begin()),
                    std::make_move_iterator(later.end()));
    } else {
      for (T& value : later) values.push_back(std::move(value));
    }
  }

  template <class T>
  static std::vector<T> finish(std::vector<T> values) {
    return values;
  }
};

// An item is a tuple of a rank and a payload.
struct SortedFold : ListFold<Kind::sorted_by> {
  template <class Item>
  static consteval Fault fault() {
    return order_fault<std::tuple_element_t<0, Item>>;
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static std::vector<Ranked<Item>> create(Item&& item) {
    std::vector<Ranked<Item>> values;
    ListFold::add(values, std::forward<Item>(item));
    return values;
  }

  template <class Rank, class Payload>
  static std::vector<Payload> finish(std::vector<std::pair<Rank, Payload>> values) {
    const auto before = [](const auto& a, const auto& b) {
      return detail::key_before(std::less<>{}, a.first, b.first);
    };
    if (!std::is_sorted(values.begin(), values.end(), before)) detail::merge_sort(values, before);
    std::vector<Payload> payloads;
    payloads.reserve(values.size());
    for (auto& value : values) payloads.push_back(std::move(value.second));
    return payloads;
  }
};

}  // namespace mapside::detail
