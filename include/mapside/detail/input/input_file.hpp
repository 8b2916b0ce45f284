// InputFile: a file or pipe that is open for reading. Every error names it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <system_error>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"

#ifdef _WIN32
#include <io.h>

#include <filesystem>
#else
#include <unistd.h>
#endif

namespace mapside::detail {

// What a path named when an operation began.
struct FileFacts {
  bool stream = false;  // It has no size, and can be read only once, from the start.
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
};

class InputFile : Pinned {
 public:
  // `path` is UTF-8 on Windows, and outlives this object.
  explicit InputFile(const std::string& path) : path_(path), descriptor_(open(path)) {
    if (descriptor_ < 0) fail(path, errno);
  }

  ~InputFile() { close(); }

  // Does not open a pipe: that would wait for its writer, and closing it would end the writer.
  static FileFacts inspect(const std::string& path) {
    Status status{};
    if (status_of(path, status) != 0) fail(path, errno);
    const auto type = status.st_mode & S_IFMT;
    if (type == S_IFDIR) fail(path, EISDIR);
    if (type != S_IFREG) return {.stream = true};
    // The files of /proc have text but no size, and those of /sys less text than their size.
    const InputFile file(path);
    const auto size = static_cast<std::uint64_t>(status.st_size);
    char byte = 0;
    const bool has_last_byte = file.read_at(size == 0 ? 0 : size - 1, &byte, 1) != 0;
    if (has_last_byte != (size != 0)) return {.stream = true};
    return {.size = size, .inode = status.st_ino};
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  [[nodiscard]] std::uint64_t inode() const {
    Status status{};
    if (status_of(descriptor_, status) != 0) fail(path_, errno);
    return status.st_ino;
  }

  // These two may read fewer bytes than `count`, but none only at the end.
  std::size_t read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    for (;;) {
      const std::int64_t got = try_read_at(offset, bytes, count);
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno != EINTR) fail(path_, errno);
    }
  }

  std::size_t read_next(char* bytes, std::size_t count) const {
    for (;;) {
      const std::int64_t got = try_read_next(bytes, count);
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno != EINTR) fail(path_, errno);
    }
  }

 private:
  [[noreturn]] MAPSIDE_COLD static void fail(const std::string& path, int error) {
    std::string message = "mapside: cannot read '";
    throw std::system_error(error, std::generic_category(), message.append(path).append("'"));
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
  void close() const noexcept { ::_close(descriptor_); }

  std::int64_t try_read_next(char* bytes, std::size_t count) const {
    return ::_read(descriptor_, bytes, static_cast<unsigned>(count));
  }
  std::int64_t try_read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    if (::_lseeki64(descriptor_, static_cast<std::int64_t>(offset), SEEK_SET) < 0) return -1;
    return try_read_next(bytes, count);
  }
#else
#ifdef __GLIBC__
  // On its 32-bit targets, the plain calls stop at 2 GiB.
  using Status = struct ::stat64;

  static int open(const std::string& path) { return ::open64(path.c_str(), O_RDONLY | O_CLOEXEC); }
  static int status_of(const std::string& path, Status& status) {
    return ::stat64(path.c_str(), &status);
  }
  static int status_of(int descriptor, Status& status) { return ::fstat64(descriptor, &status); }
  std::int64_t try_read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    return ::pread64(descriptor_, bytes, count, static_cast<off64_t>(offset));
  }
#else
  using Status = struct ::stat;

  static int open(const std::string& path) { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC); }
  static int status_of(const std::string& path, Status& status) {
    return ::stat(path.c_str(), &status);
  }
  static int status_of(int descriptor, Status& status) { return ::fstat(descriptor, &status); }
  std::int64_t try_read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    return ::pread(descriptor_, bytes, count, static_cast<off_t>(offset));
  }
#endif
  void close() const noexcept { ::close(descriptor_); }

  std::int64_t try_read_next(char* bytes, std::size_t count) const {
    return ::read(descriptor_, bytes, count);
  }
#endif

  const std::string& path_;
  int descriptor_;
};

}  // namespace mapside::detail
