// ListedFile: what a path to read named when an operation began.
//
// An operation may list more files than a process can hold open, so each is opened again when its
// turn comes, and must then be the file that was listed.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../keys/hash.hpp"
#include "file.hpp"
#include "inflow.hpp"
#include "links.hpp"
#include "text_formats.hpp"

namespace mapside::detail {

// For the messages of readers that meet a record beyond their limit, or beyond their terms.
inline std::string in_binary_units(std::size_t bytes) {
  return bytes % mebibyte == 0 ? std::to_string(bytes / mebibyte) + " MiB"
                               : std::to_string(bytes / kibibyte) + " KiB";
}
inline constexpr const char* cure_for_long_record =
    ": raise the memory limit, or use fewer threads";

// The pipes that have been read. A second reader would find nothing, or wait for ever.
class SpentPipes {
 public:
  // A name may since have been given to another pipe.
  bool add(const std::string& name, std::uint64_t identity) {
    const std::lock_guard lock(mutex_);
    for (auto& [known, spent] : pipes_) {
      if (known == name) return std::exchange(spent, identity) != identity;
    }
    pipes_.emplace_back(name, identity);
    return true;
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::string, std::uint64_t>> pipes_;
};

class ListedFile {
 public:
  // Does not open a pipe: that would wait for its writer, and closing it would end the writer.
  ListedFile(const std::string& its_path, std::shared_ptr<SpentPipes> spent,
             const Decompression* decompression)
      : path(its_path),
        inherited_(follow_links(its_path).descriptor),
        decompression_(decompression) {
    os::Status status{};
    if ((inherited_ >= 0 ? os::examine(inherited_, status) : os::examine(path, status)) != 0)
      fail_to("read", in_quotes(path));
    const auto type = status.st_mode & S_IFMT;
    if (type == S_IFDIR) fail_to("read", in_quotes(path), EISDIR);
    if (type == S_IFREG) {
      measure();
    } else if (type != S_IFCHR) {
      spent_ = std::move(spent);
      identity_ = hash_word(status.st_ino, hash_word(status.st_dev, default_salt));
    }
  }

  [[nodiscard]] File open() const {
    if (spent_) spend();
    File file = open_any();
    if (has_size() && (identity_of(file) != identity_ || hash_of(ends_of(file)) != ends))
      fail("was replaced");
    return file;
  }

  // Its bytes from the start, decompressed if that was asked for. This object outlives them.
  [[nodiscard]] std::unique_ptr<Inflow> inflow() const {
    std::unique_ptr<Inflow> raw(new RawBytes(*this));
    return decompression_ == nullptr ? std::move(raw) : decompression_->apply(std::move(raw), path);
  }

  // False for a pipe or device.
  [[nodiscard]] bool has_size() const noexcept { return !stream || compressed; }

  // Returns how many bytes. They may go on past `size`, if the file has grown.
  std::size_t read(const File& file, std::uint64_t offset, char* bytes, std::size_t count) const {
    const std::size_t got = file.read_at(origin_ + offset, bytes, count);
    if (got < count && offset + got < size) fail("shrank");
    return got;
  }

  std::string path;
  bool stream = true;       // Its text has no size, and is read from the start.
  bool compressed = false;  // It is a stream, but can be read again.
  std::uint64_t size = 0;
  std::uint64_t ends = 0;          // A hash of its first and last KiB.
  const char* not_text = nullptr;  // See why_not_text. A stream's reader must ask for itself.

 private:
  class RawBytes final : public Inflow {
   public:
    explicit RawBytes(const ListedFile& listed) : listed_(listed), file_(listed.open()) {}

    std::size_t read(char* bytes, std::size_t count, bool steady) override {
      if (!listed_.has_size()) return file_.read_next(bytes, count, steady);
      if (listed_.size - at_ < count) count = static_cast<std::size_t>(listed_.size - at_);
      return listed_.read(file_, std::exchange(at_, at_ + count), bytes, count);
    }

   private:
    const ListedFile& listed_;
    File file_;
    std::uint64_t at_ = 0;
  };

  [[nodiscard]] File open_any() const {
    return {in_quotes(path), "read",
            [&] { return inherited_ >= 0 ? os::duplicate(inherited_) : os::open(path, O_RDONLY); }};
  }

  void measure() {
    const File file = open_any();
    const std::uint64_t end = file.size();
    const std::int64_t position = os::position(file.number());
    // The files of /proc have text but no size, and those of /sys less text than their size.
    char byte = 0;
    if (position < 0 || file.read_at(end == 0 ? 0 : end - 1, &byte, 1) != (end == 0 ? 0 : 1))
      return;
    origin_ = static_cast<std::uint64_t>(position);
    size = end > origin_ ? end - origin_ : 0;
    identity_ = identity_of(file);
    const std::string bytes = ends_of(file);
    ends = hash_of(bytes);
    stream = compressed = decompression_ != nullptr && decompression_->is_needed(bytes);
    if (!compressed) not_text = why_not_text(bytes);
  }

  // Appending does not change this. A new file may get the inode of one just deleted, and within a
  // tick of the clock its birth time too, which is why the ends count as well.
  static std::uint64_t identity_of(const File& file) {
    std::uint64_t hash = hash_word(file.status().st_ino, default_salt);
#if defined(STATX_BTIME) && defined(AT_EMPTY_PATH)
    struct ::statx more{};
    if (::statx(file.number(), "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 &&
        (more.stx_mask & STATX_BTIME) != 0) {
      const auto seconds = static_cast<std::uint64_t>(more.stx_btime.tv_sec);
      hash = hash_word(seconds << 30 | more.stx_btime.tv_nsec, hash);
    }
#endif
    return hash;
  }

  [[nodiscard]] std::string ends_of(const File& file) const {
    std::string bytes(static_cast<std::size_t>(size < 2 * kibibyte ? size : 2 * kibibyte), '\0');
    const std::size_t first = size > 2 * kibibyte ? kibibyte : bytes.size();
    read(file, 0, bytes.data(), first);
    read(file, size - (bytes.size() - first), &bytes[first], bytes.size() - first);
    return bytes;
  }

  static std::uint64_t hash_of(const std::string& bytes) noexcept {
    return hash_bytes(bytes.data(), bytes.size(), default_salt);
  }

  // A named pipe may get a new writer, for a new range. An inherited one is spent for all ranges,
  // which is known where a new pipe never has the inode of an old one.
  void spend() const {
    bool fresh = spent_->add(path, identity_);
#ifdef __linux__
    static SpentPipes of_process;
    if (inherited_ >= 0) fresh = of_process.add(std::to_string(inherited_), identity_) && fresh;
#endif
    if (fresh) return;
    throw std::logic_error("mapside: " + in_quotes(path) +
                           " is a pipe, which can be read only once: write it to a file, or ask "
                           "one operation for all the answers");
  }

  [[noreturn]] MAPSIDE_COLD void fail(const char* event) const {
    throw std::runtime_error("mapside: " + in_quotes(path) + ' ' + event + " while it was read");
  }

  int inherited_;
  const Decompression* decompression_;
  std::uint64_t origin_ = 0;  // Where an inherited descriptor stood. Offsets count from there.
  std::uint64_t identity_ = 0;
  std::shared_ptr<SpentPipes> spent_;  // For a pipe or socket.
};

}  // namespace mapside::detail
