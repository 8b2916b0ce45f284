// The typed front of a Pass: its reader (see input/elements.hpp).
#pragma once

#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <vector>

#include "../base/lifetime.hpp"
#include "../input/elements.hpp"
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
  requires(!Readable<T> && TieableStruct<T> && std::is_move_assignable_v<T>)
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

  Elements(const Request& request, const ReadTerms& terms, bool steady)
      : pass_(std::make_unique<Pass>(request, terms, steady)) {}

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

  class Runs {
   public:
    Runs(const Elements& reader, const Slice& slice) : pass_(*reader.pass_), reading_{slice} {}

    Run<const Row*> next() {
      const std::size_t count = pass_.next(reading_, batch_.untyped());
      return {batch_.rows(), count, reading_.rows.has_value()};
    }

   private:
    Pass& pass_;
    Pass::Reading reading_;
    TypedBatch<Row> batch_;
  };

 private:
  std::unique_ptr<Pass> pass_;
};

}  // namespace mapside::detail::csv
