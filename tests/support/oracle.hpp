// Seeded data, and the answers that plain standard containers give for it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

// A polynomial hash of a sequence. Joining is associative but does not commute, like
// concatenation, so any reordering, loss or repeat changes it; yet it stays 16 bytes.
struct Trace {
  std::uint64_t hash = 0;
  std::uint64_t scale = 1;

  static Trace of(std::uint64_t value) { return {value + 1, 0x100000001b3}; }
  friend Trace operator+(Trace a, Trace b) {
    return {a.hash * b.scale + b.hash, a.scale * b.scale};
  }
  friend auto operator<=>(const Trace&, const Trace&) = default;
};

template <class K>
using Records = std::vector<std::pair<K, Trace>>;

enum class Shape : std::uint8_t { uniform, sorted, cyclic, zipf, hot_key, shifting, strided };

inline std::uint64_t draw_key(Shape shape, std::size_t index, std::size_t count, std::size_t keys,
                              std::mt19937_64& random) {
  switch (shape) {
    case Shape::uniform:
      break;
    case Shape::sorted:
      return std::uint64_t{index} * keys / count;
    case Shape::cyclic:
      return index % keys;
    case Shape::zipf:
      return static_cast<std::uint64_t>(
          std::pow(static_cast<double>(keys), static_cast<double>(random() >> 11) * 0x1p-53));
    case Shape::hot_key:
      return random() % 16 != 0 ? 7 : random() % keys;
    case Shape::shifting:
      // Few keys, then many, then the first few again.
      return random() % (index * 4 / count == 1 ? keys : 50);
    case Shape::strided:
      return (random() % keys) << 32;
  }
  return random() % keys;
}

// Lengths on both sides of every size class, up to keys that do not travel inline.
inline std::string text_key(std::uint64_t key) {
  return std::to_string(key) + std::string(static_cast<std::size_t>(key % 7 * (key % 8)), 'x');
}

template <class K = std::uint64_t>
Records<K> make_records(Shape shape, std::size_t count, std::size_t keys, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  Records<K> records;
  records.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t key = draw_key(shape, i, count, keys, random);
    if constexpr (std::is_same_v<K, std::string>) {
      records.emplace_back(text_key(key), Trace::of(random()));
    } else {
      records.emplace_back(key, Trace::of(random()));
    }
  }
  return records;
}

// Each key's values joined in order. Repeated keys in a result are joined too, so compare sizes.
template <class Rows>
auto joined_by_key(const Rows& rows) {
  std::map<std::remove_const_t<typename Rows::value_type::first_type>, Trace> joined;
  for (const auto& [key, value] : rows) {
    Trace& trace = joined[key];
    if constexpr (std::is_same_v<std::remove_cvref_t<decltype(value)>, Trace>) {
      trace = trace + value;
    } else {
      for (const Trace& part : value) trace = trace + part;
    }
  }
  return joined;
}

// An order-free digest of rows, for comparing large results without sorting them.
template <class Rows>
std::pair<std::size_t, std::uint64_t> digest_of(const Rows& rows) {
  std::pair<std::size_t, std::uint64_t> digest;
  for (const auto& [key, value] : rows) {
    Trace trace;
    if constexpr (std::is_same_v<std::remove_cvref_t<decltype(value)>, Trace>) {
      trace = value;
    } else {
      for (const Trace& part : value) trace = trace + part;
    }
    const std::uint64_t key_hash = std::hash<std::remove_cvref_t<decltype(key)>>{}(key);
    ++digest.first;
    digest.second +=
        (key_hash * 0x9e3779b97f4a7c15 | 1) * (trace.hash ^ trace.hash >> 29 ^ key_hash);
  }
  return digest;
}

template <class Rows>
auto as_map(const Rows& rows) {
  using Row = typename Rows::value_type;
  return std::map<std::remove_const_t<typename Row::first_type>, typename Row::second_type>(
      rows.begin(), rows.end());
}

// A range that can be read once, through a reference to a buffer that each step overwrites.
template <class T>
class SinglePass {
 public:
  explicit SinglePass(const std::vector<T>& items) : items_(&items) {}

  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(SinglePass& range) : range_(&range) { ++*this; }
    Iterator(Iterator&&) noexcept = default;
    Iterator& operator=(Iterator&&) noexcept = default;
    ~Iterator() = default;

    const T& operator*() const { return range_->current_; }
    Iterator& operator++() {
      range_->current_ =
          range_->next_ < range_->items_->size() ? (*range_->items_)[range_->next_] : T();
      ++range_->next_;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const {
      return range_->next_ > range_->items_->size();
    }

   private:
    SinglePass* range_;
  };

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  const std::vector<T>* items_;
  std::size_t next_ = 0;
  T current_{};
};
