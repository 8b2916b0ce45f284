// Taken: an input whose values are replaced, as they are read, by what an aggregate takes of them.
//
// Its source wraps the sink that it is read into, so it serves every kind of input. Items reach the
// sink still referring into their values: only those that are shuffled or kept are copied.
#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../input/record_checks.hpp"
#include "../keep/owned.hpp"
#include "../meta/parts.hpp"
#include "../meta/traits.hpp"
#include "../shuffle/viewed_cell.hpp"
#include "takes.hpp"

namespace mapside::detail {

// What is shuffled of a V.
template <class Take, class V>
using StoredItem = Owned<TakenItem<Take, const V&>>;

// What ends, of the memory that a take sees through values of this Provenance. If its projections
// return no view, they may be given values that could not be kept.
template <class Take, class V, class From>
using ItemEnding = AllOf<
    typename Take::Ending,
    std::conditional_t<leads_into<V, typename From::Ending>, typename From::Ending, NothingEnds>,
    std::conditional_t<From::arrival == Arrival::in_place, NothingEnds, TypeList<V>>>;

// The item of a value of the declared type V, which may arrive as a view or a proxy. It refers
// into the value only if that `Lasts` as long as the item is used.
template <class V, bool Lasts, class Take, class Value>
MAPSIDE_ALWAYS_INLINE inline decltype(auto) take_from(const Take& take, Value&& value) {
  using Plain = std::remove_cvref_t<Value>;
  constexpr bool is_view = is_instance<Plain, std::basic_string_view>;
  if constexpr (!std::same_as<Plain, V> && !std::same_as<Take, TakeNothing> &&
                !requires { requires is_view && Take::template sees_views<Plain>; }) {
    // The record's key has yet to be read, and may lie within the value.
    using Given = std::conditional_t<Copyable<V>, const Plain&, Value&&>;
    return detail::own<StoredItem<Take, V>>(take(detail::own<V>(static_cast<Given>(value))));
  } else if constexpr (Lasts || is_view) {
    return take(std::forward<Value>(value));
  } else {
    return detail::own<StoredItem<Take, V>>(take(std::forward<Value>(value)));
  }
}

template <class V, class Take, class Access>
struct TakenAccess {
  static constexpr bool rereadable = Access::rereadable;
  static constexpr bool shows_items =
      Take::only_selects && requires { requires Access::values_rereadable; };

  template <class Element>
  MAPSIDE_ALWAYS_INLINE decltype(auto) key(Element& element) const {
    return access.key(element);
  }

  template <class Element>
  MAPSIDE_ALWAYS_INLINE auto code(Element& element) const {
    return access.code(element);
  }

  template <class Element>
  MAPSIDE_ALWAYS_INLINE decltype(auto) value(Element& element) const {
    return detail::take_from<V, std::is_reference_v<decltype(access.value(element))>>(
        take, access.value(element));
  }

  Access access;
  const Take& take;
};

template <class V, class Take, class Sink>
struct TakenSink {
  template <class Key, class Value>
  MAPSIDE_ALWAYS_INLINE void add(Key&& key, Value&& value) const {
    sink.add(std::forward<Key>(key), detail::take_from<V, true>(take, std::forward<Value>(value)));
  }

  template <class Iterator, class Access>
  Iterator add_run(Iterator at, std::size_t count, const Access& access) const {
    return sink.add_run(std::move(at), count, TakenAccess<V, Take, Access>{access, take});
  }

  template <class Iterator, class Access, class Dictionary>
    requires requires(Sink& inner, Iterator at, TakenAccess<V, Take, Access> taken,
                      Dictionary keys) { inner.add_coded_run(at, std::size_t{}, taken, keys); }
  Iterator add_coded_run(Iterator at, std::size_t count, const Access& access,
                         Dictionary dictionary) const {
    return sink.add_coded_run(std::move(at), count, TakenAccess<V, Take, Access>{access, take},
                              dictionary);
  }

  void begin_lane(std::size_t lane) const
    requires requires(Sink& inner) { inner.begin_lane(lane); }
  {
    sink.begin_lane(lane);
  }

  void end_items(std::size_t items) const { sink.end_items(items); }

  void assume_partition(std::size_t partition) const
    requires requires(Sink& inner) { inner.assume_partition(partition); }
  {
    sink.assume_partition(partition);
  }

  Sink& sink;
  const Take& take;
};

// Everything but reading is inherited, so an earlier result still knows its partitions.
template <class V, class Take, class Source>
class TakenSource : public Source {
 public:
  TakenSource(Source source, const Take& take)
      : Source(std::move(source)), take_(detail::address_of(take)) {}

