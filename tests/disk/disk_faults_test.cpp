// Real faults, injected from outside the library through Linux's /proc and resource limits.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mapside/mapside.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/scratch_directory.hpp"
#include "support/shrunk_engine.hpp"

using namespace mapside;

namespace {

struct Job {
  // `after_spilling` runs once, at the first report of the reduce phase.
  [[nodiscard]] auto run(
      const std::function<void()>& after_spilling = [] {}, std::size_t threads = 2) const {
    bool called = false;
    const auto watch = [&](const Progress& progress) {
      if (progress.phase == Progress::Phase::reduce && !std::exchange(called, true))
        after_spilling();
    };
    return reduce_by_key(records, std::plus<>{},
                         OnDisk{.memory_limit = std::size_t{1} << 20,
                                .directory = directory.path(),
                                .threads = threads,
                                .progress = watch});
  }

  // The descriptors that this process has open in the directory.
  [[nodiscard]] std::vector<int> open_files() const {
    std::vector<int> descriptors;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      if (std::filesystem::read_symlink(entry, closed).parent_path() == directory.path())
        descriptors.push_back(std::stoi(entry.path().filename()));
    }
    return descriptors;
  }

  [[nodiscard]] Mentioning names(const std::string& problem) const {
    return {problem + " in '" + directory.path().string() + "'"};
  }

  ScratchDirectory directory = {};
  Records<std::uint64_t> records = make_records(Shape::uniform, 200000, 200000);
};

struct stat status_of(int descriptor) {
  struct stat status{};
  REQUIRE(fstat(descriptor, &status) == 0);
  return status;
}

void truncate_file(int descriptor) {
  REQUIRE(ftruncate(descriptor, status_of(descriptor).st_size / 2) == 0);
}

void flip_bits(int descriptor) {
  const off_t size = status_of(descriptor).st_size;
  for (off_t offset = 5; offset < size; offset += size / 7) {
    char byte = 0;
    REQUIRE(pread(descriptor, &byte, 1, offset) == 1);
    byte ^= 4;
    REQUIRE(pwrite(descriptor, &byte, 1, offset) == 1);
  }
}

// Every write to /dev/full fails as it does on a full disk.
void fill_disk(int descriptor) {
  const int full = open("/dev/full", O_RDWR);
  REQUIRE(dup2(full, descriptor) == descriptor);
  close(full);
}

template <class Action>
int status_of_child(const Action& action) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(action() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE("spill files are private and nameless, and close with their owner", "[disk_faults]") {
  const Job job;
  {
    const auto result = job.run();
    REQUIRE_FALSE(job.open_files().empty());
    for (const int descriptor : job.open_files())
      CHECK((status_of(descriptor).st_mode & 0777U) == 0600);
    CHECK(job.directory.empty());
  }
  CHECK(job.open_files().empty());
  CHECK(error_of([&] { return job.run([] { throw std::domain_error("stop"); }); }) == "stop");
  CHECK(job.open_files().empty());
}

TEST_CASE("kill -9 leaves no file", "[disk_faults]") {
  const Job job;
  const int status =
      status_of_child([&] { return job.run([] { static_cast<void>(raise(SIGKILL)); }).empty(); });
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  CHECK(job.directory.empty());
}

TEST_CASE("32 descriptors are enough for many threads", "[disk_faults]") {
  const ShrunkEngine shrunk;  // Or the limit would allow only two workers.
  const Job job{.records = make_records(Shape::uniform, 60000, 200000)};
  const auto expected = digest_of(joined_by_key(job.records));
  CHECK(status_of_child([&] {
          const rlimit limit{32, 32};
          if (setrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
          std::size_t most_workers = 0;
          const auto on_threads = [&](std::size_t count,
                                      const std::function<void(std::size_t)>& task) {
            most_workers = std::max(most_workers, count);
            std::vector<std::thread> threads(count);
            for (std::size_t i = 0; i < count; ++i) threads[i] = std::thread(task, i);
            for (std::thread& thread : threads) thread.join();
          };
          const auto result = reduce_by_key(job.records, std::plus<>{},
                                            OnDisk{.memory_limit = 1 << 20,
                                                   .directory = job.directory.path(),
                                                   .threads = 24,
                                                   .executor = on_threads});
          return most_workers == 24 && result.stats().spilled_bytes > 0 &&
                 digest_of(result) == expected;
        }) == 0);
}

TEST_CASE("an unwritable directory is named", "[disk_faults]") {
  const Job job;
  std::filesystem::permissions(job.directory.path(), std::filesystem::perms(0555));
  CHECK(status_of_child([&] {
          constexpr uid_t nobody = 65534;  // Permissions do not bind root.
          if (geteuid() == 0 && setuid(nobody) != 0) return false;
          return error_of<std::system_error>([&] { return job.run(); }) ==
                 Mentioning{job.names("cannot create a spill file").part + ": Permission denied"};
        }) == 0);
}

TEST_CASE("a full disk is named", "[disk_faults]") {
  const Job job;
  std::atomic<std::size_t> read{0};
  const auto value_of = [&](const auto& record) {
    if (++read == job.records.size() / 2) std::ranges::for_each(job.open_files(), fill_disk);
    return record.second;
  };
  const auto run = [&] {
    return reduce_by_key(
        keyed(job.records, &std::pair<std::uint64_t, Trace>::first, value_of), std::plus<>{},
        OnDisk{.memory_limit = 1 << 20, .directory = job.directory.path(), .threads = 1});
  };
  CHECK(error_of<std::system_error>(run) ==
        Mentioning{job.names("cannot write a spill file").part + ": No space left on device"});
}

TEST_CASE("damage to the shuffle or to the result is an error, never an early end",
          "[disk_faults]") {
  const Job job;
  const bool truncates = GENERATE(true, false);
  const auto damage = [&] {
    std::ranges::for_each(job.open_files(), truncates ? truncate_file : flip_bits);
  };
  const Mentioning expected = job.names(
      truncates ? "a spill file is truncated" : "(checksum mismatch) was read from a spill file");

  // A second worker could write to the file while it is being damaged.
  CHECK(error_of<std::system_error>([&] { return job.run(damage, 1); }) == expected);

  const auto result = job.run();
  damage();
  CHECK(error_of<std::system_error>([&] { return digest_of(result); }) == expected);
}
