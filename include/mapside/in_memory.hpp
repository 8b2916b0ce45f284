// InMemory, the default place. place.hpp describes the fields that all places have.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>

#include "detail/workers/place.hpp"

namespace mapside {

struct InMemory {
  std::size_t threads = 0;  // 0: the CPUs that this process may use.
  std::size_t slices = 0;   // 0: the engine chooses. Set it for results that ignore `threads`.
  const std::atomic<bool>* cancel = nullptr;
  std::function<void(const Progress&)> progress = {};
  std::uint64_t seed = 0;
  std::function<void(std::size_t n, const std::function<void(std::size_t)>& task)> executor = {};
  std::pmr::memory_resource* memory = nullptr;
};

template <>
inline constexpr bool detail::is_place<InMemory> = true;

}  // namespace mapside
