// NamedFile: a file of a saved result, whose every error names it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "../base/descriptor.hpp"
#include "../base/file_size_limit.hpp"

#ifdef _WIN32
#include <io.h>
#include <share.h>
#else
#include <unistd.h>
#endif

namespace mapside::detail {

using Path = std::filesystem::path;

inline std::string in_quotes(const Path& path) {
  const std::u8string text = path.u8string();
  return '\'' + std::string(text.begin(), text.end()) + '\'';
}

[[noreturn]] inline void fail_to(const char* action, const Path& path, std::error_code error) {
  throw std::system_error(error, std::string("mapside: cannot ") + action + ' ' + in_quotes(path));
}

[[noreturn]] inline void fail_to(const char* action, const Path& path, int error = errno) {
  fail_to(action, path, std::error_code(error, std::generic_category()));
}

// Windows denies access to a file that is being replaced, and to replacing one that is open. A
// manifest is in either state only for a moment. attempt() returns its error.
template <class Attempt>
std::error_code outlast_sharing(const Attempt& attempt) {
  std::error_code error = attempt();
#ifdef _WIN32
  for (int tries = 0; tries < 500 && error == std::errc::permission_denied; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    error = attempt();
  }
#endif
  return error;
}

// A file's content is not what it should be.
class BadFile : public std::runtime_error {
 public:
  BadFile(const Path& path, const std::string& problem)
      : std::runtime_error("mapside: " + in_quotes(path) + ' ' + problem) {}
};

#ifndef _WIN32
// In a 32-bit program, glibc's plain fstat fails for a file whose inode number or size needs more.
inline auto status_of(const Descriptor& file, const Path& path) {
#if defined(__GLIBC__) && !defined(__LP64__)
  struct stat64 status{};
  if (::fstat64(file.number(), &status) != 0) fail_to("examine", path);
#else
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) fail_to("examine", path);
#endif
  return status;
}
#endif

class NamedFile {
 public:
  enum class Mode : std::uint8_t { read, create };

  NamedFile(Path path, Mode mode) : NamedFile(std::move(path), mode, false) {}

  // Creates a file that the same users may use as `model`, if that exists.
  NamedFile(Path path, const Path& model)
      : NamedFile(std::move(path), Mode::create, std::filesystem::exists(model)) {
    if (private_) copy_access(model);
  }

  [[nodiscard]] const Path& path() const noexcept { return path_; }

  [[nodiscard]] std::uint64_t size() const {
    const std::int64_t bytes = file_.size();
    if (bytes < 0) fail_to("read", path_);
    return static_cast<std::uint64_t>(bytes);
  }

  void read(std::uint64_t offset, char* bytes, std::size_t count) const {
    const Transfer outcome = file_.read(offset, bytes, count);
    if (outcome == Transfer::failed) fail_to("read", path_);
    if (outcome == Transfer::ended) throw BadFile(path_, "is truncated");
  }

  void write(std::uint64_t offset, std::string_view bytes) const {
    if (exceeds_file_size_limit(offset + bytes.size())) fail_to("write", path_, EFBIG);
    const Transfer outcome = file_.write(offset, bytes.data(), bytes.size());
    if (outcome != Transfer::done)
      fail_to("write", path_, outcome == Transfer::failed ? errno : EIO);
  }

  // Lets the disk work while the next bytes are made. Any error is for sync() to report.
  void begin_sync() const noexcept {
#ifdef SYNC_FILE_RANGE_WRITE
    static_cast<void>(::sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE));
#endif
  }

  // Returns when what was written is on the disk.
  void sync() const {
    if (sync(file_) != 0) fail_to("write", path_);
  }

#ifdef _WIN32
  // The C runtime cannot open a directory, so this is left to the file system's journal.
  static void sync_directory(const Path& /*directory*/) {}

 private:
  [[nodiscard]] int open(Mode mode) const {
    const int access = mode == Mode::read ? _O_RDONLY : _O_WRONLY | _O_CREAT | _O_EXCL;
    int number = -1;
    const std::error_code error = detail::outlast_sharing([&] {
      return std::error_code(::_wsopen_s(&number, path_.c_str(), access | _O_BINARY | _O_NOINHERIT,
                                         _SH_DENYNO, _S_IREAD | _S_IWRITE),
                             std::generic_category());
    });
    errno = error.value();
    return number;
  }

  // A new file has its directory's access list.
  void copy_access(const Path& /*model*/) const {}

  static int sync(const Descriptor& file) { return ::_commit(file.number()); }
#else
  // The same for the names in it. EINVAL is from a file system that has no such operation.
  static void sync_directory(const Path& directory) {
    const NamedFile names(directory, Mode::read);
    if (sync(names.file_) != 0 && errno != EINVAL) fail_to("write", directory);
  }

 private:
  // O_NONBLOCK, so that a pipe in the place of a file gives an error instead of a wait.
  [[nodiscard]] int open(Mode mode) const {
    const int access = mode == Mode::read ? O_RDONLY | O_NONBLOCK : O_WRONLY | O_CREAT | O_EXCL;
    return ::open(path_.c_str(), access | Descriptor::open_flags, private_ ? 0600 : 0666);
  }

  // Only root may give a file away, and only a member may give it to a group. Another group gets no
  // more than everybody has. Where the file system has no modes, the file stays as it was created.
  void copy_access(const Path& model) const {
    const auto status = status_of(NamedFile(model, Mode::read).file_, model);
    const bool same_group = ::fchown(file_.number(), status.st_uid, status.st_gid) == 0 ||
                            ::fchown(file_.number(), static_cast<uid_t>(-1), status.st_gid) == 0;
    const mode_t kept = same_group ? 0777 : 0707 | (status.st_mode & 07) << 3;
    static_cast<void>(::fchmod(file_.number(), status.st_mode & kept));
  }

  static int sync(const Descriptor& file) {
#ifdef F_FULLFSYNC
    // On macOS, fsync stops at the drive's cache.
    if (::fcntl(file.number(), F_FULLFSYNC) == 0) return 0;
#endif
    while (::fsync(file.number()) != 0) {
      if (errno != EINTR) return -1;
    }
    return 0;
  }
#endif

  NamedFile(Path path, Mode mode, bool is_private)
      : path_(std::move(path)), private_(is_private), file_(open(mode)) {
    if (!file_.is_open()) fail_to(mode == Mode::read ? "open" : "create", path_);
  }

  Path path_;
  bool private_;  // Created for its owner alone, so that nobody opens it before it has its mode.
  Descriptor file_;
};

}  // namespace mapside::detail
