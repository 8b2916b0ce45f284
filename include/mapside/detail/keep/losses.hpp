// What converting one type to another would lose, part by part, and the error for it.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/time_types.hpp"
#include "../meta/traits.hpp"
#include "owned.hpp"
#include "views.hpp"

namespace mapside::detail {

// From least to worst. A caller bears those up to some level, if it deals with them.
enum class Loss {
  none,
  borrows,   // The result is a view of the original.
  range,     // Some integers do not fit. Each can be checked as it comes.
  fraction,  // Most floating-point numbers do not fit, or null does not. They can be checked too.
  unseen,    // A user's constructor or conversion narrows, or a class is sliced.
  arity,
  unrelated,
};

// The worst loss, and the two parts between which it occurs.
template <Loss Level, class From = void, class To = void>
struct Misfit {
  static constexpr Loss loss = Level;
  using Given = From;
  using Wanted = To;

  template <class Later>
  consteval auto operator|(Later /*later*/) const {
    return std::conditional_t<(Later::loss > Level), Later, Misfit>{};
  }
};

template <class T>
concept Numeric = std::is_arithmetic_v<T> || WideInteger<T>;

template <Numeric From, Numeric To>
consteval Loss number_loss() {
  using Given = std::numeric_limits<From>;
  using Wanted = std::numeric_limits<To>;
  // A char is a byte, whose sign the platform chooses.
  if (ByteOrCharacter<From> && ByteOrCharacter<To> && sizeof(From) == sizeof(To) &&
      (std::same_as<From, char> || std::same_as<To, char>))
    return Loss::none;
  const bool fits = Given::digits <= Wanted::digits && (Wanted::is_signed || !Given::is_signed);
  if (Given::is_integer) return fits ? Loss::none : Loss::range;
  return fits && !Wanted::is_integer ? Loss::none : Loss::fraction;
}

template <class T>
concept FixedSize = Product<T> || is_array<T>;

// The explicit constructors of the standard's classes take a size, a count of ticks or the like.
template <class T, class Given>
concept ExplicitlyMade = std::is_class_v<T> && !Familiar<T> && !std::is_aggregate_v<T> &&
                         std::is_constructible_v<T, Given>;

// Of two types that the library does not take apart.
template <class Given, class To, bool Named, class From = std::remove_cvref_t<Given>>
consteval Loss leaf_loss() {
  if constexpr (Numeric<From> && Numeric<To>) {
    return detail::number_loss<From, To>();
  } else if constexpr (std::is_enum_v<From> && std::is_floating_point_v<To> &&
                       std::is_convertible_v<From, To>) {
    return detail::number_loss<std::underlying_type_t<From>, To>();
  } else if constexpr (std::same_as<Owned<From>, To> || requires {
                         requires is_string<To> &&
                                      std::is_convertible_v<
                                          Given, std::basic_string_view<typename To::value_type>>;
                       }) {
    return Loss::none;
  } else if constexpr (!std::is_convertible_v<Given, To> && !(Named && ExplicitlyMade<To, Given>)) {
    return Loss::unrelated;
  } else if constexpr (Ticks<From> && Ticks<To>) {
    return detail::number_loss<typename From::rep, typename To::rep>();
  } else if constexpr (std::is_base_of_v<To, From>) {
    return sizeof(To) == sizeof(From) ? Loss::none : Loss::unseen;
  } else if constexpr (Numeric<To> || (Numeric<From> && (std::is_floating_point_v<From> ||
                                                         sizeof(From) > sizeof(int)))) {
    // Braces see through one conversion. An int is left out, since it is the type of a literal.
    return requires { To{std::declval<Given>()}; } ? Loss::none : Loss::unseen;
  } else {
    return leads_into<To, TypeList<From>> ? Loss::borrows : Loss::none;
  }
}

// With Named, the user has asked for this very conversion, so it may be an explicit one.
template <class Given, class Wanted, bool Named>
consteval auto misfit() {
  using From = std::remove_cvref_t<Given>;
  using To = std::remove_cv_t<Wanted>;
  if constexpr (std::same_as<From, To> || std::same_as<Given, To>) {
    return Misfit<Loss::none>{};
  } else if constexpr (FixedSize<From> && FixedSize<To>) {
    if constexpr (std::tuple_size_v<From> != std::tuple_size_v<To>) {
      return Misfit<Loss::arity, From, To>{};
    } else if constexpr (is_array<From> && is_array<To>) {
      return detail::misfit<typename From::value_type, typename To::value_type, Named>();
    } else {
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return (
            Misfit<Loss::none>{} | ... |
            detail::misfit<std::tuple_element_t<I, From>, std::tuple_element_t<I, To>, Named>());
      }(indices_of<To>);
    }
  } else if constexpr ((Optional<From> && Optional<To>) ||
                       (Sequence<From> && is_instance<To, std::vector>)) {
    return detail::misfit<typename From::value_type, typename To::value_type, Named>();
  } else if constexpr (Optional<From> && !std::is_convertible_v<Given, To>) {
    return Misfit<Loss::fraction, From, To>{} |
           detail::misfit<typename From::value_type, To, Named>();
  } else if constexpr (Optional<To> && !std::same_as<From, std::nullopt_t>) {
    return detail::misfit<Given, typename To::value_type, Named>();
  } else {
    return Misfit<detail::leaf_loss<Given, To, Named>(), From, To>{};
  }
}

