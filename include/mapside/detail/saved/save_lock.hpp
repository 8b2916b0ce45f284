// SaveLock: lets one save at a time into a directory, among threads and processes.
//
// The system releases the lock when its holder dies. The holder removes the file as it leaves, so
// a finished directory holds nothing but the result.
#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "../io/file.hpp"
#include "../workers/place.hpp"

#ifndef _WIN32
#include <sys/file.h>
#endif

namespace mapside::detail {

class SaveLock {
 public:
  // Waits for any other holder. It polls, since nothing but a signal would end a blocking call.
  SaveLock(std::string path, const std::atomic<bool>* cancel) : path_(std::move(path)) {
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
    const int number = os::open(path_, O_CREAT | O_RDWR | _O_TEMPORARY, 0, _SH_DENYRW);
    if (number >= 0) {
      hold(number);
      return true;
    }
    constexpr unsigned long sharing_violation = 32;
    unexplained_ = _doserrno == sharing_violation ? 0 : unexplained_ + 1;
    if (errno != EACCES || unexplained_ > 50) fail_to("create", in_quotes(path_));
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
    if (absent) number = open(O_RDWR | O_CREAT | O_EXCL);
    if (number < 0 && errno == EEXIST) return false;
    if (number < 0) fail_to(absent ? "create" : "open", in_quotes(path_));
    const File& file = hold(number);
    if (::flock(number, LOCK_EX | LOCK_NB) == 0) return still_has_its_name(file);
    if (errno != EWOULDBLOCK && errno != EINTR) file.fail("lock");
    return false;
  }

  // The last holder may have removed the file since it was opened.
  [[nodiscard]] bool still_has_its_name(const File& file) const {
    const int number = open(O_RDONLY);
    if (number < 0 && errno == ENOENT) return false;
    if (number < 0) file.fail("open");
    const os::Status current = File(file.name(), number).status();
    const os::Status locked = file.status();
    return locked.st_dev == current.st_dev && locked.st_ino == current.st_ino;
  }

  [[nodiscard]] int open(int access) const { return os::open(path_, access | O_NOFOLLOW, 0666); }
#endif

  const File& hold(int number) { return file_.emplace(in_quotes(path_), number); }

  std::string path_;
  std::optional<File> file_;
};

}  // namespace mapside::detail
