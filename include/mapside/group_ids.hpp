// group_ids and transform_by_key: for each element, in input order, the id or answer of its group.
//
// They run in memory and take at most 2^32 - 1 elements, else throw std::length_error.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "detail/per_row/numbering.hpp"
#include "detail/per_row/transform.hpp"

namespace mapside {

// The pair (keys, ids): the distinct elements in order of first appearance, and for each element
// the index of its key. Null is a key like any other, and views are stored as strings.
// A single-pass range is read on the calling thread.
template <std::ranges::input_range Range>
[[nodiscard]] auto group_ids(Range&& column, const InMemory& place = {}) {
  using K = detail::Owned<std::ranges::range_value_t<Range>>;
  using Numbered = std::pair<std::vector<K>, std::vector<std::uint32_t>>;
  static_assert(std::copy_constructible<K>,
                "group_ids copies each distinct key, so the key type must be copyable");
  using In = detail::Keyed<Range, detail::Identity, detail::NoValue>;
  if constexpr (!std::copy_constructible<K>) {
    return;
  } else if constexpr (!detail::check_keyed_records<In, K, detail::Ignored>()) {
    return;
  } else if constexpr (detail::MultiPass<Range>) {
    const auto itself = [](const auto& element) -> decltype(auto) {
      return detail::lookup_form<K>(element);
    };
    detail::Numbering<K, typename detail::InputTraits<In>::Keys, std::remove_reference_t<Range>,
                      decltype(itself)>
        numbering(column, itself, place);
    numbering.template run<true>();
    return Numbered(std::move(numbering.keys), std::move(numbering.ids));
  } else {
    detail::IdTable<K> table = detail::id_table<K>(place);
    std::vector<std::uint32_t> ids;
    In records{std::forward<Range>(column), {}, {}};
    auto source = detail::source_of<In, K, detail::Ignored>(records, {.cancel = place.cancel});
    detail::read_alone(source, detail::Control(place), [&](const auto& key, const auto& /*none*/) {
      detail::check_numberable(ids.size() + 1);
      ids.push_back(detail::id_in<K>(table, key));
    });
    return Numbered(detail::take_keys<K>(table), std::move(ids));
  }
}

// A std::vector that has, for each record, the aggregate's answer for that record's key.
//
// A multi-pass range, or keyed() on one, is read in place, and a key may be read more than once.
// Of any other input, what the aggregate needs is first copied on the calling thread.
template <Input In, detail::IsAggregate A>
[[nodiscard]] auto transform_by_key(In&& records, A aggregate, const InMemory& place = {}) {
  return detail::transform<false, In>(records, std::move(aggregate), place);
}

}  // namespace mapside
