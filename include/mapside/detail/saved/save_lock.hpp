// SaveLock: lets one save at a time into a directory, among threads and processes.
//
// The system releases the lock when its holder dies. The holder removes the file as it leaves, so
// a finished directory holds nothing but the result.
#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "../disk/descriptor.hpp"
#include "named_file.hpp"

#ifdef _WIN32
#include <chrono>
#include <thread>
#else
#include <sys/file.h>
#endif

namespace mapside::detail {

class SaveLock {
 public:
  // Waits for any other holder.
  explicit SaveLock(Path path) : path_(std::move(path)) {
    while (!try_lock()) file_.reset();
  }

#ifdef _WIN32
 private:
  // A file that someone holds is refused with the same error as one that may not be created.
  bool try_lock() {
    int number = -1;
    const int error =
        ::_wsopen_s(&number, path_.c_str(), _O_CREAT | _O_RDWR | _O_TEMPORARY | _O_NOINHERIT,
                    _SH_DENYRW, _S_IREAD | _S_IWRITE);
    if (file_.emplace(number).is_open()) return true;
    constexpr unsigned long sharing_violation = 32;
    unexplained_ = _doserrno == sharing_violation ? 0 : unexplained_ + 1;
    if (error != EACCES || unexplained_ > 50) fail_to("create", path_, error);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return false;
  }

  int unexplained_ = 0;  // A file that is being deleted is also refused, for a moment.
#else
  SaveLock(const SaveLock&) = delete;
  SaveLock& operator=(const SaveLock&) = delete;

  // Closing would not unlock while a forked child had the descriptor.
  ~SaveLock() {
    ::unlink(path_.c_str());
    if (file_) ::flock(file_->number(), LOCK_UN);
  }

 private:
  // The file that was waited for may have lost its name meanwhile.
  bool try_lock() {
    constexpr int flags = O_NOFOLLOW | Descriptor::open_flags;
    const Descriptor& file = file_.emplace(::open(path_.c_str(), O_CREAT | O_RDWR | flags, 0666));
    if (!file.is_open()) fail_to("create", path_);
    while (::flock(file.number(), LOCK_EX) != 0) {
      if (errno != EINTR) fail_to("lock", path_);
    }
    const Descriptor named(::open(path_.c_str(), O_RDONLY | flags));
    if (!named.is_open() && errno == ENOENT) return false;
    if (!named.is_open()) fail_to("open", path_);
    return identity(file) == identity(named);
  }

  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> identity(const Descriptor& file) const {
#if defined(__GLIBC__) && !defined(__LP64__)
    struct stat64 status{};
    if (::fstat64(file.number(), &status) != 0) fail_to("lock", path_);
#else
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) fail_to("lock", path_);
#endif
    return {status.st_dev, status.st_ino};
  }
#endif

  Path path_;
  std::optional<Descriptor> file_;
};

}  // namespace mapside::detail
