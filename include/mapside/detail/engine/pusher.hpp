// Pusher: a job whose map side is driven by the caller, one record at a time.
#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "../base/errors.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "job.hpp"

namespace mapside::detail {

// K and V are as the user wrote them. Not safe for concurrent use.
template <class K, class V, class Where, class Plan, class P, class Fns>
class Pusher {
  using B = Backend<Where>;
  using Stored = typename Plan::Key;
  using JobRouter = Router<Stored, P>;
  using Mapper = MapSide<B, JobRouter, Fns, true>;

  static_assert(!B::distributed,
                "mapside::pushed works in memory or on disk: finish() locally, and pass that "
                "result to the operation on the cluster");

 public:
  Pusher(const Where& place, Plan plan, P partitioner, Fns fns, bool combine) {
    if constexpr (!B::metered) {
      if (place.slices > 1)
        fail<std::invalid_argument>(
            "mapside: pushed records cannot be cut into {} slices; leave slices at 0",
            {place.slices});
    }
    job_ = std::make_unique<Job>(place, std::move(plan), std::move(partitioner), std::move(fns),
                                 combine);
  }

  // If this throws, the records so far are dropped, and later calls throw std::logic_error.
  template <class Q = K>
  void push(Q&& key, const V& value) {
    emit(std::forward<Q>(key), value);
  }

  template <class Q = K>
  void push(Q&& key, V&& value) {
    emit(std::forward<Q>(key), std::move(value));
  }

  [[nodiscard]] auto finish() {
    check_open();
    const std::unique_ptr<Job> job = std::move(job_);
    Side<B, Stored, Fns, Ignored> side(job->fns);
    job->mapper->end_slice();
    side.records = side.shuffled = job->mapper->records_written();
    side.stores = Array<std::unique_ptr<typename Mapper::Store>>(1);
    side.stores.emplace_back(job->mapper->finish());
    job->mapper.reset();
    job->crew.finish();
    auto parts = reduce_sides(job->backend, job->plan, job->router, side);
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
          router(partitioner, plan_layout<Plan>(backend, partitioner, unbounded)),
          crew(backend.control(), Progress::Phase::map, 0) {
      backend.begin_map(1, 1);
      mapper.emplace(backend, router, fns, combine ? Combining::on : Combining::off,
                     Worker(crew, 0), true);
      mapper->begin_slice(unbounded);
    }

    B backend;
    Plan plan;
    P partitioner;
    Fns fns;
    JobRouter router;
    Crew crew;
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

// Runs a plan over one input, or returns a Pusher that will.
template <class In, class Where, class Plan, class P, class Fns>
auto execute(In& input, const Where& place, Plan plan, P partitioner, Fns fns, bool combine) {
  using K = typename Plan::Key;
  using B = Backend<Where>;
  if constexpr (check_partitioner<P, K>()) {
    if constexpr (IsPushed<In>) {
      return Pusher<typename InputTraits<In>::Key, typename InputTraits<In>::Value, Where, Plan, P,
                    Fns>(place, std::move(plan), std::move(partitioner), std::move(fns), combine);
    } else {
      return B::session(place, [&](B& backend) {
        auto parts = run_job(backend, plan, partitioner, job_input<K, In>(input, fns, combine));
        return typename B::template Result<K, typename Plan::Output, P>(std::move(parts),
                                                                        std::move(partitioner));
      });
    }
  }
}

}  // namespace mapside::detail
