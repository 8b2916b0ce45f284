// Crew: the workers of one phase, with its cancellation, progress and first failure.
//
// Workers are the caller and threads that live as long as the phase, or else the tasks of the
// user's executor. There is no pool, so concurrent and nested calls need no special care. Work is
// claimed in any order by any worker, so nothing in a result may depend on who did it.
//
// Invariant: a worker waits only for work that a running worker has claimed, never for a worker to
// start. So one worker alone can finish a phase, which is all that an executor promises.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "control.hpp"

namespace mapside::detail {

class Crew : Pinned {
  using Clock = std::chrono::steady_clock;

 public:
  using Lock = std::unique_lock<std::mutex>;

  class Worker {
   public:
    Worker(Crew& crew, std::size_t index) noexcept : crew_(&crew), index_(index) {}

    [[nodiscard]] std::size_t index() const noexcept { return index_; }
    [[nodiscard]] Crew& crew() const noexcept { return *crew_; }

    bool claim(std::size_t& task) const {
      crew_->check();
      task = crew_->next_task_.fetch_add(1, std::memory_order_relaxed);
      return task < crew_->tasks_;
    }

    // Call at least every few thousand records. Throws if the work should stop.
    void advance(std::size_t done = 0) const { crew_->advance(done); }

   private:
    Crew* crew_;
    std::size_t index_;
  };

  Crew(const Control& control, Progress::Phase phase, std::size_t total) noexcept
      : control_(control), phase_(phase), total_(total) {}

  // Runs `body` on up to `threads` workers, with indices below that. With `size_known` false,
  // threads start only once the caller's own work has taken a while.
  MAPSIDE_UNTYPED void run(std::size_t threads, std::size_t tasks, bool size_known,
                           FunctionRef<void(Worker)> body) {
    body_ = &body;
    tasks_ = tasks;
    threads_ = threads;
    if (threads > 1 && control_.executor != nullptr) {
      attempt([&] {
        (*control_.executor)(threads, [this](std::size_t index) { work_as_guest(index); });
      });
      if (!anyone_worked_) work(0);
    } else {
      unstarted_ = threads > 1;
      if (unstarted_ && !size_known) started_at_ = Clock::now();
      if (size_known) attempt([&] { start_helpers(); });
      work(0);
      if (first_helper_.joinable()) first_helper_.join();
    }
    if (failure_) std::rethrow_exception(failure_);
    finish();
  }

  void finish() {
    const std::size_t done = done_.load(std::memory_order_relaxed);
    if (control_.progress != nullptr) (*control_.progress)(Progress{phase_, done, done});
    check();
  }

  // For a caller that has found the work to be worth more threads.
  MAPSIDE_UNTYPED void start_helpers() {
    if (on_caller() && std::exchange(unstarted_, false)) first_helper_ = start(1);
  }

  [[nodiscard]] bool has_idle_workers() const noexcept {
    return idle_.load(std::memory_order_relaxed) != 0;
  }

  // Runs part(0) ... part(count - 1) on `owner` and on the workers that have run out of work.
  MAPSIDE_UNTYPED void share(Worker owner, std::size_t count,
                             FunctionRef<void(std::size_t, Worker)> part) {
    Batch batch{part, count};
    offer(owner, batch);
    check();
  }

