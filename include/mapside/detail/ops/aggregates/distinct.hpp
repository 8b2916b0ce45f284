// distinct_count and mode. Values are compared as keys are.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../../append_only_map.hpp"
#include "../../base/attributes.hpp"
#include "../../base/traits.hpp"
#include "../../keys/key_equality.hpp"
#include "boxed.hpp"
#include "fold.hpp"

namespace mapside::detail {

template <class T>
concept SmallInteger =
    (std::is_integral_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8 && !Customised<T>;

// The values that a ValueSet holds with no allocation. For most types, that is the first.
template <class T>
class InlineValues {
 public:
  // Returns whether the value is now held here. If not, it has not been moved from.
  template <class Item>
  MAPSIDE_ALWAYS_INLINE bool insert(Item&& item) {
    if (first_) return detail::keys_equal<T>(*first_, item);
    first_.emplace(detail::own<T>(std::forward<Item>(item)));
    return true;
  }

  template <class Self, class Visit>
  static void for_each(Self& self, const Visit& visit) {
    if (self.first_) visit(*self.first_);
  }

  [[nodiscard]] std::size_t size() const noexcept { return first_ ? 1 : 0; }
  [[nodiscard]] std::size_t heap_bytes() const { return Codec::heap_bytes(first_); }

 private:
  std::optional<T> first_;
};

// For integers, it is null and any of the 64 consecutive ones among which the first lies.
template <class T>
  requires SmallInteger<T> ||
           (Optional<T> && !Customised<T> && SmallInteger<typename T::value_type>)
class InlineValues<T> {
  using Inner = typename std::conditional_t<Optional<T>, T, std::optional<T>>::value_type;

 public:
  MAPSIDE_ALWAYS_INLINE bool insert(const T& value) noexcept {
    if constexpr (Optional<T>) {
      return value ? insert_word(static_cast<std::uint64_t>(*value)) : (null_ = true);
    } else {
      return insert_word(static_cast<std::uint64_t>(value));
    }
  }

  template <class Visit>
  static void for_each(const InlineValues& self, const Visit& visit) {
    for (std::uint64_t left = self.seen_; left != 0; left &= left - 1) {
      const auto offset = static_cast<std::uint64_t>(std::countr_zero(left));
      visit(T(static_cast<Inner>(self.block_ << 6 | offset)));
    }
    if constexpr (Optional<T>) {
      if (self.null_) visit(T());
    }
  }

  [[nodiscard]] std::size_t size() const noexcept {
    auto size = static_cast<std::size_t>(std::popcount(seen_));
    if constexpr (Optional<T>) size += null_ ? 1 : 0;
    return size;
  }

  static std::size_t heap_bytes() noexcept { return 0; }

 private:
  MAPSIDE_ALWAYS_INLINE bool insert_word(std::uint64_t word) noexcept {
    if (word >> 6 != block_) {
      if (seen_ != 0) return false;
      block_ = word >> 6;
    }
    seen_ |= std::uint64_t{1} << (word & 63);
    return true;
  }

  std::uint64_t block_ = 0;
  std::uint64_t seen_ = 0;
  MAPSIDE_NO_UNIQUE_ADDRESS std::conditional_t<Optional<T>, bool, Ignored> null_{};
};

// Each value is in exactly one place: inline if it fits there, and otherwise in the table.
template <class T>
class ValueSet {
 public:
  using mapside_state = ValueSet;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE void add(Item&& item) {
    auto&& value = detail::lookup_form<T>(std::forward<Item>(item));
    using Value = decltype(value);
    if (inline_.insert(std::forward<Value>(value))) return;
    // NOLINTNEXTLINE(bugprone-use-after-move): insert moves only when it succeeds.
    table_.get_or_create().try_emplace(std::forward<Value>(value));
  }

  void merge(ValueSet&& later) {
    InlineValues<T>::for_each(later.inline_, [&](auto&& value) { add(static_cast<T&&>(value)); });
    if (!later.table_) return;
    for (auto& entry : *later.table_) add(detail::take_key(entry));
  }

  [[nodiscard]] std::size_t size() const noexcept {
    return inline_.size() + (table_ ? table_->size() : 0);
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return inline_.heap_bytes() +
           (table_ ? sizeof *table_ + allocation_overhead + Codec::heap_bytes(*table_) : 0);
  }

  void write(Writer& out) const {
    out.write(std::uint64_t{size()});
    InlineValues<T>::for_each(inline_, [&](const T& value) { out.write(value); });
    if (!table_) return;
    for (const auto& entry : *table_) out.write(entry.first);
  }

  static ValueSet read(Reader& in) {
    ValueSet set;
    const auto size = in.read<std::uint64_t>();
    for (std::uint64_t i = 0; i < size; ++i) {
      set.add(in.read<T>());
      detail::check_state(set.size() == i + 1, "distinct_count");
    }
    return set;
  }

  static std::string format_name() { return "value_set<" + detail::format_name<T>() + ">"; }

 private:
  InlineValues<T> inline_;
  Boxed<AppendOnlyMap<T, Ignored>> table_;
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
    return detail::key_fault<Item>();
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
