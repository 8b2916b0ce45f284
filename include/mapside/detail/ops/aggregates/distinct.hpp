// distinct_count and mode. Values are compared as keys are.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../../append_only_map.hpp"
#include "../../../compact_buffer.hpp"
#include "../../base/attributes.hpp"
#include "../../base/sizes.hpp"
#include "../../base/traits.hpp"
#include "../../keys/key_equality.hpp"
#include "boxed.hpp"
#include "fold.hpp"

namespace mapside::detail {

// Which of 64 consecutive integers were seen. The first value chooses them.
template <class T>
struct IntegerWindow {
  // Returns false for a value outside the window.
  MAPSIDE_ALWAYS_INLINE bool insert(T value) noexcept {
    const auto word = static_cast<std::uint64_t>(value);
    if (word >> 6 != block) [[unlikely]] {
      if (seen != 0) return false;
      block = word >> 6;
    }
    seen |= std::uint64_t{1} << (word & 63);
    return true;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::uint64_t left = seen; left != 0; left &= left - 1)
      visit(static_cast<T>(block << 6 | static_cast<std::uint64_t>(std::countr_zero(left))));
  }

  std::uint64_t block = 0;
  std::uint64_t seen = 0;
};

// Most keys have few distinct values, so a hash table is the last resort. Each value is in exactly
// one place: the window if it fits there, and otherwise the list or, once that is long, the table.
template <class T>
class ValueSet {
  template <class U>
  struct Present : std::type_identity<U> {};
  template <class U>
    requires(!Customised<std::optional<U>>)
  struct Present<std::optional<U>> : std::type_identity<U> {};

  using Inner = typename Present<T>::type;
  static constexpr bool windowed = (std::is_integral_v<Inner> || std::is_enum_v<Inner>) &&
                                   sizeof(Inner) <= 8 && !Customised<Inner>;
  static constexpr std::size_t longest_list = std::is_scalar_v<Inner> ? 16 : 8;

 public:
  using mapside_state = ValueSet;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE void add(Item&& item) {
    if constexpr (windowed && std::same_as<Inner, T>) {
      if (window_.insert(item)) return;
    } else if constexpr (windowed) {
      if (item && window_.insert(*item)) return;
    }
    add_outside_window(detail::lookup_form<T>(std::forward<Item>(item)));
  }

