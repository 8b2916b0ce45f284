// Crew: the threads of one phase, with its cancellation, progress and first failure.
//
// The calling thread is worker 0 and the others live only as long as the phase. With no pool and
// no global state, concurrent and nested calls need no special care. Tasks are claimed in any
// order by any worker, so nothing in a result may depend on who ran them.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <thread>

#include "../../in_memory.hpp"
#include "../keys/hash.hpp"
#include "attributes.hpp"
#include "function_ref.hpp"
#include "lifetime.hpp"
#include "sizes.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace mapside::detail {

inline std::size_t usable_cpus() noexcept {
#if defined(__linux__) && defined(CPU_COUNT)
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&allowed));
  }
#endif
  return larger(std::thread::hardware_concurrency(), 1);
}

// The fields that every place has.
struct Control {
  template <class Place>
  explicit Control(const Place& place) noexcept
      : threads(place.threads),
        cancel(place.cancel),
        progress(place.progress ? &place.progress : nullptr),
        salt(salt_of(place.seed)) {}

  // Never asks the system when one thread is all that is useful.
  [[nodiscard]] std::size_t threads_for(std::size_t useful) const noexcept {
    return useful <= 1 ? 1 : smaller(useful, threads == 0 ? usable_cpus() : threads);
  }

  void check_cancelled() const {
    if (cancel != nullptr && cancel->load(std::memory_order_relaxed)) throw Cancelled();
  }

  std::size_t threads;
  const std::atomic<bool>* cancel;
  const std::function<void(const Progress&)>* progress;
  std::uint64_t salt;
};

class Crew : Pinned {
  using Clock = std::chrono::steady_clock;

 public:
  class Worker {
   public:
    Worker(Crew& crew, std::size_t index) noexcept : crew_(&crew), index_(index) {}

    [[nodiscard]] std::size_t index() const noexcept { return index_; }

    bool claim(std::size_t& task) const {
      crew_->check();
      task = crew_->next_task_.fetch_add(1, std::memory_order_relaxed);
      return task < crew_->tasks_;
    }

    // Call after a few thousand records. Throws if the work should stop.
    void poll(std::size_t done = 0) const { crew_->advance(index_, done, true); }

    // The same, after work of unknown size.
    void advance(std::size_t done) const { crew_->advance(index_, done, false); }

   private:
    Crew* crew_;
    std::size_t index_;
  };

  Crew(const Control& control, Progress::Phase phase, std::size_t total) noexcept
      : control_(control), phase_(phase), total_(total) {}

  // Runs `body` once on each thread. With `size_known` false, the helpers start only when the
  // caller's own share turns out to be real work.
  MAPSIDE_NOINLINE void run(std::size_t threads, std::size_t tasks, bool size_known,
                            FunctionRef<void(Worker)> body) {
    body_ = &body;
    tasks_ = tasks;
    unstarted_ = threads - 1;
    if (!size_known) last_report_ = Clock::now();
    attempt([&] {
      if (size_known) start_helpers();
      body(Worker(*this, 0));
      while (control_.progress != nullptr && running_.load(std::memory_order_acquire) != 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        unstarted_ = 0;
        advance(0, 0, false);
      }
    });
    for (std::size_t i = 0; i < started_; ++i) helpers_[i].join();
    delete[] helpers_;
    if (failure_) std::rethrow_exception(failure_);
    finish();
  }

  void finish() {
    const std::size_t done = done_.load(std::memory_order_relaxed);
    if (control_.progress != nullptr) (*control_.progress)(Progress{phase_, done, done});
    check();
  }

 private:
  // Unwinds a worker after another has failed; the first failure is the one that is reported.
  struct Stopped {};

  void check() const {
    if (failed_.load(std::memory_order_relaxed)) throw Stopped{};
    control_.check_cancelled();
  }

  MAPSIDE_NOINLINE void advance(std::size_t worker, std::size_t done, bool real_work) {
    if (control_.progress != nullptr) done_.fetch_add(done, std::memory_order_relaxed);
    if (worker == 0 && unstarted_ != 0 &&
        (real_work || Clock::now() - last_report_ > std::chrono::milliseconds(5))) {
      start_helpers();
    }
    if (worker == 0 && control_.progress != nullptr &&
        (!reported_ || Clock::now() - last_report_ > std::chrono::milliseconds(20))) {
      (*control_.progress)(Progress{phase_, done_.load(std::memory_order_relaxed), total_});
      reported_ = true;
      last_report_ = Clock::now();
    }
    check();
  }

  MAPSIDE_NOINLINE void attempt(FunctionRef<void()> work) noexcept {
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  MAPSIDE_NOINLINE void start_helpers() {
    const std::size_t count = std::exchange(unstarted_, 0);
    if (count == 0) return;
    helpers_ = new std::thread[count];
    for (; started_ < count; ++started_) {
      running_.fetch_add(1);
      helpers_[started_] = std::thread([this, index = started_ + 1] {
        attempt([&] { (*body_)(Worker(*this, index)); });
        running_.fetch_sub(1, std::memory_order_release);
      });
    }
  }

  Control control_;
  Progress::Phase phase_;
  std::size_t total_;
  const FunctionRef<void(Worker)>* body_ = nullptr;
  std::size_t tasks_ = 0;

  // The caller's alone.
  std::thread* helpers_ = nullptr;
  std::size_t started_ = 0;
  std::size_t unstarted_ = 0;
  bool reported_ = false;
  Clock::time_point last_report_;

  std::atomic<std::size_t> next_task_{0};
  std::atomic<std::size_t> done_{0};
  std::atomic<std::size_t> running_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;  // Written by the worker that set failed_, read after the joins.
};

using Worker = Crew::Worker;

}  // namespace mapside::detail
