// TemporaryFile: a private file that the system deletes when it is closed, even by kill -9.
// Reads and writes name their offset, and may be concurrent.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <system_error>

#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"

#ifdef _WIN32
#include <io.h>
#include <process.h>
#include <share.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#else
#include <unistd.h>
#endif

namespace mapside::detail {

// `directory` is UTF-8 on Windows.
[[noreturn]] inline void fail_on_disk(const std::string& directory, const char* problem,
                                      int error) {
  throw std::system_error(error, std::generic_category(),
                          std::string("mapside: ") + problem + " in '" + directory + "'");
}

class TemporaryFile : Pinned {
 public:
  // An empty directory means the system's temporary one.
  explicit TemporaryFile(const std::string& directory)
      : directory_(directory.empty() ? system_directory() : directory), descriptor_(create()) {
    if (descriptor_ < 0) fail_on_disk(directory_, "cannot create a spill file", errno);
  }

  ~TemporaryFile() { close(); }

  [[nodiscard]] const std::string& directory() const noexcept { return directory_; }

  void write(std::uint64_t offset, const char* bytes, std::size_t count) const {
    repeat(count, "cannot write a spill file", "cannot write a spill file",
           [&](std::size_t done, std::size_t size) {
             return write_some(offset + done, bytes + done, size);
           });
  }

  void read(std::uint64_t offset, char* bytes, std::size_t count) const {
    repeat(count, "cannot read a spill file", "a spill file is truncated",
           [&](std::size_t done, std::size_t size) {
             return read_some(offset + done, bytes + done, size);
           });
  }

 private:
  // A transfer may be partial or interrupted, and some systems take at most 2 GiB at once.
  void repeat(std::size_t count, const char* on_error, const char* on_end,
              FunctionRef<std::int64_t(std::size_t, std::size_t)> transfer) const {
    for (std::size_t done = 0; done < count;) {
      const std::int64_t moved = transfer(done, smaller(count - done, 1024 * mebibyte));
      if (moved > 0) {
        done += static_cast<std::size_t>(moved);
      } else if (moved == 0) {
        fail_on_disk(directory_, on_end, EIO);
      } else if (errno != EINTR) {
        fail_on_disk(directory_, on_error, errno);
      }
    }
  }

#ifdef _WIN32
  static std::string system_directory() {
    const std::u8string path = std::filesystem::temp_directory_path().u8string();
    return {path.begin(), path.end()};
  }

  // Denying all sharing keeps other processes out for as long as the file exists.
  [[nodiscard]] int create() const {
    static std::atomic<unsigned> serial{0};
    const std::filesystem::path folder(std::u8string(directory_.begin(), directory_.end()));
    for (;;) {
      const auto path =
          folder / ("mapside-" + std::to_string(::_getpid()) + "-" + std::to_string(serial++));
      int descriptor = -1;
      errno = ::_wsopen_s(&descriptor, path.c_str(),
                          _O_CREAT | _O_EXCL | _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT,
                          _SH_DENYRW, _S_IREAD | _S_IWRITE);
      if (errno != EEXIST) return descriptor;
    }
  }

  void close() const noexcept { ::_close(descriptor_); }

  std::int64_t write_some(std::uint64_t offset, const char* bytes, std::size_t count) const {
    const std::lock_guard lock(position_mutex_);
    if (::_lseeki64(descriptor_, static_cast<std::int64_t>(offset), SEEK_SET) < 0) return -1;
    return ::_write(descriptor_, bytes, static_cast<unsigned>(count));
  }

  std::int64_t read_some(std::uint64_t offset, char* bytes, std::size_t count) const {
    const std::lock_guard lock(position_mutex_);
    if (::_lseeki64(descriptor_, static_cast<std::int64_t>(offset), SEEK_SET) < 0) return -1;
    return ::_read(descriptor_, bytes, static_cast<unsigned>(count));
  }

  mutable std::mutex position_mutex_;
#else
  static std::string system_directory() {
    const char* const directory = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    return directory != nullptr && *directory != '\0' ? directory : "/tmp";
  }

  [[nodiscard]] int create() const {
#ifdef O_TMPFILE
    // Such a file never has a name. open(2) gives these two errors where that is unsupported.
    const int nameless =
        ::open(directory_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (nameless >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) return nameless;
#endif
    std::string path = directory_ + "/mapside-XXXXXX";
    const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) ::unlink(path.c_str());
    return descriptor;
  }

  void close() const noexcept { ::close(descriptor_); }

  static off_t checked_offset(std::uint64_t offset) noexcept {
    const auto narrow = static_cast<off_t>(offset);
    return static_cast<std::uint64_t>(narrow) == offset ? narrow : -1;
  }

  std::int64_t write_some(std::uint64_t offset, const char* bytes, std::size_t count) const {
    return ::pwrite(descriptor_, bytes, count, checked_offset(offset));
  }

  std::int64_t read_some(std::uint64_t offset, char* bytes, std::size_t count) const {
    return ::pread(descriptor_, bytes, count, checked_offset(offset));
  }
#endif

  std::string directory_;
  int descriptor_;
};

}  // namespace mapside::detail
