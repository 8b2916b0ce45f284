// Trailing: the one reader of the optional arguments that end a call.
//
// A call lists its slots, and the place comes after them. Each slot in turn takes the next argument
// if that fits, so any may be left out. The parameters are not a pack, because bare braces must
// mean InMemory. So each holds its namesake only if none before it was left out:
//
//   template <Input In, Argument P = InMemory, Argument Where = After<P>>
//   auto call(In&& records, P&& partitioner = {}, Where&& place = {});
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../in_memory.hpp"
#include "../meta/members.hpp"
#include "placement.hpp"

namespace mapside::detail {

// What a parameter after the place holds.
struct Omitted {};

// The default type of the parameter that follows one of this type.
template <class Earlier>
using After =
    std::conditional_t<Place<Earlier> || std::same_as<Earlier, Omitted>, Omitted, InMemory>;

// Its slot checks the rest, with a message that names the fix.
template <class T>
concept Argument = std::destructible<std::decay_t<T>>;

// A slot says which arguments it takes, other than places.
struct PartitionerSlot {
  // What is no partitioner gets check_partitioner's message.
  template <class T>
  static constexpr bool takes = true;
};

struct CountSlot {
  template <class T>
  static constexpr bool takes = std::integral<T> && !std::same_as<T, bool>;
};

struct OrderSlot {
  template <class T>
  static constexpr bool takes = !CountSlot::takes<T>;
};

template <class Slots, class... Given>
class Trailing;

template <class... Slots, class... Given>
class Trailing<TypeList<Slots...>, Given...> {
  static constexpr std::size_t absent = sizeof...(Given);
  static constexpr std::array<bool, absent> is_place{Place<Given>...};

  template <class Slot>
  static constexpr std::array<bool, absent> fits{
      (!Place<Given> && Slot::template takes<std::decay_t<Given>>)...};

  // For void, that of the first argument which no slot takes.
  template <class Wanted>
  static consteval std::size_t position_of() {
    std::size_t next = 0;
    for (const auto& [wanted, takes] : {std::pair(std::same_as<Slots, Wanted>, fits<Slots>)...}) {
      if (wanted) return next != absent && takes[next] ? next : absent;
      if (next != absent && takes[next]) ++next;
    }
    return next;
  }

  static constexpr std::size_t last = position_of<void>();

 public:
  static constexpr bool in_order =
      last != absent && is_place[last] && last + 1 + (std::same_as<Given, Omitted> + ...) == absent;

  template <class Slot>
  static constexpr bool has = in_order && position_of<Slot>() != absent;

  explicit Trailing(Given&&... given) noexcept : given_(std::forward<Given>(given)...) {}

  // The argument as it was passed, or else `otherwise` by value.
  template <class Slot, class Otherwise = Omitted>
  decltype(auto) get([[maybe_unused]] Otherwise otherwise = {}) {
    if constexpr (has<Slot>) {
      return std::get<position_of<Slot>()>(std::move(given_));
    } else {
      return otherwise;
    }
  }

  [[nodiscard]] decltype(auto) place() const {
    if constexpr (in_order) {
      return std::as_const(std::get<last>(given_));
    } else {
      return InMemory();  // Only so that the static_assert is the one error.
    }
  }

  // For keys of type K from these inputs.
  template <class K, class... Inputs>
  auto partitioner([[maybe_unused]] const Inputs&... inputs) {
    if constexpr (has<PartitionerSlot>) {
      return get<PartitionerSlot>();
    } else {
      return detail::default_partitioner<K>(place(), inputs...);
    }
  }

 private:
  std::tuple<Given&&...> given_;
};

template <class... Slots, class... Given>
auto trailing(Given&&... given) noexcept {
  using Read = Trailing<TypeList<Slots...>, Given...>;
  static_assert(Read::in_order,
                "the optional arguments that a call takes come in this order, each at most once: a "
                "make_row, a NullKeys, an order, a partitioner or a count, and a place");
  return Read(std::forward<Given>(given)...);
}

// Those of most calls.
template <class P, class Where>
auto partitioner_and_place(P&& partitioner, Where&& place) noexcept {
  return detail::trailing<PartitionerSlot>(std::forward<P>(partitioner),
                                           std::forward<Where>(place));
}

}  // namespace mapside::detail
