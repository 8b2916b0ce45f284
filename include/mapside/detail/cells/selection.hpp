// Selection: the columns that a source was asked for, and `parsed`, which is one way to ask.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <new>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../time_format.hpp"
#include "../base/errors.hpp"
#include "../keep/conversion.hpp"
#include "../keep/views.hpp"
#include "../meta/invoke.hpp"
#include "../meta/traits.hpp"
#include "kinds.hpp"
#include "text.hpp"

namespace mapside {
namespace detail::cell {

template <class T>
concept Name = std::convertible_to<const T&, std::string_view>;
template <class T>
concept NameOrPosition = Name<T> || Integer<T>;

template <class Which, class F>
struct Parsed {
  Which which;
  F read;
};

// Columns that are chosen at run time.
template <class T>
concept Several = !Name<T> && std::ranges::forward_range<const T> &&
                  NameOrPosition<std::ranges::range_value_t<const T>>;

// What asks for one member of a row.
template <class T>
concept Choice = NameOrPosition<T> || Several<T> || is_instance<T, Parsed>;
template <class T>
concept ByName = Name<T> || (Several<T> && Name<std::ranges::range_value_t<const T>>) ||
                 (is_instance<T, Parsed> && Name<decltype(T::which)>);

// A user's function, which makes a cell of a text.
struct Parser {
  // The problem lies in `message`.
  Problem operator()(std::string_view text, char* cell, std::string& message) const {
    try {
      read(text, cell);
      return nullptr;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      message = std::string("cannot be parsed: ") + error.what();
      return message.c_str();
    } catch (...) {
      return "cannot be parsed";
    }
  }

  std::function<void(std::string_view, char*)> read = {};
  void (*set_null)(char*) = nullptr;  // If the cell is a std::optional.
};

struct Selection {
  struct Member {
    std::size_t columns = 1;
    Parser parser = {};
  };

  [[nodiscard]] std::size_t size() const noexcept { return names.size() + positions.size(); }

  std::vector<std::string> names = {};
  std::vector<std::size_t> positions = {};  // If there are no names.
  std::vector<Member> members = {};
  bool all_optional = true;
};

// The columns that have exactly this name, or failing that nearly.
inline std::vector<std::size_t> columns_named(const std::vector<std::string>& names,
                                              std::string_view name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> near;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) exact.push_back(i);
    if (equal_ignoring_case(trimmed(names[i]), trimmed(name))) near.push_back(i);
  }
  return exact.empty() ? near : exact;
}

template <class T, class F>
consteval bool check_parser() {
  if constexpr (std::same_as<F, TimeFormat>) {
    constexpr bool dated = Calendar<ValueOf<T>>;
    static_assert(dated,
                  "a TimeFormat reads a column as a std::chrono::sys_time, sys_days, "
                  "year_month_day or year_month");
    return dated;
  } else if constexpr (std::is_invocable_v<const F&, std::string_view>) {
    using Result = std::invoke_result_t<const F&, std::string_view>;
    constexpr bool dangles = leads_into<T, TypeList<std::remove_cvref_t<Result>>>;
    static_assert(!dangles,
                  "the cell would be a view of what parsed's function returns, which then ends: "
                  "read the column as a type that owns its data, such as std::string");
    return !dangles && converts_whole<Result, T, Loss::range>;
  } else {
    static_assert(always_false<F>,
                  "parsed needs a const-callable (not mutable) function of a std::string_view");
    return false;
  }
}

template <class T, class F>
Parser parser_of(const F& function) {
  Parser parser{[function](std::string_view text, char* cell) {
    if constexpr (std::same_as<F, TimeFormat>) {
      *reinterpret_cast<T*>(cell) = function.template as<ValueOf<T>>(text);
    } else {
      *reinterpret_cast<T*>(cell) = detail::own<T>(detail::invoke(function, text));
    }
  }};
  if constexpr (Optional<T>)
    parser.set_null = [](char* cell) { reinterpret_cast<T*>(cell)->reset(); };
  return parser;
}

template <class Which>
void add_column(Selection& selection, const Which& which, bool optional) {
  if constexpr (Name<Which>) {
    selection.names.push_back(detail::own<std::string>(which));
  } else {
    if (!std::in_range<std::size_t>(which))
      fail<std::invalid_argument>("mapside: the positions of columns count from 0");
    selection.positions.push_back(static_cast<std::size_t>(which));
  }
  selection.all_optional = selection.all_optional && optional;
}

template <class T, class Chosen>
void add_member(Selection& selection, const Chosen& choice) {
  Selection::Member& member = selection.members.emplace_back();
  if constexpr (Several<Chosen>) {
    member.columns = static_cast<std::size_t>(std::ranges::distance(choice));
    for (const auto& which : choice)
      cell::add_column(selection, which, Optional<typename T::value_type>);
  } else if constexpr (is_instance<Chosen, Parsed>) {
    member.parser = cell::parser_of<T>(choice.read);
    cell::add_column(selection, choice.which, Optional<T>);
  } else {
    cell::add_column(selection, choice, Optional<T>);
  }
}

template <class... Members, class... Choices>
Selection select(TypeList<Members...> /*members*/, const Choices&... choices) {
  Selection selection;
  (cell::add_member<Members>(selection, choices), ...);
  if (selection.size() == 0) fail<std::invalid_argument>("mapside: no column was asked for");
  return selection;
}

}  // namespace detail::cell

// A column of text that read(std::string_view) makes the cells of. What that throws makes a bad
// row. It is called as const, by all workers, and perhaps more than once for a field.
template <detail::cell::NameOrPosition Which, std::copy_constructible F>
[[nodiscard]] auto parsed(const Which& column, F read) {
  if constexpr (detail::cell::Name<Which>) {
    return detail::cell::Parsed<std::string, F>{detail::own<std::string>(column), std::move(read)};
  } else {
    return detail::cell::Parsed<Which, F>{column, std::move(read)};
  }
}

}  // namespace mapside
