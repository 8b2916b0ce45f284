// top_by_value: the records with the greatest values, without sorting or keeping the others.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>

#include "detail/input/record_checks.hpp"
#include "detail/memory/memory_backend.hpp"
#include "detail/ops/top_records.hpp"
#include "in_memory.hpp"
#include "inputs.hpp"

namespace mapside {

// A std::vector of the n pairs whose values are greatest under `less`, greatest first. The earlier
// record wins a tie; null is below, and NaN above, every other value. Each thread holds at most 2n
// records. On a cluster every rank gets the overall answer.
template <Input In, std::move_constructible Less, Place Where = InMemory>
  requires(!Place<Less>)
[[nodiscard]] auto top_by_value(In&& records, std::size_t n, Less less, const Where& place = {}) {
  using B = detail::BackendOf<Where>;
  using K = detail::KeyOf<In>;
  using V = detail::ValueOf<In>;
  if constexpr (!detail::check_not_pushed<detail::IsPushed<In>>() ||
                !detail::check_records<In, K, V>()) {
    return;
  } else if constexpr (detail::check_order<Less, V>()) {
    return B::session(place, [&](B& backend) {
      auto source = detail::InputTraits<In>::template source<K>(records);
      return detail::top_records<K, V>(backend, source, n, less);
    });
  }
}

template <Input In, Place Where = InMemory>
[[nodiscard]] auto top_by_value(In&& records, std::size_t n, const Where& place = {}) {
  return mapside::top_by_value(std::forward<In>(records), n, std::less<>{}, place);
}

}  // namespace mapside
