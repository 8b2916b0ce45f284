// format_name<T>(): the structure of a type, spelled the same by every compiler.
//
// Types with one name have one saved form. The names are part of the saved format
// (docs/saved_format.md), so none may ever change.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/type_name.hpp"
#include "containers.hpp"
#include "plain_types.hpp"
#include "stand_ins.hpp"

namespace mapside::detail {

template <class T>
concept Character = std::same_as<T, char8_t> || std::same_as<T, char16_t> ||
                    std::same_as<T, char32_t> || std::same_as<T, wchar_t>;

template <class T>
std::string scalar_name() {
  const std::string bits = std::to_string(Long<T> ? 64 : 8 * sizeof(T));
#ifdef __SIZEOF_INT128__
  if constexpr (std::same_as<T, __int128_t>) return "i128";
  if constexpr (std::same_as<T, __uint128_t>) return "u128";
#endif
  if constexpr (std::same_as<T, bool>) return "bool";
  if constexpr (std::same_as<T, char>) return "char";
  if constexpr (std::same_as<T, long double>) return "long_double";
  if constexpr (std::is_enum_v<T>)
    return Long<std::underlying_type_t<T>> ? "enum64" : "enum" + bits;
  if constexpr (Character<T>) return "c" + bits;
  if constexpr (std::is_floating_point_v<T>) return "f" + bits;
  if constexpr (std::is_integral_v<T>) return (std::is_signed_v<T> ? "i" : "u") + bits;
  return "bytes<" + std::to_string(sizeof(T)) + ">";
}

inline std::string name_with(std::string name, std::initializer_list<std::string> arguments) {
  name += '<';
  for (const std::string& argument : arguments) {
    if (!argument.empty()) name.append(name.back() == '<' ? "" : ",").append(argument);
  }
  return name + '>';
}

// Enclosing lists the structs and containers being named, innermost first: one may contain itself.
template <class... Enclosing>
struct Namer {
  template <class Qualified>
  static std::string of() {
    using T = std::remove_cvref_t<Qualified>;
    if constexpr (std::is_void_v<T> || std::same_as<T, Ignored>) {
      return "void";
    } else if constexpr ((std::same_as<T, Enclosing> || ...)) {
      std::size_t level = 0;
      static_cast<void>(((++level, std::same_as<T, Enclosing>) || ...));
      return "enclosing<" + std::to_string(level) + ">";
    } else if constexpr (requires { typename Serializer<T>::mapside_saved_as; }) {
      return of<typename Serializer<T>::mapside_saved_as>();
    } else if constexpr (requires { Serializer<T>::format_name(); }) {
      return std::string(Serializer<T>::format_name());
    } else if constexpr (HasSerializer<T>) {
      return custom<T>(typename TypeArguments<T>::type{});
    } else if constexpr (std::is_array_v<T>) {
      return detail::name_with("array",
                               {of<std::remove_extent_t<T>>(), std::to_string(std::extent_v<T>)});
    } else if constexpr (is_array<T>) {
      return detail::name_with(
          "array", {of<typename T::value_type>(), std::to_string(std::tuple_size_v<T>)});
    } else if constexpr (!std::is_class_v<T>) {
      return detail::scalar_name<T>();
    } else if constexpr (Optional<T> || Product<T> || Variant<T>) {
      return list(Optional<T>  ? "optional"
                  : Product<T> ? "tuple"
                               : "variant",
                  detail::parts_of<T>());
    } else if constexpr (Container<T>) {
      return container<T>(typename TypeArguments<PoliciesOf<T>>::type{});
    } else if constexpr (HasStandIn<T>) {
      return standard<T>();
    } else if constexpr (Struct<T>) {
      return Namer<T, Enclosing...>::list("struct", MemberTypes<T>{});
    } else {
      return detail::name_with("bytes",
                               {std::to_string(sizeof(T)), std::string(detail::bare_name<T>())});
    }
  }

  template <class... Ts>
  static std::string list(const char* name, TypeList<Ts...> /*types*/) {
    return detail::name_with(name, {of<Ts>()...});
  }

  template <class T, bool Named>
  static std::string of_if() {
    if constexpr (Named) {
      return of<T>();
    } else {
      return {};
    }
  }

  // Other arguments of a template may be allocators and the like, which are no part of the bytes.
  template <class T, class... Arguments>
  static std::string custom(TypeList<Arguments...> /*arguments*/) {
    return detail::name_with(
        "custom",
        {std::string(detail::bare_name<T>()),
         of_if<Arguments, (std::is_arithmetic_v<Arguments> || is_string<Arguments>)>()...});
  }

  template <class T, class... Policies>
  static std::string container(TypeList<Policies...> /*policies*/) {
    using Element = typename T::value_type;
    // A container may be its own element, as in struct Tree : std::vector<Tree>.
    using Inner = Namer<T, Enclosing...>;
    if constexpr (requires { requires std::same_as<typename T::traits_type::char_type, char>; }) {
      return "string";
    } else if constexpr (!requires { typename T::key_type; }) {
      return detail::name_with("sequence", {Inner::template of<Element>()});
    } else {
      // Only where keys may repeat does an insert have no failure to report.
      constexpr bool repeats = requires(T& keys, Element element) {
        { keys.insert(std::move(element)) } -> std::same_as<typename T::iterator>;
      };
      const std::string prefix = repeats ? "multi" : "";
      if constexpr (requires { typename T::mapped_type; }) {
        return detail::name_with(prefix + "map", {Inner::template of<typename T::key_type>(),
                                                  Inner::template of<typename T::mapped_type>(),
                                                  of_if<Policies, SavedPolicy<Policies>>()...});
      } else {
        return detail::name_with(prefix + "set", {Inner::template of<Element>(),
                                                  of_if<Policies, SavedPolicy<Policies>>()...});
      }
    }
  }

  template <class T>
  static std::string standard() {
    if constexpr (ClockSpan<T>) {
      return detail::name_with(
          "duration", {of<StandInOf<T>>(),
                       std::to_string(T::period::num) + "/" + std::to_string(T::period::den)});
    } else if constexpr (ClockReading<T>) {
      return detail::name_with(
          "time_point", {std::string(detail::bare_name<typename T::clock>()), of<StandInOf<T>>()});
    } else if constexpr (CalendarDate<T>) {
      return std::string(detail::bare_name<T>());
    } else if constexpr (is_array<StandInOf<T>>) {
      return of<StandInOf<T>>();
    } else {
      return detail::name_with("complex", {of<typename T::value_type>()});
    }
  }
};

template <class T>
std::string format_name() {
  return Namer<>::of<T>();
}

}  // namespace mapside::detail
