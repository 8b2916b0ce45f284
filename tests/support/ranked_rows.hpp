// Seeded rows with many ties in each column.
#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace ranked_rows {

struct Row {
  int id;
  int total;
  std::string name;
  std::optional<int> day;

  friend bool operator==(const Row&, const Row&) = default;
};

inline std::vector<Row> make_rows(int count) {
  std::mt19937 random(7);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  std::vector<Row> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    rows.push_back({i, below(9), "a name that needs the heap " + std::to_string(below(20)),
                    below(5) == 0 ? std::nullopt : std::optional(below(30))});
  }
  return rows;
}

}  // namespace ranked_rows
