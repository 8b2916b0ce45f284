// files_matching, which lines.hpp and the header of each format include.
#pragma once

#include <algorithm>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "file.hpp"
#include "path_names.hpp"

#ifndef _WIN32
#include <glob.h>
#endif

namespace mapside {
namespace detail {

// Neither directories nor, unless the pattern names them so, files that start with a dot. The first
// `literal` bytes are no pattern.
inline std::vector<std::string> expand_pattern(const std::string& pattern, std::size_t literal) {
  std::vector<std::string> paths;
#ifdef _WIN32
  static_cast<void>(literal);  // No name there has a wildcard.
  const std::size_t name = pattern.find_last_of("/\\") + 1;
  ::_wfinddata64_t entry{};
  const std::intptr_t search = ::_wfindfirst64(os::native(pattern).c_str(), &entry);
  if (search == -1 && errno != ENOENT) fail_to("list", in_quotes(pattern));
  for (bool more = search != -1; more; more = ::_wfindnext64(search, &entry) == 0) {
    if ((entry.attrib & _A_SUBDIR) == 0 && (entry.name[0] != '.' || pattern[name] == '.'))
      paths.push_back(pattern.substr(0, name) + PathName(std::filesystem::path(entry.name)).text);
  }
  if (search != -1) ::_findclose(search);
#else
  std::string escaped;
  for (const char byte : pattern.substr(0, literal)) {
    if (std::string_view("*?[\\").find(byte) != std::string_view::npos) escaped += '\\';
    escaped += byte;
  }
  // To pass over a directory that cannot be read would lose its files in silence.
  const auto is_fatal = [](const char* /*directory*/, int error) {
    errno = error;
    return error == ENOENT || error == ENOTDIR ? 0 : 1;
  };
  ::glob_t found{};
  const std::unique_ptr<::glob_t, void (*)(::glob_t*)> owner(&found, ::globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only GLOB_TILDE reads the user database.
  const int status = ::glob((escaped + pattern.substr(literal)).c_str(), GLOB_MARK | GLOB_NOSORT,
                            is_fatal, &found);
  if (status != 0 && status != GLOB_NOMATCH) fail_to("list", in_quotes(pattern));
  for (std::size_t i = 0; i < found.gl_pathc; ++i) {
    if (!std::string_view(found.gl_pathv[i]).ends_with('/')) paths.emplace_back(found.gl_pathv[i]);
  }
#endif
  return paths;
}

}  // namespace detail

// The files that a shell's pattern matches, or those in a directory, sorted by the bytes of their
// paths. Throws std::system_error if there are none.
template <detail::PathLike Pattern>
[[nodiscard]] std::vector<std::string> files_matching(const Pattern& pattern_or_directory) {
  const std::string given = detail::PathName(pattern_or_directory).text;
  detail::os::Status status{};
  const bool exists = detail::os::examine(given, status) == 0;
  if (exists && (status.st_mode & S_IFMT) != S_IFDIR) return {given};
  if (!exists && given.find("**") != std::string::npos)
    throw std::invalid_argument("mapside: files_matching has no **: write one */ for each level");
  auto paths = !exists                ? detail::expand_pattern(given, 0)
               : given.ends_with('/') ? detail::expand_pattern(given + '*', given.size())
                                      : detail::expand_pattern(given + "/*", given.size());
  if (paths.empty())
    detail::fail_to(exists ? "find a file in" : "find a file that matches",
                    detail::in_quotes(given), ENOENT);
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace mapside
