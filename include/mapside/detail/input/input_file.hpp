// InputFile: a file or pipe that is open for reading. Every error names it.
//
// An operation may list more files than a process can hold open, so each is opened again when its
// turn comes, and must then be the file that was listed.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "../base/attributes.hpp"
#include "../base/descriptor.hpp"
#include "../base/sizes.hpp"
#include "../keys/hash.hpp"

#ifdef _WIN32
#include <io.h>

#include <filesystem>
#else
#include <poll.h>
#include <unistd.h>
#endif

namespace mapside::detail {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

// The descriptor of this process that a path such as /dev/stdin stands for, or -1. Linux opens
// such a path anew, which loses the position, checks permissions again and fails for a socket.
inline int descriptor_named(std::string_view path) noexcept {
  if (path == "/dev/stdin") return 0;
  if (path == "/dev/stdout") return 1;
  if (path == "/dev/stderr") return 2;
  if (!path.starts_with("/dev/fd/") && !path.starts_with("/proc/self/fd/")) return -1;
  path.remove_prefix(path.find("fd/") + 3);
  if (path.empty() || path.size() > 9) return -1;
  int number = 0;
  for (const char digit : path) {
    if (digit < '0' || digit > '9') return -1;
    number = 10 * number + (digit - '0');
  }
  return number;
}

// What a path named when an operation began.
struct FileFacts {
  bool stream = false;       // It has no size, and can be read only once, from the start.
  std::uint64_t origin = 0;  // Where an inherited descriptor stood. Offsets count from there.
  std::uint64_t size = 0;
  std::uint64_t identity = 0;
};

class InputFile {
 public:
  // `path` is UTF-8 on Windows, and outlives this object.
  InputFile(const std::string& path, const FileFacts& facts) : InputFile(path) {
    origin_ = facts.origin;
    if (!facts.stream && identity(facts.size) != facts.identity) fail_as("was replaced");
  }

  // Does not open a pipe: that would wait for its writer, and closing it would end the writer.
  static FileFacts inspect(const std::string& path) {
    Status status{};
    if (status_of(path, status) != 0) fail(path, errno);
    const auto type = status.st_mode & S_IFMT;
    if (type == S_IFDIR) fail(path, EISDIR);
    if (type != S_IFREG) return {.stream = true};

    InputFile file(path);
    const auto end = static_cast<std::uint64_t>(file.status().st_size);
    const std::int64_t origin = file.descriptor_.position();
    // The files of /proc have text but no size, and those of /sys less text than their size.
    char byte = 0;
    if (origin < 0 || file.try_read(end == 0 ? 0 : end - 1, &byte, 1) != (end != 0))
      return {.stream = true};
    file.origin_ = static_cast<std::uint64_t>(origin);
    const std::uint64_t size = end > file.origin_ ? end - file.origin_ : 0;
    return {.origin = file.origin_, .size = size, .identity = file.identity(size)};
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  void read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    if (!try_read(origin_ + offset, bytes, count)) fail_as("shrank");
  }

  // Reads a stream, and returns how many bytes: none only at its end. If `steady`, it waits for
  // all `count`, so that the answer does not depend on how the bytes arrive.
  std::size_t read_next(char* bytes, std::size_t count, bool steady) {
    std::size_t got = 0;
    while (got < count && !ended_ && (steady || got == 0)) {
      const std::int64_t more = uninterrupted([&] { return read_some(bytes + got, count - got); });
      if (more < 0) fail(path_, errno);
      ended_ = more == 0;
      got += static_cast<std::size_t>(more);
    }
    return got;
  }

 private:
  explicit InputFile(const std::string& path)
      : path_(path), descriptor_(static_cast<int>(uninterrupted([&] { return open(path); }))) {
    if (!descriptor_.is_open()) fail(path, errno);
  }

