// Counting the usable CPUs, from copies of the files that Linux offers.
#ifdef __linux__

#include <sched.h>

#include <fstream>
#include <mapside/detail/os/cpus.hpp>
#include <string>
#include <thread>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace cpus_tests {

using mapside::detail::unbounded;

class Host {
 public:
  std::string put(const std::string& name, const std::string& text) const {
    const auto path = files_.path() / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }

  // Makes the directory `name` show the group `root` and those below it.
  void mount(const std::string& type, const std::string& root, const std::string& name) {
    mounts_ += "37 36 0:33 " + escaped(root) + ' ' + escaped(files_.path() / name) +
               " rw,relatime shared:9 - " + type + " cgroup rw\n";
  }

  [[nodiscard]] std::size_t quota(const std::string& groups) const {
    return mapside::detail::cpu_quota(put("groups", groups).c_str(),
                                      put("mounts", mounts_).c_str());
  }

 private:
  static std::string escaped(const std::string& path) {
    std::string text;
    for (const char c : path) text += c == ' ' ? "\\040" : c == '\\' ? "\\134" : std::string(1, c);
    return text;
  }

  ScratchDirectory files_;
  std::string mounts_ =
      "20 1 0:5 / / rw - overlay overlay lowerdir=" + std::string(9000, 'x') + '\n';
};

TEST_CASE("the CPU quota is the least of a group's and its ancestors', rounded up", "[cpus]") {
  Host host;
  host.mount("cgroup2", "/", "all groups");
  host.put("all groups/pod/app/cpu.max", "max 100000\n");
  CHECK(host.quota("0::/pod/app\n") == unbounded);
  host.put("all groups/pod/cpu.max", "250000 100000\n");
  CHECK(host.quota("0::/pod/app\n") == 3);
  host.put("all groups/cpu.max", "5000 100000\n");
  CHECK(host.quota("0::/\n") == 1);
  CHECK(host.quota("nonsense") == unbounded);
}

TEST_CASE("the CPU quota of a group that does not hold the process is ignored", "[cpus]") {
  Host host;
  host.mount("cgroup2", "/", "namespace");
  host.mount("cgroup2", "/pod", "another");
  host.put("namespace/cpu.max", "300000 100000\n");
  host.put("another/cpu.max", "100000 100000\n");
  CHECK(host.quota("0::/pod\n") == 1);
  CHECK(host.quota("0::/pod2\n") == 3);
  CHECK(host.quota("0::/..data\n") == 3);
  CHECK(host.quota("0::/..\n") == unbounded);
  CHECK(host.quota("0::/../outside\n") == unbounded);
}

TEST_CASE("a CPU quota of cgroup v1 is found wherever it is mounted", "[cpus]") {
  Host host;
  host.mount("cgroup", "/box\\x2d1", "cpu,cpuacct");
  host.put("cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  host.put("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK(host.quota("4:cpu,cpuacct:/box\\x2d1\n") == unbounded);
  host.put("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  CHECK(host.quota("5:memory:/\n4:cpuacct,cpu:/box\\x2d1\n0::/\n") == 4);
  CHECK(host.quota("3:cpuset:/box\\x2d1\n0::/box\\x2d1\n") == unbounded);
  host.put("cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
  host.put("cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
  CHECK(host.quota("4:cpu,cpuacct:/box\\x2d1/job\n") == 2);
}

TEST_CASE("a list of CPUs is counted", "[cpus]") {
  const Host host;
  const auto count = [&](const char* list) {
    return mapside::detail::listed_cpus(host.put("online", list).c_str());
  };
  CHECK(count("0\n") == 1);
  CHECK(count("0-3,8,10-11\n") == 7);
  CHECK(count("\n") == 0);
}

TEST_CASE("a pinned caller narrows our own threads, but not an executor's", "[cpus]") {
  using mapside::detail::usable_cpus;
  std::size_t own = 0;
  std::size_t executors = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0) return;
    own = usable_cpus(true);
    executors = usable_cpus(false);
  }).join();
  CHECK(own == 1);
  CHECK(executors >= usable_cpus(true));
}

}  // namespace cpus_tests

#endif
