// Numbering the distinct keys of a column in order of first appearance.
//
// While the keys are few, each thread numbers its own part in a table that stays in cache, and the
// tables are then merged in order. Otherwise the engine shuffles (key, position) and tells each
// position where its key first appears; a key's id is the number of first appearances before that.
// Either way the ids follow from the column alone.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../../append_only_map.hpp"
#include "../../combine_by_key.hpp"
#include "../alloc/array.hpp"
#include "../base/errors.hpp"
#include "../base/sizes.hpp"
#include "../workers/crew.hpp"
#include "numbered_records.hpp"
#include "parallel_vector.hpp"

namespace mapside::detail {

inline constexpr std::size_t most_numbered = 0xffff'ffff;

inline void check_numberable(std::size_t elements) {
  if (elements > most_numbered) {
    detail::fail<std::length_error>("mapside: ids have 32 bits, which is too few for {} elements",
                                    {elements});
  }
}

template <class K>
using IdTable = AppendOnlyMap<K, std::uint32_t, KeyHash<K>, KeyEqual<K>,
                              PageAllocator<std::pair<const K, std::uint32_t>>>;

template <class K>
IdTable<K> id_table(const InMemory& place) {
  return IdTable<K>(64, KeyHash<K>(place.seed), {},
                    typename IdTable<K>::allocator_type(place.memory));
}

template <class K, class Q>
MAPSIDE_ALWAYS_INLINE inline std::uint32_t id_in(IdTable<K>& table, const Q& key) {
  return table.try_emplace(key, static_cast<std::uint32_t>(table.size())).first->second;
}

template <class K>
Array<std::pair<const K, std::uint32_t>*> entries_by_id(IdTable<K>& table) {
  auto entries = Array<std::pair<const K, std::uint32_t>*>::zeroed(table.size());
  for (auto& entry : table) entries[entry.second] = detail::address_of(entry);
  return entries;
}

template <class K>
std::vector<K> take_keys(IdTable<K>& table) {
  std::vector<K> keys;
  keys.reserve(table.size());
  for (auto* const entry : detail::entries_by_id<K>(table))
    keys.push_back(detail::take_key(*entry));
  return keys;
}

// A set of positions that can count its members below a position.
class RankedPositions {
 public:
  // The members are the positions i with firsts[i] == i.
  RankedPositions(const std::vector<std::uint32_t>& firsts, const InMemory& place)
      : words_(Array<Word>::zeroed((firsts.size() + 31) / 32)) {
    detail::parallel_ranges(place, firsts.size(), [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i)
        words_[i / 32].bits |= static_cast<std::uint32_t>(firsts[i] == i) << i % 32;
    });
    for (Word& word : words_) {
      word.before = size_;
      size_ += static_cast<std::uint32_t>(std::popcount(word.bits));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] std::uint32_t rank(std::uint32_t position) const noexcept {
    const Word word = words_[position / 32];
    const std::uint32_t lower = word.bits & ((std::uint32_t{1} << position % 32) - 1);
    return word.before + static_cast<std::uint32_t>(std::popcount(lower));
  }

 private:
  struct Word {
    std::uint32_t bits = 0;
    std::uint32_t before = 0;
  };

  Array<Word> words_;
  std::uint32_t size_ = 0;
};

// key_of(element) gives a K or a view of one, whose Provenance is From. It is called more than once
// for some elements.
template <class K, class From, std::ranges::forward_range Range, class KeyOf>
class Numbering {
 public:
  Numbering(Range& column, const KeyOf& key_of, const InMemory& place)
      : column_(column), key_of_(key_of), place_(place) {
    const auto size = static_cast<std::size_t>(std::ranges::distance(column));
    detail::check_numberable(size);
    ids = detail::blank_vector<std::uint32_t>(size, place);
  }

  // Fills `ids` and `groups`, and with WithKeys also `keys`.
  template <bool WithKeys>
  void run() {
    if (!number_in_parts<WithKeys>()) number_by_shuffle<WithKeys>();
  }

  std::vector<K> keys;
  std::vector<std::uint32_t> ids;
  std::size_t groups = 0;

 private:
  using Iterator = std::ranges::iterator_t<Range>;

  struct alignas(cache_line) Part {
    Iterator at;
    std::size_t first;
    std::size_t last;
    IdTable<K> table;
  };

