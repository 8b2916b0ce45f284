// The members that Partitioned and Streamed have in common, which is all but iteration.
//
// Those that take a function run it concurrently, as const, on the threads, executor and memory
// of the place that made the result. On an rvalue they move the rows and leave it empty.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../partitioner.hpp"
#include "../base/sizes.hpp"
#include "../engine/row_output.hpp"
#include "../keep/views.hpp"
#include "../keys/key_order.hpp"
#include "../meta/traits.hpp"
#include "../rows/result_parts.hpp"
#include "../rows/result_source.hpp"
#include "collect.hpp"
#include "found.hpp"

namespace mapside::detail {

template <class K, class C, class P, class Engine>
class Result {
  using Row = RowOf<K, C>;
  using Plain = std::conditional_t<std::is_void_v<C>, K, std::pair<K, C>>;
  static constexpr bool has_values = !std::is_void_v<C>;

 public:
  using key_type = K;
  using mapped_type = C;
  using value_type = Row;
  using partitioner_type = P;
  using size_type = std::size_t;
  using mapside_result = typename Engine::LocalPlace;
  using Parts = ResultParts<typename Engine::template Storage<Row>, mapside_result>;

  Result(Parts&& parts, P partitioner)
      : parts_(std::move(parts)), partitioner_(std::move(partitioner)) {}

  [[nodiscard]] std::size_t size() const noexcept { return parts_.rows.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] std::size_t num_partitions() const noexcept { return parts_.layout.partitions; }
  [[nodiscard]] const P& partitioner() const noexcept { return partitioner_; }
  [[nodiscard]] const Stats& stats() const noexcept { return parts_.stats; }
  [[nodiscard]] bool mapside_is_share() const noexcept { return parts_.is_share; }

  // Copies of the key's values, in order. Without an index, it reads part of the key's partition.
  template <LookupFor<K> Q = Braced<K>>
    requires has_values
  [[nodiscard]] auto lookup(const Q& key) const {
    Found<C> values;
    if (!detail::fits<K>(detail::unbraced(key))) return values;
    const auto& query = detail::lookup_form<K>(detail::unbraced(key));
    if constexpr (!Engine::limited && !detail::faults_of_key<K>().any()) {
      if (size() < no_row) {
        const auto& rows = index();
        for (std::uint32_t row = rows.first(query); row != no_row; row = rows.next(row))
          values.push_back(std::as_const(rows[row].second));
        return values;
      }
    }
    const auto collect_equal = [&](Row& row) {
      if (detail::keys_equal<K>(row.first, query)) values.push_back(std::as_const(row.second));
    };
    if constexpr (KeepsEqualKeysTogether<P, K>) {
      const std::size_t lane =
          Router::of<K>(partitioner_, parts_.layout)
              .template lane<K>(detail::hash_key<K>(query, detail::salt_of(parts_.layout.seed)),
                                query);
      visit_lanes(lane, lane + 1, collect_equal);
    } else {
      visit_lanes(0, unbounded, collect_equal);
    }
    return values;
  }

  // The same keys and partitioner, with each value replaced by f(value) or f(key, value).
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

  // The rows in a standard container, moved if this result is an rvalue. Throws
  // std::invalid_argument if it cannot hold them all, as a map cannot where a key repeats.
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

  // The keys and the values, each in row order.
  [[nodiscard]] auto to_columns() const&
    requires has_values
  {
    return columns_of<false>();
  }

  [[nodiscard]] auto to_columns() &&
    requires has_values
  {
    const Result consumed = std::move(*this);
    return consumed.template columns_of<true>();
  }

 protected:
  friend ResultAccess;

