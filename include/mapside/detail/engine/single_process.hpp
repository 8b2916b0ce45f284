// The part of a Backend that is the same wherever there is only one process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/function_ref.hpp"
#include "../base/lifetime.hpp"
#include "backend.hpp"

namespace mapside::detail {

class SingleProcess : Pinned {
 public:
  static std::size_t ranks_of(const auto& /*place*/) noexcept { return 1; }
  static bool holds_whole_keys(const Layout& /*layout*/) noexcept { return true; }
  static void place_lanes(std::size_t /*lanes*/, std::size_t /*partitions*/,
                          FunctionRef<std::size_t(std::size_t)> /*partition_of*/) noexcept {}
  static void gather_all(const auto& /*elements*/) noexcept {}
  static void require_same_rows(const auto& /*rows*/) noexcept {}
};

}  // namespace mapside::detail
