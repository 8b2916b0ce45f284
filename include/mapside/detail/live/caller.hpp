// What a Live knows of the calling thread: its seat, and which objects it is inside.
#pragma once

#include <atomic>
#include <cstddef>
#include <stdexcept>

#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../base/lifetime.hpp"

namespace mapside::detail {

// Two cache lines, since processors fetch them in pairs.
inline constexpr std::size_t unshared_bytes = 128;

// A thread's identity, which passes to a later thread when it ends. Others may look at a seat at
// any time, so none is ever freed: there are as many as there have been adding threads at once.
struct alignas(unshared_bytes) Seat {
  static Seat& take() {
    static std::atomic<Seat*> newest{nullptr};
    for (Seat* seat = newest.load(); seat != nullptr; seat = seat->older) {
      if (!seat->taken.exchange(true)) return *seat;
    }
    auto* const seat = new Seat;
    seat->older = newest.load();
    do {
      seat->number = seat->older == nullptr ? 0 : seat->older->number + 1;
    } while (!newest.compare_exchange_weak(seat->older, seat));
    return *seat;
  }

  // The object that the thread is in without a mutex, or null. Only that thread writes it.
  std::atomic<const void*> inside{nullptr};
  std::size_t number = 0;
  Seat* older = nullptr;
  std::atomic<bool> taken{true};
};

// Never idle. It saves each add a test for null.
inline constinit Seat no_seat{.inside = {&no_seat}};

// Marks the thread as inside an object, and throws if it already is. The destructors of other
// thread-local objects may call a Live, so the thread's state has no destructor of its own.
class Call : Pinned {
 public:
  explicit Call(const void* object) : object_(object), outer_(here.innermost) {
    bool again =
        here.seat != nullptr && here.seat->inside.load(std::memory_order_relaxed) == object;
    for (const Call* call = outer_; call != nullptr; call = call->outer_)
      again = again || call->object_ == object;
    if (again) [[unlikely]]
      fail<std::logic_error>("mapside: a callback called the Live that was calling it");
    here.innermost = this;
    here.idle_seat = &no_seat;
  }

  ~Call() {
    here.innermost = outer_;
    if (outer_ == nullptr && here.seat != nullptr) here.idle_seat = here.seat;
  }

  // The same for all of a thread's life. The first use takes a seat.
  static std::size_t thread_number() {
    if (!here.numbered) {
      here.seat = &Seat::take();
      here.number = here.seat->number;
      here.numbered = true;
      thread_local const OnExit leave([] {
        here.seat->taken.store(false);
        here.seat = nullptr;
        here.idle_seat = &no_seat;
      });
    }
    return here.number;
  }

  // Null before thread_number(), and while the thread ends.
  static const Seat* seat() noexcept { return here.seat; }

  // The seat if the thread is inside no object, and otherwise null.
  MAPSIDE_ALWAYS_INLINE static Seat* idle_seat() noexcept {
    Seat* const seat = here.idle_seat;
    return seat->inside.load(std::memory_order_relaxed) == nullptr ? seat : nullptr;
  }

 private:
  struct Thread {
    Seat* idle_seat;  // The seat while there is no Call, and otherwise no_seat.
    Seat* seat;
    const Call* innermost;
    std::size_t number;
    bool numbered;
  };

  static inline thread_local constinit Thread here{&no_seat, nullptr, nullptr, 0, false};

  const void* object_;
  const Call* outer_;
};

}  // namespace mapside::detail
