// Writes input for the stations example: readings of 413 invented stations.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "support/program.hpp"

namespace {

std::string invent_name(std::mt19937_64& random) {
  constexpr std::array syllables{"ba", "dor", "el", "fjø", "gan", "ka", "lin", "mo",
                                 "né", "or",  "pu", "ri",  "sta", "tu", "vik", "zo"};
  std::string name(1, static_cast<char>('A' + random() % 26));
  for (auto count = 2 + random() % 4; count != 0; --count)
    name += syllables[random() % syllables.size()];
  return random() % 8 == 0 ? name + " Bay" : name;
}

void make_stations(const Arguments& arguments) {
  if (arguments.empty() || arguments.size() > 2)
    throw std::invalid_argument("usage: make_stations ROWS [SEED] > FILE");
  std::mt19937_64 random(arguments.size() == 2 ? parse_count(arguments[1]) : 1);
  std::vector<std::string> names;
  while (names.size() < 413) {
    const std::string name = invent_name(random);
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }

  std::normal_distribution<double> weather(0, 100);
  std::string line;
  for (auto rows = parse_count(arguments[0]); rows != 0 && std::cout; --rows) {
    const auto station = static_cast<std::size_t>(random() % names.size());
    const long tenths =
        std::clamp(std::lround(static_cast<double>(station) - 80 + weather(random)), -999L, 999L);
    line.assign(names[station])
        .append(tenths < 0 ? ";-" : ";")
        .append(std::to_string(std::abs(tenths) / 10));
    line += {'.', static_cast<char>('0' + std::abs(tenths) % 10), '\n'};
    std::cout << line;
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, make_stations); }