  void merge(ValueSet&& later) {
    if constexpr (windowed) {
      if (window_.block == later.window_.block && window_.seen != 0) {
        window_.seen |= later.window_.seen;
      } else {
        later.window_.for_each([&](Inner value) { add(T(value)); });
      }
    }
    for (T& value : later.list_) add(std::move(value));
    if (later.table_) {
      for (auto& entry : *later.table_) add(detail::take_key(entry));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept {
    std::size_t size = table_ ? table_->size() : list_.size();
    if constexpr (windowed) size += static_cast<std::size_t>(std::popcount(window_.seen));
    return size;
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return table_ ? sizeof *table_ + allocation_overhead + Codec::heap_bytes(*table_)
                  : Codec::heap_bytes(list_);
  }

  void write(Writer& out) const {
    out.write(std::uint64_t{size()});
    if constexpr (windowed) window_.for_each([&](Inner value) { out.write(T(value)); });
    for (const T& value : list_) out.write(value);
    if (table_) {
      for (const auto& entry : *table_) out.write(entry.first);
    }
  }

  static ValueSet read(Reader& in) {
    ValueSet set;
    const auto size = in.read<std::uint64_t>();
    for (std::uint64_t i = 0; i < size; ++i) {
      set.add(in.read<T>());
      check_state(set.size() == i + 1, "distinct_count");
    }
    return set;
  }

  static std::string format_name() { return "value_set<" + detail::format_name<T>() + ">"; }

 private:
  template <class Item>
  void add_outside_window(Item&& item) {
    if (!table_) {
      if (listed(item)) return;
      if (list_.size() < longest_list) {
        if (list_.size() == list_.capacity()) list_.reserve(longest_list);
        list_.push_back(detail::own<T>(std::forward<Item>(item)));
        return;
      }
      move_to_table();
    }
    table_->try_emplace(std::forward<Item>(item));
  }

  template <class Item>
  [[nodiscard]] bool listed(const Item& item) const {
    if constexpr (std::is_scalar_v<T> && !Customised<T>) {
      if (list_.size() > CompactBuffer<T>::inline_capacity) {
        // A loop of fixed length, whose end is not mispredicted.
        const T* const values = list_.data();
        const std::size_t last = list_.size() - 1;
        bool found = false;
        for (std::size_t i = 0; i < longest_list; ++i)
          found |= detail::keys_equal<T>(values[smaller(i, last)], item);
        return found;
      }
    }
    return std::any_of(list_.begin(), list_.end(),
                       [&](const T& value) { return detail::keys_equal<T>(value, item); });
  }

  MAPSIDE_NOINLINE void move_to_table() {
    auto& table = table_.get_or_create();
    table.reserve(longest_list + 1);
    for (T& value : list_) table.try_emplace(std::move(value));
    list_ = CompactBuffer<T>();
  }

  MAPSIDE_NO_UNIQUE_ADDRESS std::conditional_t<windowed, IntegerWindow<Inner>, Ignored> window_;
  Boxed<AppendOnlyMap<T, Ignored>> table_;
  CompactBuffer<T> list_;
};

// How often each value was seen, and in which order they first were.
template <class T>
class Frequencies {
  struct Tally {
    std::uint64_t count;
    std::uint64_t arrival;  // Distinct, and below arrivals_.
  };

 public:
  using mapside_state = Frequencies;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE void add(Item&& item, std::uint64_t count = 1) {
    const auto [at, is_new] = tallies_.try_emplace(std::forward<Item>(item), Tally{0, arrivals_});
    at->second.count += count;
    if (is_new) ++arrivals_;
  }

  void merge(Frequencies&& later) {
    for (auto& entry : later.tallies_) {
      tallies_.try_emplace(detail::take_key(entry), Tally{0, arrivals_ + entry.second.arrival})
          .first->second.count += entry.second.count;
    }
    arrivals_ += later.arrivals_;
  }

  [[nodiscard]] T take_mode() {
    return detail::take_key(
        *std::max_element(tallies_.begin(), tallies_.end(), [](const auto& a, const auto& b) {
          return a.second.count != b.second.count ? a.second.count < b.second.count
                                                  : a.second.arrival > b.second.arrival;
        }));
  }

  [[nodiscard]] std::size_t heap_bytes() const { return Codec::heap_bytes(tallies_); }

  void write(Writer& out) const {
    std::vector<const std::pair<const T, Tally>*> entries;
    entries.reserve(tallies_.size());
    for (const auto& entry : tallies_) entries.push_back(&entry);
    std::sort(entries.begin(), entries.end(),
              [](const auto* a, const auto* b) { return a->second.arrival < b->second.arrival; });
    out.write(std::uint64_t{entries.size()});
    for (const auto* entry : entries) out.write(entry->first, entry->second.count);
  }

  static Frequencies read(Reader& in) {
    Frequencies state;
    const auto size = in.read<std::uint64_t>();
    check_state(size != 0, "mode");
    for (std::uint64_t i = 0; i < size; ++i) {
      T value = in.read<T>();
      const auto count = in.read<std::uint64_t>();
      state.add(std::move(value), count);
      check_state(count != 0 && state.arrivals_ == i + 1, "mode");
    }
    return state;
  }

  static std::string format_name() { return "frequencies<" + detail::format_name<T>() + ">"; }

 private:
  AppendOnlyMap<T, Tally> tallies_;
  std::uint64_t arrivals_ = 0;
};

// A fold of keys whose state is a State<their stored type> with members add and merge.
template <template <class> class State, Kind Made>
struct KeyFold : BasicFold<Made> {
  template <class Item>
  static consteval Fault fault() {
    return key_fault<Item>();
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static State<Owned<Item>> create(Item&& item) {
    State<Owned<Item>> state;
    state.add(std::forward<Item>(item));
    return state;
  }

  template <class T, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(State<T>& state, Item&& item) {
    state.add(std::forward<Item>(item));
  }

  template <class T>
  static void merge(State<T>& state, State<T>&& later) {
    state.merge(std::move(later));
  }
};

struct DistinctFold : KeyFold<ValueSet, Kind::distinct_count> {
  static constexpr bool answers_empty = true;

  template <class T>
  static std::size_t finish(const ValueSet<T>& set) noexcept {
    return set.size();
  }
};

struct ModeFold : KeyFold<Frequencies, Kind::mode> {
  template <class T>
  static T finish(Frequencies<T> state) {
    return state.take_mode();
  }
};

}  // namespace mapside::detail
