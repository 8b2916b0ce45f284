// Shrinks every size of the engine, so that a few thousand records take all of its paths.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mapside/detail/base/tuning.hpp>
#include <utility>

class ShrunkEngine {
 public:
  using Path = mapside::detail::RarePath;

  static constexpr std::size_t smallest_limit = 16 << 10;

  ShrunkEngine() {
    for (auto& count : counts) count = 0;
    mapside::detail::tuning = {
        .window = 32,
        .records_per_thread = 64,
        .cached_keys = 56,
        .cached_table_bytes = 2 << 10,
        .table_bytes = 8 << 10,
        .shared_table_bytes = 16 << 10,
        .task_bytes = 4 << 10,
        .shared_task_bytes = 4 << 10,
        .fold_bytes = 8 << 10,
        .lane_bytes = 512,
        .cached_lanes = 8,
        .most_lanes = 32,
        .smallest_block = 128,
        .largest_block = 1 << 10,
        .most_held_records = 256,
        .fewest_passing_records = 512,
        .numbered_keys = 200,
        .smallest_limit = smallest_limit,
        .on_path = [](Path path) { ++counts[static_cast<std::size_t>(path)]; }};
  }

  ShrunkEngine(const ShrunkEngine&) = delete;
  ShrunkEngine& operator=(const ShrunkEngine&) = delete;
  ~ShrunkEngine() { mapside::detail::tuning = {}; }

  // Whether the path was taken since this was last asked.
  static bool took(Path path) { return counts[static_cast<std::size_t>(path)].exchange(0) != 0; }

 private:
  static inline std::array<std::atomic<std::size_t>, static_cast<std::size_t>(Path::count)>
      counts{};
};
