// Reads the tables in tests/spark, and writes values the way that they do.
#pragma once

#include <fstream>
#include <map>
#include <optional>
#include <ranges>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using Fields = std::vector<std::string>;
using Text = std::optional<std::string>;

inline Fields split(const std::string& text, char separator) {
  Fields fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

inline std::vector<Fields> spark_table(const std::string& name) {
  std::ifstream file(MAPSIDE_TESTS_DIR
                         "/spark"
                         "/" +
                         name + ".tsv",
                     std::ios::binary);
  std::vector<Fields> rows;
  for (std::string line; std::getline(file, line);) rows.push_back(split(line, '\t'));
  if (rows.size() < 2) throw std::runtime_error("cannot read the table " + name);
  rows.erase(rows.begin());
  return rows;
}

inline Text text_of(const std::string& field) {
  return field == "\\N" ? std::nullopt : Text(field);
}
inline std::size_t size_of(const std::string& field) { return std::stoul(field); }
inline Fields list_of(const std::string& field) {
  return split(field.substr(1, field.size() - 2), ',');
}

template <class T>
std::string show(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? show(*value) : "\\N";
  } else if constexpr (std::ranges::range<T>) {
    std::string list;
    for (const auto& element : value) list.append(list.empty() ? "" : ",").append(show(element));
    return "[" + list + "]";
  } else {
    return show(value.first) + "\t" + show(value.second);
  }
}
