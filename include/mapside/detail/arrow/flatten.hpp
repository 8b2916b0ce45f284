// Flat<T>: how a C++ value becomes cells of `columns` neighbouring Arrow columns.
//
//   describe(fields, nullable)      adds those columns' Builders
//   append(first column, value)     adds a cell to each
//   append_null(first column)       adds a null to each
//   survey(first column, value)     makes a text column binary if the text is not UTF-8
//
// append and survey return the value's weight, which is at least its bytes of text and its number
// of list items. `varies` says whether there is any text or list.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "../meta/traits.hpp"
#include "buffers.hpp"
#include "cells.hpp"
#include "types.hpp"
#include "utf8.hpp"

namespace mapside::detail::arrow {

template <class T>
struct Flat {
  static constexpr bool writable = false;
  static constexpr bool varies = false;
  static constexpr std::size_t columns = 1;
};

template <class T>
using FlatOf = Flat<std::remove_cvref_t<T>>;

template <class T>
concept FixedWidth = (Leaf<T> && !Text<T> && !Bytes<T>) || std::is_enum_v<T>;

template <FixedWidth T>
struct Flat<T> {
  static constexpr bool writable = true;
  static constexpr bool varies = false;
  static constexpr std::size_t columns = 1;

  static void describe(std::vector<Builder>& fields, bool nullable) {
    using Named = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                              std::type_identity<T>>::type;
    fields.push_back({.format = arrow::format_of<Named>(), .nullable = nullable});
  }

  MAPSIDE_ALWAYS_INLINE static std::uint64_t append(Builder* column, T value) {
    push(*column, stored(value));
    return sizeof(stored(value));
  }

  static void append_null(Builder* column) {
    column->mark_null();
    push(*column, decltype(stored(std::declval<T>())){});
  }

  static std::uint64_t survey(Builder* /*column*/, T value) { return sizeof(stored(value)); }

 private:
  template <class Stored>
  MAPSIDE_ALWAYS_INLINE static void push(Builder& column, Stored value) {
    if constexpr (std::same_as<Stored, bool>) {
      column.values.set_bit(column.length, value);
    } else {
      column.values.push(value);
    }
    ++column.length;
  }

  MAPSIDE_ALWAYS_INLINE static auto stored(T value) {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<std::underlying_type_t<T>>(value);
    } else if constexpr (is_decimal<T>) {
      return arrow::as_decimal128(value.units);
    } else if constexpr (std::same_as<T, std::chrono::year_month_day>) {
      if (!value.ok()) throw std::range_error("mapside: to_arrow met a date that does not exist");
      return static_cast<std::int32_t>(std::chrono::sys_days(value).time_since_epoch().count());
    } else if constexpr (Date<T>) {
      const std::int64_t days = value.time_since_epoch().count();
      if (!std::in_range<std::int32_t>(days))
        throw std::range_error("mapside: to_arrow met a date beyond the range of date32");
      return static_cast<std::int32_t>(days);
    } else if constexpr (Duration<T>) {
      return std::int64_t{value.count()};
    } else if constexpr (UtcTime<T> || LocalTime<T>) {
      return std::int64_t{value.time_since_epoch().count()};
    } else {
      return value;
    }
  }
};

template <class T>
  requires Text<T> || Bytes<T>
struct Flat<T> {
  static constexpr bool writable = true;
  static constexpr bool varies = true;
  static constexpr std::size_t columns = 1;

  static void describe(std::vector<Builder>& fields, bool nullable) {
    fields.push_back({.format = arrow::format_of<T>(), .nullable = nullable});
  }

  MAPSIDE_ALWAYS_INLINE static std::uint64_t append(Builder* column, const T& value) {
    if (!value.empty())
      std::memcpy(column->values.extend(value.size()), value.data(), value.size());
    column->push_offset(column->values.size());
    ++column->length;
    return 4 + std::uint64_t{value.size()};
  }

  static void append_null(Builder* column) {
    column->mark_null();
    append(column, T());
  }

  static std::uint64_t survey([[maybe_unused]] Builder* column, const T& value) {
    if constexpr (Text<T>) {
      if (!arrow::is_utf8(value)) column->format = column->wide_offsets ? 'Z' : 'z';
    }
    return 4 + std::uint64_t{value.size()};
  }
};

template <class T>
struct Flat<std::optional<T>> : Flat<T> {
  static void describe(std::vector<Builder>& fields, bool /*nullable*/) {
    Flat<T>::describe(fields, true);
  }

