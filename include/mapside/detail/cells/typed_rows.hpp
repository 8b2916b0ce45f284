// How cells become rows, for every reader. A decoder sees only a Batch, and each of its columns has
// the one function that knows the type. A format gives those as Cells, which has
//
//   batch_rows       the most rows that it decodes at once
//   reads<T>         whether it has cells of type T, or of std::optional<T>
//   Convert, convert<T>, convert_parsed   a function that fills a Column
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/lifetime.hpp"
#include "../meta/members.hpp"
#include "../meta/shapes.hpp"
#include "kinds.hpp"
#include "selection.hpp"

namespace mapside::detail::cell {

// Where the cells of one column go.
struct Target {
  template <class T>
  static Target of(T* array) noexcept {
    return {reinterpret_cast<char*>(array), sizeof(T)};
  }

  [[nodiscard]] Target from(std::size_t row) const noexcept {
    return {cells + row * stride, stride, parser, message};
  }
  template <class T>
  [[nodiscard]] T& at(std::size_t row) const noexcept {
    return *reinterpret_cast<T*>(cells + row * stride);
  }

  char* cells;
  std::size_t stride;
  const Parser* parser = nullptr;
  std::string* message = nullptr;  // For the parser.
};

template <class Convert>
struct Filler {
  Convert convert;
  Target target;
  std::size_t asked;  // Its place among the columns that were asked for.
};

template <class Cells>
using Batch = std::vector<Filler<typename Cells::Convert>>;

template <class T, class Chosen>
concept ParsedWhole =
    std::same_as<std::invoke_result_t<decltype(Chosen::read), std::string_view>, T>;

// The row that a source yields for the types that the user named, and the types of its members.
template <class Named, class... Choices>
struct RowOf;
template <class... Ts, class... Choices>
struct RowOf<TypeList<Ts...>, Choices...> {
  using type = std::tuple<Ts...>;
  using Members = TypeList<Ts...>;
};
template <class T, class... Choices>
  requires(!Value<T> && TieableStruct<T> && std::is_move_assignable_v<T> &&
           !(ParsedWhole<T, Choices> || ...))
struct RowOf<TypeList<T>, Choices...> {
  using type = T;
  using Members = MemberTypes<T>;
};

template <class Cells, class T>
concept ReadBy = Cells::template reads<ValueOf<T>>;
template <class Cells, class T>
concept SeveralReadBy = is_instance<T, std::vector> && ReadBy<Cells, typename T::value_type>;

// Unless it is `unreadable`, which each format words for itself, a misuse has been reported.
enum class Fit { fits, unreadable, misused };

template <class Cells, class T, class Chosen>
consteval Fit fit_of_member() {
  if constexpr (is_instance<Chosen, Parsed>) {
    return cell::check_parser<T, decltype(Chosen::read)>() ? Fit::fits : Fit::misused;
  } else if constexpr (Several<Chosen> ? SeveralReadBy<Cells, T> : ReadBy<Cells, T>) {
    return Fit::fits;
  } else {
    constexpr bool mixed_up = SeveralReadBy<Cells, T> || ReadBy<Cells, T>;
    static_assert(
        !mixed_up,
        "a std::vector of names is read as a std::vector of cells, and one name as one cell");
    return mixed_up ? Fit::misused : Fit::unreadable;
  }
}

template <class Cells, class... Choices, class... Members>
consteval Fit fit_of(TypeList<Members...> /*members*/) {
  constexpr bool counted = sizeof...(Members) != 0 && sizeof...(Members) == sizeof...(Choices);
  static_assert(counted,
                "a source needs one column for each type, or for each member of its struct");
  constexpr bool alike = (ByName<Choices> && ...) || (!ByName<Choices> && ...);
  static_assert(alike, "a source takes its columns all by name or all by position");
  constexpr bool made = (std::is_default_constructible_v<Members> && ...);
  static_assert(made, "a cell needs a default constructor: read the column as a std::optional");
  if constexpr (counted && alike && made) {
    for (const Fit fit : {cell::fit_of_member<Cells, Members, Choices>()...}) {
      if (fit != Fit::fits) return fit;
    }
  }
  return counted && alike && made ? Fit::fits : Fit::misused;
}

// The Rows of decode/format_reader.hpp. The columns of a std::vector are decoded side by side, and
// then moved to the rows.
template <class Cells, class RowType>
class TypedRows : Pinned {
 public:
  using Row = RowType;

  // The request outlives this object.
  template <class Request>
  explicit TypedRows(const Request& request) {
    const Selection& selection = request.columns;
    batch_.reserve(selection.size());
    const auto add_all = [&](auto&... members) {
      const Selection::Member* asked = selection.members.data();
      (add(members, *asked++), ...);
    };
    if constexpr (Product<Row>) {
      std::apply(add_all, rows_[0]);
    } else {
      std::apply(add_all, detail::tie_members(rows_[0]));
    }
  }

  [[nodiscard]] const Batch<Cells>& untyped() const noexcept { return batch_; }

  const Row* finish(std::size_t count) {
    for (const Spread& spread : spreads_) spread.move(spread, count);
    return rows_.data();
  }

 private:
  struct Spread {
    void (*move)(const Spread&, std::size_t rows);
    Target vectors;
    std::size_t columns;
    std::shared_ptr<void> cells;
  };

  template <class T>
  void add(T& member, const Selection::Member& asked) {
    const Target target{reinterpret_cast<char*>(detail::address_of(member)), sizeof(Row),
                        &asked.parser, &message_};
    if (asked.parser.read) {
      batch_.push_back({Cells::convert_parsed, target, batch_.size()});
    } else if constexpr (ReadBy<Cells, T>) {
      batch_.push_back({Cells::template convert<T>, target, batch_.size()});
    } else if constexpr (SeveralReadBy<Cells, T>) {
      using Cell = typename T::value_type;
      for (std::size_t row = 0; row < Cells::batch_rows; ++row)
        target.at<T>(row) = T(asked.columns);
      const std::shared_ptr<Cell[]> cells(new Cell[Cells::batch_rows * asked.columns]());
      spreads_.push_back({move_to<T>, target, asked.columns, cells});
      for (std::size_t i = 0; i < asked.columns; ++i) {
        const Target column{reinterpret_cast<char*>(cells.get() + i), sizeof(Cell) * asked.columns};
        batch_.push_back({Cells::template convert<Cell>, column, batch_.size()});
      }
    }
  }

  template <class Vector>
  static void move_to(const Spread& spread, std::size_t rows) {
    auto* cell = static_cast<typename Vector::value_type*>(spread.cells.get());
    const Target vectors = spread.vectors;
    for (std::size_t row = 0; row < rows; ++row) {
      for (auto&& element : vectors.at<Vector>(row)) element = std::move(*cell++);
    }
  }

  std::vector<Row> rows_ = std::vector<Row>(Cells::batch_rows);
  Batch<Cells> batch_;
  std::vector<Spread> spreads_;
  std::string message_;
};

}  // namespace mapside::detail::cell
