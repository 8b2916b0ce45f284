// Containers, and what they may hold besides their elements.
#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../../key_traits.hpp"
#include "../meta/traits.hpp"
#include "../meta/type_name.hpp"
#include "plain_types.hpp"

namespace mapside::detail {

template <class T>
concept Container = !std::ranges::view<T> && std::ranges::forward_range<const T> &&
                    std::is_default_constructible_v<T> &&
                    (requires { typename T::allocator_type; } || is_instance<T, CompactBuffer>) &&
                    requires(const T& container) { container.size(); };

template <class T>
concept BitwiseContainer = Container<T> && std::ranges::contiguous_range<T> &&
                           detail::is_bitwise<typename T::value_type>();

// The class that a pointer to a member names is the base that declares the member.
template <class Member, class Base>
Base* declaring_class(Member Base::* member);

// Its size shows where the data of a T ends, even if that is within the padding of a base.
template <class T, std::size_t Bytes>
struct Followed : T {
  char after[Bytes];
};

template <class T, class Base>
consteval bool adds_state_to() {
  if constexpr (std::same_as<T, Base>) {
    return false;
  } else if constexpr (!std::is_aggregate_v<T> && !detail::outer_namespace<T>().empty() &&
                       detail::outer_namespace<T>() == detail::outer_namespace<Base>()) {
    return false;  // A library builds one container from layers, such as inline storage.
  } else if constexpr (std::is_polymorphic_v<T> && !std::is_polymorphic_v<Base>) {
    return sizeof(T) > sizeof(Base) + sizeof(void*);
  } else if constexpr (sizeof(T) != sizeof(Base) || std::is_final_v<T>) {
    return sizeof(T) != sizeof(Base);
  } else {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return ((sizeof(Followed<T, I + 1>) != sizeof(Followed<Base, I + 1>)) || ...);
    }(std::make_index_sequence<alignof(Base)>{});
  }
}

template <class T, class Pointer>
concept AddsStateTo = detail::adds_state_to<T, std::remove_pointer_t<Pointer>>();

// Derived from a container, with members of its own. It may hide some of the functions.
template <class T>
concept ExtendsContainer = AddsStateTo<T, decltype(detail::declaring_class(&T::size))> ||
                           AddsStateTo<T, decltype(detail::declaring_class(&T::empty))> ||
                           AddsStateTo<T, decltype(detail::declaring_class(&T::max_size))>;

// As in std::pmr, an allocator that chooses another for a copy is no part of the value.
template <class T>
concept KeepsAllocatorState = !std::is_empty_v<typename T::allocator_type> && !requires {
  requires T::allocator_type::is_always_equal::value;
} && !requires(const typename T::allocator_type& allocator) {
  allocator.select_on_container_copy_construction();
};

// A container's comparator, or its hash and equality, as arguments for its constructor. Empty if
// they have no state.
template <class T>
auto policies_of([[maybe_unused]] const T& container) {
  if constexpr (requires { requires !std::is_empty_v<decltype(container.key_comp())>; }) {
    return std::tuple(container.key_comp());
  } else if constexpr (requires {
                         requires !std::is_empty_v<decltype(container.hash_function())> ||
                                      !std::is_empty_v<decltype(container.key_eq())>;
                       }) {
    return std::tuple(container.hash_function(), container.key_eq());
  } else {
    return std::tuple();
  }
}

template <class T>
using PoliciesOf = decltype(detail::policies_of(std::declval<const T&>()));

// KeyHash's seed travels in transit. It is a secret and changes no content, so it is not saved.
template <class Policy>
concept SavedPolicy = !std::is_empty_v<Policy> && !is_instance<Policy, KeyHash>;

// Private members could be pointers, which a policy often holds.
template <class Policy>
concept CarriedPolicy = !SavedPolicy<Policy> || HasSerializer<Policy> ||
                        (Struct<Policy> && !detail::points_elsewhere<Policy>());

template <class T>
consteval bool carries_policies() {
  return []<class... Policies>(TypeList<Policies...> /*policies*/) {
    return (CarriedPolicy<Policies> && ...) &&
           (sizeof...(Policies) != 1 || std::is_constructible_v<T, Policies...>) &&
           (sizeof...(Policies) != 2 || std::is_constructible_v<T, std::size_t, Policies...> ||
            !(SavedPolicy<Policies> || ...));
  }(typename TypeArguments<PoliciesOf<T>>::type{});
}

}  // namespace mapside::detail
