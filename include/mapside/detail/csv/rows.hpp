// The typed front of a Pass: its reader for the engine (see input/elements.hpp), and its iterator.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "../base/lifetime.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "cells.hpp"
#include "pass.hpp"

namespace mapside::detail::csv {

// What from_csv<Ts...> yields, and the types of its cells.
template <class... Ts>
struct RowOf {
  using type = std::tuple<Ts...>;
  using Cells = TypeList<Ts...>;
};
template <class T>
  requires(!Cell<T> && TieableStruct<T> && std::is_move_assignable_v<T>)
struct RowOf<T> {
  using type = T;
  using Cells = MemberTypes<T>;
};

template <class... Cells>
consteval bool are_all_optional(TypeList<Cells...> /*cells*/) {
  return (Optional<Cells> && ...);
}

template <class Row>
class TypedBatch : Pinned {
 public:
  TypedBatch() : batch_{reinterpret_cast<char*>(rows_.data()), sizeof(Row), {}} {
    const auto add = [&]<class... Cells>(Cells&... cells) {
      std::size_t asked = 0;
      batch_.columns = {Column{
          csv::convert<Cells>,
          static_cast<std::size_t>(reinterpret_cast<char*>(&cells) - batch_.rows), asked++}...};
    };
    if constexpr (Product<Row>) {
      std::apply(add, rows_[0]);
    } else {
      std::apply(add, detail::tie_members(rows_[0]));
    }
  }

  [[nodiscard]] const Row* rows() const noexcept { return rows_.data(); }
  [[nodiscard]] const Batch& untyped() const noexcept { return batch_; }

 private:
  std::vector<Row> rows_ = std::vector<Row>(batch_rows);
  Batch batch_;
};

template <class Row>
class Elements {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_elements = false;

  using Slice = Pass::Slice;

  explicit Elements(const Request& request) : pass_(std::make_unique<Pass>(request, true)) {}

  [[nodiscard]] std::size_t size() const noexcept { return pass_->size(); }

  Slice take(std::size_t items) {
    try {
      return pass_->take(items);
    } catch (...) {
      throw_earlier_error();
      throw;
    }
  }

  void throw_earlier_error() const {
    try {
      throw;
    } catch (const CsvError&) {
      pass_->throw_earlier_error(unbounded, TypedBatch<Row>().untyped());
    } catch (...) {
      return;  // Only bad rows have an order.
    }
  }

  template <class Visit>
  void read(Slice& slice, const Visit& visit) const {
    TypedBatch<Row> batch;
    pass_->read(slice, batch.untyped(), [&](std::size_t count) { visit(batch.rows(), count); });
  }

 private:
  std::unique_ptr<Pass> pass_;
};

// One pass over the rows, on one thread. Copies share their position.
template <class Row>
class Iterator {
 public:
  using value_type = Row;
  using reference = const Row&;
  using pointer = const Row*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;

  Iterator() = default;
  explicit Iterator(const Request& request) : state_(std::make_shared<State>(request)) { refill(); }

  const Row& operator*() const noexcept { return state_->batch.rows()[state_->row]; }
  const Row* operator->() const noexcept { return state_->batch.rows() + state_->row; }

  Iterator& operator++() {
    if (++state_->row >= state_->count) refill();
    return *this;
  }
  void operator++(int) { ++*this; }

  friend bool operator==(const Iterator&, const Iterator&) = default;

 private:
  struct State {
    explicit State(const Request& request) : pass(request, false) {}

    Pass pass;
    Pass::Slice slice;
    std::size_t part = 0;
    std::optional<RowReader> reader;
    TypedBatch<Row> batch;
    std::size_t row = 0;
    std::size_t count = 0;
  };

  void refill() {
    State& state = *state_;
    state.row = state.count = 0;
    while (!state.reader ||
           (state.count = state.pass.next(*state.reader, state.batch.untyped())) == 0) {
      state.reader.reset();
      if (state.part == state.slice.parts.size()) {
        // From a pipe, rows are passed on as they come.
        state.slice = state.pass.take(state.pass.size() == unbounded ? 1 : unbounded);
        state.pass.finish(state.slice);
        state.part = 0;
        if (state.slice.items == 0) return state_.reset();
      }
      state.reader.emplace(state.slice.parts[state.part++], state.pass.request(), find_evidence);
    }
  }

  std::shared_ptr<State> state_;
};

}  // namespace mapside::detail::csv
