// Descriptor: owns an open file. Reads and writes name their offset, which has 64 bits on every
// platform, and may be concurrent. A failure leaves its cause in errno.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "function_ref.hpp"
#include "lifetime.hpp"
#include "sizes.hpp"

#ifdef _WIN32
#include <io.h>

#include <cstdio>
#include <mutex>
#else
#include <unistd.h>
#endif

namespace mapside::detail {

enum class Transfer : std::uint8_t { done, ended, failed };

// The result of a system call, which is made again for as long as a signal interrupts it.
inline std::int64_t uninterrupted(FunctionRef<std::int64_t()> call) {
  for (;;) {
    const std::int64_t result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

class Descriptor : Pinned {
 public:
  // Negative for a file that could not be opened.
  explicit Descriptor(int number) noexcept : number_(number) {}

  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
  [[nodiscard]] int number() const noexcept { return number_; }

  [[nodiscard]] Transfer write(std::uint64_t offset, const char* bytes, std::size_t count) const {
    return repeat(count, [&](std::size_t done, std::size_t size) {
      return write_some(static_cast<std::int64_t>(offset + done), bytes + done, size);
    });
  }

  [[nodiscard]] Transfer read(std::uint64_t offset, char* bytes, std::size_t count) const {
    return repeat(count, [&](std::size_t done, std::size_t size) {
      return read_some(static_cast<std::int64_t>(offset + done), bytes + done, size);
    });
  }

#ifdef _WIN32
  ~Descriptor() {
    if (is_open()) ::_close(number_);
  }

  [[nodiscard]] std::int64_t size() const { return ::_filelengthi64(number_); }
  [[nodiscard]] std::int64_t position() const { return ::_telli64(number_); }

 private:
  std::int64_t write_some(std::int64_t offset, const char* bytes, std::size_t count) const {
    const std::lock_guard lock(position_mutex_);
    if (::_lseeki64(number_, offset, SEEK_SET) < 0) return -1;
    return ::_write(number_, bytes, static_cast<unsigned>(count));
  }

  std::int64_t read_some(std::int64_t offset, char* bytes, std::size_t count) const {
    const std::lock_guard lock(position_mutex_);
    if (::_lseeki64(number_, offset, SEEK_SET) < 0) return -1;
    return ::_read(number_, bytes, static_cast<unsigned>(count));
  }

  mutable std::mutex position_mutex_;
#else
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  // In a 32-bit program glibc's off_t has 32 bits, unless the whole program asks for more.
#if defined(__GLIBC__) && !defined(__LP64__)
  static constexpr int open_flags = O_CLOEXEC | O_LARGEFILE;

 private:
  static constexpr auto seek = ::lseek64;
  static constexpr auto write_at = ::pwrite64;
  static constexpr auto read_at = ::pread64;
#else
  static_assert(sizeof(off_t) == 8, "files would stop at 2 GiB: define _FILE_OFFSET_BITS as 64");
  static constexpr int open_flags = O_CLOEXEC;

 private:
  static constexpr auto seek = ::lseek;
  static constexpr auto write_at = ::pwrite;
  static constexpr auto read_at = ::pread;
#endif

 public:
  [[nodiscard]] std::int64_t size() const { return seek(number_, 0, SEEK_END); }
  [[nodiscard]] std::int64_t position() const { return seek(number_, 0, SEEK_CUR); }

 private:
  std::int64_t write_some(std::int64_t offset, const char* bytes, std::size_t count) const {
    return write_at(number_, bytes, count, offset);
  }

  std::int64_t read_some(std::int64_t offset, char* bytes, std::size_t count) const {
    return read_at(number_, bytes, count, offset);
  }
#endif

  // A transfer may be partial or interrupted, and some systems take at most 2 GiB at once.
  static Transfer repeat(std::size_t count,
                         FunctionRef<std::int64_t(std::size_t, std::size_t)> transfer) {
    for (std::size_t done = 0; done < count;) {
      const std::int64_t moved =
          uninterrupted([&] { return transfer(done, smaller(count - done, 1024 * mebibyte)); });
      if (moved <= 0) return moved == 0 ? Transfer::ended : Transfer::failed;
      done += static_cast<std::size_t>(moved);
    }
    return Transfer::done;
  }

  int number_;
};

}  // namespace mapside::detail
