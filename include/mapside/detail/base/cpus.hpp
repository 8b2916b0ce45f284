// How many CPUs this process may use: its affinity mask, and its container's quota.
//
// The quota is in cpu.max under cgroup v2, and in cpu.cfs_quota_us and cpu.cfs_period_us under v1.
// It binds a group's descendants too, so every ancestor that can be seen is read.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "attributes.hpp"
#include "sizes.hpp"

namespace mapside::detail {

// The first two numbers in a group's file, or 0 where it has none: "max" is no number.
MAPSIDE_NOINLINE inline void read_cgroup_file(const char* mount, const char* group,
                                              const char* name, long long& first,
                                              long long& second) noexcept {
  char path[4352];
  static_cast<void>(std::snprintf(path, sizeof path, "%s%s/%s", mount, group, name));
  if (std::FILE* const file = std::fopen(path, "r")) {
    if (std::fscanf(file, "%lld %lld", &first, &second) < 1) first = 0;
    static_cast<void>(std::fclose(file));
  }
}

// The quota in whole CPUs, rounded up, or unbounded. `groups` lists the process's cgroups as
// /proc/self/cgroup does, and `mount` is where they are mounted.
MAPSIDE_NOINLINE inline std::size_t cpu_quota(const char* groups, const char* mount) noexcept {
  std::size_t cpus = unbounded;
  std::FILE* const list = std::fopen(groups, "r");
  if (list == nullptr) return cpus;
  for (char line[4096]; std::fgets(line, sizeof line, list) != nullptr;) {
    line[std::strcspn(line, "\n")] = '\0';
    char* const group = std::strchr(line, '/');
    if (group == nullptr) continue;
    *group = '\0';
    const bool unified = std::strcmp(line, "0::") == 0;
    const bool has_cpu =
        std::strstr(line, "cpu,") != nullptr || std::strstr(line, "cpu:") != nullptr;
    *group = '/';
    char root[256];
    static_cast<void>(std::snprintf(root, sizeof root, "%s%s", mount, unified ? "" : "/cpu"));
    for (bool more = unified || has_cpu; more;) {
      long long quota = 0;
      long long period = 0;
      read_cgroup_file(root, group, unified ? "cpu.max" : "cpu.cfs_quota_us", quota, period);
      if (!unified) read_cgroup_file(root, group, "cpu.cfs_period_us", period, period);
      if (quota > 0 && period > 0)
        cpus = smaller(cpus, static_cast<std::size_t>((quota - 1) / period + 1));
      char* const slash = std::strrchr(group, '/');
      more = slash != nullptr;
      if (more) *slash = '\0';
    }
  }
  static_cast<void>(std::fclose(list));
  return cpus;
}

// An executor's threads are not bound by the caller's affinity, which OpenMP may have narrowed to
// one CPU; threads started here inherit it.
MAPSIDE_NOINLINE inline std::size_t usable_cpus([[maybe_unused]] bool own_threads) noexcept {
#if defined(__linux__) && defined(CPU_COUNT)
  static const std::size_t quota = cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  cpu_set_t allowed;
  if (own_threads && ::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return smaller(static_cast<std::size_t>(CPU_COUNT(&allowed)), quota);
  return bounded(std::thread::hardware_concurrency(), 1, quota);
#else
  return larger(std::thread::hardware_concurrency(), 1);
#endif
}

}  // namespace mapside::detail
