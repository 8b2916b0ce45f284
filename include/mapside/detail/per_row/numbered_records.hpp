// NumberedRecords: an input made of a column that has been checked, with a number beside each
// element.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <tuple>

#include "../base/attributes.hpp"
#include "../input/input_traits.hpp"
#include "../input/zip_iterator.hpp"

namespace mapside::detail {

// The rows (numbers[i], column[i]). Unlike zip, it copies no element, however small.
template <class Numbers, class Column>
auto numbered_rows(const Numbers& numbers, Column& column) {
  using Row = std::tuple<std::uint32_t, std::ranges::range_reference_t<Column>>;
  using Iterator =
      ZipIterator<Row, std::ranges::iterator_t<const Numbers>, std::ranges::iterator_t<Column>>;
  const auto at = [&](std::size_t index) {
    return Iterator(static_cast<std::ptrdiff_t>(index), numbers.begin(),
                    std::ranges::begin(column));
  };
  return std::ranges::subrange(at(0), at(numbers.size()));
}

// With NumberIsKey the records are (number, part_of(element)), and otherwise the other way round.
// Part and From are the type and the Provenance of what part_of gives.
template <bool NumberIsKey, class Part, class From, class Rows, class PartOf>
struct NumberedRecords {
  static constexpr bool rereadable = NumberIsKey;

  template <bool Number, class Row>
  MAPSIDE_ALWAYS_INLINE decltype(auto) half(const Row& row) const {
    if constexpr (Number) {
      return std::uint32_t{std::get<0>(row)};
    } else {
      return (*part_of)(std::get<1>(row));
    }
  }

  MAPSIDE_ALWAYS_INLINE decltype(auto) key(const auto& row) const {
    using Key = std::conditional_t<NumberIsKey, std::uint32_t, Part>;
    return detail::key_from<Key>([&]() -> decltype(auto) { return half<NumberIsKey>(row); });
  }
  MAPSIDE_ALWAYS_INLINE decltype(auto) value(const auto& row) const {
    return half<!NumberIsKey>(row);
  }

  Rows* rows;
  const PartOf* part_of;
};

template <bool NumberIsKey, class Part, class From, class Rows, class PartOf>
inline constexpr bool is_adaptor<NumberedRecords<NumberIsKey, Part, From, Rows, PartOf>> = true;

template <class In, bool NumberIsKey, class Part, class From, class Rows, class PartOf>
struct InputTraits<In, NumberedRecords<NumberIsKey, Part, From, Rows, PartOf>> {
  using Key = std::conditional_t<NumberIsKey, std::uint32_t, Part>;
  using Value = std::conditional_t<NumberIsKey, Part, std::uint32_t>;
  using Keys = From;
  using Values = From;

  template <class K>
  static auto source(In& input, Checked /*proof*/) {
    return RangeSource(MultiPassElements<Rows>(*input.rows),
                       RecordFeed<std::remove_cvref_t<In>>{input});
  }
};

}  // namespace mapside::detail
