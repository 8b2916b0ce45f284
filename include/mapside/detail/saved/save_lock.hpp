// SaveLock: lets one save at a time into a directory, among threads and processes.
//
// The system releases the lock when its holder dies. The holder removes the file as it leaves, so
// a finished directory holds nothing but the result.
#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>
#include <utility>

#include "../../place.hpp"
#include "../base/descriptor.hpp"
#include "named_file.hpp"

#ifndef _WIN32
#include <sys/file.h>
#endif

namespace mapside::detail {

class SaveLock {
 public:
  // Waits for any other holder. It polls, since nothing but a signal would end a blocking call.
  SaveLock(Path path, const std::atomic<bool>* cancel) : path_(std::move(path)) {
    while (!try_lock()) {
      file_.reset();
      if (cancel != nullptr && cancel->load(std::memory_order_relaxed)) throw Cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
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
  bool try_lock() {
    // Only NFS needs a locked file to be open for writing, which another user's may not allow.
    int number = open(O_RDWR);
    if (number < 0 && errno == EACCES) number = open(O_RDONLY);
    const bool absent = number < 0 && errno == ENOENT;
    const Descriptor& file = file_.emplace(absent ? open(O_RDWR | O_CREAT | O_EXCL) : number);
    if (!file.is_open() && errno == EEXIST) return false;
    if (!file.is_open()) fail_to(absent ? "create" : "open", path_);
    if (::flock(file.number(), LOCK_EX | LOCK_NB) == 0) return still_has_its_name(file);
    if (errno != EWOULDBLOCK && errno != EINTR) fail_to("lock", path_);
    return false;
  }

  // The last holder may have removed the file since it was opened.
  [[nodiscard]] bool still_has_its_name(const Descriptor& file) const {
    const Descriptor named(open(O_RDONLY));
    if (!named.is_open() && errno == ENOENT) return false;
    if (!named.is_open()) fail_to("open", path_);
    const auto locked = status_of(file, path_);
    const auto current = status_of(named, path_);
    return locked.st_dev == current.st_dev && locked.st_ino == current.st_ino;
  }

  [[nodiscard]] int open(int access) const {
    return ::open(path_.c_str(), access | O_NOFOLLOW | Descriptor::open_flags, 0666);
  }
#endif

  Path path_;
  std::optional<Descriptor> file_;
};

}  // namespace mapside::detail
