// The one question about an input's memory: is it known to stay after the operation? Unless a rule
// here says so, it is not.
//
// Range is an lvalue reference, or the type of a range that the operation consumes.
#pragma once

#include <concepts>
#include <ranges>
#include <type_traits>

#include "../keep/views.hpp"
#include "../meta/type_name.hpp"
#include "access.hpp"

namespace mapside::detail {

enum class Stays {
  nothing,
  views,     // The elements end, but the views in them lead to memory that the caller keeps.
  elements,  // They lie where the caller keeps them.
};

template <class Range>
consteval Stays what_stays();

// Specialise it for a range of the library's that passes on another's elements.
template <class Range, class Plain = std::remove_cvref_t<Range>>
inline constexpr Stays stays = detail::what_stays<Range>();

template <class Range>
using ElementIn = std::remove_cvref_t<std::ranges::range_reference_t<Range>>;

template <class Range>
concept YieldsLvalues = std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>>;

struct NotText {
  using Owner = std::string;

  template <class Target>
  static constexpr bool accepts = !std::same_as<Target, char>;
};

// An element, and the buffers that its views lead to.
template <class Element>
using EndingBehind = std::conditional_t<
    AnyViewOf<NotText>::accepts<Element>, TypeList<Element, Unknown>,
    std::conditional_t<HoldsView<Element>, TypeList<Element, std::string>, TypeList<Element>>>;

// What ends, of the memory that a function of an element can see.
template <class Range>
using EndingOf =
    std::conditional_t<stays<Range> == Stays::elements, NothingEnds,
                       std::conditional_t<stays<Range> == Stays::views, TypeList<ElementIn<Range>>,
                                          EndingBehind<ElementIn<Range>>>>;

// With PassedOn, the views that are kept are the element's own, and no owner is left behind.
template <class Range, bool PassedOn>
using EndingOfPart =
    std::conditional_t<PassedOn && stays<Range> == Stays::views, NothingEnds, EndingOf<Range>>;

// A member of something that ends with the operation only if Whole does.
template <class Whole, class Member>
using ReadAs = std::conditional_t<std::is_lvalue_reference_v<Whole>, Member&, Member>;

template <class View>
struct FunctionOf;
template <class Base, class F>
struct FunctionOf<std::ranges::transform_view<Base, F>> : std::type_identity<F> {};

template <class Range, class Plain = std::remove_cvref_t<Range>>
consteval Stays what_stays_of_adaptor() {
  using Returned = decltype(std::declval<Plain>().base());
  using Base = ReadAs<Range, std::conditional_t<std::is_rvalue_reference_v<Returned>,
                                                std::remove_reference_t<Returned>, Returned>>;
  using Given = std::ranges::range_reference_t<Base>;
  if constexpr (is_instance<Plain, std::ranges::transform_view>) {
    // Its function may return each element in one buffer.
    using Own = EndingWith<ReadAs<Range, typename FunctionOf<Plain>::type>>;
    return leads_into<ElementIn<Range>, AllOf<EndingOf<Base>, Own>> ? Stays::nothing : Stays::views;
  } else if constexpr (is_instance<Plain, std::ranges::join_view>) {
    if (stays<Base> == Stays::elements) return stays<Given>;
    return stays<Base> == Stays::views ? stays<ElementIn<Base>> : Stays::nothing;
  } else if constexpr (std::same_as<std::ranges::range_reference_t<Range>, Given> ||
                       detail::bare_name<Plain>() == "elements_view") {
    return stays<Base>;
  } else {
    return Stays::nothing;
  }
}

// An iterator may hold the element itself, as a std::regex_iterator does.
template <class Range, class Iterator = std::ranges::iterator_t<Range>>
concept PointsOutward =
    std::ranges::contiguous_range<Range> ||
    (std::is_trivially_destructible_v<Iterator> &&
     (std::ranges::bidirectional_range<Range> || sizeof(Iterator) < sizeof(ElementIn<Range>)));

template <class Range>
consteval Stays what_stays() {
  using Plain = std::remove_cvref_t<Range>;
  if constexpr (requires(Plain adaptor) {
                  requires std::ranges::view<Plain> && detail::outer_namespace<Plain>() == "std";
                  { std::move(adaptor).base() } -> std::ranges::input_range;
                }) {
    return detail::what_stays_of_adaptor<Range>();
  } else if constexpr (!std::ranges::forward_range<Range> || !YieldsLvalues<Range>) {
    return Stays::nothing;
  } else if constexpr (OwningRvalue<Plain>) {
    return std::is_lvalue_reference_v<Range> ? Stays::elements : Stays::views;
  } else {
    return std::ranges::borrowed_range<Range> && PointsOutward<Range> ? Stays::elements
                                                                      : Stays::nothing;
  }
}

// How a key or value reaches the engine.
enum class Arrival {
  moved,     // As an rvalue.
  lent,      // As an lvalue, which must be copied to be kept.
  in_place,  // As an lvalue of the declared type, whose address may be kept.
};

// What an input declares of its keys, and of its values. Ends is what their views may lead into.
// With CharactersStay, its strings arrive as the caller's own or as views of those.
template <class Ends, Arrival How = Arrival::moved, bool CharactersStay = How == Arrival::in_place>
struct Provenance {
  using Ending = Ends;
  static constexpr Arrival arrival = How;
  static constexpr bool characters_stay = CharactersStay;
};

// For records that the user hands over one by one, from wherever they lie.
using HandedOver = Provenance<TypeList<Unknown>>;

consteval Arrival arrival_of(bool is_lvalue, bool has_address) {
  return !is_lvalue ? Arrival::moved : has_address ? Arrival::in_place : Arrival::lent;
}

}  // namespace mapside::detail
