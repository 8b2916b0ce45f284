// ValueTable: the distinct values of one key, each with a payload.
//
// Strings are held as Texts, with no allocation of their own. The first `Few` values need no map. A
// large map is split into shards by the values' hashes, so that idle workers can help to merge two.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../append_only_map.hpp"
#include "../base/attributes.hpp"
#include "../base/tuning.hpp"
#include "../codec/scale.hpp"
#include "../input/access.hpp"
#include "../table/packed_key.hpp"
#include "../workers/crew.hpp"
#include "boxed.hpp"

namespace mapside::detail {

// A Text as the key of a map, which may move to another salt.
struct TextKeyed {
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE std::uint64_t mapside_hash(
      std::uint64_t salt) const noexcept {
    return salt == default_salt ? text.hash(salt) : text.hash<true>(salt);
  }
  friend bool operator==(const TextKeyed&, const TextKeyed&) = default;

  Text text;
};

template <class T, class Payload, std::size_t Few>
class ValueTable {
  static constexpr bool holds_text = PlainString<T>;
  using Held = std::conditional_t<holds_text, TextKeyed, T>;
  using Entry = std::pair<const Held, Payload>;

 public:
  struct Found {
    [[nodiscard]] Payload& payload() const noexcept { return entry.second; }

    // The first that was seen of those equal to it.
    [[nodiscard]] T value() const {
      if constexpr (holds_text) {
        return T(entry.first.text);
      } else {
        return entry.first;
      }
    }

    Entry& entry;
    bool is_new;
  };

  ValueTable() = default;
  ValueTable(const ValueTable& other)
    requires std::is_copy_constructible_v<T>
  {
    if (other.shards_) {
      split();
      for (std::size_t i = 0; i < shard_count; ++i)
        (*shards_)[i].map.reserve((*other.shards_)[i].map.size());
    } else {
      whole_.map.reserve(other.whole_.map.size());
    }
    for_each_entry(other, [&](const Entry& entry) { add_held(entry.first, entry.second); });
  }
  ValueTable(ValueTable&&) noexcept
    requires(Few == 0)
  = default;
  ValueTable& operator=(ValueTable other) noexcept
    requires(Few == 0)
  {
    std::swap(shards_, other.shards_);
    whole_.map.swap(other.whole_.map);
    if constexpr (holds_text) whole_.texts.swap(other.whole_.texts);
    return *this;
  }
  ~ValueTable() = default;

  // Adds the value if it is new.
  template <class Item>
  MAPSIDE_ALWAYS_INLINE Found add(Item&& item, Payload payload = {}) {
    auto&& value = detail::lookup_form<T>(std::forward<Item>(item));
    if constexpr (holds_text) {
      std::uint64_t hash = 0;
      return add_held(TextKeyed{detail::pack_and_hash<T>(value, default_salt, hash)}, payload);
    } else {
      return add_held(std::forward<decltype(value)>(value), payload);
    }
  }

  // A value that is new here gets arrive(its payload), and others call meet(payload, later one).
  // Those calls may be concurrent.
  template <class Arrive, class Meet>
  void merge(ValueTable&& later, const Arrive& arrive, const Meet& meet) {
    const auto move_to = [&](auto& target, Entry& entry) {
      const Found found = target.add_held(detail::take_key(entry), arrive(entry.second));
      if (!found.is_new) meet(found.payload(), entry.second);
    };
    if (!later.shards_) {
      if (!shards_ && !later.whole_.map.empty()) {
        move_few();
        whole_.make_room_for(later.whole_);
      }
      return for_each_entry(later, [&](Entry& entry) { move_to(*this, entry); });
    }
    if (!shards_) split();
    note(RarePath::shared_merge);
    Crew::share_out(shard_count, [&](std::size_t index) {
      Shard source = std::move((*later.shards_)[index]);
      Shard& target = (*shards_)[index];
      target.make_room_for(source);
      for (Entry& entry : source.map) move_to(target, entry);
    });
  }

  // Calls visit(value, payload), with a view that lasts for that call in the place of a string.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_entry(*this, [&](const Entry& entry) { show(entry, visit); });
  }

  // The same, ascending by rank_of(payload).
  template <class RankOf, class Visit>
  void for_each_by(const RankOf& rank_of, const Visit& visit) const {
    std::vector<const Entry*> entries;
    entries.reserve(size());
    for_each_entry(*this,
                   [&](const Entry& entry) { entries.push_back(detail::address_of(entry)); });
    std::ranges::sort(entries, {}, [&](const Entry* entry) { return rank_of(entry->second); });
    for (const Entry* const entry : entries) show(*entry, visit);
  }

