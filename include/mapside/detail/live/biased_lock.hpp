// BiasedLock: a mutex that its usual holder passes with plain loads and stores.
//
// An atomic exchange costs several times as much as adding to a table in the cache. So a thread
// that has taken the mutex many times in a row becomes its favourite, and from then on:
//
//   the favourite                         any other thread, holding the mutex
//   marks its seat as inside              clears the favourite
//   checks that it still is the favourite has the system run a memory barrier on every thread
//   works, and clears the mark            waits until the seat is not inside
//
// The barrier puts the favourite's first two steps in order, so either it sees that it has lost
// the favour, or the other sees its mark. Where the system has no such barrier, nobody is favoured.
// If a sandbox begins to refuse it, nobody is favoured again, and each favour that stands is ended
// by a pause in which any processor has long since made its stores visible.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#if defined(__linux__) && __has_include(<linux/membarrier.h>)
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "caller.hpp"

namespace mapside::detail {

#if defined(__linux__) && __has_include(<linux/membarrier.h>)
inline bool register_for_fences() noexcept {
  return ::syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

inline bool fence_all_threads() noexcept {
  return ::syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}
#else
inline bool register_for_fences() noexcept { return false; }
inline bool fence_all_threads() noexcept { return false; }
#endif

inline std::atomic<bool>& can_fence_all_threads() noexcept {
  static std::atomic<bool> can = register_for_fences();
  return can;
}

// A seat must use only one lock of each object, since its mark names the object.
class BiasedLock : Pinned {
 public:
  // Enough turns to pay for the barrier that ends the favour.
  static constexpr unsigned turns_to_favour = 512;

  // Holds a lock that it passes(), and nothing otherwise. The seat must be idle.
  class Shortcut : Pinned {
   public:
    MAPSIDE_ALWAYS_INLINE Shortcut(Seat& seat, const void* object) noexcept : seat_(seat) {
      seat.inside.store(object, std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }

    MAPSIDE_ALWAYS_INLINE ~Shortcut() { seat_.inside.store(nullptr, std::memory_order_release); }

    [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool passes(const BiasedLock& lock) const noexcept {
      return lock.favourite_.load(std::memory_order_acquire) == &seat_;
    }

   private:
    Seat& seat_;
  };

  // `regular` is the caller's seat if it may become the favourite, and otherwise null.
  [[nodiscard]] std::unique_lock<std::mutex> lock(const void* object,
                                                  const Seat* regular = nullptr) {
    std::unique_lock held(mutex_);
    const Seat* const favourite = favourite_.load(std::memory_order_relaxed);
    if (favourite != nullptr && favourite != Call::seat()) end_favour(*favourite, object);
    turns_ = regular == last_ ? turns_ + 1 : 1;
    last_ = regular;
    if (regular != nullptr && turns_ >= turns_to_favour && can_favour_) favourite_.store(regular);
    return held;
  }

 private:
  MAPSIDE_NOINLINE void end_favour(const Seat& favourite, const void* object) {
    favourite_.store(nullptr);
    if (!fence_all_threads()) {
      can_favour_ = false;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    // It is in at most one add. If that lasts, it may be waiting for this thread's processor.
    for (unsigned looks = 0; favourite.inside.load(std::memory_order_acquire) == object; ++looks) {
      if (looks >= 1000) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  std::atomic<const Seat*> favourite_{nullptr};  // Written under the mutex, as are the others.
  const Seat* last_ = nullptr;
  unsigned turns_ = 0;
  std::atomic<bool>& can_favour_ = can_fence_all_threads();
  std::mutex mutex_;
};

}  // namespace mapside::detail
