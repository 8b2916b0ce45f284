// Reads a file of links: a line has two page names, and # starts a comment line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mapside/lines.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "text.hpp"

using Link = std::pair<std::string, std::string>;

// Removes a name from the front of `text`. In quotes it may hold spaces. Empty if there is none.
inline std::string_view take_page(std::string_view& text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const std::size_t close = text.find(text.front(), 1);
    if (close != std::string_view::npos &&
        (close + 1 == text.size() || is_space(text[close + 1]))) {
      const std::string_view name = text.substr(1, close - 1);
      text.remove_prefix(close + 1);
      return name;
    }
  }
  const std::string_view name(text.begin(), std::ranges::find_if(text, is_space));
  text.remove_prefix(name.size());
  return name;
}

inline Link parse_link(std::string_view line) {
  std::string_view rest = line;
  const std::string_view from = take_page(rest);
  rest = trimmed(rest);
  const std::string_view to = take_page(rest);
  if (from.empty() || to.empty() || !rest.empty() || from.ends_with(',') || from.ends_with(';') ||
      line.find('\0') != std::string_view::npos)
    throw MalformedLine(line, "two page names with only white space between");
  return Link(from, to);
}

// A header or a title of two words reads as a link, but one that touches no other.
inline bool starts_with_stray(const std::vector<Link>& links) {
  const Link& first = links.front();
  const auto in_first = [&](const std::string& page) {
    return page == first.first || page == first.second;
  };
  const auto differs = [&](const Link& link) { return link != first; };
  return std::ranges::any_of(links, differs) && std::ranges::none_of(links, [&](const Link& link) {
           return differs(link) && (in_first(link.first) || in_first(link.second));
         });
}

inline std::vector<Link> read_links(const std::string& path, bool no_header) {
  std::vector<Link> links;
  std::uint64_t number = 0;
  std::uint64_t first_number = 0;
  try {
    for (const std::string_view whole_line : mapside::lines(path)) {
      ++number;
      const std::string_view line = trimmed(without_mark(whole_line));
      if (line.find('\r') != std::string_view::npos) throw MalformedLine(line, "one line");
      if (line.empty() || line.starts_with('#')) continue;
      if (links.empty()) first_number = number;
      links.push_back(parse_link(line));
    }
  } catch (const MalformedLine& error) {
    error.throw_at(path, number);
  }
  if (!no_header && !links.empty() && starts_with_stray(links)) {
    throw std::runtime_error(path + ": line " + std::to_string(first_number) + ": '" +
                             links[0].first + ' ' + links[0].second +
                             "' looks like a header or title, as no other link has either page: "
                             "start it with #, or pass --no-header if it is a link");
  }
  return links;
}
