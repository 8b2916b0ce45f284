// What each kind of input declares, and how it becomes a Source.
#pragma once

#include <ranges>
#include <type_traits>
#include <utility>

#include "../../inputs.hpp"
#include "../meta/traits.hpp"
#include "concat_source.hpp"
#include "lifetimes.hpp"
#include "sources.hpp"

namespace mapside::detail {

template <class R>
concept IsResult = requires { typename std::remove_cvref_t<R>::mapside_result; };

// Reads an earlier result, which knows its partitions. The engine defines it.
template <class R, bool Moves>
class ResultSource;

// Only source_of (record_checks.hpp) makes one, so no operation reads an input unchecked.
class Checked {
  explicit Checked(const ReadTerms& asked) noexcept : terms(asked) {}

  template <class In, class K, class V>
  friend auto source_of(In& input, const ReadTerms& terms);

 public:
  ReadTerms terms;
};

// Of a range's pairs. A get<I>() of the user's own may return a view into the pair, and a struct
// may have more members, which own what the two lead to.
template <std::size_t I, class Range, class Pair, bool Consumed>
consteval auto provenance_of_member() {
  using Member = std::remove_reference_t<decltype(detail::member<I>(std::declval<Pair&>()))>;
  constexpr bool is_part = (HasFirstAndSecond<Pair> || FixedSize<Pair>) && !std::is_array_v<Member>;
  constexpr bool passed_on = is_part && (FixedSize<Pair> || std::is_trivially_destructible_v<Pair>);
  return Provenance<EndingOfPart<Range, passed_on>,
                    detail::arrival_of(!Consumed, is_part && stays<Range> == Stays::elements)>{};
}

// InputTraits<In>, where In is deduced from a forwarding reference, gives:
//   Key, Value      the types that the input declares
//   Keys, Values    the Provenance of each
//   source<K>       its Source, with keys converted to K
//   misused         optional: a static_assert has fired, and the others are only stand-ins
// The static_asserts come last, because clang drops the members after one that fails.
template <class In, class Plain = std::remove_cvref_t<In>>
struct InputTraits {
  using Element = std::remove_cvref_t<std::ranges::range_reference_t<In>>;
  static constexpr bool misused = !PairLike<Element>;

  using Pair = std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>;
  using Key = std::decay_t<decltype(detail::member<0>(std::declval<Pair&>()))>;
  using Value = std::decay_t<decltype(detail::member<1>(std::declval<Pair&>()))>;

  using Read = Unfiltered<In>;
  static constexpr bool consumed = MovesElements<Read> || (IsResult<In> && std::same_as<In, Plain>);
  using Keys = decltype(detail::provenance_of_member<0, Read, Pair, consumed>());
  using Values = decltype(detail::provenance_of_member<1, Read, Pair, consumed>());

  template <class K>
  static auto source(In& input, [[maybe_unused]] Checked proof) {
    if constexpr (requires {
                    requires IsResult<In> && std::same_as<typename Plain::mapped_type, Value> &&
                                 std::same_as<typename Plain::key_type, K>;
                  }) {
      return ResultSource<Plain, std::same_as<In, Plain>>(input);
    } else {
      return RangeSource(detail::elements_of(input, proof.terms),
                         RecordFeed<PairAccess<K, MovesElements<Read>>>{});
    }
  }

  static_assert(!misused,
                "the input's elements must be (key, value) pairs: wrap other records in "
                "mapside::keyed(records, key_of, value_of)");
};

template <class In, class Plain>
  requires RangeOnlyIfMutable<In>
struct InputTraits<In, Plain> {
  using Key = int;
  using Value = int;
  using Keys = HandedOver;
  using Values = HandedOver;
  static constexpr bool misused = true;