template <class Given, class Wanted, bool Named = false>
using MisfitOf = decltype(detail::misfit<Given, Wanted, Named>());

template <class Given, class Wanted, Loss Borne = Loss::none>
concept Whole = MisfitOf<Given, Wanted>::loss <= Borne;

template <class Given, class Wanted>
concept Related = !(MisfitOf<Given, Wanted>::loss == Loss::unrelated);

// A failure's report shows the two parts.
template <Loss Found, class Given, class Wanted>
consteval bool refuse_part() {
  if constexpr (Found == Loss::borrows) {
    static_assert(always_false<Given>,
                  "the part Wanted would be a view of the part Given, which then ends: make it own "
                  "its data (std::string, std::vector)");
  } else if constexpr (Found == Loss::arity) {
    static_assert(always_false<Given>,
                  "the part Given and the part Wanted have different numbers of elements: name a "
                  "type with one for each");
  } else if constexpr (Found == Loss::unrelated) {
    static_assert(always_false<Given>,
                  "the part Given does not convert to the key type, value type or member Wanted: "
                  "convert it yourself, or name another type");
  } else {
    static_assert(always_false<Given>,
                  "the part Given would narrow into the combiner, key, value or member Wanted, and "
                  "would be truncated: name a type that holds it, or round or cast it yourself");
  }
  return false;
}

// The one check of a conversion, wherever a user's type becomes one that is kept.
template <class Given, class Wanted, Loss Borne = Loss::none, class Found = MisfitOf<Given, Wanted>>
inline constexpr bool converts_whole = true;

template <class Given, class Wanted, Loss Borne, class Found>
  requires(Found::loss > Borne)
inline constexpr bool converts_whole<Given, Wanted, Borne, Found> =
    detail::refuse_part<Found::loss, typename Found::Given, typename Found::Wanted>();

template <class Given, class Wanted, Loss Borne = Loss::none>
inline constexpr bool converts_as_named =
    converts_whole<Given, Wanted, Borne, MisfitOf<Given, Wanted, true>>;

template <class Given, Loss Borne, bool Loses>
struct ConversionOf {
  template <class T>
  static constexpr bool accepts = Related<Given, T> && Whole<Given, T, Borne> != Loses;
};

template <class T, class... Arguments>
concept MadeFrom =
    std::is_constructible_v<T, Arguments...> || requires { T{std::declval<Arguments>()...}; };

// Whether making a T of the arguments loses something of one, in a member or a parameter. Each in
// turn is replaced by a stand-in that converts only with a loss, and by one that never loses.
template <class T, Loss Borne, class... Arguments>
consteval bool construction_loses() {
  return []<std::size_t... I>(std::index_sequence<I...>) {
    const auto takes = []<std::size_t At, bool Loses>(std::bool_constant<Loses>,
                                                      std::integral_constant<std::size_t, At>) {
      return MadeFrom<
          T, std::conditional_t<I == At, Initialiser<ConversionOf<Arguments, Borne, Loses>>,
                                Arguments>...>;
    };
    return ((takes(std::true_type{}, std::integral_constant<std::size_t, I>{}) &&
             !takes(std::false_type{}, std::integral_constant<std::size_t, I>{})) ||
            ...);
  }(std::index_sequence_for<Arguments...>{}) ||
         (Borne < Loss::borrows && !Product<T> &&
          (detail::any_part<AnyReference, T>() ||
           (!Struct<T> && leads_into<T, TypeList<Arguments...>>)));
}

}  // namespace mapside::detail
