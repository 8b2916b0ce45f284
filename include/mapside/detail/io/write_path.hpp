// write_path: bytes to a path that a user named.
#pragma once

#include <algorithm>
#include <cerrno>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../meta/function_ref.hpp"
#include "file.hpp"
#include "links.hpp"
#include "replacement.hpp"

namespace mapside::detail {

using Write = FunctionRef<void(std::string_view)>;

// Renaming asks only the directory. Root passes every test of access, so the mode counts too.
inline bool is_read_only([[maybe_unused]] const std::string& path, const os::Status& status) {
#ifndef _WIN32
  if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) return true;
#endif
  errno = EACCES;
  return (status.st_mode & 0222) == 0;
}

// produce(write, replaces) makes the bytes. A file is replaced, and a link to it stays. A pipe, a
// device or a descriptor cannot be replaced, and is written to directly.
inline void write_path(const std::string& path, FunctionRef<void(Write, bool)> produce) {
  const Destination destination = follow_links(path);
  os::Status status{};
  const bool exists = os::examine(path, status) == 0;
  if (destination.is_held || (exists && !os::is_regular(status))) {
    File file(in_quotes(path), "write", [&] {
      return destination.descriptor >= 0
                 ? os::duplicate(destination.descriptor)
                 : os::open(path, O_WRONLY | (destination.is_held ? O_APPEND : 0));
    });
    produce([&](std::string_view bytes) { file.write_next(bytes); }, false);
    return file.close();
  }
  // The system may have refused to follow a link.
  if (exists ? is_read_only(path, status) : errno != ENOENT) fail_to("write", in_quotes(path));

  Replacement next(path_from(destination.path),
                   ".mapside-" + std::to_string(std::random_device()()) + ".tmp");
  // Only where there is a file can a crash lose one.
  const bool durable = exists;
  const auto write = [&](std::string_view bytes) {
    next.file().write_next(bytes);
    if (durable) next.file().begin_sync();
  };
  produce(write, true);
  next.commit(durable);
}

// In any case. `extension` is in lower case.
inline bool has_extension(std::string_view path, std::string_view extension) noexcept {
  return path.size() >= extension.size() &&
         std::equal(extension.rbegin(), extension.rend(), path.rbegin(), [](char lower, char byte) {
           return byte == lower || (lower != '.' && byte == lower - 'a' + 'A');
         });
}

// Passes what produce(write) writes on to `write`, compressed.
using Compress = void (*)(Write write, FunctionRef<void(Write)> produce);

// Where text goes. mapside::compressed returns one.
struct TextPath {
  std::string path;
  Compress compress = nullptr;
};

// As write_path.
inline void write_text(const TextPath& to, FunctionRef<void(Write, bool)> produce) {
  if (to.compress != nullptr) {
    return write_path(to.path, [&](Write write, bool replaces) {
      to.compress(write, [&](Write plain) { produce(plain, replaces); });
    });
  }
  if (has_extension(to.path, ".gz") || has_extension(to.path, ".zst")) {
    throw std::invalid_argument("mapside: " + in_quotes(to.path) +
                                " would be plain text under a compressed file's name: wrap the "
                                "path in mapside::compressed, from <mapside/compressed.hpp>");
  }
  write_path(to.path, produce);
}

}  // namespace mapside::detail