  // The value whose payload beats all others. There must be one.
  [[nodiscard]] T take_best() {
    Entry* best = nullptr;
    for_each_entry(*this, [&](Entry& entry) {
      if (best == nullptr || entry.second.beats(best->second)) best = detail::address_of(entry);
    });
    if constexpr (holds_text) {
      return T(best->first.text);
    } else {
      return detail::take_key(*best);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept {
    std::size_t size = few_size_;
    for_each_shard(*this, [&](const Shard& shard) { size += shard.map.size(); });
    return size;
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    std::size_t bytes = shards_ ? sizeof *shards_ : 0;
    if constexpr (!holds_text) bytes += Scale::weigh(few_);
    for_each_shard(*this, [&](const Shard& shard) {
      bytes += Scale::weigh(shard.map);
      if constexpr (holds_text) bytes += shard.texts.bytes();
    });
    return bytes;
  }

 private:
  static constexpr unsigned shard_bits = 5;
  static constexpr std::size_t shard_count = std::size_t{1} << shard_bits;

  struct Shard {
    template <class Q>
    MAPSIDE_ALWAYS_INLINE Found add_held(Q&& value, Payload payload) {
      // Nothing may fail between a text's insert and its copy.
      if constexpr (holds_text) texts.reserve(detail::long_bytes_of(value.text));
      const auto [entry, is_new] = map.try_emplace(std::forward<Q>(value), payload);
      if constexpr (holds_text) {
        if (is_new) texts.keep(const_cast<Text&>(entry->first.text));
      }
      return {*entry, is_new};
    }

    // Values that come in another map's order would crowd one that grows meanwhile.
    void make_room_for(const Shard& other) {
      if (map.size() + other.map.size() <= Tags::room_in(map.capacity())) return;
      std::size_t size = map.size();
      for (const auto& entry : other.map) size += map.contains(entry.first) ? 0U : 1U;
      map.reserve(size);
    }

    AppendOnlyMap<Held, Payload> map;
    MAPSIDE_NO_UNIQUE_ADDRESS std::conditional_t<holds_text, TextStore, Ignored> texts;
  };
  using Shards = std::array<Shard, shard_count>;

  template <class Q>
  MAPSIDE_ALWAYS_INLINE static Shard& shard_of(Shards& shards, const Q& value) {
    return shards[static_cast<std::size_t>(detail::hash_key<Held>(value, default_salt) >>
                                           (64 - shard_bits))];
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE Found add_held(Q&& value, Payload payload) {
    if ((Few == 0 || few_size_ == 0) && whole_.map.size() - 1 < tuning.cached_keys - 1) [[likely]]
      return whole_.add_held(std::forward<Q>(value), payload);
    if (shards_) return shard_of(*shards_, value).add_held(std::forward<Q>(value), payload);
    return add_slowly(std::forward<Q>(value), payload);
  }

  template <class Q>
  MAPSIDE_NOINLINE Found add_slowly(Q&& value, Payload payload) {
    for (std::size_t i = 0; i < few_size_; ++i) {
      if (detail::keys_equal<Held>(few_[i]->first, value)) return {*few_[i], false};
    }
    if (whole_.map.empty() && few_size_ < few_.size()) {
      Held held = detail::own<Held>(std::forward<Q>(value));
      if constexpr (holds_text) whole_.texts.keep(held.text);
      Entry& entry = few_[few_size_].emplace(std::move(held), payload);
      ++few_size_;
      return {entry, true};
    }
    if (few_size_ == 0 && whole_.map.empty())
      return whole_.add_held(std::forward<Q>(value), payload);
    few_size_ != 0 ? move_few() : split();
    return add_held(std::forward<Q>(value), payload);
  }

  // Each value is in one place, even if this throws part-way.
  MAPSIDE_NOINLINE void move_few() {
    for (; few_size_ != 0; few_[--few_size_].reset())
      whole_.map.try_emplace(detail::take_key(*few_[few_size_ - 1]), few_[few_size_ - 1]->second);
  }

  // If it fails, values that can be copied are all still there.
  MAPSIDE_NOINLINE void split() {
    move_few();
    Boxed<Shards> boxed;
    Shards& shards = boxed.get_or_create();
    for (Shard& shard : shards) shard.map.reserve(2 * whole_.map.size() / shard_count);
    for (auto& entry : whole_.map) {
      shard_of(shards, entry.first)
          .map.try_emplace(detail::move_if<!Copyable<T>>(const_cast<Held&>(entry.first)),
                           entry.second);
    }
    shards_ = std::move(boxed);
    whole_.map = {};
  }

  template <class Self, class Visit>
  MAPSIDE_ALWAYS_INLINE static void for_each_shard(Self& self, const Visit& visit) {
    visit(self.whole_);
    if (!self.shards_) return;
    for (Shard& shard : *self.shards_) visit(shard);
  }

  template <class Self, class Visit>
  static void for_each_entry(Self& self, const Visit& visit) {
    for (std::size_t i = 0; i < self.few_size_; ++i) visit(*self.few_[i]);
    for_each_shard(self, [&](auto& shard) {
      for (auto& entry : shard.map) visit(entry);
    });
  }

  template <class Visit>
  static void show(const Entry& entry, const Visit& visit) {
    if constexpr (holds_text) {
      char buffer[Text::inline_size];
      visit(entry.first.text.view(buffer), entry.second);
    } else {
      visit(entry.first, entry.second);
    }
  }

  Shard whole_;  // Its texts stay, wherever their values have moved.
  Boxed<Shards> shards_;
  std::uint8_t few_size_ = 0;
  std::array<std::optional<Entry>, Few> few_;
};

}  // namespace mapside::detail
