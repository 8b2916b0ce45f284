// What each kind of input declares, and how it becomes a Source.
#pragma once

#include <ranges>
#include <type_traits>
#include <utility>

#include "../../inputs.hpp"
#include "../base/traits.hpp"
#include "concat_source.hpp"
#include "lifetimes.hpp"
#include "sources.hpp"

namespace mapside::detail {

template <class R>
concept IsResult = requires { typename std::remove_cvref_t<R>::mapside_result; };

// Reads an earlier result, which knows its partitions. The engine defines it.
template <class R, bool Moves>
class ResultSource;

// InputTraits<In>, where In is deduced from a forwarding reference, gives:
//   Key, Value    the types that the input declares
//   transient     a view in a record may not outlive the next record, or the operation
//   source<K>     its Source, with keys converted to K
// and optionally:
//   misused       a static_assert has fired, and Key and Value are only stand-ins
//   lends_keys, lends_values   these reach the engine as lvalues, which it must copy to keep
//   values_stay   each value reaches the engine as an lvalue Value that outlives the operation
//   calls_for_values   a function of the user's may return them, in a buffer that it reuses
//   key_dangles<T>, value_dangles<T>   kept as a T, it would refer to something that ends
//   Inner         the input that this one only marks, whose views it shares
// The static_asserts come last, because clang drops the members after one that fails.
template <class In, class Plain = std::remove_cvref_t<In>>
struct InputTraits {
  using Element = std::remove_cvref_t<std::ranges::range_reference_t<In>>;
  static constexpr bool misused = !PairLike<Element>;

