// The steps of transform_by_key and scan_by_key: number the keys, then aggregate by id.
//
// Ids are small integers, so the aggregation needs no second hashing of the keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../aggregates.hpp"
#include "../aggregates/running.hpp"
#include "../engine/held_records.hpp"
#include "../input/input_traits.hpp"
#include "numbered_records.hpp"
#include "numbering.hpp"
#include "parallel_vector.hpp"

namespace mapside::detail {

template <class Result>
auto answers_for(const std::vector<std::uint32_t>& ids, const Result& answers,
                 const InMemory& place) {
  using Answer = typename Result::mapped_type;
  static_assert(std::is_copy_constructible_v<Answer>,
                "transform_by_key copies a key's answer for each of its records, so the answer "
                "must be copyable");
  constexpr bool copied = FitsRegisters<Answer> && FilledInParallel<Answer>;
  auto by_id = detail::blank_vector<std::conditional_t<copied, Answer, const Answer*>>(
      answers.size(), place);
  detail::parallel_ranges(place, answers.size(), [&](std::size_t first, std::size_t last) {
    auto row = answers.begin() + static_cast<std::ptrdiff_t>(first);
    for (; first != last; ++first, ++row) {
      if constexpr (copied) {
        by_id[row->first] = row->second;
      } else {
        by_id[row->first] = detail::address_of(row->second);
      }
    }
  });
  return detail::generated_vector<Answer>(ids.size(), place, [&](std::size_t i) -> const Answer& {
    if constexpr (copied) {
      return by_id[ids[i]];
    } else {
      return *by_id[ids[i]];
    }
  });
}

template <class A>
auto running(A aggregate) {
  if constexpr (is_instance<A, ReadyMade>) {
    return detail::ready_made(aggregate.create.take, Running<false>::of(aggregate.create.fold));
  } else {
    return aggregate;
  }
}

// The answer of a state that is still needed.
template <class Finish, class State>
auto answer_so_far([[maybe_unused]] const Finish& finish, const State& state) {
  if constexpr (std::same_as<Finish, Identity>) {
    return state;
  } else if constexpr (is_instance<Finish, FinishStep>) {
    return finish.fold.finish(state);
  } else {
    return finish.of(state);
  }
}

// Keeps a state for each id, and finishes it after each record.
template <class Records, class A>
auto running_answers(const Records& records, std::size_t groups, A aggregate,
                     const InMemory& place) {
  using V = ValueOf<Records>;
  using State = typename decltype(detail::combiner_type<Deduce, V, decltype(A::create)>())::type;
  using Fns = Functions<V, State, decltype(A::create), decltype(A::merge_value),
                        decltype(A::merge_combiners)>;
  static_assert(
      Copyable<State>,
      "scan_by_key may finish a copy of the combiner for each record, so the combiner must "
      "be copyable");
  // A ready-made state keeps only its items, which the caller has checked.
  if constexpr (Copyable<State> &&
                requires { requires is_instance<A, ReadyMade> || (Fns::check()); }) {
    const Fns fns{std::move(aggregate.create), std::move(aggregate.merge_value),
                  std::move(aggregate.merge_combiners)};
    const FinishOf<A> finish{std::move(aggregate.finish)};
    // Ids come in order of first appearance.
    Array<State> states(groups, place.memory);
    std::vector<decltype(detail::answer_so_far(finish, states[0]))> answers;
    answers.reserve(records.rows->size());
    detail::run_alone(Control(place), Progress::Phase::reduce, records.rows->size(),
                      [&](Pace& pace) {
                        for (const auto& row : *records.rows) {
                          const std::uint32_t id = records.key(row);
                          if (id == states.size()) {
                            states.emplace_back(fns.create(records.value(row)));
                          } else {
                            fns.merge_value(states[id], records.value(row));
                          }
                          answers.push_back(detail::answer_so_far(finish, states[id]));
                          pace.step();
                        }
                      });
    return answers;
  }
}

// Traits has the Provenance of the keys and of the values.
template <bool Scans, class K, class V, class Traits, class Column, class KeyOf, class ValueOf,
          class A>
auto transform_column(Column& column, const KeyOf& key_of, const ValueOf& value_of, A aggregate,
                      const InMemory& place) {
  Numbering<K, typename Traits::Keys, Column, KeyOf> numbering(column, key_of, place);
  numbering.template run<false>();
  auto rows = detail::numbered_rows(numbering.ids, column);
  const NumberedRecords<true, V, typename Traits::Values, decltype(rows), ValueOf> records{
      &rows, detail::address_of(value_of)};
  if constexpr (Scans) {
    return detail::running_answers(records, numbering.groups, detail::running(std::move(aggregate)),
                                   place);
  } else {
    return detail::answers_for(
        numbering.ids, mapside::aggregate_by_key(records, std::move(aggregate), place), place);
  }
}

// The aggregate, for values that are what it has taken.
template <class A>
auto of_items(A aggregate) {
  if constexpr (is_instance<A, ReadyMade>) {
    return detail::projected(Identity{}, aggregate.create.fold);
  } else {
    return aggregate;
  }
}

template <bool Scans, class In, class A>
auto transform_checked(In& records, A aggregate, const InMemory& place) {
  using K = KeyOf<In>;
  using V = ValueOf<In>;
  if constexpr (Copyable<V> && MultiPass<In>) {
    return detail::transform_column<Scans, K, V, InputTraits<In>>(
        records, [](const auto& record) -> decltype(auto) { return detail::member<0>(record); },
        [](const auto& record) -> decltype(auto) { return detail::member<1>(record); },
        std::move(aggregate), place);
  } else if constexpr (Copyable<V> && requires {
                         requires is_instance<std::remove_cvref_t<In>, Keyed>;
                         requires MultiPass<decltype((records.range))>;
                       }) {
    const auto calling = [](const auto& f) {
      return [&f](const auto& element) -> decltype(auto) { return std::invoke(f, element); };
    };
    return detail::transform_column<Scans, K, V, InputTraits<In>>(
        records.range, calling(records.key_of), calling(records.value_of), std::move(aggregate),
        place);
  } else {
    // Only what the aggregate takes of each value is held.
    using Items = Taken<In, TakeOf<A>>;
    using Item = ValueOf<Items>;
    using Record = std::pair<K, Item>;
    const auto take = detail::take_of(aggregate);
    Items items{records, take};
    auto source = detail::source_of<Items, K, Item>(items, {.cancel = place.cancel});
    HeldRecords<K, Item> held(source, Control(place));
    auto pointers = std::views::iota(held.records.begin(), held.records.end());
    return detail::transform_column<Scans, K, Item, InputTraits<std::vector<Record>>>(
        pointers, [](const Record* record) -> const K& { return record->first; },
        [](Record* record) -> Item&& { return std::move(record->second); },
        detail::of_items(std::move(aggregate)), place);
  }
}

template <bool Scans, class In, class A>
auto transform(In& records, A aggregate, const InMemory& place) {
  using K = KeyOf<In>;
  static_assert(std::copy_constructible<K>,
                "transform_by_key and scan_by_key read keys more than once, so the key type must "
                "be copyable");
  static_assert(!IsPushed<In>,
                "transform_by_key and scan_by_key cannot take mapside::pushed: collect the records "
                "in a vector");
  if constexpr (!std::copy_constructible<K> || IsPushed<In> || Misused<In>) {
    return;
  } else if constexpr (!detail::check_aggregate<detail::aggregate_fault<A, ValueOf<In>>()>()) {
    return;
  } else if constexpr (detail::check_keyed_records<Taken<In, TakeOf<A>>, K,
                                                   StoredItem<TakeOf<A>, ValueOf<In>>>()) {
    return detail::transform_checked<Scans, In>(records, std::move(aggregate), place);
  }
}

}  // namespace mapside::detail