  // As a type, it is checked at the first use of this class, which is nearest the caller.
  using Readable = std::bool_constant<detail::check_readable<In>()>;
};

template <class F, class Element>
concept Projects = std::is_invocable_v<const F&, const Element&> &&
                   !std::is_void_v<std::invoke_result_t<const F&, const Element&>>;

// What a projection returns, or a stand-in if it is none.
template <class F, class Element>
using ProjectedBy =
    typename std::conditional_t<Projects<F, Element>, std::invoke_result<const F&, const Element&>,
                                std::type_identity<int>>::type;

// Projection is an lvalue reference if it outlives the operation. Only a member's address is
// known, since a function may return a reference to a buffer that it uses again.
template <class Projection, class Range, bool Consumed>
consteval auto provenance_of_projection() {
  using F = std::remove_reference_t<Projection>;
  using Element = ElementIn<Range>;
  using Result = ProjectedBy<F, Element>;
  constexpr bool is_part = SelectsPart<F> && !std::is_array_v<std::remove_reference_t<Result>>;
  constexpr bool leaves_no_owner =
      std::is_trivially_destructible_v<Element> || !std::is_member_pointer_v<F>;
  constexpr bool passed_on =
      YieldsLvalues<Range> && (IsView<Element> || (is_part && leaves_no_owner));
  constexpr bool is_kept = stays<Range> == Stays::elements;
  return Provenance<AllOf<EndingOfPart<Range, passed_on>, EndingWith<Projection>>,
                    detail::arrival_of(
                        std::is_lvalue_reference_v<Result> && !(Consumed && SelectsPart<F>),
                        is_part && is_kept),
                    OnlySelects<F> && is_kept && !Consumed>{};
}

template <class In, RangeOnlyIfMutable Range, class KeyOf, class ValueOf>
struct InputTraits<In, Keyed<Range, KeyOf, ValueOf>> : InputTraits<Range> {};

template <class In, class Range, class KeyOf, class ValueOf>
struct InputTraits<In, Keyed<Range, KeyOf, ValueOf>> {
  using Element = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
  static constexpr bool misused = !Projects<KeyOf, Element> || !Projects<ValueOf, Element>;

  using Key = std::decay_t<ProjectedBy<KeyOf, Element>>;
  using Projected = std::decay_t<ProjectedBy<ValueOf, Element>>;
  using Value =
      std::conditional_t<is_instance<ValueOf, SelectMembers>, Owned<Projected>, Projected>;

  // An adaptor that is an lvalue may be read again.
  static constexpr bool rvalue = std::same_as<In, Keyed<Range, KeyOf, ValueOf>>;
  static constexpr bool moves =
      MovesElements<Unfiltered<std::conditional_t<rvalue, Range, Range&>>>;
  using Read = Unfiltered<ReadAs<In, Range>>;

  using Keys = decltype(detail::provenance_of_projection<ReadAs<In, KeyOf>, Read,
                                                         moves || (rvalue && IsResult<Range> &&
                                                                   !std::is_reference_v<Range>)>());
  using Values = decltype(detail::provenance_of_projection<ReadAs<In, ValueOf>, Read, moves>());

  template <class K>
  static auto source(In& input, [[maybe_unused]] Checked proof) {
    using Plain = std::remove_cvref_t<Range>;
    if constexpr (requires {
                    requires IsResult<Range> && std::is_void_v<typename Plain::mapped_type> &&
                                 std::same_as<ValueOf, NoValue>;
                  }) {
      return ResultSource < Plain, rvalue && std::same_as < Range, Plain >> (input.range);
    } else {
      using Access = ProjectedAccess<K, moves, KeyOf, ValueOf>;
      return RangeSource(detail::elements_of(input.range, proof.terms),
                         RecordFeed<Access>{{detail::address_of(input.key_of),
                                             detail::address_of(input.value_of)}});
    }
  }

  static_assert(
      Projects<KeyOf, Element>,
      "keyed cannot get a key from the element: pass a pointer to one of its members, or "
      "a const-callable (not mutable) function that takes it as const& and returns the key");
  static_assert(
      Projects<ValueOf, Element> || !Projects<KeyOf, Element>,
      "keyed cannot get a value from the element: pass a pointer to one of its members, or "
      "a const-callable (not mutable) function that takes it as const& and returns the value");
};

template <class In, class DeclaredKey, class DeclaredValue, class Range, class F>
struct InputTraits<In, Emitted<DeclaredKey, DeclaredValue, Range, F>> {
  using Key = DeclaredKey;
  using Value = DeclaredValue;
  using Keys = Provenance<AllOf<EndingOf<Unfiltered<ReadAs<In, Range>>>, HandedOver::Ending>>;
  using Values = HandedOver;

  // Trying the function here also reports its misuse of emit near the user's own line.
  static constexpr bool misused =
      !std::is_invocable_v<const F&, std::ranges::range_reference_t<Range>&,
                           Emitter<Key, Value, Owned<Key>, NoSink>&>;

  template <class K>
  static auto source(In& input, Checked proof) {
    proof.terms.block = 1;  // One chunk may be much work.
    return RangeSource(detail::elements_of(input.range, proof.terms),
                       ChunkFeed<Key, Value, K, F>{detail::address_of(input.emit_chunk)});
  }

