// Taking lines of text apart, and saying what is wrong with one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <mapside/lines.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

inline constexpr auto is_space = [](char byte) {
  return static_cast<unsigned char>(byte) <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
};

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

// Joining files with cat leaves their byte order marks at the start of later lines.
inline std::string_view without_mark(std::string_view line) {
  while (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line;
}

// Thrown by a parser, which has the line but not its number.
class MalformedLine : public std::runtime_error {
 public:
  MalformedLine(std::string_view line, std::string_view expected)
      : std::runtime_error(problem(line, expected)) {}

  [[noreturn]] void throw_at(const std::string& path, std::uint64_t number) const {
    throw std::runtime_error(path + ": line " + std::to_string(number) + ": " + what());
  }

 private:
  static std::string problem(std::string_view line, std::string_view expected) {
    if (line.find('\0') != std::string_view::npos || line.find('\xff') != std::string_view::npos)
      return "this is not UTF-8 text: save it as UTF-8";
    return "expected " + std::string(expected) + ", but found '" +
           std::string(line.substr(0, 120)) + "'";
  }
};

// Returns job(), in which workers call parse(line). If one meets a malformed line, the files are
// parsed again in order, to name the first such line. A pipe cannot be, so its line is only quoted.
// open(path) is what mapside::lines takes.
template <class Parse, class Job, class Open = std::identity>
auto naming_malformed_lines(const std::vector<std::string>& paths, const Parse& parse,
                            const Job& job, const Open& open = {}) {
  try {
    return job();
  } catch (const MalformedLine& met) {
    std::string pipes;
    for (const std::string& path : paths) {
      if (!std::filesystem::is_regular_file(path)) {
        pipes += path + ": ";
        continue;
      }
      std::uint64_t number = 0;
      try {
        for (const std::string_view line : mapside::lines(open(path))) {
          ++number;
          parse(line);
        }
      } catch (const MalformedLine& first) {
        first.throw_at(path, number);
      }
    }
    throw std::runtime_error(pipes + met.what());
  }
}
