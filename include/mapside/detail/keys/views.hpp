// Views that Owned<T> cannot turn into owners: spans, pointers, and views inside a user's struct.
//
// Types show only what may be so. A view is taken to lead into the value that it was made from
// whenever that value has something to view. For a view of text, that is characters or bytes.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <string_view>
#include <type_traits>

#include "../base/parts.hpp"
#include "../base/shapes.hpp"
#include "../base/traits.hpp"
#include "owned.hpp"

namespace mapside {

template <class V>
class CompactBuffer;

}  // namespace mapside

namespace mapside::detail {

struct AnyView {
  template <class T>
  static constexpr bool holds = std::is_reference_v<T> || requires {
    requires std::ranges::view<T> && std::ranges::borrowed_range<T>;
    requires std::is_reference_v<std::ranges::range_reference_t<T>>;
  };
};

struct AnyViewButText {
  template <class T>
  static constexpr bool holds =
      UserView<T> || (AnyView::holds<T> && !is_instance<T, std::basic_string_view>);
};

// Characters, bytes, or a class that may hide some.
struct AnyText {
  template <class T>
  static consteval bool test() {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      return std::same_as<T, std::byte> || (std::is_integral_v<T> && sizeof(T) == 1) ||
             std::same_as<T, wchar_t> || std::same_as<T, char16_t> || std::same_as<T, char32_t>;
    } else if constexpr (std::ranges::range<T>) {
      return !(std::is_array_v<T> || is_array<T> || is_instance<T, CompactBuffer> ||
               requires { typename T::allocator_type; });
    } else {
      return !(Optional<T> || Product<T> || Variant<T> || Struct<T>);
    }
  }

  template <class T>
  static constexpr bool holds = test<T>();
};

struct AnyReference {
  template <class T>
  static constexpr bool holds = std::is_reference_v<T>;
};

struct AnyContainer {
  template <class T>
  static constexpr bool holds =
      std::is_array_v<T> || (std::is_class_v<T> && std::ranges::range<T> && !std::ranges::view<T>);
};

template <class Wanted>
struct Exactly {
  template <class T>
  static constexpr bool holds = std::same_as<T, Wanted>;
};

// A pointer to a class that lies within a From.
template <class From>
struct AnyPointerInto {
  template <class T>
  static consteval bool test() {
    if constexpr (is_instance<T, std::reference_wrapper>) {
      return test<typename T::type*>();
    } else if constexpr (std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>>) {
      return detail::any_part<Exactly<std::remove_cv_t<std::remove_pointer_t<T>>>, From>();
    } else {
      return false;
    }
  }

  template <class T>
  static constexpr bool holds = test<T>();
};

template <class T, class... Skipped>
concept HoldsView = detail::any_part<AnyView, T, Skipped...>();

template <class T>
concept HoldsContainer = detail::any_part<AnyContainer, T>();

// It may own more than can be seen, such as what lies behind a smart pointer.
template <class T>
concept MayOwnElements = !std::is_trivially_destructible_v<T> || HoldsContainer<T>;

// Otherwise a T has only views of text and a From has none, as when numbers choose a label.
template <class T, class From>
concept MayView = detail::any_part<AnyViewButText, T>() || detail::any_part<AnyText, From>();

// A T that was made from a From points at it, and not at what the From itself points at.
template <class T, class From>
concept PointsInto = detail::any_part<AnyPointerInto<From>, T, From>() &&
                     !detail::any_part<AnyPointerInto<From>, From>();

// A T that was made from a From cannot outlive it.
template <class T, class From>
concept ViewInto =
    (HoldsView<T, From> && HoldsContainer<From> && !HoldsView<From> && MayView<T, From>) ||
    PointsInto<T, From>;

// How to keep what a function made of a From that is about to end. A view that can only lead
// elsewhere stays as it is.
template <class T, class From>
concept OwnedToOutlive =
    !std::is_void_v<T> && !IsOwned<T> &&
    ((MayOwnElements<From> && MayView<T, From>) || detail::any_part<AnyReference, T>());

template <class Result, class From, class T = std::remove_cvref_t<Result>>
using Outliving = std::conditional_t<OwnedToOutlive<T, From>, Owned<T>, T>;

}  // namespace mapside::detail
