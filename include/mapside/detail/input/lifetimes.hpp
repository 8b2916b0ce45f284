// Whether a view that was taken from an input's element outlives the operation.
//
// Range is an lvalue reference, or the type of a range that the operation consumes.
#pragma once

#include <concepts>
#include <ranges>
#include <type_traits>

#include "../keys/views.hpp"
#include "access.hpp"
#include "elements.hpp"

namespace mapside::detail {

template <class Range>
using ElementIn = std::remove_cvref_t<std::ranges::range_reference_t<Range>>;

// The data stays with the caller. A view that owns a container cannot be copied. One that only
// tests elements lends nothing of its own, whatever its predicate holds.
template <class Range>
consteval bool is_borrowed() {
  if constexpr (std::is_lvalue_reference_v<Range> || std::ranges::borrowed_range<Range>) {
    return true;
  } else if constexpr (requires(Range range) {
                         range.pred();
                         std::move(range).base();
                       }) {
    return detail::is_borrowed<decltype(std::declval<Range>().base())>();
  } else {
    return std::ranges::view<std::remove_cv_t<Range>> && std::is_copy_constructible_v<Range> &&
           std::is_trivially_destructible_v<Range>;
  }
}

template <class Range>
concept Borrowed = detail::is_borrowed<Range>();

// The views in the elements lead into the range's own buffers, which are used again or end with
// it. Those in a container were put there by the caller.
template <class Range>
concept ViewsEnd =
    (ElementsOf<Range>::transient && requires(std::remove_reference_t<Range>& range) {
      range.mapside_elements();
    }) || (!Borrowed<Range> && !OwningRvalue<std::remove_cv_t<Range>>);

template <class Range>
concept ElementsEnd =
    !Borrowed<Range> || !std::ranges::forward_range<Range> || ElementsOf<Range>::transient ||
    !std::is_reference_v<std::ranges::range_reference_t<Range>>;

// An element's address may be kept. An iterator that only goes forward may hold the element itself,
// as a std::regex_iterator does, unless it is a container's.
template <class Range>
concept ElementsStay = !ElementsEnd<Range> && (std::ranges::bidirectional_range<Range> || requires {
  typename std::remove_cvref_t<Range>::allocator_type;
});

// Such a view may return each element in one buffer, although it should not.
template <class Range>
concept MayReuseBuffer =
    std::ranges::view<std::remove_cvref_t<Range>> && !std::ranges::contiguous_range<Range>;

// Whether a T, with all its views owned that can be, would still refer to something that ends. It
// is a part of an element, or else was `Computed` from one.
template <class T, class Range, bool Computed, class Element = ElementIn<Range>>
concept Dangles = (ViewsEnd<Range> && HoldsView<T> && HoldsView<Element>) ||
                  (Computed && ElementsEnd<Range> &&
                   ((HoldsView<T> && MayOwnElements<Element>) || PointsInto<T, Element>));

}  // namespace mapside::detail