  using Key = std::decay_t<decltype(detail::member<0>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()))>;
  using Member = decltype(detail::member<1>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()));
  using Value = std::decay_t<Member>;
  // A get<I>() of the user's own may return a view into the element.
  static constexpr bool computed =
      !HasFirstAndSecond<Element> && !Product<Element> && !is_array<Element>;
  static constexpr bool transient =
      !std::ranges::forward_range<In> || ViewsEnd<In> || (computed && ElementsEnd<In>);
  template <class T>
  static constexpr bool key_dangles = Dangles<T, In, computed>;
  template <class T>
  static constexpr bool value_dangles = key_dangles<T>;
  static constexpr bool lends_keys =
      !MovesElements<In> && !(IsResult<In> && std::same_as<In, Plain>);
  static constexpr bool lends_values = lends_keys;
  static constexpr bool calls_for_values = MayReuseBuffer<In>;
  static constexpr bool values_stay = !computed && ElementsStay<In> && lends_values &&
                                      std::same_as<std::remove_cvref_t<Member>, Value>;

  template <class K>
  static auto source(In& input) {
    if constexpr (requires {
                    requires IsResult<In> && std::same_as<typename Plain::mapped_type, Value> &&
                                 std::same_as<typename Plain::key_type, K>;
                  }) {
      return ResultSource<Plain, std::same_as<In, Plain>>(input);
    } else {
      return RangeSource(detail::elements_of(input),
                         RecordFeed<PairAccess<K, MovesElements<In>>>{});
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
  static constexpr bool transient = false;
  static constexpr bool misused = true;

  // As a type, it is checked at the first use of this class, which is nearest the caller.
  using Readable = std::bool_constant<detail::check_readable<In>()>;
};

// The records are the range's own, but those of a result no longer have its layout.
template <class In, class Range, class Keep>
struct InputTraits<In, Filtered<Range, Keep>> : InputTraits<Unfiltered<In>> {
  template <class K>
  static auto source(In& input) {
    return RangeSource(input.mapside_elements(),
                       RecordFeed<PairAccess<K, MovesElements<Unfiltered<In>>>>{});
  }
};

template <class F, class Element>
concept Projects = std::is_invocable_v<const F&, const Element&> &&
                   !std::is_void_v<std::invoke_result_t<const F&, const Element&>>;

// What a projection returns, or a stand-in if it is none.
template <class F, class Element>
using ProjectedBy =
    typename std::conditional_t<Projects<F, Element>, std::invoke_result<const F&, const Element&>,
                                std::type_identity<int>>::type;

// The range within an adaptor ends with the operation only if the adaptor does.
template <class In, class Range>
using ReadAs = Unfiltered<std::conditional_t<std::is_lvalue_reference_v<In>, Range&, Range>>;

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

  // A view in a container of elements that own nothing leads elsewhere, and so does a part of it.
  using Read = ReadAs<In, Range>;
  static constexpr bool passes_views_on =
      OwningRvalue<Read> && std::is_trivially_destructible_v<Element> &&
      !std::is_array_v<std::remove_reference_t<ProjectedBy<ValueOf, Element>>> &&
      (SelectsPart<ValueOf> || std::ranges::view<std::remove_cv_t<Element>>);
  static constexpr bool transient = ElementsEnd<Read> && !passes_views_on;
  template <class T>
  static constexpr bool key_dangles = Dangles<T, Read, !SelectsPart<KeyOf>>;
  template <class T>
  static constexpr bool value_dangles = Dangles<T, Read, !SelectsPart<ValueOf>>;

  // An adaptor that is an lvalue may be read again.
  static constexpr bool rvalue = std::same_as<In, Keyed<Range, KeyOf, ValueOf>>;
  static constexpr bool moves =
      MovesElements<Unfiltered<std::conditional_t<rvalue, Range, Range&>>>;
  template <class F>
  static constexpr bool lends =
      std::is_lvalue_reference_v<ProjectedBy<F, Element>> && !(moves && SelectsPart<F>);
  static constexpr bool lends_keys =
      lends<KeyOf> && !(rvalue && IsResult<Range> && !std::is_reference_v<Range>);
  static constexpr bool lends_values = lends<ValueOf>;
  static constexpr bool calls_for_values = !SelectsPart<ValueOf> || MayReuseBuffer<Read>;
  static constexpr bool values_stay =
      ElementsStay<Read> && lends_values &&
      std::same_as<std::remove_cvref_t<ProjectedBy<ValueOf, Element>>, Value>;

  template <class K>
  static auto source(In& input) {
    using Plain = std::remove_cvref_t<Range>;
    if constexpr (requires {
                    requires IsResult<Range> && std::is_void_v<typename Plain::mapped_type> &&
                                 std::same_as<ValueOf, NoValue>;
                  }) {
      return ResultSource < Plain, rvalue && std::same_as < Range, Plain >> (input.range);
    } else {
      using Access = ProjectedAccess<K, moves, KeyOf, ValueOf>;
      return RangeSource(detail::elements_of(input.range),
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
  static constexpr bool transient = true;
  template <class T>
  static constexpr bool key_dangles = Dangles<T, ReadAs<In, Range>, true>;
  template <class T>
  static constexpr bool value_dangles = key_dangles<T>;

  // Trying the function here also reports its misuse of emit near the user's own line.
  static constexpr bool misused =
      !std::is_invocable_v<const F&, std::ranges::range_reference_t<Range>&,
                           Emitter<Key, Value, Owned<Key>, NoSink>&>;

  template <class K>
  static auto source(In& input) {
    return RangeSource(detail::elements_in_blocks(input.range, 1),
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
  static constexpr bool transient = true;

  template <class K>
  static void source(In& /*input*/) {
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
concept LendsKeys = requires { requires InputTraits<In>::lends_keys; };
template <class In>
concept LendsValues = requires { requires InputTraits<In>::lends_values; };
template <class In>
concept ValuesStay = requires { requires InputTraits<In>::values_stay; };
template <class In>
concept CallsForValues = requires { requires InputTraits<In>::calls_for_values; };
template <class In, class K>
concept KeyDangles = requires { requires InputTraits<In>::template key_dangles<K>; };
template <class In, class V>
concept ValueDangles = requires { requires InputTraits<In>::template value_dangles<V>; };
template <class In>
concept IsPushed = is_instance<std::remove_cvref_t<In>, Pushed>;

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
  using Value = std::conditional_t<(std::same_as<typename Traits<Rest>::Value, FirstValue> && ...),
                                   FirstValue, Owned<FirstValue>>;
  static constexpr bool transient = (Traits<First>::transient || ... || Traits<Rest>::transient);
  template <class T>
  static constexpr bool key_dangles =
      (KeyDangles<Held<First>, T> || ... || KeyDangles<Held<Rest>, T>);
  template <class T>
  static constexpr bool value_dangles =
      (ValueDangles<Held<First>, T> || ... || ValueDangles<Held<Rest>, T>);

  static constexpr bool lends_keys = (LendsKeys<Held<First>> || ... || LendsKeys<Held<Rest>>);
  static constexpr bool lends_values = (LendsValues<Held<First>> || ... || LendsValues<Held<Rest>>);
  static constexpr bool calls_for_values =
      (CallsForValues<Held<First>> || ... || CallsForValues<Held<Rest>>);
  static constexpr bool values_stay =
      ValuesStay<Held<First>> &&
      ((ValuesStay<Held<Rest>> && std::same_as<typename Traits<Rest>::Value, FirstValue>) && ...);

  static constexpr bool part_misused = (Misused<Held<First>> || ... || Misused<Held<Rest>>);
  static constexpr bool pushes = (IsPushed<First> || ... || IsPushed<Rest>);
  static constexpr bool alike =
      (std::same_as<Owned<typename Traits<Rest>::Key>, Key> && ...) &&
      (std::same_as<Owned<typename Traits<Rest>::Value>, Owned<Value>> && ...);
  static constexpr bool misused = part_misused || pushes || !alike;

  template <class K>
  static auto source(In& input) {
    return std::apply(
        [](auto& first, auto&... rest) {
          return ConcatSource<decltype(Traits<First>::template source<K>(first)),
                              decltype(Traits<Rest>::template source<K>(rest))...>{
              Traits<First>::template source<K>(first), Traits<Rest>::template source<K>(rest)...};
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

// The shuffle keeps values past the next record, so a transient view is copied into a string.
template <class In, class V = typename InputTraits<In>::Value>
using ValueOf = std::conditional_t<InputTraits<In>::transient, Owned<V>, V>;

}  // namespace mapside::detail
