// Converting one column of a batch of rows. Of the whole reader, only this depends on a type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "../../csv_format.hpp"
#include "../base/attributes.hpp"
#include "../base/shapes.hpp"
#include "../keys/hash.hpp"
#include "marks.hpp"
#include "numbers.hpp"
#include "syntax.hpp"
#include "times.hpp"
#include "tiny_numbers.hpp"

namespace mapside::detail::csv {

template <class T>
concept Text = std::same_as<T, std::string_view> || std::same_as<T, std::string>;
template <class T>
concept Value = Text<T> || Number<T> || std::same_as<T, bool> || UtcTime<T> || Date<T>;
template <class T>
concept Cell = Value<T> || (Optional<T> && Value<typename T::value_type>);

// One column of a batch.
struct Fields {
  FieldCursor first;
  std::size_t count;  // Not 0.
  char* undoubled;    // Room for a copy of each field, at its offset. Null if none has two quotes.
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
  if (text.size() > 4) return false;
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
  if (is_usual_null(text) ||
      (!fields.format.nulls.empty() &&
       (is_listed_null(text, fields.format) || is_listed_null(field, fields.format)))) {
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

// Steps through the fields of a column, and through their cells.
template <class T>
struct Cursor : FieldCursor {
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE T& cell() const noexcept {
    return *reinterpret_cast<T*>(cells);
  }

  // Returns false, and stays, at the last field.
  MAPSIDE_ALWAYS_INLINE bool advance() noexcept {
    if (--left == 0) return false;
    skip(1);
    cells += stride;
    return true;
  }

  char* cells;
  std::size_t stride;
  std::size_t left;
};

template <class T>
void read_texts(Cursor<T> at, const Fields& fields) {
  char* const undoubled = fields.undoubled;
  const bool has_nulls = !fields.format.nulls.empty();
  do {
    std::string_view field = at.field();
    if (undoubled != nullptr && at.is_quoted() && field.find('"') != std::string_view::npos) {
      char* const copy = undoubled + (field.data() - at.text);
      field = {copy, csv::undouble(field, copy)};
    }
    if (Optional<T> && !at.is_quoted() &&
        (field.empty() || (has_nulls && csv::is_listed_null(field, fields.format)))) {
      at.cell() = T();
    } else {
      at.cell() = field;
    }
  } while (at.advance());
}

// "true" or "false" in any case, without a branch on which.
MAPSIDE_ALWAYS_INLINE inline bool read_plain_bool(std::string_view text, bool& out) noexcept {
  constexpr std::uint32_t lower = 0x2020'2020;
  const auto word = [](const char* bytes) { return load_little_endian<std::uint32_t>(bytes); };
  if (text.size() - 4 > 1) return false;
  const char* const expected = &"truefalse"[4 * (text.size() - 4)];
  out = text.size() == 4;
  return (word(text.data()) | lower) == word(expected) && (text.back() | 0x20) == 'e';
}

// Stops at a field that is not plain, and returns false, or at the end. With no call in its loop,
// everything stays in registers.
template <class T>
MAPSIDE_NOINLINE bool read_plain_cells(Cursor<T>& cursor, [[maybe_unused]] char point,
                                       [[maybe_unused]] unsigned doubtful_scale) noexcept {
  Cursor<T> at = cursor;
  const auto read = [&]<class V>(std::string_view field, V& value) {
    if constexpr (Number<V>) {
      return csv::read_short_number(field, point, doubtful_scale, value);
    } else if constexpr (Date<V>) {
      return csv::read_plain_date(field, value);
    } else if constexpr (UtcTime<V>) {
      Moment moment;
      return moment.read_plain(field) && moment.store(value) == nullptr;
    } else {
      return csv::read_plain_bool(field, value);
    }
  };
  while (read(at.field(), csv::value_in(at.cell()))) {
    if (!at.advance()) return true;
  }
  cursor = at;
  return false;
}

#ifdef MAPSIDE_AVX2
// Reads as many leading cells as are tiny numbers, but for the column's last.
template <class T>
MAPSIDE_NOINLINE void read_tiny_cells(Cursor<T>& at, char point, unsigned doubtful_scale) noexcept {
  TinyNumber numbers[batch_rows];
  const std::size_t count = csv::read_tiny_numbers(at, at.left - 1, point, doubtful_scale, numbers);
  const std::size_t stride = at.stride;
  char* cells = at.cells;
  std::size_t done = 0;
  for (; done < count; ++done, cells += stride) {
    const TinyNumber& number = numbers[done];
    if (!csv::store_short({number.digits, number.scale}, tiny_chars, number.negative,
                          csv::value_in(*reinterpret_cast<T*>(cells))))
      break;
  }
  at.skip(done);
  at.cells = cells;
  at.left -= done;
}
#endif

// Stores a T for each field, `stride` bytes apart, and stops at the first problem.
template <Cell T>
Problem convert(const Fields& fields, char* cells, std::size_t stride) {
  Cursor<T> at{fields.first, cells, stride, fields.count};
  using V = std::remove_reference_t<decltype(csv::value_in(at.cell()))>;
  if constexpr (Text<V>) {
    csv::read_texts(at, fields);
  } else {
    // A plain number or time has a digit, and so may a spelling of null, such as -999.
    bool plain_is_value = true;
    for (const std::string& null : fields.format.nulls) {
      if (std::same_as<V, bool> || null.find_first_of("0123456789") != std::string::npos)
        plain_is_value = false;
    }
    // Which mark is tried first changes only the speed.
    const NumberStyle style = fields.style;
    char point = style.decimal;
    if (point == 0) point = at.field().find(',') == std::string_view::npos ? '.' : ',';
#ifdef MAPSIDE_AVX2
    if constexpr (Number<V>) {
      if (plain_is_value && Avx2Search::available())
        csv::read_tiny_cells(at, point, style.doubtful_scale(point));
    }
#endif
    do {
      if (plain_is_value && csv::read_plain_cells(at, point, style.doubtful_scale(point))) break;
      if (const Problem problem = csv::read_cell(at.field(), fields, at.cell())) return problem;
    } while (at.advance());
  }
  return nullptr;
}

// Where the cells of one column go, and how they are made.
struct Column {
  Problem (*convert)(const Fields&, char* cells, std::size_t stride);
  std::size_t offset;  // Within a row.
};

}  // namespace mapside::detail::csv
