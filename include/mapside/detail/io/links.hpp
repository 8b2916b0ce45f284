// Where a path leads, once its symbolic links are followed.
#pragma once

#include <charconv>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "../os/files.hpp"

namespace mapside::detail {

struct Destination {
  std::string path;  // It need not exist.
  // The descriptor of this process that a path such as /dev/stdin stands for, or -1. Linux opens
  // such a path anew, which loses the position, checks permissions again and fails for a socket.
  int descriptor = -1;
  bool is_held = false;  // The path stands for a descriptor, of any process.
};

#ifdef _WIN32
inline Destination follow_links(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_symlink(os::native(path), error)) return {path};
  const std::u8string target = std::filesystem::weakly_canonical(os::native(path)).u8string();
  return {{target.begin(), target.end()}};
}
#else
// Empty if it does not exist.
inline std::string real_path(const std::string& path) {
  char found[PATH_MAX];
  return ::realpath(path.c_str(), found) == nullptr ? "" : found;
}

inline Destination follow_links(std::string path) {
  constexpr int most_links = 40;  // The system refuses a longer chain, and so a loop.
  for (int links = 0; links < most_links; ++links) {
    if (path == "/dev/stdin") return {path, STDIN_FILENO, true};
    if (path == "/dev/stdout") return {path, STDOUT_FILENO, true};
    if (path == "/dev/stderr") return {path, STDERR_FILENO, true};
    const std::string directory = path.substr(0, path.rfind('/') + 1);
    const char* const end = path.data() + path.size();
    int number = -1;
    if (std::from_chars(path.data() + directory.size(), end, number).ptr != end) number = -1;
    if (number >= 0 && directory == "/dev/fd/") return {path, number, true};

    char target[PATH_MAX];
    const auto length = ::readlink(path.c_str(), target, sizeof target);
    if (length <= 0) break;
    // On Linux, a descriptor shows as a link to its file.
    if (const std::string real = number >= 0 ? real_path(directory + '.') : "";
        real.starts_with("/proc/") && real.ends_with("/fd"))
      return {path, real == real_path("/proc/self/fd") ? number : -1, true};
    path.assign(target[0] == '/' ? "" : directory).append(target, static_cast<std::size_t>(length));
  }
  return {path};
}
#endif

}  // namespace mapside::detail
