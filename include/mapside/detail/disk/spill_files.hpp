// SpillFiles: checksummed blocks in a few shared temporary files.
//
// A chain is a sequence of blocks. Each block names the one before it, so the last block's
// address stands for the whole chain and nothing in memory grows with what was spilled.
// Files are created on first use. All members may be called concurrently.
#pragma once

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "../alloc/array.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../codec/block_header.hpp"
#include "../codec/channels.hpp"
#include "../io/file.hpp"
#include "../shuffle/shuffle.hpp"

namespace mapside::detail {

class SpillFiles : public CodecContext, Pinned {
 public:
  // Several files let workers write in parallel, since a file system locks per file.
  static constexpr std::size_t max_files = 4;

  SpillFiles(std::string directory, std::size_t files)
      : directory_(directory.empty() ? os::spill_directory() : std::move(directory)),
        file_count_(bounded(files, 1, max_files)) {}

  [[nodiscard]] std::uint64_t bytes_written() const noexcept {
    std::uint64_t bytes = 0;
    for (const Stream& file : files_) bytes += file.size.load(std::memory_order_relaxed);
    return bytes;
  }

  // Spreads writers over the files.
  std::size_t next_stream() noexcept {
    return streams_.fetch_add(1, std::memory_order_relaxed) % file_count_;
  }

  // `block` has room for the header, and then the payload.
  Chain append(std::size_t stream, BlockHeader header, char* block) {
    Stream& file = files_[stream];
    {
      const std::lock_guard lock(mutex_);
      if (!file.handle) file.handle.emplace(File::to_spill(directory_));
    }
    const auto bytes = static_cast<std::size_t>(sizeof header + header.bytes);
    const std::uint64_t offset = file.size.fetch_add(bytes, std::memory_order_relaxed);
    const Chain address = 1 + offset * max_files + stream;
    header.payload_checksum = checksum_of(block + sizeof header, bytes - sizeof header);
    header.header_checksum = header.checksum(address);
    std::memcpy(block, &header, sizeof header);
    file.handle->write_at(offset, {block, bytes});
    return address;
  }

  struct Location {
    Chain address;
    std::size_t bytes;
    std::size_t items;
  };

  // A chain's blocks, last first.
  [[nodiscard]] std::vector<Location> locate(Chain chain) const {
    std::vector<Location> blocks;
    while (chain != 0) {
      std::array<char, sizeof(BlockHeader)> bytes{};
      read(chain, bytes.data(), bytes.size());
      const BlockHeader header = verified_header(chain, bytes.data());
      blocks.push_back({chain, static_cast<std::size_t>(header.bytes), header.count()});
      chain = header.link;
    }
    return blocks;
  }

  // Returns the header; the payload follows it in `buffer`.
  BlockHeader load(const Location& block, Array<char>& buffer) const {
    const std::size_t bytes = sizeof(BlockHeader) + block.bytes;
    if (buffer.capacity() < bytes) buffer = Array<char>(bytes + bytes / 8);
    read(block.address, buffer.begin(), bytes);
    const BlockHeader header = verified_header(block.address, buffer.begin());
    if (header.bytes != block.bytes ||
        header.payload_checksum != checksum_of(buffer.begin() + sizeof header, block.bytes)) {
      corrupt();
    }
    return header;
  }

  // Keeps something that a block refers to alive for as long as these files.
  std::size_t retain(std::shared_ptr<const void> object) {
    const std::lock_guard lock(mutex_);
    retained_.push_back(std::move(object));
    return retained_.size() - 1;
  }

  // Null if there is no such object.
  [[nodiscard]] std::shared_ptr<const void> retained(std::size_t index) const {
    const std::lock_guard lock(mutex_);
    return index < retained_.size() ? retained_[index] : nullptr;
  }

 private:
  struct Stream {
    std::optional<File> handle;
    std::atomic<std::uint64_t> size{0};
  };

  // Only addresses that append returned get here, so the file exists.
  void read(Chain address, char* bytes, std::size_t count) const {
    const File& file = files_[(address - 1) % max_files].handle.value();
    if (file.read_at((address - 1) / max_files, bytes, count) != count)
      fail("a spill file is truncated");
  }

  BlockHeader verified_header(Chain address, const char* bytes) const {
    BlockHeader header;
    std::memcpy(&header, bytes, sizeof header);
    if (header.header_checksum != header.checksum(address)) corrupt();
    return header;
  }

  [[noreturn]] void corrupt() const {
    fail("a corrupted block (checksum mismatch) was read from a spill file");
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::system_error(EIO, std::generic_category(),
                            "mapside: " + problem + " in " + in_quotes(directory_));
  }

  std::string directory_;
  std::size_t file_count_;
  std::array<Stream, max_files> files_;
  std::atomic<std::size_t> streams_{0};
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> retained_;
};

}  // namespace mapside::detail