  template <class Sink>
  void read(typename Source::Slice& slice, Sink& sink) const {
    TakenSink<V, Take, Sink> taken{sink, *take_};
    Source::read(slice, taken);
  }

  template <class OnValues>
  void read_lane(std::size_t lane, const OnValues& on_values) const {
    Source::read_lane(lane, [&]<class Access>(auto run, std::size_t length, const Access& access) {
      on_values(run, length, TakenAccess<V, Take, Access>{access, *take_});
    });
  }

 private:
  const Take* take_;
};

template <class In, class Take>
struct Taken {
  In& input;
  const Take& take;
};

template <class Self, class In, class Take>
struct InputTraits<Self, Taken<In, Take>> {
  using Key = typename InputTraits<In>::Key;
  using Value = StoredItem<Take, ValueOf<In>>;
  using Keys = typename InputTraits<In>::Keys;
  using Values =
      Provenance<ItemEnding<Take, ValueOf<In>, typename InputTraits<In>::Values>, Arrival::moved,
                 Take::only_selects && ValuesInPlace<In> &&
                     is_viewable<std::remove_cvref_t<TakenItem<Take, const ValueOf<In>&>>>>;

  template <class K>
  static auto source(Self& taken, Checked proof) {
    using Source = decltype(InputTraits<In>::template source<K>(taken.input, proof));
    return TakenSource<ValueOf<In>, Take, Source>(
        InputTraits<In>::template source<K>(taken.input, proof), taken.take);
  }

  static_assert(
      !requires {
        requires InputTraits<In>::moves && !std::is_scalar_v<Key>;
        requires !std::same_as<typename InputTraits<In>::Projected, ValueOf<In>>;
        requires !Copyable<ValueOf<In>>;
      },
      "this move-only row would be moved before its key is read: give keyed a third argument that "
      "picks what the aggregate needs");
};

// The items that a TakenPusher passes on.
template <class In, class Take>
struct PushedItems {};

template <class In, class Take>
inline constexpr bool is_pushed<PushedItems<In, Take>> = true;

template <class Self, class In, class Take>
struct InputTraits<Self, PushedItems<In, Take>> : InputTraits<Taken<In, Take>> {};

// What mapside::pushed<K, Declared> gives, around a pusher of items.
template <class K, class Declared, class Take, class ItemPusher>
class TakenPusher {
 public:
  TakenPusher(Take take, ItemPusher pusher) : take_(std::move(take)), pusher_(std::move(pusher)) {}

  template <class Q = Braced<K>, class W = Braced<Declared>>
  void push(Q&& key, W&& value) {
    if constexpr (can_hand_over<Q, W, K, Declared>) {
      try {
        Sink sink{take_, pusher_};
        detail::hand_over<Declared, Owned<K>>(sink, std::forward<Q>(key), std::forward<W>(value));
      } catch (...) {
        // As when the pusher itself throws, the records so far are dropped.
        [[maybe_unused]] const ItemPusher dropped = std::move(pusher_);
        throw;
      }
    }
  }

  [[nodiscard]] auto finish() { return pusher_.finish(); }

 private:
  struct Sink {
    template <class Q, class Value>
    void add(Q&& key, Value&& value) {
      const auto item = [&] {
        return detail::own<StoredItem<Take, Owned<Declared>>>(
            detail::take_from<Owned<Declared>, true>(take, std::forward<Value>(value)));
      };
      if constexpr (std::is_reference_v<Value> || std::is_trivially_copyable_v<Declared>) {
        pusher.push(std::forward<Q>(key), item());
      } else {
        // The key may lie within the value.
        auto stored = detail::own<Owned<K>>(std::forward<Q>(key));
        pusher.push(std::move(stored), item());
      }
    }

    const Take& take;
    ItemPusher& pusher;
  };

  Take take_;
  ItemPusher pusher_;
};

// The result of run(items), where those are what the take gives of the records, or a pusher for it.
template <class In, class Take, class Run>
auto with_items([[maybe_unused]] In& records, const Take& take, const Run& run) {
  if constexpr (!detail::check_records<Taken<In, Take>, KeyOf<In>,
                                       StoredItem<Take, ValueOf<In>>>()) {
    return;
  } else if constexpr (IsPushed<In>) {
    auto pusher = run(PushedItems<In, Take>{});
    return TakenPusher<typename InputTraits<In>::Key, typename InputTraits<In>::Value, Take,
                       decltype(pusher)>(take, std::move(pusher));
  } else {
    return run(Taken<In, Take>{records, take});
  }
}

}  // namespace mapside::detail
