// Result: what Partitioned and Streamed have in common, which is all but iteration.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../partitioner.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../input/input_traits.hpp"
#include "backend.hpp"
#include "router.hpp"

namespace mapside::detail {

template <class Storage, class Local>
struct ResultParts {
  Storage rows;
  Layout layout;
  Stats stats;
  Local place;
};

// A row's key and value, as rvalues if Moves.
template <bool Moves, class K, class C>
struct RowAccess {
  static constexpr bool rereadable = true;

  MAPSIDE_ALWAYS_INLINE static decltype(auto) key(RowOf<K, C>& row) noexcept {
    if constexpr (std::is_void_v<C>) {
      return static_cast<std::conditional_t<Moves, K&&, const K&>>(row);
    } else if constexpr (Moves) {
      return take_key(row);
    } else {
      return (row.first);
    }
  }

  MAPSIDE_ALWAYS_INLINE static decltype(auto) value([[maybe_unused]] RowOf<K, C>& row) noexcept {
    if constexpr (std::is_void_v<C>) {
      return Ignored{};
    } else {
      return static_cast<std::conditional_t<Moves, C&&, const C&>>(row.second);
    }
  }
};

// Adds a row to a writer of bare keys or of pairs.
template <class C, class Writer, class Key, class Value>
MAPSIDE_ALWAYS_INLINE inline void write_row(Writer& out, Key&& key,
                                            [[maybe_unused]] Value&& value) {
  if constexpr (std::is_void_v<C>) {
    out.emplace(std::forward<Key>(key));
  } else {
    out.emplace(std::forward<Key>(key), std::forward<Value>(value));
  }
}

// The engine's way into a result.
struct ResultAccess {
  template <class R>
  static auto& parts(R& result) noexcept {
    return result.parts_;
  }
};

template <class K, class C, class P, class Where>
class Result {
  using Engine = Backend<Where>;
  using Row = RowOf<K, C>;
  using Plain = std::conditional_t<std::is_void_v<C>, K, std::pair<K, C>>;
  static constexpr bool has_values = !std::is_void_v<C>;

 public:
  using key_type = K;
  using mapped_type = C;
  using value_type = Row;
  using partitioner_type = P;
  using size_type = std::size_t;
  using mapside_result = Where;
  using Parts = ResultParts<typename Engine::template Storage<Row>, Where>;

  Result(Parts parts, P partitioner)
      : parts_(std::move(parts)), partitioner_(std::move(partitioner)) {}

  [[nodiscard]] std::size_t size() const noexcept { return parts_.rows.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] std::size_t num_partitions() const noexcept { return parts_.layout.partitions; }
  [[nodiscard]] const P& partitioner() const noexcept { return partitioner_; }
  [[nodiscard]] const Stats& stats() const noexcept { return parts_.stats; }

  // Copies of the key's values, in order. Reads only part of the key's partition.
  template <LookupFor<K> Q = K>
    requires has_values
  [[nodiscard]] auto lookup(const Q& key) const {
    const auto& query = lookup_form<K>(key);
    const Router<K, P> router(partitioner_, parts_.layout);
    const std::size_t lane = router.lane(router.hash(query), query);
    std::vector<C> values;
    visit_lanes(lane, lane + 1, [&](Row& row) {
      if (keys_equal<K>(row.first, query)) values.push_back(std::as_const(row.second));
    });
    return values;
  }

  // The same keys and partitioner, with each value replaced by f(value).
  template <class F>
    requires has_values
  [[nodiscard]] auto map_values(const F& f) const& {
    return map_rows<false>(f);
  }

  template <class F>
    requires has_values
  [[nodiscard]] auto map_values(const F& f) && {
    const Result consumed = std::move(*this);
    return consumed.template map_rows<true>(f);
  }

  // The rows for which keep(row) or keep(key, value) is true, with the same partitioner.
  template <class F>
  [[nodiscard]] auto filter(const F& keep) const& {
    return filter_rows<false>(keep);
  }

  template <class F>
  [[nodiscard]] auto filter(const F& keep) && {
    const Result consumed = std::move(*this);
    return consumed.template filter_rows<true>(keep);
  }

  // The rows in a standard container, moved if this result is an rvalue. A map keeps the last
  // value of a repeated key.
  template <class Container>
  [[nodiscard]] Container to() const& {
    return collect<false, Container>();
  }

  template <class Container>
  [[nodiscard]] Container to() && {
    const Result consumed = std::move(*this);
    return consumed.template collect<true, Container>();
  }

  template <template <class...> class Container>
  [[nodiscard]] auto to() const& {
    return to<typename decltype(container_of<Container>())::type>();
  }

