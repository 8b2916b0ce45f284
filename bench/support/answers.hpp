// Times a query as support/isolated.py does the peers, and prints what support/answers.py reads.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "peak_memory.hpp"

// Rows of printed cells.
struct Answer {
  template <class... Cells>
  void add(const Cells&... cells) {
    rows.push_back({printed(cells)...});
  }

  static std::string printed(std::chrono::sys_days day) {
    const std::chrono::year_month_day date(day);
    char text[32];
    static_cast<void>(
        std::snprintf(text, sizeof text, "%04d-%02u-%02u", static_cast<int>(date.year()),
                      static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day())));
    return text;
  }

  static std::string printed(const auto& cell) {
    std::ostringstream out;
    out.precision(17);
    out << cell;
    return out.str();
  }

  std::vector<std::vector<std::string>> rows;
};

// Prints a line of JSON: [query, first ms, warm ms, peak MiB, rows].
inline void report(const std::string& query, bool once, const std::function<Answer()>& run) {
  Answer answer;
  const auto time = [&] {
    const auto start = std::chrono::steady_clock::now();
    answer = run();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  const PeakMemory memory;
  const double cold = time();
  const double peak = memory.mebibytes();
  double warm = cold;
  double total = 0;
  for (int call = 0; !once && call < 7 && total < 700; ++call) {
    const double took = time();
    warm = call == 0 ? took : std::min(warm, took);
    total += took;
  }

  std::cout << '[' << std::quoted(query) << ',' << cold << ',' << warm << ',' << peak << ",[";
  for (const auto& row : answer.rows) {
    std::cout << (&row == answer.rows.data() ? "[" : ",[");
    for (const auto& cell : row) std::cout << (&cell == row.data() ? "" : ",") << std::quoted(cell);
    std::cout << ']';
  }
  std::cout << "]]\n";
}
