// Prints name, minimum, mean and maximum for each station in a file of name;temperature lines,
// the format of the One Billion Row Challenge. make_stations writes such a file.
#include <cmath>
#include <map>
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/progress_line.hpp"
#include "support/text.hpp"

namespace {

struct Reading {
  std::string_view station;
  int tenths;  // Whole numbers add up exactly, in any order.
};

// Removes a temperature from the end of `text`, reading backwards.
std::optional<int> take_tenths(std::string_view& text) {
  const auto take = [&](char wanted) {
    const bool found = text.ends_with(wanted);
    text.remove_suffix(found ? 1 : 0);
    return found;
  };
  const auto at_digit = [&] { return !text.empty() && text.back() >= '0' && text.back() <= '9'; };
  const auto take_digit = [&] {
    const int digit = text.back() - '0';
    text.remove_suffix(1);
    return digit;
  };
  if (!at_digit()) return std::nullopt;
  int tenths = take_digit();
  const bool has_point = take('.');
  if (has_point && !at_digit()) return std::nullopt;
  tenths = has_point ? tenths + 10 * take_digit() : 10 * tenths;
  for (int scale = 100; scale <= 1000000 && at_digit(); scale *= 10) tenths += scale * take_digit();
  return take('-') ? -tenths : tenths;
}

// A blank line has no station.
Reading parse(std::string_view line) {
  std::string_view text = trimmed(without_mark(line));
  if (text.empty()) return {};
  const std::optional<int> tenths = take_tenths(text);
  text = trimmed(text);
  if (!tenths || text.size() < 2 || text.find(';') != text.size() - 1)
    throw MalformedLine(line, "name;temperature with at most one decimal, such as Oslo;-3.5");
  text.remove_suffix(1);
  text = trimmed(text);
  if (text.size() > 2 && text.front() == '"' && text.back() == '"')
    text = {text.data() + 1, text.size() - 2};
  return {text, *tenths};
}

// Halves round up, as in the challenge.
std::string degrees(double tenths) {
  const auto rounded = static_cast<long>(std::floor(tenths + 0.5));
  std::string text(rounded < 0 ? "-" : "");
  text += std::to_string(std::abs(rounded) / 10);
  return text + '.' + static_cast<char>('0' + std::abs(rounded) % 10);
}

void stations(const Arguments& files) {
  if (files.size() != 1) throw std::invalid_argument("usage: stations FILE");
  const auto readings = mapside::emit_from<std::string_view, int>(
      mapside::lines(files), [](std::string_view line, auto& emit) {
        const auto [station, tenths] = parse(line);
        if (!station.empty()) emit(station, tenths);
      });

  namespace agg = mapside::agg;
  const auto summaries = naming_malformed_lines(files, parse, [&] {
    const ProgressLine progress;
    return mapside::aggregate_by_key(readings, agg::all(agg::min(), agg::mean(), agg::max()),
                                     {.progress = std::cref(progress)});
  });
  for (const auto& [station, summary] : summaries.to<std::map>()) {
    const auto [least, mean, most] = summary;
    std::cout << station << '\t' << degrees(least) << '\t' << degrees(mean) << '\t' << degrees(most)
              << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, stations); }
