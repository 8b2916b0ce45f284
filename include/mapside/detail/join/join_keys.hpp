// The keys of a join: which are null, and how one that may be null meets one that may not.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../engine/reading.hpp"
#include "../input/record_checks.hpp"
#include "../meta/shapes.hpp"
#include "../table/text_list.hpp"

namespace mapside {

enum class NullKeys : std::uint8_t {
  differ,  // As in SQL: a null key matches nothing, and nor does one with a null part.
  match,   // As in Spark's RDDs: null is a key like any other.
};

namespace detail {

// A key of several columns. One with an equality of the user's is a single value.
template <class K, bool InStruct>
concept HasColumns = (FixedSize<K> && !Customised<K>) || (HashedByMembers<K> && Struct<K>) ||
                     (InStruct && BareStruct<K>);

// Its columns were chosen at run time.
template <class K>
concept ColumnList = is_instance<K, std::vector> && !Customised<K>;

template <class K, bool InStruct = false>
consteval bool may_hold_null() {
  if constexpr (HasColumns<K, InStruct> && !Nullable<K>) {
    return []<class... Parts>(TypeList<Parts...> /*parts*/) {
      return (detail::may_hold_null<Owned<std::remove_all_extents_t<Parts>>,
                                    InStruct || !FixedSize<K>>() ||
              ...);
    }(detail::parts_of<K>());
  } else if constexpr (ColumnList<K>) {
    return detail::may_hold_null<typename K::value_type, InStruct>();
  } else {
    return Nullable<K>;
  }
}

template <class K, bool InStruct = false, class Q>
MAPSIDE_ALWAYS_INLINE inline bool holds_null([[maybe_unused]] const Q& key) {
  if constexpr (std::is_array_v<Q>) {
    for (const auto& element : key) {
      if (detail::holds_null<K, InStruct>(element)) return true;
    }
  } else if constexpr (is_instance<Q, TextList>) {
    return key.has_null();
  } else if constexpr (detail::may_hold_null<K, InStruct>() && !SameShape<Q, K>) {
    return detail::holds_null<K, InStruct>(detail::own<K>(key));
  } else if constexpr (detail::may_hold_null<K, InStruct>()) {
    const auto any_null = []<class... Parts>(const Parts&... parts) {
      return (detail::holds_null < Owned<std::remove_all_extents_t<Parts>>,
              InStruct || !FixedSize < K >> (parts) || ...);
    };
    if (detail::is_null_key<K>(key)) return true;
    if constexpr (Optional<K>) {
      return !key || detail::holds_null<typename K::value_type, InStruct>(*key);
    } else if constexpr (ColumnList<K>) {
      for (const auto& part : key) {
        if (detail::holds_null<typename K::value_type, InStruct>(part)) return true;
      }
    } else if constexpr (FixedSize<K> && HasColumns<K, InStruct>) {
      return std::apply(any_null, key);
    } else if constexpr (HasColumns<K, InStruct>) {
      return detail::with_members(key, any_null);
    }
  }
  return false;
}

// The key that is optional wherever Either of two is, or else wherever both are. It has no type if
// they differ in anything more.
template <bool Either, class L, class R>
struct MergedKey {};

template <bool Either, class L, class R>
using MergedKeyOf = typename MergedKey<Either, L, R>::type;

template <class K>
using Present = typename std::conditional_t<Optional<K>, K, std::optional<K>>::value_type;

template <bool Either, class K>
struct MergedKey<Either, K, K> : std::type_identity<K> {};

template <bool Either, class L, class R>
  requires(!std::same_as<L, R> && (Optional<L> || Optional<R>)) &&
          requires { typename MergedKeyOf<Either, Present<L>, Present<R>>; }
struct MergedKey<Either, L, R> {
  using Inner = MergedKeyOf<Either, Present<L>, Present<R>>;
  using type =
      std::conditional_t<Either || (Optional<L> && Optional<R>), std::optional<Inner>, Inner>;
};

template <bool Either, template <class...> class Tuple, class... Ls, class... Rs>
  requires(!std::same_as<Tuple<Ls...>, Tuple<Rs...>> && Product<Tuple<Ls...>> &&
           sizeof...(Ls) == sizeof...(Rs) && !Customised<Tuple<Ls...>> &&
           !Customised<Tuple<Rs...>>) &&
          requires { typename Tuple<MergedKeyOf<Either, Ls, Rs>...>; }
struct MergedKey<Either, Tuple<Ls...>, Tuple<Rs...>> {
  using type = Tuple<MergedKeyOf<Either, Ls, Rs>...>;
};

// The keys that can occur in the rows. A Kind is as in join_rules.hpp.
template <class Kind, class L, class R>
using RowKey = std::conditional_t<Kind::keeps_lone_left != Kind::keeps_lone_right,
                                  std::conditional_t<Kind::keeps_lone_left, L, R>,
                                  MergedKeyOf<Kind::keeps_lone_left, L, R>>;

// The records whose keys are Ks. The others have a null that nothing on the other side can match.
template <class K, class Source>
class PresentKeys {
 public:
  static constexpr bool serial = Source::serial;
  static constexpr bool counts_records = Source::counts_records;
  using Slice = typename Source::Slice;

  explicit PresentKeys(Source source) : source_(std::move(source)) {}

  [[nodiscard]] std::size_t size() const { return source_.size(); }
  Slice take(std::size_t items) { return source_.take(items); }
  void throw_earlier_error() const { detail::throw_earlier_error_of(source_); }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    std::size_t dropped = 0;
    const auto pass_on = [&]<class Q, class Value>(Q&& key, Value&& value) {
      if (detail::fits<K>(key)) {
        sink.add(detail::lookup_form<K>(present(key)), std::forward<Value>(value));
      } else if (counts_records && ++dropped == tuning.window) {
        sink.end_items(std::exchange(dropped, 0));
      }
    };
    EachRecord each{pass_on, [&](std::size_t items) { sink.end_items(items); }};
    source_.read(slice, each);
    if (dropped != 0) sink.end_items(dropped);
  }

 private:
  // Spares a string its copy.
  template <class Q>
  static const auto& present(const Q& key) noexcept {
    if constexpr (Optional<Q> && !Optional<K>) {
      return *key;
    } else {
      return key;
    }
  }

  Source source_;
};

// The key type in which a side is read, for rows whose keys are Ks.
template <class In, class K>
using SideKey = std::conditional_t<Whole<KeyOf<In>, K>, K, KeyOf<In>>;

template <class In, class K, class V>
auto side_source(In& input, const ReadTerms& terms) {
  if constexpr (std::same_as<SideKey<In, K>, K>) {
    return detail::source_of<In, K, V>(input, terms);
  } else {
    return PresentKeys<K, SourceOf<In, KeyOf<In>, V>>(
        detail::source_of<In, KeyOf<In>, V>(input, terms));
  }
}

}  // namespace detail
}  // namespace mapside
