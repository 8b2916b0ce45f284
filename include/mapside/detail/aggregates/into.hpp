// Finds the member of agg::into's struct that cannot take its answer, for the compiler to name.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "../keep/losses.hpp"
#include "../meta/members.hpp"
#include "fold.hpp"

namespace mapside::detail {

// Room for a T, so that its members have addresses, which compilers print by name.
template <class T>
union Unmade {
  constexpr Unmade() noexcept : nothing() {}
  constexpr ~Unmade() {}

  char nothing;
  T into;
};

template <class T>
inline constexpr Unmade<T> unmade;

template <class T, std::size_t I>
constexpr auto member_address() {
  return detail::with_members(unmade<T>.into, [](const auto&... members) {
    return std::get<I>(std::tuple(__builtin_addressof(members)...));
  });
}

template <auto Value>
struct Constant {};

// A bit-field has no address.
template <class T, std::size_t I>
consteval auto member_name() {
  if constexpr (requires { typename Constant<detail::member_address<T, I>()>; }) {
    return detail::member_address<T, I>();
  } else {
    return nullptr;
  }
}

template <class T>
struct Holding {
  T member;
};

template <class Answer, class Member>
concept Initialises = requires { Holding<Member>{std::declval<Answer>()}; } &&
                      (Whole<Answer, Member> || !Related<Answer, Member>);

// A failure's report shows these arguments. Position counts from 1.
template <auto Name, std::size_t Position, class Member, class Answer>
consteval Fault refuse_member() {
  static_assert(always_false<Answer>,
                "agg::into<T> cannot put this Answer in this Member of T without narrowing it or "
                "viewing it: give T "
                "a member of each answer's type, in order");
  return Fault::reported;
}

// Unbounded if every answer that has a member fits it.
template <class Members, class Answers, std::size_t I = 0>
consteval std::size_t first_misfit() {
  if constexpr (I == std::tuple_size_v<Members> || I == std::tuple_size_v<Answers>) {
    return unbounded;
  } else if constexpr (Initialises<std::tuple_element_t<I, Answers>,
                                   std::tuple_element_t<I, Members>>) {
    return detail::first_misfit<Members, Answers, I + 1>();
  } else {
    return I;
  }
}

template <class... Ts>
std::tuple<Ts...> as_tuple(TypeList<Ts...> types);

template <class T, class... Answers>
consteval Fault into_fault() {
  if constexpr (Product<T>) {
    return converts_whole<std::tuple<Answers...>, T> ? Fault::none : Fault::reported;
  } else if constexpr (requires {
                         T{std::declval<Answers>()...};
                         requires !detail::construction_loses<T, Loss::none, Answers...>();
                       }) {
    return Fault::none;
  } else if constexpr (!TieableStruct<T>) {
    return Fault::members;
  } else {
    using Members = decltype(detail::as_tuple(MemberTypes<T>{}));
    constexpr std::size_t at = detail::first_misfit<Members, std::tuple<Answers...>>();
    if constexpr (at == unbounded) {
      return Fault::members;
    } else {
      using Member = std::tuple_element_t<at, Members>;
      using Answer = std::tuple_element_t<at, std::tuple<Answers...>>;
      return detail::refuse_member<detail::member_name<T, at>(), at + 1, Member, Answer>();
    }
  }
}

}  // namespace mapside::detail
