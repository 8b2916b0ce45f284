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
#include "../../columns.hpp"
#include "../engine/held_records.hpp"
#include "../input/input_traits.hpp"
#include "numbering.hpp"
#include "parallel_vector.hpp"

namespace mapside::detail {

// The records (id, value_of(element)), from a range of (id, element).
template <class Rows, class V, class ValueOf>
struct NumberedRecords : Rows {
  const ValueOf* value_of;
};

template <class In, class Rows, class V, class ValueOf>
struct InputTraits<In, NumberedRecords<Rows, V, ValueOf>> {
  using Key = std::uint32_t;
  using Value = V;
  static constexpr bool transient = false;

  struct Access {
    static constexpr bool rereadable = true;

    MAPSIDE_ALWAYS_INLINE static std::uint32_t key(const auto& row) noexcept {
      return std::get<0>(row);
    }
    MAPSIDE_ALWAYS_INLINE decltype(auto) value(const auto& row) const {
      return (*value_of)(std::get<1>(row));
    }

    const ValueOf* value_of;
  };

  template <class K>
  static auto source(In& input) {
    return RangeSource(MultiPassElements<Rows>(input), RecordFeed<Access>{{input.value_of}});
  }
};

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

// Keeps a state for each id, and finishes a copy of it after each record.
template <class V, class Records, class A>
auto running_answers(Records& records, std::size_t groups, A aggregate, const InMemory& place) {
  using Given = decltype(A::finish);
  using Finish = std::conditional_t<std::same_as<Given, Identity> || is_instance<A, ReadyMade>,
                                    Given, OwningFinish<Given>>;
  using State = typename decltype(detail::combiner_type<Deduce, V, decltype(A::create)>())::type;
  using Fns = Functions<V, State, decltype(A::create), decltype(A::merge_value),
                        decltype(A::merge_combiners)>;
  static_assert(std::is_copy_constructible_v<State>,
                "scan_by_key finishes a copy of the combiner for each record, so the combiner must "
                "be copyable");
  if constexpr (std::is_copy_constructible_v<State> && Fns::check()) {
    const Fns fns{std::move(aggregate.create), std::move(aggregate.merge_value),
                  std::move(aggregate.merge_combiners)};
    const Finish finish{std::move(aggregate.finish)};
    const Control control(place);
    // Ids come in order of first appearance.
    Array<State> states(groups, place.memory);
    std::vector<std::remove_cvref_t<std::invoke_result_t<const Finish&, State>>> answers;
    answers.reserve(records.size());
    for (const auto& [id, element] : records) {
      if (answers.size() % 4096 == 0) control.check_cancelled();
      if (id == states.size()) {
        states.emplace_back(fns.create((*records.value_of)(element)));
      } else {
        fns.merge_value(states[id], (*records.value_of)(element));
      }
      answers.push_back(std::invoke(finish, State(std::as_const(states[id]))));
    }
    return answers;
  }
}

template <bool Scans, class K, class V, class Keys, class KeyOf, class Values, class ValueOf,
          class A>
auto transform_columns(Keys& keys, const KeyOf& key_of, Values& values, const ValueOf& value_of,
                       A aggregate, const InMemory& place) {
  Numbering<K, Keys, KeyOf> numbering(keys, key_of, place);
  numbering.template run<false>();
  auto rows = mapside::zip(numbering.ids, values);
  NumberedRecords<decltype(rows), V, ValueOf> records{rows, detail::address_of(value_of)};
  if constexpr (Scans) {
    return detail::running_answers<V>(records, numbering.groups, std::move(aggregate), place);
  } else {
    return detail::answers_for(
        numbering.ids, mapside::aggregate_by_key(records, std::move(aggregate), place), place);
  }
}

template <bool Scans, class In, class A>
auto transform(In& records, A aggregate, const InMemory& place) {
  using K = KeyOf<In>;
  using V = ValueOf<In>;
  constexpr bool copies = std::is_copy_constructible_v<V>;
  if constexpr (copies && std::ranges::forward_range<In>) {
    return detail::transform_columns<Scans, K, V>(
        records, [](const auto& record) -> decltype(auto) { return detail::member<0>(record); },
        records, [](const auto& record) -> decltype(auto) { return detail::member<1>(record); },
        std::move(aggregate), place);
  } else if constexpr (copies && requires {
                         requires is_instance<std::remove_cvref_t<In>, Keyed>;
                         requires std::ranges::forward_range<decltype((records.range))>;
                       }) {
    const auto calling = [](const auto& f) {
      return [&f](const auto& element) -> decltype(auto) { return std::invoke(f, element); };
    };
    return detail::transform_columns<Scans, K, V>(records.range, calling(records.key_of),
                                                  records.range, calling(records.value_of),
                                                  std::move(aggregate), place);
  } else {
    auto source = InputTraits<In>::template source<K>(records);
    HeldRecords<K, V> held(source, Control(place));
    // Pointers, since a row of zip would hold a copy of a small record, or a const one.
    auto pointers = std::views::iota(held.records.begin(), held.records.end());
    return detail::transform_columns<Scans, K, V>(
        pointers, [](const std::pair<K, V>* record) -> const K& { return record->first; }, pointers,
        [](std::pair<K, V>* record) -> V&& { return std::move(record->second); },
        std::move(aggregate), place);
  }
}

}  // namespace mapside::detail