  // False if a part has too many keys.
  template <bool WithKeys>
  bool number_in_parts() {
    const Control control(place_);
    const std::size_t count = control.threads_for(ids.size() / tuning.records_per_thread);
    Array<Part> parts(count);
    Iterator at = std::ranges::begin(column_);
    for (std::size_t part = 0; part < count; ++part) {
      const std::size_t first = cut_point(part, ids.size(), count);
      const std::size_t last = cut_point(part + 1, ids.size(), count);
      parts.emplace_back(Part{at, first, last, detail::id_table<K>(place_)});
      std::ranges::advance(at, static_cast<std::iter_difference_t<Iterator>>(last - first));
    }

    std::atomic<bool> too_many{false};
    Crew(control, Progress::Phase::map, ids.size()).run(count, count, true, [&](Worker worker) {
      for (std::size_t index = 0; worker.claim(index);) {
        Part& part = parts[index];
        for (std::size_t first = part.first; first < part.last && !too_many;
             first += tuning.window) {
          const std::size_t length = detail::smaller(tuning.window, part.last - first);
          number_run(part, ids.data() + first, length);
          if (part.table.size() > tuning.numbered_keys) too_many = true;
          worker.advance(length);
        }
      }
    });
    if (too_many) return false;

    IdTable<K>& all = parts[0].table;
    for (std::size_t index = 1; index < count; ++index) renumber(parts[index], all);
    groups = all.size();
    if constexpr (WithKeys) keys = detail::take_keys<K>(all);
    return true;
  }

  void number_run(Part& part, std::uint32_t* out, std::size_t count) const {
    Iterator at = part.at;
    for (std::size_t i = 0; i < count; ++i, ++at) {
      auto&& element = *at;
      out[i] = detail::id_in<K>(part.table, key_of_(element));
    }
    part.at = at;
  }

  void renumber(Part& part, IdTable<K>& all) {
    Array<std::uint32_t> renumbered(part.table.size());
    for (const auto* const entry : detail::entries_by_id<K>(part.table))
      renumbered.emplace_back(detail::id_in<K>(all, entry->first));
    std::uint32_t* const out = ids.data() + part.first;
    detail::parallel_ranges(place_, part.last - part.first,
                            [&](std::size_t first, std::size_t last) {
                              for (std::size_t i = first; i < last; ++i)
                                out[i] = renumbered[out[i]];
                            });
  }

  template <bool WithKeys>
  void number_by_shuffle() {
    note(RarePath::numbered_by_shuffle);
    find_first_appearances();
    const RankedPositions firsts(ids, place_);
    groups = firsts.size();
    if constexpr (WithKeys) copy_keys(firsts);
    detail::parallel_ranges(place_, ids.size(), [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) ids[i] = firsts.rank(ids[i]);
    });
  }

  // Sets ids[i] to the position at which its key first appears. Without map-side combining, each
  // key sees its positions as a serial loop would, so there are no combiners to merge.
  void find_first_appearances() {
    std::uint32_t* const firsts = ids.data();
    detail::parallel_ranges(place_, ids.size(), [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) firsts[i] = static_cast<std::uint32_t>(i);
    });
    const auto positions =
        std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(ids.size()));
    auto rows = detail::numbered_rows(positions, column_);
    static_cast<void>(mapside::combine_by_key(
        NumberedRecords<false, K, From, decltype(rows), KeyOf>{&rows, detail::address_of(key_of_)},
        [](std::uint32_t position) { return position; },
        [firsts](std::uint32_t& first, std::uint32_t position) { firsts[position] = first; },
        [](std::uint32_t& /*first*/, std::uint32_t /*later*/) {
          detail::debug_check(false, "combiners were merged without map-side combining");
        },
        MapSideCombine(false), place_));
  }

  void copy_keys(const RankedPositions& firsts) {
    const auto each_first = [this](std::size_t first, std::size_t last, const auto& take) {
      auto at = std::ranges::next(std::ranges::begin(column_),
                                  static_cast<std::iter_difference_t<Iterator>>(first));
      for (std::size_t i = first; i < last; ++i, ++at) {
        if (ids[i] != i) continue;
        auto&& element = *at;
        take(detail::own<K>(key_of_(element)));
      }
    };
    if constexpr (FilledInParallel<K> && std::ranges::random_access_range<Range>) {
      keys = detail::blank_vector<K>(groups, place_);
      detail::parallel_ranges(place_, ids.size(), [&](std::size_t first, std::size_t last) {
        K* out = keys.data() + firsts.rank(static_cast<std::uint32_t>(first));
        each_first(first, last, [&](K&& key) { *out++ = std::move(key); });
      });
    } else {
      keys.reserve(groups);
      each_first(0, ids.size(), [&](K&& key) { keys.push_back(std::move(key)); });
    }
  }

  Range& column_;
  const KeyOf& key_of_;
  const InMemory& place_;
};

}  // namespace mapside::detail
