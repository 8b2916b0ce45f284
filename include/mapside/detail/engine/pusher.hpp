// Pusher: what an operation returns when mapside::pushed stands for its records.
//
// It is move-only, and serves one thread at a time. push takes amortised constant time. After
// finish() or an exception, both members throw std::logic_error.
#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "job.hpp"

namespace mapside::detail {

// K and V are as the user wrote them.
template <class K, class V, class Where, class Plan, class P, class Fns>
class Pusher {
  using B = BackendOf<Where>;
  using Stored = typename Plan::Key;
  using Typed = MapWorker<typename B::Local, typename Plan::Key, Plan::hashes, Fns, false>;

  static_assert(!B::distributed,
                "mapside::pushed works in memory or on disk: finish() locally, and pass that "
                "result to the operation on the cluster");

 public:
  Pusher(const Where& place, Plan plan, P partitioner, Fns fns, bool combine)
      : open_(std::make_unique<OpenJob>(place, std::move(plan), std::move(partitioner),
                                        std::move(fns), combine)) {}

  // If this throws, the records so far are dropped, and later calls throw std::logic_error.
  template <class Q = Braced<K>, class W = Braced<V>>
  void push(Q&& key, W&& value) {
    if constexpr (can_hand_over<Q, W, K, V, Stored>) {
      check_open();
      try {
        detail::hand_over<V, Stored>(open_->worker->sink, std::forward<Q>(key),
                                     std::forward<W>(value));
      } catch (...) {
        open_.reset();
        throw;
      }
    }
  }

  // Reduces on all threads, and returns the usual result.
  [[nodiscard]] auto finish() {
    check_open();
    const std::unique_ptr<OpenJob> open = std::move(open_);
    Mapper& mapper = open->worker->side;
    mapper.took(1, 0);
    mapper.end_task();
    mapper.begin_task();
    open->worker.reset();
    open->schedule.crew.finish();
    open->job.stats.shuffled_records = open->schedule.finish();

    auto parts = detail::reduce_job(open->backend, open->job, open->plan, nullptr,
                                    detail::for_reducing(open->input));
    return typename B::template Result<Stored, typename Plan::Output, P>(
        std::move(parts), std::move(open->partitioner));
  }

 private:
  struct PushedSource {
    static constexpr bool counts_records = true;
    static std::size_t size() noexcept { return unbounded; }
  };

  // A job whose map side is one task, which lasts until finish().
  struct OpenJob : Pinned {
    OpenJob(Where job_place, Plan job_plan, P job_partitioner, Fns job_fns, bool combine)
        : place(std::move(job_place)),
          backend(place),
          plan(std::move(job_plan)),
          partitioner(std::move(job_partitioner)),
          fns(std::move(job_fns)),
          input{{}, fns, combine},
          job(backend, detail::begin_job<Plan>(backend, partitioner, input), 1),
          schedule(backend, job.own_shuffle, Typed::describe({.combine = combine})) {
      if (backend.slices > 1)
        detail::fail<std::invalid_argument>(
            "mapside: pushed records cannot be cut into {} slices; leave slices at 0",
            {backend.slices});
      worker =
          std::make_unique<Typed>(backend, schedule, job.router, fns, Worker(schedule.crew, 0));
      worker->side.begin_task();
    }

    Where place;
    B backend;
    Plan plan;
    P partitioner;
    Fns fns;
    JobInput<PushedSource, Fns> input;
    Job job;
    MapSchedule schedule;
    std::unique_ptr<Typed> worker;
  };

  void check_open() const {
    if (!open_)
      fail<std::logic_error>(
          "mapside: these pushed records were already finished, or lost to an earlier exception");
  }

  std::unique_ptr<OpenJob> open_;
};

}  // namespace mapside::detail
