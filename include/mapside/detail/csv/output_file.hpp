// OutputFile: text that takes the place of a file all at once, or not at all.
//
// It is written beside the file and renamed over it. A pipe, a device or an inherited descriptor
// cannot be replaced, and is written to directly.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "../base/lifetime.hpp"
#include "../input/input_file.hpp"

namespace mapside::detail::csv {

class OutputFile : Pinned {
  using Path = std::filesystem::path;

 public:
  // `path` is UTF-8 on Windows.
  explicit OutputFile(std::string path)
      : name_(std::move(path)), target_(std::u8string(name_.begin(), name_.end())) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status status = fs::status(target_, error);
    if (status.type() == fs::file_type::none) fail(error);
    if (descriptor_named(name_) >= 0 || (fs::exists(status) && !fs::is_regular_file(status))) {
      file_ = open_directly();
    } else {
      // A link stays, and its file is replaced.
      while (fs::is_symlink(target_, error))
        target_ = target_.parent_path() / fs::read_symlink(target_);
      draft_ =
          target_.parent_path() / (".mapside-" + std::to_string(std::random_device()()) + ".tmp");
      file_ = open(draft_, "wbx");
    }
    if (file_ == nullptr) fail();
    // Some file systems have no permissions to keep.
    if (!draft_.empty() && fs::exists(status)) fs::permissions(draft_, status.permissions(), error);
  }

  ~OutputFile() {
    if (file_ != nullptr) static_cast<void>(std::fclose(file_));
    std::error_code ignored;
    if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
  }

  void write(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
  }

  void commit() {
    if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
    std::error_code error;
    if (!draft_.empty()) std::filesystem::rename(draft_, target_, error);
    if (error) fail(error);
    draft_.clear();
  }

 private:
  [[noreturn]] void fail(std::error_code error = {errno, std::generic_category()}) const {
    throw std::system_error(error, "mapside: cannot write '" + name_ + "'");
  }

#ifdef _WIN32
  static std::FILE* open(const Path& path, std::string_view /*mode*/) {
    return ::_wfopen(path.c_str(), L"wb");
  }
  [[nodiscard]] std::FILE* open_directly() const { return open(target_, "wb"); }
#else
  static std::FILE* open(const Path& path, const char* mode) {
#ifdef __GLIBC__
    return ::fopen64(path.c_str(), mode);  // On its 32-bit targets, the plain call stops at 2 GiB.
#else
    return std::fopen(path.c_str(), mode);
#endif
  }
  [[nodiscard]] std::FILE* open_directly() const {
    const int inherited = descriptor_named(name_);
    if (inherited < 0) return open(target_, "wb");
    const int copy = ::fcntl(inherited, F_DUPFD_CLOEXEC, 0);
    std::FILE* const file = ::fdopen(copy, "wb");
    if (file == nullptr && copy >= 0) ::close(copy);
    return file;
  }
#endif

  std::string name_;
  Path target_;
  Path draft_;
  std::FILE* file_ = nullptr;
};

}  // namespace mapside::detail::csv
