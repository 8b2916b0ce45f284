// Runs an aggregate's own members over one key's values, in the ways that the engine may. That
// tests the arithmetic without compiling the engine for each aggregate.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mapside/aggregates.hpp>
#include <mapside/serializer.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

template <class... Fields>
std::string bytes_of_fields(const Fields&... fields) {
  mapside::Writer out;
  out.write(fields...);
  return {mapside::detail::Codec::data(out), mapside::detail::Codec::size(out)};
}

template <class State>
State state_from(const std::string& bytes) {
  mapside::Reader in = mapside::detail::Codec::reader(bytes);
  State state = in.read<State>();
  mapside::detail::Codec::expect_end(in);
  return state;
}

// Folds runs of `run` values, and merges their states after a trip through bytes.
template <class A, class V>
auto answer_of(const A& aggregate, const std::vector<V>& values, std::size_t run = 1U << 30) {
  using State = decltype(aggregate.create(values[0]));
  std::optional<State> total;
  for (std::size_t first = 0; first < values.size(); first += run) {
    State state = aggregate.create(values[first]);
    for (std::size_t i = first + 1; i < std::min(first + run, values.size()); ++i)
      aggregate.merge_value(state, values[i]);
    if (total) {
      mapside::detail::merge_into<State>(aggregate.merge_combiners, *total,
                                         state_from<State>(bytes_of_fields(state)));
    } else {
      total.emplace(std::move(state));
    }
  }
  return aggregate.finish(std::move(*total));
}
