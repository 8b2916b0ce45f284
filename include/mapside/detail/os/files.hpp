// The system's calls on files, with offsets of 64 bits on every platform. Each fails with a
// negative result, and leaves the cause in errno. Paths are UTF-8 on Windows.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "../meta/function_ref.hpp"

#ifdef _WIN32
#include <io.h>
#include <process.h>
#include <share.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <thread>
#else
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace mapside::detail::os {

#ifdef _WIN32

using Status = struct ::_stat64;

inline std::filesystem::path native(const std::string& path) {
  return std::u8string(path.begin(), path.end());
}

// Makes a call again while it fails for a moment: Windows denies access to a file that is being
// replaced, and to replacing one that is open.
inline std::int64_t patiently(FunctionRef<std::int64_t()> call) {
  for (int tries = 0;; ++tries) {
    const std::int64_t result = call();
    if (result >= 0 || errno != EACCES || tries == 500) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

inline constexpr int without_waiting = 0;

inline int open(const std::string& path, int flags, unsigned /*mode*/ = 0,
                int sharing = _SH_DENYNO) {
  int number = -1;
  errno = ::_wsopen_s(&number, native(path).c_str(), flags | _O_BINARY | _O_NOINHERIT, sharing,
                      _S_IREAD | _S_IWRITE);
  return number;
}

// Denying all sharing keeps other processes out for as long as the file exists.
inline int open_nameless(const std::string& directory) {
  static std::atomic<unsigned> serial{0};
  const std::string stem = directory + "/mapside-" + std::to_string(::_getpid()) + '-';
  for (;;) {
    const int number = open(stem + std::to_string(serial++),
                            O_CREAT | O_EXCL | O_RDWR | _O_TEMPORARY, 0, _SH_DENYRW);
    if (number >= 0 || errno != EEXIST) return number;
  }
}

inline std::string spill_directory() {
  const std::u8string path = std::filesystem::temp_directory_path().u8string();
  return {path.begin(), path.end()};
}

inline int duplicate(int number) { return ::_dup(number); }
inline int close(int number) { return ::_close(number); }
inline int sync(int number) { return ::_commit(number); }
inline int examine(int number, Status& status) { return ::_fstat64(number, &status); }
inline int examine(const std::string& path, Status& status) {
  return ::_wstat64(native(path).c_str(), &status);
}
inline std::int64_t position(int number) { return ::_telli64(number); }
inline std::uint64_t file_size_limit() { return ~std::uint64_t{0}; }

inline std::int64_t read(int number, char* bytes, std::size_t count) {
  return ::_read(number, bytes, static_cast<unsigned>(count));
}
inline std::int64_t write(int number, const char* bytes, std::size_t count) {
  return ::_write(number, bytes, static_cast<unsigned>(count));
}

// A descriptor has one position, which threads take turns to use.
inline std::int64_t at_offset(int number, std::int64_t offset, FunctionRef<std::int64_t()> call) {
  static std::mutex turns[64];
  const std::lock_guard lock(turns[number % 64]);
  return ::_lseeki64(number, offset, SEEK_SET) < 0 ? -1 : call();
}
inline std::int64_t read_at(int number, char* bytes, std::size_t count, std::int64_t offset) {
  return at_offset(number, offset, [&] { return read(number, bytes, count); });
}
inline std::int64_t write_at(int number, const char* bytes, std::size_t count,
                             std::int64_t offset) {
  return at_offset(number, offset, [&] { return write(number, bytes, count); });
}

#else

// In a 32-bit program glibc's plain calls stop at 2 GiB, unless the whole program asks for more.
#if defined(__GLIBC__) && !defined(__LP64__)
#define MAPSIDE_WIDE(name) name##64
inline constexpr int always = O_CLOEXEC | O_LARGEFILE;
#else
static_assert(sizeof(off_t) == 8, "files would stop at 2 GiB: define _FILE_OFFSET_BITS as 64");
#define MAPSIDE_WIDE(name) name
inline constexpr int always = O_CLOEXEC;
#endif

using Status = struct ::MAPSIDE_WIDE(stat);

// Makes a call again for as long as a signal interrupts it.
inline std::int64_t patiently(FunctionRef<std::int64_t()> call) {
  for (;;) {
    const std::int64_t result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

inline constexpr int without_waiting = O_NONBLOCK;

inline int open(const std::string& path, int flags, unsigned mode = 0) {
  return ::open(path.c_str(), flags | always, mode);
}

inline int open_nameless(const std::string& directory) {
#ifdef O_TMPFILE
  // Such a file never has a name. Kernels and file systems without them give one of these errors.
  const int nameless = open(directory, O_TMPFILE | O_EXCL | O_RDWR, 0600);
  if (nameless >= 0 || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL)) return nameless;
#endif
  std::string path = directory + "/mapside-XXXXXX";
  const int number = ::mkostemp(path.data(), always);
  if (number >= 0) ::unlink(path.c_str());
  return number;
}

// /tmp comes last, since it is often memory.
inline std::string spill_directory() {
  const char* const chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

inline int duplicate(int number) { return ::fcntl(number, F_DUPFD_CLOEXEC, 0); }
inline int close(int number) { return ::close(number); }

inline int sync(int number) {
#ifdef F_FULLFSYNC
  // On macOS, fsync stops at the drive's cache.
  if (::fcntl(number, F_FULLFSYNC) == 0) return 0;
#endif
  return ::fsync(number);
}

inline int examine(int number, Status& status) { return ::MAPSIDE_WIDE(fstat)(number, &status); }
inline int examine(const std::string& path, Status& status) {
  return ::MAPSIDE_WIDE(stat)(path.c_str(), &status);
}
inline std::int64_t position(int number) { return ::MAPSIDE_WIDE(lseek)(number, 0, SEEK_CUR); }

inline std::uint64_t file_size_limit() {
  ::MAPSIDE_WIDE(rlimit) limit{};
  return ::MAPSIDE_WIDE(getrlimit)(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : ~std::uint64_t{0};
}

// An inherited descriptor may be non-blocking.
inline std::int64_t when_ready(int number, short event, FunctionRef<std::int64_t()> call) {
  for (::pollfd awaited{.fd = number, .events = event, .revents = 0};;) {
    const std::int64_t result = call();
    if (result >= 0 || errno != EAGAIN || ::poll(&awaited, 1, -1) < 0) return result;
  }
}
inline std::int64_t read(int number, char* bytes, std::size_t count) {
  return when_ready(number, POLLIN, [&] { return ::read(number, bytes, count); });
}
inline std::int64_t write(int number, const char* bytes, std::size_t count) {
  return when_ready(number, POLLOUT, [&] { return ::write(number, bytes, count); });
}

inline constexpr auto read_at = ::MAPSIDE_WIDE(pread);
inline constexpr auto write_at = ::MAPSIDE_WIDE(pwrite);

#endif

inline bool is_regular(const Status& status) noexcept {
  return (status.st_mode & S_IFMT) == S_IFREG;
}

}  // namespace mapside::detail::os
