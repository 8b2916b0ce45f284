// Sources: every kind of input behind one interface.
//
//   single_pass, counts_records (an item is one record, not a chunk)
//   size()                       the number of items
//   start(), skip(cursor, n)     positions, used on the calling thread only
//   read(cursor, n, sink)        feeds n items to sink.add or sink.add_run; safe concurrently
//   read_all(sink, after_item)   the only way to read a single-pass source
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include "../inputs.hpp"
#include "access.hpp"
#include "ranges.hpp"
#include "result.hpp"

namespace mapside::detail {

template <class Access>
struct RecordFeed {
  static constexpr bool counts_records = true;

  template <class Iterator, class Sink>
  void operator()(Iterator& at, std::size_t count, Sink& sink) const {
    at = sink.add_run(at, count, access);
  }

  template <class Element, class Sink>
  void one(Element&& element, Sink& sink) const {
    sink.add(access.key(element), access.value(element));
  }

  Access access;
};

template <class K, class V, class Stored, class F>
struct ChunkFeed {
  static constexpr bool counts_records = false;

  template <class Iterator, class Sink>
  void operator()(Iterator& at, std::size_t count, Sink& sink) const {
    for (; count != 0; --count, ++at) one(*at, sink);
  }

  template <class Chunk, class Sink>
  void one(Chunk&& chunk, Sink& sink) const {
    Emitter<K, V, Stored, Sink> emit(sink);
    static_assert(std::is_invocable_v<const F&, Chunk&, decltype(emit)&>,
                  "emit_from needs a const-callable (not mutable) function of (const auto& chunk, "
                  "auto& emit)");
    std::invoke(*emit_chunk, chunk, emit);
    sink.end_chunk();
  }

  const F* emit_chunk;
};

template <class Range, class Feed>
class RangeSource {
 public:
  static constexpr bool single_pass = !std::ranges::forward_range<Range>;
  static constexpr bool counts_records = Feed::counts_records;
  using Cursor = std::ranges::iterator_t<Range>;

  RangeSource(Range& range, Feed feed) : range_(address_of(range)), feed_(feed) {
    if constexpr (!single_pass) size_ = static_cast<std::size_t>(std::ranges::distance(range));
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] Cursor start() const { return std::ranges::begin(*range_); }

  static void skip(Cursor& at, std::size_t count) {
    std::ranges::advance(at, static_cast<std::iter_difference_t<Cursor>>(count));
  }

  template <class Sink>
  void read(Cursor& at, std::size_t count, Sink& sink) const {
    feed_(at, count, sink);
  }

  // Calls after_item() once each item has been consumed.
  template <class Sink, class AfterItem>
  void read_all(Sink& sink, const AfterItem& after_item) const {
    auto at = start();
    for (const auto end = std::ranges::end(*range_); at != end; ++at) {
      feed_.one(*at, sink);
      after_item();
    }
  }

 private:
  Range* range_;
  Feed feed_;
  std::size_t size_ = unbounded;
};

template <class R, bool Moves>
class ResultSource {
 public:
  static constexpr bool single_pass = false;
  static constexpr bool counts_records = true;
  using Cursor = std::size_t;
  using Access = RowAccess<Moves, typename R::key_type, typename R::mapped_type>;

  explicit ResultSource(const R& result) noexcept : result_(address_of(result)) {}

  [[nodiscard]] std::size_t size() const noexcept { return result_->size(); }
  [[nodiscard]] const Layout& layout() const noexcept { return Inside::parts(*result_).layout; }
  [[nodiscard]] const auto& rows() const noexcept { return Inside::parts(*result_).rows; }
  static Cursor start() noexcept { return 0; }
  static void skip(Cursor& at, std::size_t count) noexcept { at += count; }

  template <class P>
  [[nodiscard]] bool partitioned_by([[maybe_unused]] const P& partitioner) const {
    if constexpr (std::same_as<P, typename R::partitioner_type> && std::equality_comparable<P>) {
      return result_->partitioner() == partitioner &&
             layout().partitions == static_cast<std::size_t>(partitioner.num_partitions());
    } else {
      return false;
    }
  }

  // From now on, reading tells the sink each record's partition.
  void keep_partitions() noexcept { keeps_partitions_ = true; }

  template <class Sink>
  void read(Cursor& at, std::size_t count, Sink& sink) const {
    rows().visit(at, at + count, [&](std::size_t lane, auto* run, std::size_t length) {
      if (keeps_partitions_) sink.assume_partition(lane >> layout().bucket_bits);
      sink.add_run(run, length, Access{});
    });
    at += count;
  }

  template <class OnValues>
  void read_lane(std::size_t lane, const OnValues& on_values) const {
    rows().visit(rows().lane_start(lane), rows().lane_start(lane + 1),
                 [&](std::size_t /*lane*/, auto* run, std::size_t length) {
                   on_values(run, length, Access{});
                 });
  }

 private:
  const R* result_;
  bool keeps_partitions_ = false;
};

template <class Source>
concept HasLanes = requires(const std::remove_cvref_t<Source>& source) { source.layout(); };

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

  using Key = std::decay_t<decltype(member<0>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()))>;
  using Value = std::decay_t<decltype(member<1>(
      std::declval<std::conditional_t<PairLike<Element>, Element, std::pair<int, int>>&>()))>;
  static constexpr bool transient = !std::ranges::forward_range<In>;

  template <class K>
  static auto source(In& input) {
    if constexpr (requires {
                    requires IsResult<In> && std::same_as<typename Plain::mapped_type, Value> &&
                                 std::same_as<typename Plain::key_type, K>;
                  }) {
      return ResultSource<Plain, std::same_as<In, Plain>>(input);
    } else {
      return RangeSource(input, RecordFeed<PairAccess<K, MovesElements<In>>>{});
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
  using Value = std::decay_t<std::invoke_result_t<const ValueOf&, const Element&>>;
  static constexpr bool transient = !std::ranges::forward_range<Range> ||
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
      return RangeSource(
          input.range, RecordFeed<Access>{{address_of(input.key_of), address_of(input.value_of)}});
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
    return RangeSource(input.range, ChunkFeed<Key, Value, K, F>{address_of(input.emit_chunk)});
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

template <class In>
concept IsPushed = is_instance<std::remove_cvref_t<In>, Pushed>;

template <class In>
using KeyOf = Owned<typename InputTraits<In>::Key>;

// The shuffle keeps values past the next record, so a transient view is copied into a string.
template <class In, class V = typename InputTraits<In>::Value>
using ValueOf = std::conditional_t<InputTraits<In>::transient, Owned<V>, V>;

}  // namespace mapside::detail
