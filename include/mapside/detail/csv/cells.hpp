// Converting one column of a batch of rows. Of the whole reader, only this depends on a type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "../base/attributes.hpp"
#include "../cells/numbers.hpp"
#include "../cells/times.hpp"
#include "../cells/typed_rows.hpp"
#include "../keys/hash.hpp"
#include "../meta/shapes.hpp"
#include "column_reading.hpp"
#include "format.hpp"
#include "guard.hpp"
#include "marks.hpp"
#include "syntax.hpp"
#include "tiny_numbers.hpp"

namespace mapside::detail::csv {

// One column of a batch.
struct Fields {
  FieldCursor first;
  std::size_t count;  // Not 0.
  // Room for a copy of each field, at its offset. Null if none has two quotes or a guard.
  char* unescaped;
  ColumnReading& reading;
};

// Any spelling of a cell that is not text.
template <class T>
MAPSIDE_NOINLINE Problem read_cell(std::string_view field, ColumnReading& reading, T& cell) {
  if (csv::is_null(field, reading.format)) {
    cell = {};
    return Optional<T> ? nullptr : "is null: read the column as a std::optional";
  }
  return reading.read(trimmed(field), detail::cell::value_in(cell));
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

// `copy` has room for the field.
MAPSIDE_NOINLINE inline std::string_view unescape(std::string_view field, bool quoted,
                                                  const CsvFormat& format, char* copy) noexcept {
  if (quoted && field.find(format.quote) != std::string_view::npos)
    field = {copy, undouble(field, format.quote, copy)};
  if (!format.verbatim && field.find(guard_mark) != std::string_view::npos)
    field = {copy, unguard(field, copy)};
  return field;
}

template <bool Escaped, class T>
void read_texts(Cursor<T> at, const Fields& fields) {
  const CsvFormat& format = fields.reading.format;
  const bool has_nulls = !format.nulls.empty();
  do {
    const std::string_view field = at.field();
    if (Optional<T> && !at.is_quoted() &&
        (field.empty() || (has_nulls && csv::is_listed_null(field, format)))) {
      at.cell() = T();
    } else if constexpr (!Escaped) {
      at.cell() = field;
    } else {
      at.cell() =
          csv::unescape(field, at.is_quoted(), format, fields.unescaped + (field.data() - at.text));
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
MAPSIDE_NOINLINE bool read_plain_cells(Cursor<T>& cursor,
                                       [[maybe_unused]] NumberStyle style) noexcept {
  Cursor<T> at = cursor;
  const auto read = [&]<class V>(std::string_view field, V& value) {
    if constexpr (Numeral<V>) {
      return detail::read_short_number(field, style, value);
    } else if constexpr (cell::Date<V>) {
      return detail::read_plain_date(field, value);
    } else if constexpr (cell::UtcTime<V>) {
      Moment moment;
      return moment.read_plain(field) && moment.store(value) == nullptr;
    } else if constexpr (cell::Month<V>) {
      return false;
    } else {
      return csv::read_plain_bool(field, value);
    }
  };
  while (read(at.field(), detail::cell::value_in(at.cell()))) {
    if (!at.advance()) return true;
  }
  cursor = at;
  return false;
}

#ifdef MAPSIDE_AVX2
// Reads as many leading cells as are tiny numbers, but for the column's last.
template <class T>
MAPSIDE_NOINLINE void read_tiny_cells(Cursor<T>& at, NumberStyle style) noexcept {
  TinyNumber numbers[batch_rows];
  const std::size_t count = csv::read_tiny_numbers(at, at.left - 1, style, numbers);
  const std::size_t stride = at.stride;
  char* cells = at.cells;
  std::size_t done = 0;
  for (; done < count; ++done, cells += stride) {
    const TinyNumber& number = numbers[done];
    if (!detail::store_short({number.digits, number.scale}, tiny_chars, number.negative,
                             detail::cell::value_in(*reinterpret_cast<T*>(cells))))
      break;
  }
  at.skip(done);
  at.cells = cells;
  at.left -= done;
}
#endif

// Stores a T for each field, and stops at the first problem.
template <class T>
Problem convert(const Fields& fields, const cell::Target& target) {
  Cursor<T> at{fields.first, target.cells, target.stride, fields.count};
  using V = std::remove_reference_t<decltype(detail::cell::value_in(at.cell()))>;
  if constexpr (cell::Text<V>) {
    fields.unescaped == nullptr ? csv::read_texts<false>(at, fields)
                                : csv::read_texts<true>(at, fields);
  } else {
    // A plain number or time has a digit, and so may a spelling of null, such as -999.
    bool plain_is_value = true;
    for (const std::string& null : fields.reading.format.nulls) {
      if (std::same_as<V, bool> || null.find_first_of("0123456789") != std::string::npos)
        plain_is_value = false;
    }
#ifdef MAPSIDE_AVX2
    if constexpr (Numeral<V>) {
      if (plain_is_value && Avx2Search::available())
        csv::read_tiny_cells(at, fields.reading.number_style());
    }
#endif
    do {
      if (plain_is_value && csv::read_plain_cells(at, fields.reading.number_style())) break;
      if (const Problem problem = csv::read_cell(at.field(), fields.reading, at.cell()))
        return problem;
    } while (at.advance());
  }
  return nullptr;
}

inline Problem convert_parsed(const Fields& fields, const cell::Target& target) {
  std::optional<std::string_view> texts[batch_rows];
  convert<std::optional<std::string_view>>(fields, cell::Target::of(texts));
  const cell::Parser& parser = *target.parser;
  FieldCursor at = fields.first;
  for (std::size_t row = 0; row < fields.count; ++row) {
    char* const cell = target.from(row).cells;
    if (row != 0) at.skip(1);
    const std::string_view text = texts[row].value_or(at.field());
    const bool nullable = parser.set_null != nullptr;
    // The function has the first say on NA, which may be Namibia.
    if (texts[row] || !nullable) {
      const Problem problem = parser(text, cell, *target.message);
      if (problem == nullptr) continue;
      if (!nullable || !is_null(text, fields.reading.format)) return problem;
    }
    parser.set_null(cell);
  }
  return nullptr;
}

// See cells/typed_rows.hpp.
struct Cells {
  using Convert = Problem (*)(const Fields&, const cell::Target&);

  static constexpr std::size_t batch_rows = csv::batch_rows;
  template <class T>
  static constexpr bool reads = HasSpelling<T>;
  template <class T>
  static constexpr Convert convert = csv::convert<T>;
  static constexpr Convert convert_parsed = csv::convert_parsed;
};

using Batch = cell::Batch<Cells>;

}  // namespace mapside::detail::csv