  template <template <class...> class Container>
  [[nodiscard]] auto to() && {
    return std::move(*this).template to<typename decltype(container_of<Container>())::type>();
  }

 protected:
  friend ResultAccess;

  // The position of a partition's first row, and of the next partition's.
  [[nodiscard]] std::pair<std::size_t, std::size_t> bounds_of(std::size_t partition) const {
    const unsigned bits = parts_.layout.bucket_bits;
    checked_partition(partition, num_partitions());
    return {parts_.rows.lane_start(partition << bits),
            parts_.rows.lane_start((partition + 1) << bits)};
  }

  Parts parts_;

 private:
  template <template <class...> class Container>
  static auto container_of() {
    if constexpr (has_values &&
                  requires { requires std::same_as<typename Container<K>::value_type, K>; }) {
      return std::type_identity<Container<Plain>>{};
    } else if constexpr (has_values) {
      return std::type_identity<Container<K, C>>{};
    } else {
      return std::type_identity<Container<K>>{};
    }
  }

  template <class Visit>
  void visit_lanes(std::size_t first, std::size_t last, const Visit& visit) const {
    const auto& rows = parts_.rows;
    rows.visit(rows.lane_start(first), rows.lane_start(last),
               [&](std::size_t /*lane*/, Row* run, std::size_t count) {
                 for (std::size_t i = 0; i < count; ++i) visit(run[i]);
               });
  }

  template <bool Moves, class Container>
  Container collect() const {
    using Access = RowAccess<Moves, K, C>;
    Container container;
    if constexpr (requires { container.reserve(size()); }) container.reserve(size());
    visit_lanes(0, unbounded, [&](Row& row) {
      if constexpr (!has_values) {
        container.insert(container.end(), Access::key(row));
      } else if constexpr (requires {
                             container.insert_or_assign(Access::key(row), Access::value(row));
                           }) {
        container.insert_or_assign(Access::key(row), Access::value(row));
      } else if constexpr (requires { container.update(Access::key(row), Access::value(row)); }) {
        container.update(Access::key(row), Access::value(row));
      } else if constexpr (requires {
                             container.emplace_back(Access::key(row), Access::value(row));
                           }) {
        container.emplace_back(Access::key(row), Access::value(row));
      } else {
        container.emplace(Access::key(row), Access::value(row));
      }
    });
    return container;
  }

  // Calls produce(row, writer) for every row, in parallel, keeping each row's lane.
  template <class Out, class Produce>
  auto rewrite(bool one_to_one, const Produce& produce) const {
    Engine backend(parts_.place);
    const std::size_t lanes = parts_.layout.lanes();
    auto rows =
        write_lanes<RowOf<K, Out>>(backend, lanes, size(), 0, [&](Worker worker, auto& out) {
          for (std::size_t lane = 0; worker.claim(lane);) {
            out.begin_lane(lane);
            if (one_to_one)
              out.expect(parts_.rows.lane_start(lane + 1) - parts_.rows.lane_start(lane));
            visit_lanes(lane, lane + 1, [&](Row& row) { produce(row, out); });
          }
        });
    Stats stats;
    backend.report(stats);
    return typename Engine::template Result<K, Out, P>(
        {std::move(rows), parts_.layout, stats, parts_.place}, partitioner_);
  }

  template <bool Moves, class F>
  auto map_rows(const F& f) const {
    using Access = RowAccess<Moves, K, C>;
    using Value = decltype(Access::value(std::declval<Row&>()));
    static_assert(std::is_invocable_v<const F&, Value>,
                  "map_values needs a const-callable (not mutable) function that takes one value, "
                  "by value or as const&");
    using Out = std::remove_cvref_t<std::invoke_result_t<const F&, Value>>;
    static_assert(!std::is_void_v<Out>, "map_values needs a function that returns the new value");
    return rewrite<Out>(true, [&](Row& row, auto& out) {
      out.emplace(Access::key(row), std::invoke(f, Access::value(row)));
    });
  }

  template <bool Moves, class F>
  auto filter_rows(const F& keep) const {
    using Access = RowAccess<Moves, K, C>;
    return rewrite<C>(false, [&](Row& row, auto& out) {
      if (passes(keep, row)) write_row<C>(out, Access::key(row), Access::value(row));
    });
  }

  template <class F>
  static bool passes(const F& keep, const Row& row) {
    if constexpr (std::is_invocable_v<const F&, const Row&>) {
      return static_cast<bool>(std::invoke(keep, row));
    } else {
      static_assert(
          requires { keep(row.first, row.second); },
          "filter needs a const-callable (not mutable) predicate on a row, or on a key and a "
          "value");
      return static_cast<bool>(keep(row.first, row.second));
    }
  }

  P partitioner_;
};

}  // namespace mapside::detail
