// Control: the fields that every place has, apart from the place.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory_resource>

#include "../base/sizes.hpp"
#include "../os/cpus.hpp"
#include "place.hpp"

namespace mapside::detail {

using Executor = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

// Refers to the place's functions.
struct Control {
  template <class Where>
  explicit Control(const Where& place) noexcept
      : threads(place.threads),
        cancel(place.cancel),
        progress(place.progress ? &place.progress : nullptr),
        executor(place.executor ? &place.executor : nullptr),
        memory(place.memory) {}

  // Never asks the system when one thread is all that is useful.
  [[nodiscard]] std::size_t threads_for(std::size_t useful) const noexcept {
    return useful <= 1 ? 1
                       : smaller(useful, threads == 0 ? usable_cpus(executor == nullptr) : threads);
  }

  std::size_t threads;
  const std::atomic<bool>* cancel;
  const std::function<void(const Progress&)>* progress;
  const Executor* executor;
  std::pmr::memory_resource* memory;
};

}  // namespace mapside::detail
