// Pusher: what an operation returns when mapside::pushed stands for its records.
//
// It is move-only, and serves one thread at a time. push takes amortised constant time. After
// finish() or an exception, both members throw std::logic_error.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "detail/base/errors.hpp"
#include "detail/base/lifetime.hpp"
#include "detail/base/sizes.hpp"
#include "detail/engine/job.hpp"

namespace mapside::detail {

// K and V are as the user wrote them.
template <class K, class V, class Where, class Plan, class P, class Fns>
class Pusher {
  using B = BackendOf<Where>;
  using Stored = typename Plan::Key;
  using JobRouter = Router<Stored, P>;
  using Mapper = MapSide<B, JobRouter, Fns>;

  static_assert(std::same_as<B, BackendOf<typename B::LocalPlace>>,
                "mapside::pushed works in memory or on disk: finish() locally, and pass that "
                "result to the operation on the cluster");

 public:
  Pusher(const Where& place, Plan plan, P partitioner, Fns fns, bool combine) {
    const MemoryScope scope(place.memory);
    job_ = std::make_unique<Job>(place, std::move(plan), std::move(partitioner), std::move(fns),
                                 combine);
  }

  // If this throws, the records so far are dropped, and later calls throw std::logic_error.
  template <EmittedAsIs<K> Q = K>
  void push(Q&& key, const V& value) {
    emit(std::forward<Q>(key), value);
  }

  template <EmittedAsIs<K> Q = K>
  void push(Q&& key, V&& value) {
    emit(std::forward<Q>(key), std::move(value));
  }

  void push(const K& key, const V& value)
    requires std::is_arithmetic_v<K>
  {
    emit(key, value);
  }

  void push(const K& key, V&& value)
    requires std::is_arithmetic_v<K>
  {
    emit(key, std::move(value));
  }

  // Reduces on all threads, and returns the usual result.
  [[nodiscard]] auto finish() {
    check_open();
    const std::unique_ptr<Job> job = std::move(job_);
    const MemoryScope scope(job->backend.control().memory);
    job->end_mapping();
    auto parts = detail::reduce_lanes(job->backend, job->plan, job->router, job->output);
    return typename B::template Result<Stored, typename Plan::Output, P>(
        std::move(parts), std::move(job->partitioner));
  }

 private:
  struct Job : Pinned {
    Job(const Where& place, Plan job_plan, P job_partitioner, Fns job_fns, bool combine)
        : backend(place),
          plan(std::move(job_plan)),
          partitioner(std::move(job_partitioner)),
          fns(std::move(job_fns)),
          router(partitioner, detail::plan_layout<Plan>(backend, partitioner, unbounded,
                                                        !keeps_every_value<Fns>)),
          output(backend, fns, router.layout().lanes()),
          crew(backend.control(), Progress::Phase::map, 0),
          mode(combine ? Combining::on : Combining::off),
          limits(detail::wave_limits<Stored, Fns>(backend, 1, 1, router.layout().lanes(), mode)),
          schedule(crew, {.fixed_items = 1}, limits, router.layout().lanes()),
          setup{backend, router, output, schedule, limits, mode, true},
          mapper(std::in_place, setup, Worker(crew, 0)) {
      if (backend.slices() > 1)
        detail::fail<std::invalid_argument>(
            "mapside: pushed records cannot be cut into {} slices; leave slices at 0",
            {backend.slices()});
      next_task(1);
      mapper->begin_slice(unbounded, Outlook::unknown);
    }

    void next_task(std::size_t items) {
      std::size_t task = 0;
      if (schedule.begin_task(Worker(crew, 0), *mapper, task,
                              [&](const TaskPlan& /*plan*/) { return items; }))
        mapper->begin_task(task);
    }

    void end_mapping() {
      mapper->end_slice();
      mapper->end_task(1);
      next_task(0);
      mapper.reset();
      output.stores.append(schedule.stores());
      output.shuffled = output.written;
      crew.finish();
    }

    B backend;
    Plan plan;
    P partitioner;
    Fns fns;
    JobRouter router;
    MapOutput<B, Stored, Fns> output;
    Crew crew;
    Combining mode;
    WaveLimits limits;
    MapSchedule schedule;
    typename Mapper::Setup setup;
    std::optional<Mapper> mapper;
  };

  void check_open() const {
    if (!job_)
      fail<std::logic_error>(
          "mapside: these pushed records were already finished, or lost to an earlier exception");
  }

  template <class Q, class Value>
  void emit(Q&& key, Value&& value) {
    check_open();
    const MemoryScope scope(job_->backend.control().memory);
    try {
      Emitter<K, V, Stored, Mapper> (*job_->mapper)(std::forward<Q>(key),
                                                    std::forward<Value>(value));
    } catch (...) {
      job_.reset();
      throw;
    }
  }

  std::unique_ptr<Job> job_;
};

}  // namespace mapside::detail
