// parallel_for: independent tasks on a place's threads, with its cancellation.
#pragma once

#include <cstddef>

#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "crew.hpp"

namespace mapside::detail {

// Calls task(0) ... task(tasks - 1), begun in that order, on at most `useful_threads` threads.
// The first exception stops the others and is rethrown.
template <class Where>
void parallel_for(const Where& place, std::size_t tasks, std::size_t useful_threads,
                  FunctionRef<void(std::size_t)> task) {
  Control control(place);
  control.progress = nullptr;
  Crew(control, Progress::Phase::map, tasks)
      .run(control.threads_for(smaller(tasks, useful_threads)), tasks, true, [&](Worker worker) {
        for (std::size_t index = 0; worker.claim(index);) task(index);
      });
}

}  // namespace mapside::detail
