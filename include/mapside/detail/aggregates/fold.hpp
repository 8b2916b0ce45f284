// What every ready-made aggregate is made of: a take (takes.hpp), which picks an item out of each
// value, and a fold, which combines the items. A fold has
//
//   fault<Item>()        why it cannot take such items, at compile time
//   create(item)         a state; add(state, item) and merge(state, later) extend it
//   finish(state)        the answer. Taking the state as const& spares a scan its copies
//   answers_empty        a value-initialised answer is the right one for no items
//   seal(state)          the state as agg::partial gives it out
//   opens<Sealed>, open  the way back, for agg::merged
//
// If add throws, the state still holds the earlier items: a Live goes on using it.
//
// An item may be a view or hold references; a state owns everything. Parameters live in the fold
// and not in each running state, which keeps the tables small. Sealing attaches them.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../../serializer.hpp"
#include "../base/attributes.hpp"
#include "../codec/format_name.hpp"
#include "../keys/key_checks.hpp"

namespace mapside {
namespace detail {

enum class Fault {
  none,
  reported,  // By a static_assert of its own.
  projection,
  predicate,
  not_number,
  not_summable,
  not_exact,
  not_ordered,
  not_key,
  order,
  not_state,
  members,
  not_sequence,
};

// A state class has write(Writer&), static read(Reader&), static format_name()
// and, if it owns memory, heap_bytes(). What they write is a stored format: see
// docs/saved_format.md.
template <class State>
concept StoredState = std::same_as<typename State::mapside_state, State>;

inline void check_state(bool valid, const char* kind) {
  if (!valid) [[unlikely]]
    throw std::runtime_error(std::string("mapside: a stored state of agg::") + kind +
                             " is invalid");
}

// The values are positions in kind_names.
enum class Kind {
  count,
  sum,
  exact_sum,
  mean,
  variance,
  covariance,
  min,
  max,
  first,
  last,
  min_by,
  max_by,
  top_k,
  collect,
  sorted_by,
  quantile,
  distinct_count,
  mode,
  approx_distinct_count,
  approx_quantile,
  quantiles,
  approx_quantiles,
};

inline constexpr const char* kind_names[] = {"count",
                                             "sum",
                                             "exact_sum",
                                             "mean",
                                             "variance",
                                             "covariance",
                                             "min",
                                             "max",
                                             "first",
                                             "last",
                                             "min_by",
                                             "max_by",
                                             "top_k",
                                             "collect",
                                             "sorted_by",
                                             "quantile",
                                             "distinct_count",
                                             "mode",
                                             "approx_distinct_count",
                                             "approx_quantile",
                                             "quantiles",
                                             "approx_quantiles"};

// A running state, with the aggregate and the parameters that made it.
template <Kind Made, class Body, class... Parameters>
struct Sealed {
  using mapside_state = Sealed;

  void write(Writer& out) const {
    std::apply([&](const Parameters&... each) { out.write(each..., body); }, parameters);
  }

  static Sealed read(Reader& in) {
    return {std::tuple<Parameters...>{in.read<Parameters>()...}, in.read<Body>()};
  }

  static std::string format_name() {
    return std::string(kind_names[static_cast<std::size_t>(Made)]) + "<" +
           detail::format_name<Body>() + ">";
  }

  [[nodiscard]] std::size_t heap_bytes() const
    requires(!std::is_trivially_destructible_v<Body>)
  {
    return Scale::weigh(body);
  }

  MAPSIDE_NO_UNIQUE_ADDRESS std::tuple<Parameters...> parameters;
  Body body;
};

template <class T, Kind Made>
inline constexpr bool is_sealed = false;
template <Kind Made, class Body, class... Parameters>
inline constexpr bool is_sealed<Sealed<Made, Body, Parameters...>, Made> = true;

template <Kind Made>
[[noreturn]] MAPSIDE_COLD void refuse_parameters() {
  throw std::invalid_argument(
      std::string("mapside: agg::merged was given a state that agg::") +
      kind_names[static_cast<std::size_t>(Made)] +
      " made with other parameters; merge it with the aggregate that made it");
}

template <class Item>
consteval Fault key_fault() {
  return detail::faults_of_key<Owned<Item>>().any() ? Fault::not_key : Fault::none;
}

// The defaults of a fold.
template <Kind Made, class... Parameters>
struct BasicFold {
  static constexpr bool answers_empty = false;

  template <class T>
  static constexpr bool opens = is_sealed<T, Made>;

  template <class Item>
  static consteval Fault fault() {
    return Fault::none;
  }

  template <class State>
  [[nodiscard]] Sealed<Made, State, Parameters...> seal(State state) const {
    return {parameters, std::move(state)};
  }

  template <class State>
  [[nodiscard]] State open(Sealed<Made, State, Parameters...> sealed) const {
    if (sealed.parameters != parameters) detail::refuse_parameters<Made>();
    return std::move(sealed.body);
  }

  MAPSIDE_NO_UNIQUE_ADDRESS std::tuple<Parameters...> parameters{};
};

}  // namespace detail

template <detail::StoredState State>
struct Serializer<State> {
  static void write(Writer& out, const State& state) { state.write(out); }
  static State read(Reader& in) { return State::read(in); }
  static std::string format_name() { return State::format_name(); }
};

}  // namespace mapside