  // Appending does not change this. A new file may get the inode of one just deleted, and within
  // a tick of the clock its birth time too, so the first and last bytes count as well.
  [[nodiscard]] std::uint64_t identity(std::uint64_t size) const {
    std::uint64_t hash = hash_word(status().st_ino, default_salt);
#if defined(STATX_BTIME) && defined(AT_EMPTY_PATH)
    struct ::statx more{};
    if (::statx(descriptor_.number(), "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 &&
        (more.stx_mask & STATX_BTIME) != 0) {
      const auto seconds = static_cast<std::uint64_t>(more.stx_btime.tv_sec);
      hash = hash_word(seconds << 30 | more.stx_btime.tv_nsec, hash);
    }
#endif
    char bytes[kibibyte];
    const auto count = static_cast<std::size_t>(size < sizeof bytes ? size : sizeof bytes);
    read_at(0, bytes, count);
    hash = hash_bytes(bytes, count, hash);
    read_at(size - count, bytes, count);
    return hash_bytes(bytes, count, hash);
  }

  bool try_read(std::uint64_t offset, char* bytes, std::size_t count) const {
    const Transfer outcome = descriptor_.read(offset, bytes, count);
    if (outcome == Transfer::failed) fail(path_, errno);
    return outcome == Transfer::done;
  }

  [[noreturn]] MAPSIDE_COLD static void fail(const std::string& path, int error) {
    std::string message = "mapside: cannot read '";
    throw std::system_error(error, std::generic_category(), message.append(path).append("'"));
  }

  [[noreturn]] MAPSIDE_COLD void fail_as(const char* event) const {
    std::string message = "mapside: '";
    throw std::runtime_error(
        message.append(path_).append("' ").append(event).append(" while it was read"));
  }

#ifdef _WIN32
  using Status = struct ::_stat64;

  static std::filesystem::path native(const std::string& path) {
    return std::u8string(path.begin(), path.end());
  }
  static int open(const std::string& path) {
    return ::_wopen(native(path).c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
  }
  static int status_of(const std::string& path, Status& status) {
    return ::_wstat64(native(path).c_str(), &status);
  }
  static int status_of(int descriptor, Status& status) { return ::_fstat64(descriptor, &status); }

  std::int64_t read_some(char* bytes, std::size_t count) const {
    return ::_read(descriptor_.number(), bytes, static_cast<unsigned>(count));
  }
#else
#ifdef __GLIBC__
  // On its 32-bit targets, the plain calls stop at 2 GiB.
  using Status = struct ::stat64;
  static constexpr auto stat_path = ::stat64;
  static constexpr auto stat_descriptor = ::fstat64;
#else
  using Status = struct ::stat;
  static constexpr auto stat_path = ::stat;
  static constexpr auto stat_descriptor = ::fstat;
#endif

  static int open(const std::string& path) {
    const int inherited = descriptor_named(path);
    return inherited >= 0 ? ::fcntl(inherited, F_DUPFD_CLOEXEC, 0)
                          : ::open(path.c_str(), O_RDONLY | Descriptor::open_flags);
  }
  static int status_of(const std::string& path, Status& status) {
    const int inherited = descriptor_named(path);
    return inherited >= 0 ? status_of(inherited, status) : stat_path(path.c_str(), &status);
  }
  static int status_of(int descriptor, Status& status) {
    return stat_descriptor(descriptor, &status);
  }

  // An inherited descriptor may be non-blocking.
  std::int64_t read_some(char* bytes, std::size_t count) const {
    ::pollfd readable{.fd = descriptor_.number(), .events = POLLIN, .revents = 0};
    for (;;) {
      const std::int64_t got = ::read(readable.fd, bytes, count);
      if (got >= 0 || errno != EAGAIN || ::poll(&readable, 1, -1) < 0) return got;
    }
  }
#endif

  [[nodiscard]] Status status() const {
    Status result{};
    if (status_of(descriptor_.number(), result) != 0) fail(path_, errno);
    return result;
  }

  const std::string& path_;
  Descriptor descriptor_;
  std::uint64_t origin_ = 0;
  bool ended_ = false;  // A terminal can be read past its end.
};

}  // namespace mapside::detail
