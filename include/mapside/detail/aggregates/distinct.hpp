// distinct_count and mode. Values are compared as keys are, and nulls are skipped.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../input/access.hpp"
#include "../keys/key_equality.hpp"
#include "../meta/traits.hpp"
#include "boxed.hpp"
#include "fold.hpp"
#include "value_table.hpp"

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
  [[nodiscard]] std::size_t heap_bytes() const { return Scale::weigh(first_); }

 private:
  std::optional<T> first_;
};

// For strings, it is as many as fit, each after a byte with its length.
template <std::same_as<std::string> T>
  requires(!Customised<T>)
class InlineValues<T> {
 public:
  MAPSIDE_ALWAYS_INLINE bool insert(std::string_view text) noexcept {
    for (std::size_t at = 0; at != used_; at += 1 + length_at(at)) {
      if (length_at(at) == text.size() && equal_bytes(&bytes_[at] + 1, text.data(), text.size()))
        return true;
    }
    if (text.size() >= bytes_.size() - used_) return false;
    bytes_[used_] = static_cast<char>(text.size());
    text.copy(&bytes_[used_] + 1, text.size());
    used_ = static_cast<std::uint8_t>(used_ + 1 + text.size());
    ++size_;
    return true;
  }

  template <class Visit>
  static void for_each(const InlineValues& self, const Visit& visit) {
    for (std::size_t at = 0; at != self.used_; at += 1 + self.length_at(at))
      visit(std::string_view(&self.bytes_[at] + 1, self.length_at(at)));
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  static std::size_t heap_bytes() noexcept { return 0; }

 private:
  [[nodiscard]] std::size_t length_at(std::size_t at) const noexcept {
    return static_cast<unsigned char>(bytes_[at]);
  }

  std::array<char, 54> bytes_{};
  std::uint8_t used_ = 0;
  std::uint8_t size_ = 0;
};

// For integers, it is any of the 64 consecutive ones among which the first lies, and six more
// whose distance from those fits in 32 bits.
template <class T>
  requires SmallInteger<T> ||
           (Optional<T> && !Customised<T> && SmallInteger<typename T::value_type>)
class InlineValues<T> {
  using Inner = typename std::conditional_t<Optional<T>, T, std::optional<T>>::value_type;