  // The same, for code that may or may not run on a worker, and whose parts need not know which. A
  // part's failure is the caller's alone, and nothing else stops them.
  MAPSIDE_UNTYPED static void share_out(std::size_t count, FunctionRef<void(std::size_t)> part) {
    std::atomic<std::size_t> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    const auto take_parts = [&](const auto&... /*index and worker*/) {
      try {
        for (std::size_t index = 0; !failed && (index = next++) < count;) part(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    };
    if (Crew* const crew = innermost(); crew != nullptr && crew->threads_ > 1) {
      crew->start_helpers();
      Batch batch{take_parts, smaller(count, crew->threads_), true};
      crew->offer(Worker(*crew, 0), batch);
    }
    take_parts();
    if (failure) std::rethrow_exception(failure);
  }

  // The workers' own coordination goes through these, so that a failure ends every wait.
  [[nodiscard]] Lock lock() { return Lock(mutex_); }
  void notify() noexcept {
    if (threads_ > 1) changed_.notify_all();
  }

  // May return early. Throws if the work should stop.
  MAPSIDE_UNTYPED void wait(Lock& held) {
    for (Batch* batch = batches_; batch != nullptr; batch = batch->next) {
      if (batch->is_for_anyone && help(Worker(*this, 0), *batch, held)) return;
    }
    changed_.wait_until(held, Clock::now() + std::chrono::milliseconds(20));
    held.unlock();
    advance(0);
    held.lock();
  }

 private:
  // Unwinds a worker after another has failed; the first failure is the one that is reported.
  struct Stopped {};

  struct Batch {
    FunctionRef<void(std::size_t, Worker)> part;
    std::size_t count;
    bool is_for_anyone = false;  // Even a worker that is waiting in the middle of a task.
    std::size_t claimed = 0;
    std::size_t running = 0;
    Batch* next = nullptr;
  };

  static Crew*& innermost() noexcept {
    thread_local Crew* crew = nullptr;
    return crew;
  }

  // Returns once every part that was begun has ended.
  MAPSIDE_UNTYPED void offer(Worker owner, Batch& batch) {
    Lock held(mutex_);
    batch.next = std::exchange(batches_, &batch);
    changed_.notify_all();
    while (help(owner, batch, held)) {
    }
    Batch** link = &batches_;
    while (*link != &batch) link = &(*link)->next;
    *link = batch.next;
    while (batch.running != 0) changed_.wait(held);
  }

  // A phase with one worker may be driven from outside, by one thread after another.
  [[nodiscard]] bool on_caller() const noexcept {
    return threads_ == 1 || std::this_thread::get_id() == caller_;
  }

  void check() const {
    if (failed_.load(std::memory_order_relaxed)) throw Stopped{};
    check_cancelled(control_.cancel);
  }

  MAPSIDE_UNTYPED void advance(std::size_t done) {
    if (control_.progress != nullptr) done_.fetch_add(done, std::memory_order_relaxed);
    if (on_caller() && (unstarted_ || control_.progress != nullptr)) look_at_clock();
    check();
  }

  MAPSIDE_UNTYPED void look_at_clock() {
    const Clock::time_point now = Clock::now();
    if (unstarted_ && now - started_at_ > std::chrono::milliseconds(1)) start_helpers();
    if (control_.progress != nullptr && now >= next_report_) {
      (*control_.progress)(Progress{phase_, done_.load(std::memory_order_relaxed), total_});
      next_report_ = Clock::now() + std::chrono::milliseconds(20);
    }
  }

  // The crew's lock must not be held.
  MAPSIDE_UNTYPED void attempt(FunctionRef<void()> action) noexcept {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      const Lock held(mutex_);
      changed_.notify_all();
    }
  }

  // Each helper starts two more, so starting takes time in the logarithm of their number.
  MAPSIDE_UNTYPED std::thread start(std::size_t index) {
    return std::thread([this, index] {
      std::thread children[2];
      attempt([&] {
        for (std::size_t i = 0; i < 2 && 2 * index + i < threads_; ++i)
          children[i] = start(2 * index + i);
      });
      work(index);
      for (std::thread& child : children) {
        if (child.joinable()) child.join();
      }
    });
  }

  // An executor that steals work may run this inside a callback of some other worker, which cannot
  // go on until it returns. Waiting there could deadlock, so the work is left to the others.
  MAPSIDE_UNTYPED void work_as_guest(std::size_t index) noexcept {
    if (innermost() == (std::this_thread::get_id() == caller_ ? outer_ : nullptr)) work(index);
  }

  MAPSIDE_UNTYPED void work(std::size_t index) noexcept {
    Crew* const outer = std::exchange(innermost(), this);
    const Worker worker(*this, index);
    anyone_worked_.store(true, std::memory_order_relaxed);
    if (threads_ > 1) busy_.fetch_add(1);
    attempt([&] { (*body_)(worker); });
    if (threads_ > 1) attempt([&] { help_until_all_are_done(worker); });
    innermost() = outer;
  }

  MAPSIDE_UNTYPED void help_until_all_are_done(Worker worker) {
    Lock held(mutex_);
    if (busy_.fetch_sub(1) == 1) changed_.notify_all();
    idle_.fetch_add(1, std::memory_order_relaxed);
    while (busy_.load() != 0) {
      Batch* batch = batches_;
      while (batch != nullptr && !help(worker, *batch, held)) batch = batch->next;
      if (batch == nullptr) wait(held);
    }
  }

  MAPSIDE_UNTYPED bool help(Worker worker, Batch& batch, Lock& held) noexcept {
    if (batch.claimed == batch.count || failed_.load()) return false;
    const std::size_t index = batch.claimed++;
    ++batch.running;
    held.unlock();
    attempt([&] { batch.part(index, worker); });
    held.lock();
    if (--batch.running == 0) changed_.notify_all();
    return true;
  }

  Control control_;
  Progress::Phase phase_;
  std::size_t total_;
  const FunctionRef<void(Worker)>* body_ = nullptr;
  std::size_t tasks_ = 0;
  std::size_t threads_ = 1;
  std::thread::id caller_ = std::this_thread::get_id();
  const Crew* outer_ = innermost();

  // The caller's alone.
  std::thread first_helper_;
  bool unstarted_ = false;
  Clock::time_point started_at_;
  Clock::time_point next_report_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Batch* batches_ = nullptr;

  std::atomic<std::size_t> next_task_{0};
  std::atomic<std::size_t> done_{0};
  std::atomic<std::size_t> busy_{0};
  std::atomic<std::size_t> idle_{0};
  std::atomic<bool> anyone_worked_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr
      failure_;  // Written by the worker that set failed_, read after all have ended.
};

using Worker = Crew::Worker;

// For a loop of small steps: it advances the worker once in a window of them.
class Pace {
 public:
  explicit Pace(Worker worker) noexcept : worker_(worker) {}

  MAPSIDE_ALWAYS_INLINE void step(std::size_t done = 1) {
    done_ += done;
    if (--steps_left_ == 0) [[unlikely]]
      advance(0);
  }

  // Must also follow the last step, if that did anything.
  void advance(std::size_t done = 0) {
    steps_left_ = tuning.window;
    worker_.advance(std::exchange(done_, 0) + done);
  }

 private:
  Worker worker_;
  std::size_t done_ = 0;
  std::size_t steps_left_ = tuning.window;
};

// A phase on the calling thread alone.
MAPSIDE_UNTYPED void run_alone(const Control& control, Progress::Phase phase, std::size_t total,
                               FunctionRef<void(Pace&)> body) {
  Crew(control, phase, total).run(1, 0, true, [&](Worker worker) {
    Pace pace(worker);
    pace.advance();
    body(pace);
    pace.advance();
  });
}

}  // namespace mapside::detail
