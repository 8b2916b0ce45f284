// DiskSettings: what the disk backend needs of OnDisk or OnCluster, and what a Streamed keeps of
// it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <string>

#include "../workers/control.hpp"

namespace mapside::detail {

struct DiskSettings {
  template <class Where>
  static DiskSettings of(const Where& place) {
    if constexpr (std::same_as<Where, DiskSettings>) {
      return place;
    } else {
      return {
          place.memory_limit, place.directory.string(), place.threads, place.cancel, place.progress,
          place.seed,         place.executor,           place.memory};
    }
  }

  std::size_t memory_limit = 0;
  std::string directory = {};
  std::size_t threads = 0;
  const std::atomic<bool>* cancel = nullptr;
  std::function<void(const Progress&)> progress = {};
  std::uint64_t seed = 0;
  Executor executor = {};
  std::pmr::memory_resource* memory = nullptr;
};

}  // namespace mapside::detail