  static_assert(!misused,
                "emit_from needs a const-callable (not mutable) function of (const auto& chunk, "
                "auto& emit)");
};

template <class In, class DeclaredKey, class DeclaredValue>
struct InputTraits<In, Pushed<DeclaredKey, DeclaredValue>> {
  using Key = DeclaredKey;
  using Value = DeclaredValue;
  using Keys = HandedOver;
  using Values = HandedOver;

  template <class K>
  static void source(In& /*input*/, Checked /*proof*/) {
    static_assert(
        always_false<K>,
        "this call cannot take mapside::pushed: push into partition_by, and pass its result");
  }
};

// In clang, the very use that makes a static_assert fire finds no members.
template <class In>
concept Misused =
    !requires { typename InputTraits<In>::Key; } || requires { requires InputTraits<In>::misused; };
template <class In>
inline constexpr bool is_pushed = is_instance<In, Pushed>;
template <class In>
concept IsPushed = is_pushed<std::remove_cvref_t<In>>;

// Of the parts of a concat. With Alike, they all have the type of the whole.
template <bool Alike, class... Parts>
using MixedProvenance =
    Provenance<AllOf<typename Parts::Ending...>,
               detail::arrival_of(((Parts::arrival != Arrival::moved) || ...),
                                  Alike && ((Parts::arrival == Arrival::in_place) && ...))>;

template <class In, class First, class... Rest>
struct InputTraits<In, Concatenated<First, Rest...>> {
  // The parts of an lvalue are read as lvalues.
  template <class Part>
  using Held = std::conditional_t<
      std::same_as<In, Concatenated<First, Rest...>>, Part,
      std::conditional_t<std::is_const_v<std::remove_reference_t<In>>, const Part, Part>&>;
  template <class Part>
  using Traits = InputTraits<Held<Part>>;
  using FirstValue = typename Traits<First>::Value;

  using Key = Owned<typename Traits<First>::Key>;
  static constexpr bool one_value = (std::same_as<typename Traits<Rest>::Value, FirstValue> && ...);
  using Value = std::conditional_t<one_value, FirstValue, Owned<FirstValue>>;
  using Keys = MixedProvenance<false, typename Traits<First>::Keys, typename Traits<Rest>::Keys...>;
  using Values =
      MixedProvenance<one_value, typename Traits<First>::Values, typename Traits<Rest>::Values...>;

  static constexpr bool part_misused = (Misused<Held<First>> || ... || Misused<Held<Rest>>);
  static constexpr bool pushes = (IsPushed<First> || ... || IsPushed<Rest>);
  static constexpr bool alike =
      (std::same_as<Owned<typename Traits<Rest>::Key>, Key> && ...) &&
      (std::same_as<Owned<typename Traits<Rest>::Value>, Owned<Value>> && ...);
  static constexpr bool misused = part_misused || pushes || !alike;

  template <class K>
  static auto source(In& input, Checked proof) {
    return std::apply(
        [proof](auto& first, auto&... rest) {
          return ConcatSource<decltype(Traits<First>::template source<K>(first, proof)),
                              decltype(Traits<Rest>::template source<K>(rest, proof))...>{
              Traits<First>::template source<K>(first, proof),
              Traits<Rest>::template source<K>(rest, proof)...};
        },
        input.parts);
  }

  static_assert(!pushes,
                "concat cannot take mapside::pushed: push into partition_by, and pass its result");
  static_assert(alike || part_misused || pushes,
                "the inputs of concat must have one key type and one value type: convert the "
                "others with mapside::keyed");
};

template <class In>
using KeyOf = Owned<typename InputTraits<In>::Key>;

// Each value lies where the caller keeps it, and so does all that it refers to.
template <class In, class Traits = InputTraits<In>>
concept ValuesInPlace = Traits::Values::arrival == Arrival::in_place;

// The type that keeps the input's values as Vs. Views stay views only if nothing at all ends.
template <class In, class V = typename InputTraits<In>::Value>
using ValueOf =
    std::conditional_t<std::same_as<typename InputTraits<In>::Values::Ending, NothingEnds> &&
                           (std::same_as<V, typename InputTraits<In>::Value> || ValuesInPlace<In>),
                       V, Owned<V>>;

template <class In, class V = ValueOf<In>>
concept ValuesDangle = leads_into<V, typename InputTraits<In>::Values::Ending>;

}  // namespace mapside::detail