 public:
  MAPSIDE_ALWAYS_INLINE bool insert(const T& value) noexcept {
    if constexpr (Optional<T>) {
      return !value || insert_word(static_cast<std::uint64_t>(*value));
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
    for (const std::int32_t distance : self.others_) {
      if (distance != 0)
        visit(T(static_cast<Inner>((self.block_ << 6) + static_cast<std::uint64_t>(distance))));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept {
    auto size = static_cast<std::size_t>(std::popcount(seen_));
    for (const std::int32_t distance : others_) size += distance != 0 ? 1 : 0;
    return size;
  }

  static std::size_t heap_bytes() noexcept { return 0; }

 private:
  MAPSIDE_ALWAYS_INLINE bool insert_word(std::uint64_t word) noexcept {
    if (word >> 6 != block_) {
      if (seen_ != 0) return insert_other(word - (block_ << 6));
      block_ = word >> 6;
    }
    seen_ |= std::uint64_t{1} << (word & 63);
    return true;
  }

  MAPSIDE_ALWAYS_INLINE bool insert_other(std::uint64_t wide) noexcept {
    const auto distance = static_cast<std::int32_t>(wide);
    if (static_cast<std::uint64_t>(distance) != wide) return false;
    // No branch depends on how many there are, which differs from key to key.
    unsigned matches = 0;
    for (const std::int32_t other : others_) matches += other == distance ? 1U : 0U;
    if (others_.back() != 0) return matches != 0;
    std::size_t used = 0;
    for (const std::int32_t other : others_) used += other != 0 ? 1U : 0U;
    others_[used] = matches != 0 ? 0 : distance;
    return true;
  }

  std::uint64_t block_ = 0;
  std::uint64_t seen_ = 0;
  std::array<std::int32_t, 6> others_{};  // 0 is within the block, and so marks a free place.
};

// T keeps its optional, which is part of the stored form, and a stored set may hold a null.
//
// The values are all inline until one does not fit there, and from then on all on the heap.
template <class T>
class ValueSet {
  static constexpr bool unwraps =
      requires { requires Optional<T> && !Customised<T> && PlainString<typename T::value_type>; };
  using Held = std::conditional_t<unwraps, std::string, T>;
  using Table = ValueTable<Held, Ignored, sizeof(Held) <= 32 ? 7 : 2>;

 public:
  using mapside_state = ValueSet;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE void add(Item&& item) {
    auto&& value = detail::lookup_form<T>(std::forward<Item>(item));
    if (detail::is_null_value(value)) return;
    if constexpr (unwraps) {
      insert(detail::lookup_form<Held>(*value));
    } else {
      insert(std::forward<decltype(value)>(value));
    }
  }

  void merge(ValueSet&& later) {
    if (!later.boxed_) {
      InlineValues<Held>::for_each(later.inline_,
                                   [&](auto&& value) { insert(detail::move_if<true>(value)); });
    } else {
      if (!boxed_) move_to_heap();
      boxed_->merge(std::move(*later.boxed_), Identity{},
                    [](Ignored /*kept*/, Ignored /*again*/) {});
    }
  }

  [[nodiscard]] std::size_t size() const noexcept {
    return boxed_ ? boxed_->size() : inline_.size();
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return boxed_ ? sizeof *boxed_ + allocation_overhead + boxed_->heap_bytes()
                  : inline_.heap_bytes();
  }

  void write(Writer& out) const {
    out.write(std::uint64_t{size()});
    const auto write_value = [&](const auto& value, auto... /*no payload*/) {
      out.write(detail::as_stored<T>(value));
    };
    boxed_ ? boxed_->for_each(write_value) : InlineValues<Held>::for_each(inline_, write_value);
  }

  static ValueSet read(Reader& in) {
    ValueSet set;
    const auto size = in.read<std::uint64_t>();
    for (std::uint64_t i = 0; i < size; ++i) {
      T value = in.read<T>();
      const std::size_t expected = set.size() + (detail::is_null_value(value) ? 0 : 1);
      set.add(std::move(value));
      detail::check_state(set.size() == expected, "distinct_count");
    }
    return set;
  }

  static std::string format_name() { return "value_set<" + detail::format_name<T>() + ">"; }

 private:
  template <class Value>
  MAPSIDE_ALWAYS_INLINE void insert(Value&& value) {
    if (!boxed_) {
      if (inline_.insert(std::forward<Value>(value))) return;
      move_to_heap();
    }
    // NOLINTNEXTLINE(bugprone-use-after-move): insert moves only when it succeeds.
    boxed_->add(std::forward<Value>(value));
  }

  MAPSIDE_NOINLINE void move_to_heap() {
    Boxed<Table> filled;
    Table& values = filled.get_or_create();
    InlineValues<Held>::for_each(inline_,
                                 [&](auto&& value) { values.add(detail::move_if<true>(value)); });
    boxed_ = std::move(filled);
  }

  InlineValues<Held> inline_;
  Boxed<Table> boxed_;
};

struct Frequency {
  [[nodiscard]] bool beats(const Frequency& other) const noexcept {
    return count != other.count ? count > other.count : arrival < other.arrival;
  }

  std::uint64_t count;
  std::uint64_t arrival;  // Distinct, and below the arrivals of its Frequencies.
};

// How often each value was seen, and in which order they first were.
template <class T>
class Frequencies {
 public:
  using mapside_state = Frequencies;

  template <class Item>
  MAPSIDE_ALWAYS_INLINE auto add(Item&& item, std::uint64_t count = 1) {
    const auto found = tallies_.add(std::forward<Item>(item), {0, arrivals_});
    found.payload().count += count;
    if (found.is_new) [[unlikely]]
      ++arrivals_;
    return found;
  }

  void merge(Frequencies&& later) {
    tallies_.merge(
        std::move(later.tallies_),
        [&](Frequency first) { return Frequency{first.count, arrivals_ + first.arrival}; },
        [](Frequency& sum, Frequency more) { sum.count += more.count; });
    arrivals_ += later.arrivals_;
  }

  // Calls visit(value, count) for each, in order of arrival.
  template <class Visit>
  void for_each(const Visit& visit) const {
    tallies_.for_each_by(
        [](Frequency seen) { return seen.arrival; },
        [&](const auto& value, Frequency seen) { visit(detail::as_stored<T>(value), seen.count); });
  }

  [[nodiscard]] T take_mode() { return tallies_.take_best(); }
  [[nodiscard]] std::size_t heap_bytes() const { return tallies_.heap_bytes(); }

  void write(Writer& out) const {
    out.write(std::uint64_t{tallies_.size()});
    for_each([&](const T& value, std::uint64_t count) { out.write(value, count); });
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
  ValueTable<T, Frequency, 0> tallies_;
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
