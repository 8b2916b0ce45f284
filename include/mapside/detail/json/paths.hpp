// The fields that were asked for, as one tree of their steps.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../cells/text.hpp"
#include "../keys/hash.hpp"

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
  // Whether the text that follows an opening quote spells the key with no escape, and then ends.
  // So many bytes as `head` has must be readable.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool is_spelled_by(const char* raw) const noexcept {
    for (std::size_t word = 0; word < 2; ++word) {
      if ((load_little_endian<std::uint64_t>(raw + 8 * word) & mask[word]) != head[word])
        return false;
    }
    // The text's closing quote ends the loop, since the key has none.
    std::size_t same = sizeof head;
    while (same < key.size() && raw[same] == key[same]) ++same;
    return same > key.size() || (same == key.size() && raw[same] == '"');
  }

  std::string key = {};
  // Of the key and a quote. Nothing matches it if the key needs an escape.
  std::uint64_t head[2] = {};
  std::uint64_t mask[2] = {};
  std::size_t index = unbounded;  // If the key is also a position in an array.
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
    Step step{.id = steps++, .column = ends.size()};
    const std::string quoted = key + '"';
    for (std::size_t i = 0; i < smaller(quoted.size(), sizeof step.head); ++i) {
      step.head[i / 8] |= std::uint64_t{static_cast<unsigned char>(quoted[i])} << 8 * (i % 8);
      step.mask[i / 8] |= std::uint64_t{0xff} << 8 * (i % 8);
    }
    if (key.find_first_of("\"\\") != std::string::npos) step.mask[0] = 0, step.head[0] = 1;
    if (leading_digits(key) == key.size() && (key.size() == 1 || !key.starts_with('0')))
      std::from_chars(key.data(), key.data() + key.size(), step.index);
    step.key = std::move(key);
    return from.next.emplace_back(std::move(step));
  }
};

}  // namespace mapside::detail::json
