// One JSON value as a cell. Of the whole reader, only this depends on a type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../cells/numbers.hpp"
#include "../cells/spelled_times.hpp"
#include "../cells/typed_rows.hpp"

namespace mapside::detail::json {

struct Value {
  enum Kind : std::uint8_t { missing, null, boolean, number, string, array, object };

  Kind kind = missing;
  std::string_view text = {};  // Of a string, unescaped. Of any other scalar, as it was written.
};

template <cell::Calendar T>
Problem read_time(std::string_view text, T& out) {
  if (Moment moment; moment.read_plain(text)) return moment.store(out);
  SpelledMoment moment;
  text = trimmed(text);
  if (!(cell::Month<T> && moment.read_month(text)) &&
      ((moment = {}).read(text, 0) != nullptr || moment.needs_order()))
    return "is not a date or time with one reading, such as 2024-03-04T17:30:00Z: give its form "
           "with mapside::parsed and a TimeFormat";
  const Problem problem = moment.choose(DateOrder::unstated);
  return problem != nullptr ? problem : moment.store(out);
}

template <class T>
Problem read_value(const Value& value, T& out) {
  if constexpr (cell::Text<T>) {
    if (value.kind != Value::string) return "is not a string";
    out = value.text;
    return nullptr;
  } else if constexpr (std::same_as<T, bool>) {
    out = value.text == "true";
    return value.kind == Value::boolean ? nullptr : "is not true or false";
  } else if constexpr (Numeral<T>) {
    if (value.kind == Value::string)
      return "is a string, and not a number: mapside::parsed can read it";
    return value.kind == Value::number ? detail::read_number(value.text, '.', out) : no_number;
  } else {
    return value.kind == Value::string ? json::read_time(value.text, out)
                                       : "is not a string with a date or time";
  }
}

// See cells/typed_rows.hpp.
struct Cells {
  using Convert = Problem (*)(const Value&, const cell::Target&, std::size_t row);

  static constexpr std::size_t batch_rows = 256;
  template <class T>
  static constexpr bool reads = HasSpelling<T>;

  static Problem refuse_null(const Value& value) noexcept {
    return value.kind == Value::null ? "is no value: read the field as a std::optional"
                                     : "is missing: check its name, or read it as a std::optional";
  }

  template <class T>
  static Problem convert(const Value& value, const cell::Target& target, std::size_t row) {
    T& cell = target.at<T>(row);
    if (value.kind > Value::null) return json::read_value(value, detail::cell::value_in(cell));
    cell = {};
    return Optional<T> ? nullptr : refuse_null(value);
  }

  static Problem convert_parsed(const Value& value, const cell::Target& target, std::size_t row) {
    const cell::Parser& parser = *target.parser;
    if (value.kind >= Value::array) return "is not a string or a number";
    if (value.kind > Value::null)
      return parser(value.text, target.from(row).cells, *target.message);
    if (parser.set_null == nullptr) return refuse_null(value);
    parser.set_null(target.from(row).cells);
    return nullptr;
  }
};

}  // namespace mapside::detail::json
