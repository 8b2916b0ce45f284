// Replacement: the one way to put a new file in the place of another, all at once or not at all.
//
// It is written as a draft beside its target, with the target's rights, and renamed over it.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "../base/lifetime.hpp"
#include "access.hpp"
#include "file.hpp"

namespace mapside::detail {

using Path = std::filesystem::path;

inline Path path_from(const std::string& text) { return std::u8string(text.begin(), text.end()); }

inline std::string text_of(const Path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::string name_of(const Path& path) { return in_quotes(text_of(path)); }

// Returns when the names in it are on the disk. A directory that may be written but not read cannot
// be opened, nor can any on Windows, and some file systems sync only files. Those cases are left to
// the file system's journal.
inline void sync_directory([[maybe_unused]] const Path& directory) {
#ifndef _WIN32
  try {
    File::to_read(directory.empty() ? "." : text_of(directory)).sync();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::permission_denied && error.code() != std::errc::invalid_argument)
      throw;
  }
#endif
}

class Replacement : Pinned {
 public:
  // Errors name the target.
  Replacement(Path target, const std::string& draft_name)
      : target_(std::move(target)),
        draft_(target_.parent_path() / draft_name),
        file_(create_like(text_of(target_), text_of(draft_), name_of(target_))) {}

  ~Replacement() {
    if (renamed_) return;
    static_cast<void>(File(std::move(file_)));  // Windows removes no open file.
    std::error_code ignored;
    std::filesystem::remove(draft_, ignored);
  }

  [[nodiscard]] const File& file() const noexcept { return file_; }
  [[nodiscard]] bool renamed() const noexcept { return renamed_; }

  // If `durable`, a crash leaves the old file or the new one, and the new one once this returns.
  void commit(bool durable) {
    if (durable) file_.sync();
    file_.close();
    std::error_code error;
    os::patiently([&] {
      std::filesystem::rename(draft_, target_, error);
      errno = error.default_error_condition().value();
      return error ? -1 : 0;
    });
    if (error) fail_to("replace", name_of(target_), error);
    renamed_ = true;
    if (durable) sync_directory(target_.parent_path());
  }

 private:
  Path target_;
  Path draft_;
  File file_;
  bool renamed_ = false;
};

}  // namespace mapside::detail
