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

#include "../base/descriptor.hpp"
#include "../base/file_size_limit.hpp"

#ifdef _WIN32
#include <io.h>
#include <process.h>
#include <share.h>

#include <atomic>
#include <filesystem>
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

class TemporaryFile {
 public:
  // An empty directory means the system's temporary one.
  explicit TemporaryFile(const std::string& directory)
      : directory_(directory.empty() ? system_directory() : directory), file_(create()) {
    if (!file_.is_open()) fail_on_disk(directory_, "cannot create a spill file", errno);
  }

  [[nodiscard]] const std::string& directory() const noexcept { return directory_; }

  void write(std::uint64_t offset, const char* bytes, std::size_t count) const {
    constexpr const char* problem = "cannot write a spill file";
    if (exceeds_file_size_limit(offset + count)) fail_on_disk(directory_, problem, EFBIG);
    check(file_.write(offset, bytes, count), problem, problem);
  }

  void read(std::uint64_t offset, char* bytes, std::size_t count) const {
    check(file_.read(offset, bytes, count), "cannot read a spill file",
          "a spill file is truncated");
  }

 private:
  void check(Transfer outcome, const char* on_error, const char* on_end) const {
    if (outcome == Transfer::failed) fail_on_disk(directory_, on_error, errno);
    if (outcome == Transfer::ended) fail_on_disk(directory_, on_end, EIO);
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
#else
  static std::string system_directory() {
    const char* const directory = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    return directory != nullptr && *directory != '\0' ? directory : "/tmp";
  }

  [[nodiscard]] int create() const {
#ifdef O_TMPFILE
    // Such a file never has a name. Kernels and file systems without them give one of these errors.
    const int nameless =
        ::open(directory_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | Descriptor::open_flags,
               S_IRUSR | S_IWUSR);
    if (nameless >= 0 || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL))
      return nameless;
#endif
    std::string path = directory_ + "/mapside-XXXXXX";
    const int descriptor = ::mkostemp(path.data(), Descriptor::open_flags);
    if (descriptor >= 0) ::unlink(path.c_str());
    return descriptor;
  }
#endif

  std::string directory_;
  Descriptor file_;
};

}  // namespace mapside::detail
