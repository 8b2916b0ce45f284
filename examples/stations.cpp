// Prints name, minimum, mean and maximum for each station in a file of name;temperature lines,
// the format of the One Billion Row Challenge. make_stations writes such a file.
#include <cmath>
#include <map>
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/progress_line.hpp"
#include "support/text_blocks.hpp"

namespace {

struct Reading {
  std::string_view station;
  int tenths;  // Whole numbers add up exactly, in any order.
};

[[noreturn]] void malformed() {
  throw MalformedLine("expected name;temperature with at most one decimal, such as Oslo;-3.5");
}

// Reads the temperature backwards from the end of the line.
Reading parse(std::string_view line) {
  const auto take = [&](char wanted) {
    const bool found = line.ends_with(wanted);
    line.remove_suffix(found ? 1 : 0);
    return found;
  };
  const auto at_digit = [&] { return !line.empty() && line.back() >= '0' && line.back() <= '9'; };
  const auto take_digit = [&] {
    if (!at_digit()) malformed();
    const int digit = line.back() - '0';
    line.remove_suffix(1);
    return digit;
  };
  int tenths = take_digit();
  tenths = take('.') ? tenths + 10 * take_digit() : 10 * tenths;
  for (int scale = 100; scale <= 1000000 && at_digit(); scale *= 10) tenths += scale * take_digit();
  if (take('-')) tenths = -tenths;
  line = trimmed(line);
  if (!take(';') || line.empty() || line.find(';') != std::string_view::npos) malformed();
  return {trimmed(line), tenths};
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
  const std::vector<TextBlock> blocks = blocks_of(files);
  const auto readings =
      mapside::emit_from<std::string_view, int>(blocks, [](const TextBlock& block, auto& emit) {
        for_each_line(block, [&](std::string_view line) {
          if (line.empty()) return;
          const auto [station, tenths] = parse(line);
          emit(station, tenths);
        });
      });

  namespace agg = mapside::agg;
  try {
    const auto summaries =
        mapside::aggregate_by_key(readings, agg::all(agg::min(), agg::mean(), agg::max()),
                                  {.progress = ProgressLine()})
            .to<std::map>();
    for (const auto& [station, summary] : summaries) {
      const auto [least, mean, most] = summary;
      std::cout << station << '\t' << degrees(least) << '\t' << degrees(mean) << '\t'
                << degrees(most) << '\n';
    }
  } catch (const MalformedLine&) {
    ProgressLine::erase();
    report_first_malformed_line(blocks, parse);
    throw;
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, stations); }