  // The position of a partition's first row, and of the next partition's.
  [[nodiscard]] std::pair<std::size_t, std::size_t> bounds_of(std::size_t partition) const {
    const unsigned bits = parts_.layout.bucket_bits;
    detail::checked_partition(partition, num_partitions());
    return {parts_.rows.lane_start(partition << bits),
            parts_.rows.lane_start((partition + 1) << bits)};
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE const auto& index() const {
    return parts_.rows.template index<K>(parts_.place.memory);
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

  // The rows of an rvalue end with the call, and those on disk as soon as they are read.
  template <bool Moves>
  static constexpr bool rows_end = Moves || Engine::limited;

  template <bool Moves, class Container>
  Container collect() const {
    using Access = RowAccess<Moves, K, C>;
    using Element = typename Container::value_type;
    constexpr Loss borne = rows_end<Moves> ? Loss::none : Loss::borrows;
    Container container;
    if constexpr (requires { container.reserve(size()); }) container.reserve(size());
    visit_lanes(0, unbounded, [&]([[maybe_unused]] Row& row) {
      if constexpr (!has_values) {
        if constexpr (detail::check_element<Element, borne, K>())
          detail::add_row(container, Access::key(row));
      } else if constexpr (detail::check_element<Element, borne, K, C>()) {
        detail::add_row(container, Access::key(row), Access::value(row));
      }
    });
    return container;
  }

  template <bool Moves>
  auto columns_of() const {
    std::pair<std::vector<K>, std::vector<C>> columns;
    columns.first.reserve(size());
    columns.second.reserve(size());
    visit_lanes(0, unbounded, [&](Row& row) {
      columns.first.push_back(RowAccess<Moves, K, C>::key(row));
      columns.second.push_back(RowAccess<Moves, K, C>::value(row));
    });
    return columns;
  }

  // Calls produce(row, output) for every row, in parallel, keeping each row's lane.
  template <class Out, class Produce>
  auto rewrite(bool one_to_one, const Produce& produce) const {
    return Engine::session(static_cast<const mapside_result&>(parts_.place), [&](Engine& backend) {
      backend.gives_share = parts_.is_share;
      const auto& rows = parts_.rows;
      const auto pieces = static_cast<std::size_t>(rows.end_marker() - rows.first_piece());
      PieceList written = detail::write_rows(
          backend, ObjectType::of<RowOf<K, Out>>(),
          {pieces, size() / tuning.records_per_thread, size() > 1}, [&](RowWriter& writer) {
            const RowOutput<Engine, RowOf<K, Out>> output{writer};
            for (std::size_t task = 0; writer.worker.claim(task);) {
              const Piece& piece = rows.first_piece()[task];
              writer.begin(piece.lane, task);
              if (one_to_one) writer.expect(piece.count);
              rows.visit(piece.start, piece.start + piece.count,
                         [&](std::size_t /*lane*/, Row* run, std::size_t count) {
                           output.spread(count,
                                         [&](std::size_t first, std::size_t last, auto& out) {
                                           for (; first != last; ++first) produce(run[first], out);
                                         });
                         });
            }
          });

      Stats stats;
      if constexpr (Engine::limited) backend.report(stats);
      return typename Engine::template Result<K, Out, P>(
          {std::move(written), parts_.layout, stats, backend}, partitioner_);
    });
  }

  template <bool Moves, class F>
  auto map_rows(const F& f) const {
    using Access = RowAccess<Moves, K, C>;
    using Value = decltype(Access::value(std::declval<Row&>()));
    if constexpr (std::is_invocable_v<const F&, Value>) {
      return map_rows_with<Moves, C, F>(
          [&](Row& row) -> decltype(auto) { return std::invoke(f, Access::value(row)); });
    } else if constexpr (std::is_invocable_v<const F&, const K&, Value>) {
      return map_rows_with<Moves, Plain, F>(
          [&](Row& row) { return std::invoke(f, std::as_const(row.first), Access::value(row)); });
    } else {
      static_assert(
          always_false<F>,
          "map_values needs a const-callable (not mutable) function that takes one value, "
          "or a key and a value, by value or as const&");
    }
  }

  // Seen is what the user's function is given of a row.
  template <bool Moves, class Seen, class F, class ValueOf>
  auto map_rows_with(const ValueOf& value_of) const {
    using Made = std::remove_cvref_t<std::invoke_result_t<const ValueOf&, Row&>>;
    static_assert(!std::is_void_v<Made>, "map_values needs a function that returns the new value");
    if constexpr (!std::is_void_v<Made>) {
      using Ending =
          AllOf<std::conditional_t<rows_end<Moves>, TypeList<Seen>, NothingEnds>, EndingWith<F>>;
      using Out = KeptResult<Maker::map_values, Made, Ending>;
      return rewrite<Out>(true, [&](Row& row, auto& out) {
        if constexpr (std::same_as<Out, Made>) {
          out.emplace(RowAccess<Moves, K, C>::key(row), value_of(row));
        } else {
          out.emplace(RowAccess<Moves, K, C>::key(row), detail::own<Out>(value_of(row)));
        }
      });
    }
  }

  template <bool Moves, class F>
  auto filter_rows(const F& keep) const {
    if constexpr (std::is_invocable_v<const F&, const Row&>) {
      return filter_rows_with<Moves>(
          [&](const Row& row) { return static_cast<bool>(std::invoke(keep, row)); });
    } else if constexpr (requires(const Row& row) { keep(row.first, row.second); }) {
      return filter_rows_with<Moves>(
          [&](const Row& row) { return static_cast<bool>(keep(row.first, row.second)); });
    } else {
      static_assert(
          always_false<F>,
          "filter needs a const-callable (not mutable) predicate on a row, or on a key and a "
          "value");
    }
  }

  template <bool Moves, class Passes>
  auto filter_rows_with(const Passes& passes) const {
    using Access = RowAccess<Moves, K, C>;
    return rewrite<C>(false, [&](Row& row, auto& out) {
      if (passes(row)) detail::write_row<C>(out, Access::key(row), Access::value(row));
    });
  }

  P partitioner_;
};

}  // namespace mapside::detail
