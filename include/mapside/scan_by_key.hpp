// scan_by_key: a running answer for each record, in input order.
//
// It runs in memory and takes at most 2^32 - 1 records, else throws std::length_error.
#pragma once

#include <utility>

#include "detail/per_row/transform.hpp"

namespace mapside {

// A std::vector that has, for each record, the aggregate's answer over its key's records up to and
// with it. The input is read as by transform_by_key; workers share
// the keys, and the aggregate runs on the calling thread.
template <Input In, detail::IsAggregate A>
[[nodiscard]] auto scan_by_key(In&& records, A aggregate, const InMemory& place = {}) {
  return detail::transform<true, In>(records, std::move(aggregate), place);
}

}  // namespace mapside
