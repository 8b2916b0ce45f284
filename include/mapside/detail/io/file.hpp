// File: an open file, pipe or device, which no child process inherits. Every error names it.
//
// Reads and writes that name their offset may be concurrent.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../os/files.hpp"

namespace mapside::detail {

inline std::string in_quotes(std::string_view path) {
  return std::string("'").append(path).append("'");
}

[[noreturn]] MAPSIDE_COLD inline void fail_to(const char* action, const std::string& name,
                                              std::error_code error) {
  throw std::system_error(error, std::string("mapside: cannot ") + action + ' ' + name);
}

[[noreturn]] MAPSIDE_COLD inline void fail_to(const char* action, const std::string& name,
                                              int error = errno) {
  fail_to(action, name, std::error_code(error, std::generic_category()));
}

class File {
 public:
  // Takes a descriptor. `name` is for messages.
  File(std::string name, int number) noexcept : name_(std::move(name)), number_(number) {}

  // open() gives a descriptor, or fails as the system's calls do, and then so does `action`.
  File(std::string name, const char* action, FunctionRef<std::int64_t()> open)
      : File(std::move(name), static_cast<int>(os::patiently(open))) {
    if (number_ < 0) fail(action);
  }

  // A pipe in the place of the file gives an error, and not a wait.
  static File to_read(const std::string& path) {
    return {in_quotes(path), "open",
            [&] { return os::open(path, O_RDONLY | os::without_waiting); }};
  }

  // It is private, and the system deletes it when it is closed, even by kill -9.
  static File to_spill(const std::string& directory) {
    return {"a spill file in " + in_quotes(directory), "create",
            [&] { return os::open_nameless(directory); }};
  }

  File(File&& other) noexcept
      : name_(std::move(other.name_)),
        number_(std::exchange(other.number_, -1)),
        ended_(other.ended_) {}
  File& operator=(File&&) = delete;

  ~File() {
    if (number_ >= 0) os::close(number_);
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] int number() const noexcept { return number_; }

  [[nodiscard]] os::Status status() const {
    os::Status result{};
    if (os::examine(number_, result) != 0) fail("examine");
    return result;
  }
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }

  // Returns how many bytes, which is less than `count` only at the end of the file.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, char* bytes, std::size_t count) const {
    return transfer("read", count, count, [&](std::size_t done, std::size_t size) {
      return os::read_at(number_, bytes + done, size, static_cast<std::int64_t>(offset + done));
    });
  }

  // Reads on in a stream, and returns how many bytes: none only at its end. If `steady`, it waits
  // for all `count`, so that the answer does not depend on how the bytes arrive.
  [[nodiscard]] std::size_t read_next(char* bytes, std::size_t count, bool steady) {
    if (ended_) return 0;
    const std::size_t least = steady ? count : 1;
    const std::size_t got = transfer("read", least, count, [&](std::size_t done, std::size_t size) {
      return os::read(number_, bytes + done, size);
    });
    ended_ = got < least;
    return got;
  }

  void write_at(std::uint64_t offset, std::string_view bytes) const {
    require_room(offset + bytes.size());
    write_all(bytes.size(), [&](std::size_t done, std::size_t size) {
      return os::write_at(number_, &bytes[done], size, static_cast<std::int64_t>(offset + done));
    });
  }

  // Writes where the descriptor stands, or at the end if it appends.
  void write_next(std::string_view bytes) const {
    if (const os::Status now = status(); os::is_regular(now)) {
      const std::int64_t at = os::position(number_);
      require_room(static_cast<std::uint64_t>(at > now.st_size ? at : now.st_size) + bytes.size());
    }
    write_all(bytes.size(), [&](std::size_t done, std::size_t size) {
      return os::write(number_, &bytes[done], size);
    });
  }

  // Lets the disk work while the next bytes are made. Any error is for sync() to report.
  void begin_sync() const noexcept {
#ifdef SYNC_FILE_RANGE_WRITE
    static_cast<void>(::sync_file_range(number_, 0, 0, SYNC_FILE_RANGE_WRITE));
#endif
  }

  // Returns when what was written is on the disk.
  void sync() const {
    if (os::patiently([&] { return os::sync(number_); }) != 0) fail("write");
  }

  // A network file system may report a failed write only now.
  void close() {
    if (os::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail("write");
  }

  [[noreturn]] void fail(const char* action, int error = errno) const {
    fail_to(action, name_, error);
  }

 private:
  using Step = FunctionRef<std::int64_t(std::size_t done, std::size_t size)>;

  // A step may be partial, and some systems take at most 2 GiB at once.
  std::size_t transfer(const char* action, std::size_t least, std::size_t most, Step step) const {
    std::size_t done = 0;
    while (done < least) {
      const std::int64_t moved =
          os::patiently([&] { return step(done, smaller(most - done, 1024 * mebibyte)); });
      if (moved < 0) fail(action);
      if (moved == 0) break;
      done += static_cast<std::size_t>(moved);
    }
    return done;
  }

  // A write past RLIMIT_FSIZE raises SIGXFSZ, which kills the process. A library may not change how
  // signals are handled, so this asks first, and reports EFBIG as the system would.
  void require_room(std::uint64_t size) const {
    if (size > os::file_size_limit()) fail("write", EFBIG);
  }

  void write_all(std::size_t count, Step step) const {
    if (transfer("write", count, count, step) != count) fail("write", EIO);
  }

  std::string name_;
  int number_;
  bool ended_ = false;  // A terminal can be read past its end.
};

}  // namespace mapside::detail
