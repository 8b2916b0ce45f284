// execute: where every operation on one input enters the engine.
#pragma once

#include <utility>

#include "../../pusher.hpp"
#include "job.hpp"

namespace mapside::detail {

// Runs a plan over one input, or returns a Pusher that will.
template <class In, class Where, class Plan, class P, class Fns>
auto execute(In& input, const Where& place, Plan plan, P partitioner, Fns fns, bool combine) {
  using K = typename Plan::Key;
  using B = BackendOf<Where>;
  if constexpr (check_partitioner<P, K>()) {
    if constexpr (IsPushed<In>) {
      return Pusher<typename InputTraits<In>::Key, typename InputTraits<In>::Value, Where, Plan, P,
                    Fns>(place, std::move(plan), std::move(partitioner), std::move(fns), combine);
    } else {
      return B::session(place, [&](B& backend) {
        auto parts = detail::run_job(backend, plan, partitioner,
                                     detail::job_input<K, In>(input, fns, combine));
        return typename B::template Result<K, typename Plan::Output, P>(std::move(parts),
                                                                        std::move(partitioner));
      });
    }
  }
}

}  // namespace mapside::detail
