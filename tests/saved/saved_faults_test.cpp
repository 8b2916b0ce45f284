// Real deaths and real write errors. Linux only.
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "saved_support.hpp"

namespace saved_tests {

enum class Fate : std::uint8_t { killed, finished, untraceable };

// Saves in a child, which gets SIGKILL as it is about to make its system call number `calls`.
Fate save_until_killed(const Totals& rows, const fs::path& directory, int calls) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(2);
    raise(SIGSTOP);
    _exit(error_of([&] { mapside::save(rows, directory); }) == "nothing was thrown" ? 0 : 1);
  }
  int status = 0;
  // A traced process stops both before and after each call.
  for (int stops = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); ++stops) {
    if (stops > 2 * calls) {
      kill(child, SIGKILL);
    } else {
      ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    }
  }
  if (WIFSIGNALED(status)) {
    REQUIRE(WTERMSIG(status) == SIGKILL);
    return Fate::killed;
  }
  REQUIRE(WEXITSTATUS(status) != 1);
  return WEXITSTATUS(status) == 0 ? Fate::finished : Fate::untraceable;
}

// Makes the part that is being written fail with ENOSPC from now on.
void fill_disk_under(const fs::path& directory) {
  const int full = open("/dev/full", O_WRONLY);
  for (const auto& link : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    const fs::path target = fs::read_symlink(link, ignored);
    if (target.extension() == ".part" && fs::equivalent(target.parent_path(), directory))
      dup2(full, std::stoi(link.path().filename()));
  }
  close(full);
}

// Hidden from the suite: ctest runs it alone, so that it can be shown as skipped.
TEST_CASE("a save killed before any system call leaves the old rows or the new", "[.ptrace]") {
  const ScratchDirectory scratch;
  const Totals old_rows = totals_of("old", 5);
  const Totals new_rows = totals_of(std::string(1000, 'n'), 600);
  int old_seen = 0;
  int new_seen = 0;
  for (int calls = 0;; ++calls) {
    mapside::save(old_rows, scratch.path());
    REQUIRE(files_in(scratch.path()).size() == 2);
    const Fate fate = save_until_killed(new_rows, scratch.path(), calls);
    if (fate == Fate::untraceable) FAIL("skipped: this system does not allow ptrace");
    const Totals found = load_totals(scratch.path());
    REQUIRE((found == new_rows || (found == old_rows && fate == Fate::killed)));
    if (fate == Fate::finished) break;
    ++(found == old_rows ? old_seen : new_seen);
  }
  CHECK(old_seen > 10);
  CHECK(new_seen > 3);
}

TEST_CASE("a full disk leaves the old result and nothing else", "[saved]") {
  const ScratchDirectory scratch;
  const Totals old_rows = totals_of("old", 5);
  const Totals new_rows = totals_of(std::string(1000, 'n'), 600);
  mapside::save(old_rows, scratch.path());
  const auto files = files_in(scratch.path());
  const auto fatal_row = GENERATE(0U, 599U);
  const auto rows = watched(new_rows, [&](std::size_t row) {
    if (row == fatal_row) fill_disk_under(scratch.path());
  });
  CHECK(error_of<std::system_error>([&] { mapside::save(rows, scratch.path()); }) ==
        Mentioning{".part': No space left"});
  CHECK(files_in(scratch.path()) == files);
  CHECK(load_totals(scratch.path()) == old_rows);
}

}  // namespace saved_tests
