// execute: where every operation on one input enters the engine.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../input/rank_share.hpp"
#include "../input/record_checks.hpp"
#include "job.hpp"
#include "pusher.hpp"

namespace mapside::detail {

template <class In, class Plan, class V>
consteval bool check_plan() {
  if constexpr (Plan::hashes) {
    return detail::check_keyed_records<In, typename Plan::Key, V,
                                       !std::is_void_v<typename Plan::Combiner>>();
  } else {
    return detail::check_records<In, typename Plan::Key, V>();
  }
}

// A view of the user's may hold its characters, and a copy of it then shows others.
template <class T>
inline constexpr bool is_plain_text =
    std::same_as<T, std::string> || std::same_as<T, std::string_view> || CString<T> ||
    std::is_arithmetic_v<T>;
template <template <class...> class Shape, class... Parts>
  requires Product<Shape<Parts...>>
inline constexpr bool is_plain_text<Shape<Parts...>> =
    (is_plain_text<std::remove_cvref_t<Parts>> && ...);

// Blocks that may leave this process must hold all their bytes.
template <class In, class K, class B>
constexpr Lending lent_by() noexcept {
  using Traits = InputTraits<In>;
  return {.keys = !B::limited && Traits::Keys::characters_stay && std::same_as<KeyOf<In>, K> &&
                  is_plain_text<typename Traits::Key>,
          .values = !B::limited && Traits::Values::characters_stay};
}

// Runs a plan over one input, or returns a Pusher that will.
template <class In, class Where, class Plan, class P, class Fns>
auto execute(In& input, const Where& place, Plan plan, P partitioner, Fns fns, bool combine) {
  using K = typename Plan::Key;
  using B = BackendOf<Where>;
  if constexpr (!detail::check_plan<In, Plan, typename Fns::Value>()) {
    return;
  } else if constexpr (detail::check_partitioner<P, K>()) {
    B::template require_storable<K, typename Fns::Value, typename Fns::Combiner,
                                 typename Plan::Output>();
    if constexpr (IsPushed<In>) {
      return Pusher<typename InputTraits<In>::Key, typename InputTraits<In>::Value, Where, Plan, P,
                    Fns>(place, std::move(plan), std::move(partitioner), std::move(fns), combine);
    } else {
      return B::session(place, [&](B& backend) {
        backend.gives_share |= detail::is_rank_share(input);
        auto parts = detail::run_job(
            backend, plan, partitioner,
            detail::job_input(
                detail::source_of<In, K, typename Fns::Value>(input, backend.read_terms()), fns,
                combine, detail::lent_by<In, K, B>()));
        return typename B::template Result<K, typename Plan::Output, P>(std::move(parts),
                                                                        std::move(partitioner));
      });
    }
  }
}

}  // namespace mapside::detail
