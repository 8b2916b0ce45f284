// Converting one column of a batch of rows. Of the whole reader, only this depends on a type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../../csv_format.hpp"
#include "../base/attributes.hpp"
#include "../base/shapes.hpp"
#include "numbers.hpp"
#include "syntax.hpp"
#include "times.hpp"

namespace mapside::detail::csv {

template <class T>
concept Text = std::same_as<T, std::string_view> || std::same_as<T, std::string>;
template <class T>
concept Value = Text<T> || Number<T> || std::same_as<T, bool> || UtcTime<T> || Date<T>;
template <class T>
concept Cell = Value<T> || (Optional<T> && Value<typename T::value_type>);

// Field i lies between the offsets before[i * before_step] and ends[i * ends_step] of `text`, which
// has `padding` on both sides.
struct Fields {
  const char* text;
  char* undoubled;  // Room for a copy of each field, at its offset. Null if none has two quotes.
  const std::uint32_t* before;
  std::size_t before_step;
  const std::uint32_t* ends;
  std::size_t ends_step;
  std::size_t count;
  const CsvFormat& format;
  NumberStyle style;
};

inline bool is_listed_null(std::string_view text, const CsvFormat& format) noexcept {
  for (const std::string& spelling : format.nulls) {
    if (text == spelling) return true;
  }
  return false;
}

inline bool is_usual_null(std::string_view text) noexcept {
  return text.empty() || text == "\\N" || equal_ignoring_case(text, "NA") ||
         equal_ignoring_case(text, "N/A") || equal_ignoring_case(text, "NULL");
}

template <class T>
MAPSIDE_ALWAYS_INLINE inline auto& value_in(T& cell) {
  if constexpr (Optional<T>) {
    return cell.emplace();
  } else {
    return cell;
  }
}

// Any spelling of a cell that is not text.
template <class T>
MAPSIDE_NOINLINE Problem read_cell(std::string_view field, const Fields& fields, T& cell) {
  const std::string_view text = trimmed(field);
  if (is_usual_null(text) || is_listed_null(text, fields.format) ||
      is_listed_null(field, fields.format)) {
    cell = {};
    return Optional<T> ? nullptr : "is null: read the column as a std::optional";
  }
  auto& value = csv::value_in(cell);
  using V = std::remove_reference_t<decltype(value)>;
  if constexpr (Number<V>) {
    return csv::read_number(text, fields.style, value);
  } else if constexpr (std::same_as<V, bool>) {
    value = text == "1" || equal_ignoring_case(text, "true");
    return value || text == "0" || equal_ignoring_case(text, "false") ? nullptr
                                                                      : "is not true or false";
  } else {
    Moment moment;
    const Problem problem = moment.read(text, fields.format.dates);
    return problem != nullptr ? problem : moment.store(value);
  }
}

// Stores a T for each field, `stride` bytes apart, and stops at the first problem.
template <Cell T>
Problem convert(const Fields& given, char* cells, std::size_t stride) {
  using V = std::remove_reference_t<decltype(csv::value_in(std::declval<T&>()))>;
  const Fields fields = given;  // Unlike the original, this cannot alias the cells.
  [[maybe_unused]] const bool has_nulls = !fields.format.nulls.empty();
  [[maybe_unused]] const char point = fields.style.decimal == 0 ? '.' : fields.style.decimal;
  [[maybe_unused]] const bool doubtful = fields.style.doubts(point);

  for (std::size_t i = 0; i < fields.count; ++i, cells += stride) {
    T& cell = *reinterpret_cast<T*>(cells);
    const char* first = fields.text + fields.before[i * fields.before_step] + 1;
    const char* end = fields.text + fields.ends[i * fields.ends_step];
    const bool quoted = *first == '"';
    first += quoted ? 1 : 0;
    end -= quoted ? 1 : 0;
    std::string_view field(first, static_cast<std::size_t>(end - first));

    if constexpr (Text<V>) {
      if (fields.undoubled != nullptr && quoted && field.find('"') != std::string_view::npos) {
        char* const copy = fields.undoubled + (first - fields.text);
        field = {copy, csv::undouble(field, copy)};
      }
      if (Optional<T> && !quoted &&
          (field.empty() || (has_nulls && csv::is_listed_null(field, fields.format)))) {
        cell = T();
      } else {
        cell = field;
      }
    } else {
      if (!has_nulls || !csv::is_listed_null(field, fields.format)) [[likely]] {
        if constexpr (Number<V>) {
          if (csv::read_short_number(field, point, doubtful, csv::value_in(cell))) continue;
        } else if constexpr (Date<V>) {
          if (csv::read_plain_date(field, csv::value_in(cell))) continue;
        }
      }
      if (const Problem problem = csv::read_cell(field, given, cell)) return problem;
    }
  }
  return nullptr;
}

// Where the cells of one column go, and how they are made.
struct Column {
  Problem (*convert)(const Fields&, char* cells, std::size_t stride);
  std::size_t offset;  // Within a row.
};

}  // namespace mapside::detail::csv
