// SpillFiles: checksummed blocks in a few shared temporary files.
//
// A chain is a sequence of blocks. Each block names the one before it, so the last block's
// address stands for the whole chain and nothing in memory grows with what was spilled.
// Files are created on first use. All members may be called concurrently.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array.hpp"
#include "hash.hpp"
#include "temporary_file.hpp"

namespace mapside::detail {

// The address of a chain's last block; 0 for an empty chain.
using Chain = std::uint64_t;

struct BlockHeader {
  // Bounds what decoding a block can allocate.
  static constexpr std::size_t max_items = 65536;

  std::uint64_t link = 0;  // On disk the previous block; on the wire the lane.
  std::uint64_t bytes = 0;
  std::uint32_t items = 0;
  std::uint32_t kind = 0;
  std::uint64_t payload_checksum = 0;
  std::uint64_t header_checksum = 0;  // Of the fields above, so that `bytes` can be trusted.

  // Salted with the address, so that a block in the wrong place is noticed too.
  [[nodiscard]] std::uint64_t checksum(Chain address) const noexcept {
    return hash_bytes(reinterpret_cast<const char*>(this), offsetof(BlockHeader, header_checksum),
                      salt_of(address));
  }
};

// hash_bytes waits for each multiplication in turn; four chains of them run side by side.
inline std::uint64_t checksum_of(const char* bytes, std::size_t size) noexcept {
  constexpr auto load = load_little_endian<std::uint64_t>;
  std::array<std::uint64_t, 4> chains{salt_of(1), salt_of(2), salt_of(3), salt_of(4)};
  for (; size >= 64; size -= 64) {
    for (std::uint64_t& chain : chains) {
      // Adding keeps what came before, even if a factor is zero.
      chain += fold(load(bytes) ^ default_salt, load(bytes + 8) ^ chain);
      bytes += 16;
    }
  }
  std::uint64_t checksum = hash_bytes(bytes, size, default_salt);
  for (const std::uint64_t chain : chains) checksum = hash_word(chain, checksum);
  return checksum;
}

class SpillFiles : Pinned {
 public:
  // Several files let workers write in parallel, since a file system locks per file.
  static constexpr std::size_t max_files = 4;

  SpillFiles(std::string directory, std::size_t files)
      : directory_(std::move(directory)), file_count_(bounded(files, 1, max_files)) {}

  [[nodiscard]] std::uint64_t bytes_written() const noexcept {
    std::uint64_t bytes = 0;
    for (const File& file : files_) bytes += file.size.load(std::memory_order_relaxed);
    return bytes;
  }

  // Spreads writers over the files.
  std::size_t next_stream() noexcept {
    return streams_.fetch_add(1, std::memory_order_relaxed) % file_count_;
  }

  // `block` has room for the header, and then the payload.
  Chain append(std::size_t stream, BlockHeader header, char* block) {
    File& file = files_[stream];
    {
      const std::lock_guard lock(mutex_);
      if (!file.handle) file.handle.emplace(directory_);
    }
    const auto bytes = static_cast<std::size_t>(sizeof header + header.bytes);
    const std::uint64_t offset = file.size.fetch_add(bytes, std::memory_order_relaxed);
    const Chain address = 1 + offset * max_files + stream;
    header.payload_checksum = checksum_of(block + sizeof header, bytes - sizeof header);
    header.header_checksum = header.checksum(address);
    std::memcpy(block, &header, sizeof header);
    file.handle->write(offset, block, bytes);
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
      blocks.push_back({chain, static_cast<std::size_t>(header.bytes), header.items});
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
      corrupt(block.address);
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
  struct File {
    std::optional<TemporaryFile> handle;
    std::atomic<std::uint64_t> size{0};
  };

  // Only addresses that append returned get here, so the file exists.
  [[nodiscard]] const TemporaryFile& file_of(Chain address) const {
    return files_[(address - 1) % max_files].handle.value();
  }

  void read(Chain address, char* bytes, std::size_t count) const {
    file_of(address).read((address - 1) / max_files, bytes, count);
  }

  BlockHeader verified_header(Chain address, const char* bytes) const {
    BlockHeader header;
    std::memcpy(&header, bytes, sizeof header);
    if (header.header_checksum != header.checksum(address)) corrupt(address);
    return header;
  }

  [[noreturn]] void corrupt(Chain address) const {
    fail_on_disk(file_of(address).directory(),
                 "a corrupted block (checksum mismatch) was read from a spill file", EIO);
  }

  std::string directory_;
  std::size_t file_count_;
  std::array<File, max_files> files_;
  std::atomic<std::size_t> streams_{0};
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> retained_;
};

}  // namespace mapside::detail
