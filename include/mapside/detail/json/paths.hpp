// The fields that were asked for, as one tree of their steps.
#pragma once

#include <charconv>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../cells/text.hpp"

namespace mapside::detail::json {

inline constexpr std::size_t most_steps = 64;

// A name with dots between its steps, or a JSON Pointer (RFC 6901).
inline std::vector<std::string> steps_of(std::string_view name) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw std::invalid_argument("mapside: the JSON field " + shown(name) + ' ' + fault);
  };
  const bool is_pointer = name.starts_with('/');
  std::vector<std::string> steps(1);
  for (std::size_t at = is_pointer ? 1 : 0; at < name.size(); ++at) {
    if (name[at] == (is_pointer ? '/' : '.')) {
      steps.emplace_back();
    } else if (is_pointer && name[at] == '~') {
      const std::string_view code = name.substr(++at, 1);
      require(code == "0" || code == "1",
              "has a ~ that is neither ~0, for a tilde, nor ~1, for a slash");
      steps.back() += code == "0" ? '~' : '/';
    } else {
      steps.back() += name[at];
    }
  }
  for (const std::string& step : steps)
    require(is_pointer || !step.empty(),
            "has an empty step: for a name with dots, write a JSON Pointer, such as /a.b");
  require(steps.size() <= most_steps, "has more than 64 steps");
  return steps;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the longest name.
struct Step {
  std::string key = {};
  std::size_t index = unbounded;  // If the key is also a position in an array.
  bool is_plain = true;           // The key needs no escape.
  std::size_t id = 0;
  std::size_t column = 0;  // The first that goes this way.
  std::vector<Step> next = {};
};

struct Paths {
  explicit Paths(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      Step* step = &root;
      for (std::string& key : steps_of(name)) step = &follow(*step, std::move(key));
      ends.push_back(step->id);
    }
  }

  Step root;
  std::size_t steps = 1;
  std::vector<std::size_t> ends;  // The id of each column's last step.

 private:
  Step& follow(Step& from, std::string key) {
    for (Step& step : from.next) {
      if (step.key == key) return step;
    }
    Step step{
        .is_plain = key.find_first_of("\"\\") == key.npos, .id = steps++, .column = ends.size()};
    if (leading_digits(key) == key.size() && (key.size() == 1 || !key.starts_with('0')))
      std::from_chars(key.data(), key.data() + key.size(), step.index);
    step.key = std::move(key);
    return from.next.emplace_back(std::move(step));
  }
};

}  // namespace mapside::detail::json
