// What each kind of input declares, and how it becomes a Source.
#pragma once

#include <ranges>
#include <type_traits>
#include <utility>

#include "../../inputs.hpp"
#include "../base/traits.hpp"
#include "concat_source.hpp"
#include "sources.hpp"

namespace mapside::detail {

template <class R>
concept IsResult = requires { typename std::remove_cvref_t<R>::mapside_result; };

// Reads an earlier result, which knows its partitions. The engine defines it.
template <class R, bool Moves>
class ResultSource;

// InputTraits<In>, where In is deduced from a forwarding reference, gives:
//   Key, Value    the types that the input declares
//   transient     a view in a record may not outlive the next record
//   source<K>     its Source, with keys converted to K
template <class In, class Plain = std::remove_cvref_t<In>>
struct InputTraits {
  using Element = std::remove_cvref_t<std::ranges::range_reference_t<In>>;
  static_assert(PairLike<Element>,
                "the input's elements must be (key, value) pairs: wrap other records in "
                "mapside::keyed(records, key_of, value_of)");

  using Key = std::decay_t<decltype(detail::member<0>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()))>;
  using Value = std::decay_t<decltype(detail::member<1>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()))>;
  static constexpr bool transient = !std::ranges::forward_range<In> || ElementsOf<In>::transient;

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
};

template <class In, class Range, class KeyOf, class ValueOf>
struct InputTraits<In, Keyed<Range, KeyOf, ValueOf>> {
  using Element = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
  static_assert(std::is_invocable_v<const KeyOf&, const Element&> &&
                    std::is_invocable_v<const ValueOf&, const Element&>,
                "keyed needs projections that are const-callable with a const element");

  using Key = std::decay_t<std::invoke_result_t<const KeyOf&, const Element&>>;
  using Projected = std::decay_t<std::invoke_result_t<const ValueOf&, const Element&>>;
  using Value =
      std::conditional_t<is_instance<ValueOf, SelectMembers>, Owned<Projected>, Projected>;
  static constexpr bool transient = !std::ranges::forward_range<Range> ||
                                    ElementsOf<Range>::transient ||
                                    !std::is_reference_v<std::ranges::range_reference_t<Range>>;

  template <class K>
  static auto source(In& input) {
    // An adaptor that is an lvalue may be read again.
    constexpr bool rvalue = std::same_as<In, Keyed<Range, KeyOf, ValueOf>>;
    using Plain = std::remove_cvref_t<Range>;
    if constexpr (requires {
                    requires IsResult<Range> && std::is_void_v<typename Plain::mapped_type> &&
                                 std::same_as<ValueOf, NoValue>;
                  }) {
      return ResultSource < Plain, rvalue && std::same_as < Range, Plain >> (input.range);
    } else {
      using Access = ProjectedAccess<K, MovesElements<std::conditional_t<rvalue, Range, Range&>>,
                                     KeyOf, ValueOf>;
      return RangeSource(detail::elements_of(input.range),
                         RecordFeed<Access>{{detail::address_of(input.key_of),
                                             detail::address_of(input.value_of)}});
    }
  }
};

template <class In, class DeclaredKey, class DeclaredValue, class Range, class F>
struct InputTraits<In, Emitted<DeclaredKey, DeclaredValue, Range, F>> {
  using Key = DeclaredKey;
  using Value = DeclaredValue;
  static constexpr bool transient = true;

  template <class K>
  static auto source(In& input) {
    return RangeSource(detail::elements_of(input.range),
                       ChunkFeed<Key, Value, K, F>{detail::address_of(input.emit_chunk)});
  }
};

template <class In, class DeclaredKey, class DeclaredValue>
struct InputTraits<In, Pushed<DeclaredKey, DeclaredValue>> {
  using Key = DeclaredKey;
  using Value = DeclaredValue;
  static constexpr bool transient = true;

  template <class K>
  static void source(In& /*input*/) {
    static_assert(always_false<K>,
                  "joins and sort_by_key cannot take mapside::pushed: push into partition_by, and "
                  "pass its result");
  }
};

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

  static_assert((std::same_as<Owned<typename Traits<Rest>::Key>, Key> && ...) &&
                    (std::same_as<Owned<typename Traits<Rest>::Value>, Owned<Value>> && ...),
                "the inputs of concat must have one key type and one value type: convert the "
                "others with mapside::keyed");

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
};

template <class In>
concept IsPushed = is_instance<std::remove_cvref_t<In>, Pushed>;

template <class In>
using KeyOf = Owned<typename InputTraits<In>::Key>;

// The shuffle keeps values past the next record, so a transient view is copied into a string.
template <class In, class V = typename InputTraits<In>::Value>
using ValueOf = std::conditional_t<InputTraits<In>::transient, Owned<V>, V>;

}  // namespace mapside::detail