  MAPSIDE_ALWAYS_INLINE static std::uint64_t append(Builder* first, const std::optional<T>& value) {
    if (value) return Flat<T>::append(first, *value);
    Flat<T>::append_null(first);
    return 8 * Flat<T>::columns;
  }

  static std::uint64_t survey(Builder* first, const std::optional<T>& value) {
    return value ? Flat<T>::survey(first, *value) : 8 * Flat<T>::columns;
  }
};

template <class T>
concept List = std::ranges::input_range<const T> && !Leaf<T> && !Optional<T> &&
               !std::is_convertible_v<const T&, std::string_view>;

template <class... Parts>
struct FlatParts {
  static constexpr bool writable = (FlatOf<Parts>::writable && ...);
  static constexpr bool varies = (FlatOf<Parts>::varies || ...);
  static constexpr std::size_t columns = (FlatOf<Parts>::columns + ... + 0);

  static void describe(std::vector<Builder>& fields, [[maybe_unused]] bool nullable) {
    (FlatOf<Parts>::describe(fields, nullable), ...);
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static std::uint64_t append(Builder* first, const T& value) {
    return weigh_parts(first, value, []<class Part>(Builder* at, const Part& part) {
      return Flat<Part>::append(at, part);
    });
  }

  static void append_null([[maybe_unused]] Builder* first) {
    (FlatOf<Parts>::append_null(std::exchange(first, first + FlatOf<Parts>::columns)), ...);
  }

  template <class T>
  static std::uint64_t survey(Builder* first, const T& value) {
    return weigh_parts(first, value, []<class Part>(Builder* at, const Part& part) {
      return Flat<Part>::survey(at, part);
    });
  }

 private:
  template <class T, class Weigh>
  MAPSIDE_ALWAYS_INLINE static std::uint64_t weigh_parts(Builder* at, const T& value, Weigh weigh) {
    const auto each = [&](const auto&... parts) {
      std::uint64_t weight = 0;
      ((weight += weigh(std::exchange(at, at + FlatOf<Parts>::columns), parts)), ...);
      return weight;
    };
    if constexpr (Product<T>) {
      return std::apply(each, value);
    } else {
      return std::apply(each, detail::tie_members(value));
    }
  }
};

template <class A, class B>
struct Flat<std::pair<A, B>> : FlatParts<A, B> {};
template <class... Parts>
struct Flat<std::tuple<Parts...>> : FlatParts<Parts...> {};

template <class T>
  requires TieableStruct<T> && (!List<T>) && (!Leaf<T>)
struct Flat<T> : Flat<decltype(detail::tie_members(std::declval<const T&>()))> {};

// An item of several columns is a struct, whose fields are named by their positions.
template <List T>
struct Flat<T> {
  using Item = FlatOf<std::ranges::range_value_t<const T>>;

  static constexpr bool writable = Item::writable;
  static constexpr bool varies = true;
  static constexpr std::size_t columns = 1;

  static void describe(std::vector<Builder>& fields, bool nullable) {
    Builder list{.format = "+l", .nullable = nullable};
    if constexpr (Item::columns == 1) {
      Item::describe(list.children, true);
    } else {
      std::vector<Builder>& parts = list.children.emplace_back(Builder{"+s", {}, true}).children;
      Item::describe(parts, true);
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i].name = 'f' + std::to_string(i);
    }
    list.children[0].name = "item";
    fields.push_back(std::move(list));
  }

  static std::uint64_t append(Builder* column, const T& list) {
    Builder& items = column->children[0];
    std::uint64_t weight = 4;
    for (const auto& item : list) {
      weight += Item::append(first_part(items), item);
      if constexpr (Item::columns != 1) ++items.length;
    }
    end_list(*column);
    return weight;
  }

  static void append_null(Builder* column) {
    column->mark_null();
    end_list(*column);
  }

  static std::uint64_t survey([[maybe_unused]] Builder* column, const T& list) {
    std::uint64_t weight = 4;
    if constexpr (!Item::varies && std::ranges::sized_range<const T>) {
      weight += std::uint64_t{8} * detail::larger(Item::columns, 1) * std::ranges::size(list);
    } else {
      for (const auto& item : list) weight += Item::survey(first_part(column->children[0]), item);
    }
    return weight;
  }

 private:
  static Builder* first_part(Builder& items) noexcept {
    return Item::columns == 1 ? &items : items.children.data();
  }

  static void end_list(Builder& column) {
    column.push_offset(column.children[0].length);
    ++column.length;
  }
};

}  // namespace mapside::detail::arrow
