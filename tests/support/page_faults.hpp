// Large blocks come from mmap and not from operator new, so on Linux that is wired to the Fuse too.
#pragma once

#include <atomic>

struct PageFaults {
  // Makes mmap an event of the Fuse even when operator new is not one.
  static inline std::atomic<bool> enabled{false};
  static inline std::atomic<long> live_pages{0};
};
