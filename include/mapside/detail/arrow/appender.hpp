// How the cells of a row (see cells/flatten.hpp) go into neighbouring Arrow columns.
//
// A row's weight is at least its bytes of text and its number of list items.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../cells/flatten.hpp"
#include "../cells/kinds.hpp"
#include "../meta/time_types.hpp"
#include "buffers.hpp"
#include "cells.hpp"
#include "types.hpp"
#include "utf8.hpp"

namespace mapside::detail::arrow {

template <class T>
concept List = std::ranges::input_range<const T> && !cell::Value<T> &&
               !std::is_convertible_v<const T&, std::string_view>;

template <List T>
using ItemOf = std::ranges::range_value_t<const T>;

// Items of several columns are structs, whose fields are named by their positions.
template <class T>
concept ListOfStructs = cell::ColumnsOf<ItemOf<T>>::count != 1;

struct FixedWidth {
  template <class T>
  static constexpr bool holds = cell::Value<T> && !cell::Text<T> && !cell::Bytes<T>;
};

struct Writable {
  template <class T>
  static constexpr bool holds =
      cell::Value<T> || requires { requires cell::ColumnsOf<ItemOf<T>>::template all<Writable>; };
};

// Whether it has any text or list.
template <class Row>
concept Varies = !cell::ColumnsOf<Row>::template all<FixedWidth>;

// Adds the Builders of a row's columns.
template <class Row>
void describe(std::vector<Builder>& fields, bool all_nullable) {
  cell::ColumnsOf<Row>::for_each([&]<class T, bool Nullable>(cell::Column<T, Nullable>) {
    Builder& field =
        fields.emplace_back(Builder{.format = "+l", .nullable = all_nullable || Nullable});
    if constexpr (!List<T>) {
      field.format = arrow::format_of<T>();
    } else {
      if constexpr (ListOfStructs<T>) {
        std::vector<Builder>& parts = field.children.emplace_back(Builder{"+s", {}, true}).children;
        arrow::describe<ItemOf<T>>(parts, true);
        for (std::size_t i = 0; i < parts.size(); ++i) parts[i].name = 'f' + std::to_string(i);
      } else {
        arrow::describe<ItemOf<T>>(field.children, true);
      }
      field.children[0].name = "item";
    }
  });
}

template <List T>
Builder* item_columns(Builder& list) noexcept {
  return ListOfStructs<T> ? list.children[0].children.data() : list.children.data();
}

// What lies in a column's buffer.
template <class T>
MAPSIDE_ALWAYS_INLINE inline auto stored(T value) {
  if constexpr (is_decimal<T>) {
    return arrow::as_decimal128(value.units);
  } else if constexpr (cell::Month<T>) {
    return arrow::stored(value / 1);
  } else if constexpr (std::same_as<T, std::chrono::year_month_day>) {
    if (!value.ok())
      throw std::range_error("mapside: a date that does not exist cannot be written");
    return static_cast<std::int32_t>(std::chrono::sys_days(value).time_since_epoch().count());
  } else if constexpr (cell::Date<T>) {
    const std::int64_t days = detail::ticks_of(value);
    if (!std::in_range<std::int32_t>(days))
      throw std::range_error("mapside: a date beyond the range of date32 cannot be written");
    return static_cast<std::int32_t>(days);
  } else if constexpr (Ticks<T>) {
    const std::chrono::duration<typename T::rep, typename T::period> span(detail::ticks_of(value));
    using Counted = std::chrono::duration<std::int64_t, UnitOf<T>>;
    if (!detail::ticks_fit<Counted>(span))
      throw std::range_error("mapside: a time beyond the range of 64 bits cannot be written");
    return std::int64_t{std::chrono::duration_cast<Counted>(span).count()};
  } else {
    return value;
  }
}

template <class T>
using Stored = decltype(arrow::stored(std::declval<T>()));

class Appender {
 public:
  // Returns the row's weight.
  template <class Row>
  MAPSIDE_ALWAYS_INLINE static std::uint64_t append(Builder* columns, const Row& row) {
    Appender sink(columns);
    cell::flatten(row, sink);
    return sink.weight_;
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE void add(const T& value, bool /*nullable*/) {
    if constexpr (FixedWidth::holds<T>) {
      push(arrow::stored(value));
    } else if constexpr (List<T>) {
      for (const auto& item : value) {
        weight_ += append<ItemOf<T>>(arrow::item_columns<T>(*column_), item);
        if constexpr (ListOfStructs<T>) ++column_->children[0].length;
      }
      end_run(column_->children[0].length);
    } else {
      if (!value.empty())
        std::memcpy(column_->values.extend(value.size()), value.data(), value.size());
      weight_ += value.size();
      end_run(column_->values.size());
    }
  }

  template <class T>
  void add_null() {
    column_->mark_null();
    if constexpr (FixedWidth::holds<T>) {
      push(Stored<T>{});
    } else {
      end_run(List<T> ? column_->children[0].length : column_->values.size());
    }
  }

 private:
  explicit Appender(Builder* columns) noexcept : column_(columns) {}

  template <class Value>
  MAPSIDE_ALWAYS_INLINE void push(Value value) {
    if constexpr (std::same_as<Value, bool>) {
      column_->values.set_bit(column_->length, value);
    } else {
      column_->values.push(value);
    }
    weight_ += sizeof value;
    ++column_++->length;
  }

  MAPSIDE_ALWAYS_INLINE void end_run(std::size_t offset) {
    column_->push_offset(offset);
    weight_ += 4;
    ++column_++->length;
  }

  Builder* column_;
  std::uint64_t weight_ = 0;
};

// Makes a text column binary if its text is not UTF-8, and adds nothing.
class Surveyor {
 public:
  // Returns the row's weight.
  template <class Row>
  static std::uint64_t survey(Builder* columns, const Row& row) {
    Surveyor sink(columns);
    cell::flatten(row, sink);
    return sink.weight_;
  }

  template <class T>
  void add([[maybe_unused]] const T& value, bool /*nullable*/) {
    if constexpr (cell::Text<T>) {
      if (!arrow::is_utf8(value)) column_->format = column_->wide_offsets ? 'Z' : 'z';
    }
    if constexpr (cell::Text<T> || cell::Bytes<T>) {
      weight_ += value.size();
    } else if constexpr (requires {
                           requires !Varies<ItemOf<T>> && std::ranges::sized_range<const T>;
                         }) {
      weight_ += cell_weight * detail::larger(cell::ColumnsOf<ItemOf<T>>::count, 1) *
                 std::ranges::size(value);
    } else if constexpr (List<T>) {
      for (const auto& item : value)
        weight_ += survey<ItemOf<T>>(arrow::item_columns<T>(*column_), item);
    }
    add_null<T>();
  }

  template <class T>
  void add_null() noexcept {
    weight_ += cell_weight;
    ++column_;
  }

 private:
  static constexpr std::uint64_t cell_weight = 8;

  explicit Surveyor(Builder* columns) noexcept : column_(columns) {}

  Builder* column_;
  std::uint64_t weight_ = 0;
};

}  // namespace mapside::detail::arrow
