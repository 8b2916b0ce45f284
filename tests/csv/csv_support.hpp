// A plain serial reader of CSV to compare with, and ways to drive the real one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mapside/csv.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace csv_test {

using TextRow = std::tuple<std::optional<std::string>, std::string>;

// What a reading gave.
struct Outcome {
  std::vector<TextRow> rows;
  std::vector<std::uint64_t> bad_lines;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

// Fields 2 and 0 of each row of three, after the first line.
inline Outcome read_simply(std::string_view text, const mapside::CsvFormat& format = {}) {
  struct Field {
    std::string text;
    bool quoted = false;
  };
  Outcome outcome;
  std::vector<Field> row(1);
  enum { start, bare, quoted, closed, past, comment } state = start;
  bool flawed = false;
  std::uint64_t line = 1;
  std::uint64_t row_line = 1;
  char previous = 0;
  for (const char byte : std::string(text) + '\n') {
    const bool newline = byte == '\n' || byte == '\r';
    if (newline && !(byte == '\n' && previous == '\r')) ++line;
    const bool starts_row = previous == '\n' || previous == '\r';
    previous = byte;
    if (state == quoted) {
      if (byte == format.quote) state = closed;
      if (byte != format.quote) row.back().text += byte;
    } else if (!newline &&
               (state == comment || (byte == format.comment && byte != 0 && starts_row))) {
      state = comment;
    } else if (byte == format.quote && byte != 0 && (state == start || state == closed)) {
      row.back().text = state == closed ? row.back().text + byte : "";
      row.back().quoted = true;
      state = quoted;
    } else if (byte == ',') {
      row.emplace_back();
      state = start;
    } else if (newline) {
      const bool blank = std::ranges::all_of(row, [&](const Field& field) {
        return !field.quoted && (row.size() == 1 ? field.text.find_first_not_of(' ') == text.npos
                                                 : field.text.empty());
      });
      if (!blank && row_line != 1) {
        if (format.short_rows && row.size() < 3) row.resize(3);
        if (flawed || row.size() != 3) {
          outcome.bad_lines.push_back(row_line);
        } else {
          const bool null = row[2].text.empty() && !row[2].quoted;
          outcome.rows.emplace_back(null ? std::nullopt : std::optional(row[2].text), row[0].text);
        }
      }
      row.assign(1, {});
      state = start;
      flawed = false;
      row_line = line;
    } else if (state == closed || state == past) {
      flawed = flawed || (byte != ' ' && byte != '\t');
      state = past;
    } else {
      row.back().text += byte;
      if (byte != ' ' && byte != '\t') state = bare;
    }
  }
  if (state == quoted) outcome.bad_lines.push_back(row_line);
  return outcome;
}

// One of eight.
inline mapside::CsvFormat dialect(unsigned number) {
  return {.quote = number % 4 == 3 ? '\0' : '"',
          .comment = number % 2 == 1 ? '#' : '\0',
          .short_rows = number / 4 % 2 == 1};
}

// A header, and enough sound rows to settle the width whatever follows.
inline std::string sound_start() {
  std::string text = "a,b,c\n";
  for (int i = 0; i < 17; ++i) text += "x,,\n";
  return text;
}

inline mapside::detail::csv::Request request_for(const std::string& path,
                                                 mapside::detail::csv::Sizes sizes,
                                                 mapside::CsvFormat format = {}) {
  format.verbatim = true;
  return {.files = mapside::detail::FileList<>({path}),
          .format = format,
          .columns = {.names = {"c", "a"}, .members = {{}, {}}, .all_optional = false},
          .sizes = sizes};
}

// Takes every slice, and reads them in the order that shuffle(indices) leaves.
template <class Shuffle>
std::vector<TextRow> read_slices(const mapside::detail::csv::Request& request,
                                 const Shuffle& shuffle) {
  auto elements = mapside::detail::csv::Rows<TextRow>(request).mapside_elements({});
  std::vector<decltype(elements)::Slice> slices;
  std::vector<std::size_t> order;
  while (slices.emplace_back(elements.take(1 + slices.size() % 3)).items != 0)
    order.push_back(order.size());
  shuffle(order);
  std::vector<std::vector<TextRow>> parts(order.size());
  for (const std::size_t index : order) {
    mapside::detail::read_slice(elements, slices[index],
                                [&](const TextRow* rows, std::size_t count) {
                                  parts[index].insert(parts[index].end(), rows, rows + count);
                                });
  }
  std::vector<TextRow> rows;
  for (const auto& part : parts) rows.insert(rows.end(), part.begin(), part.end());
  return rows;
}

// The same, skipping bad rows.
template <class Shuffle>
Outcome outcome_of_slices(mapside::detail::csv::Request request, const Shuffle& shuffle) {
  Outcome outcome;
  request.format.on_bad_row = [&](const mapside::CsvError& error) {
    outcome.bad_lines.push_back(error.line());
  };
  outcome.rows = read_slices(request, shuffle);
  std::ranges::sort(outcome.bad_lines);
  return outcome;
}

}  // namespace csv_test
