// How many CPUs this process may use: its affinity mask, and its container's quota.
//
// The quota is in cpu.max under cgroup v2, and in cpu.cfs_quota_us and cpu.cfs_period_us under v1.
// It binds a group's descendants too, so every ancestor that is mounted somewhere is read.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"

namespace mapside::detail {

#if defined(__linux__) && defined(CPU_COUNT)

// Calls visit(line) for each line, without its end. A file that cannot be opened has none.
template <class Visit>
void for_each_system_line(const char* path, const Visit& visit) noexcept {
  std::FILE* const file = std::fopen(path, "re");
  if (file == nullptr) return;
  for (char line[4096]; std::fgets(line, sizeof line, file) != nullptr;) {
    line[std::strcspn(line, "\n")] = '\0';
    visit(line);
  }
  static_cast<void>(std::fclose(file));
}

// The quota of one group in whole CPUs, rounded up. No quota is "max" under v2 and -1 under v1.
MAPSIDE_UNTYPED std::size_t own_cpu_quota(const char* mount, const char* group) noexcept {
  long long quota = 0;
  long long period = 0;
  const auto read = [&](const char* name, long long& first) {
    char path[8448];
    static_cast<void>(std::snprintf(path, sizeof path, "%s%s/%s", mount, group, name));
    detail::for_each_system_line(path, [&](const char* line) {
      static_cast<void>(std::sscanf(line, "%lld %lld", &first, &period));
    });
  };
  read("cpu.max", quota);
  read("cpu.cfs_quota_us", quota);
  read("cpu.cfs_period_us", period);
  return quota > 0 && period > 0 ? static_cast<std::size_t>((quota - 1) / period + 1) : unbounded;
}

// mountinfo writes a space or a backslash in a path as three octal digits.
inline void unescape_mount_path(char* path) noexcept {
  for (const char* from = path; (*path = *from) != '\0'; ++path, ++from) {
    if (unsigned code = 0; std::sscanf(from, "\\%3o", &code) == 1) {
      *path = static_cast<char>(code);
      from += 3;
    }
  }
}

// The least quota of `group` and those of its ancestors that `mount`, a line of mountinfo, shows.
MAPSIDE_UNTYPED std::size_t mounted_cpu_quota(const char* mount, const char* group) noexcept {
  char root[4096];
  char directory[4096];
  if (std::sscanf(mount, "%*s %*s %*s %4095s %4095s", root, directory) != 2) return unbounded;
  unescape_mount_path(root);
  unescape_mount_path(directory);
  const std::size_t shared = root[1] == '\0' ? 0 : std::strlen(root);
  if (std::strncmp(group, root, shared) != 0) return unbounded;
  char below[4096];
  static_cast<void>(std::snprintf(below, sizeof below, "%s/", group + shared));
  // A group outside the process's cgroup namespace starts with "/..".
  if (below[0] != '/' || std::strncmp(below, "/../", 4) == 0) return unbounded;
  std::size_t cpus = unbounded;
  while (char* const slash = std::strrchr(below, '/')) {
    *slash = '\0';
    cpus = smaller(cpus, own_cpu_quota(directory, below));
  }
  return cpus;
}

// The files are as /proc/self/cgroup and /proc/self/mountinfo.
MAPSIDE_UNTYPED std::size_t cpu_quota(const char* groups, const char* mounts) noexcept {
  std::size_t cpus = unbounded;
  detail::for_each_system_line(groups, [&](const char* line) {
    char controllers[256] = "";
    const char* const group = std::strchr(line, '/');
    const bool v1 = std::sscanf(line, "%*d:%255[^/]", controllers) == 1 && controllers[0] != ':';
    if (group == nullptr ||
        (v1 && !std::strstr(controllers, "cpu,") && !std::strstr(controllers, "cpu:")))
      return;
    detail::for_each_system_line(mounts, [&](const char* mount) {
      if (std::strstr(mount, v1 ? " - cgroup " : " - cgroup2 ") != nullptr)
        cpus = smaller(cpus, mounted_cpu_quota(mount, group));
    });
  });
  return cpus;
}

// The number of CPUs in a file that lists them as "0-3,8".
MAPSIDE_UNTYPED std::size_t listed_cpus(const char* path) noexcept {
  std::size_t cpus = 0;
  detail::for_each_system_line(path, [&](const char* line) {
    for (const char* at = line; at != nullptr; at = std::strchr(at, ',')) {
      std::size_t first = 0;
      std::size_t last = 0;
      const int numbers = std::sscanf(*at == ',' ? ++at : at, "%zu-%zu", &first, &last);
      if (numbers > 0) cpus += numbers == 2 ? last - first + 1 : 1;
    }
  });
  return cpus;
}

// An executor's threads are not bound by the caller's affinity, which OpenMP may have narrowed to
// one CPU; threads started here inherit it. On musl, so does hardware_concurrency.
MAPSIDE_UNTYPED std::size_t usable_cpus(bool own_threads) noexcept {
  static const std::size_t quota = cpu_quota("/proc/self/cgroup", "/proc/self/mountinfo");
  cpu_set_t allowed;
  if (own_threads && ::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return smaller(static_cast<std::size_t>(CPU_COUNT(&allowed)), quota);
  static const std::size_t online = listed_cpus("/sys/devices/system/cpu/online");
  return bounded(online != 0 ? online : std::thread::hardware_concurrency(), 1, quota);
}

#else

inline std::size_t usable_cpus(bool /*own_threads*/) noexcept {
  return larger(std::thread::hardware_concurrency(), 1);
}

#endif

}  // namespace mapside::detail
