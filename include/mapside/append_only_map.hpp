// AppendOnlyMap: a hash table that can insert and update, but not erase.
//
// Inserting may invalidate references and iterators; updating does not. Arguments may refer
// into the map, even when the insert grows it. A failed insert leaves the map as it was.
// detail/table/tags.hpp describes the layout, and table_salt.hpp the defence against collisions.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/base/attributes.hpp"
#include "detail/base/errors.hpp"
#include "detail/base/lifetime.hpp"
#include "detail/keys/key_order.hpp"
#include "detail/meta/shapes.hpp"
#include "detail/meta/traits.hpp"
#include "detail/table/map_iterator.hpp"
#include "detail/table/probe_table.hpp"
#include "detail/table/table_salt.hpp"
#include "key_traits.hpp"

namespace mapside {
namespace detail {

struct MapAccess;

}  // namespace detail

template <class K, class V, class Hash = KeyHash<K>, class Equal = KeyEqual<K>,
          class Allocator = std::allocator<std::pair<const detail::Owned<K>, V>>>
class AppendOnlyMap {
 public:
  using key_type = detail::Owned<K>;
  using mapped_type = V;
  using value_type = std::pair<const key_type, V>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using hasher = Hash;
  using key_equal = Equal;
  using allocator_type = Allocator;
  using reference = value_type&;
  using const_reference = const value_type&;

 private:
  friend detail::MapAccess;

  using EntryAllocator =
      typename std::allocator_traits<Allocator>::template rebind_alloc<value_type>;
  using Traits = std::allocator_traits<EntryAllocator>;
  using Table = detail::ProbeTable<key_type, V, EntryAllocator>;
  using Slot = typename Table::Slot;

  static constexpr bool transparent = requires {
    typename Hash::is_transparent;
    typename Equal::is_transparent;
  };
  static constexpr bool copyable =
      std::is_copy_constructible_v<key_type> && std::is_copy_constructible_v<V>;
  static constexpr bool nothrow_functors =
      std::is_nothrow_copy_constructible_v<Hash> && std::is_nothrow_copy_constructible_v<Equal>;
  static constexpr bool moves_storage =
      Traits::propagate_on_container_move_assignment::value || Traits::is_always_equal::value;

  // A user's transparent functors may accept types that do not convert to the key.
  template <class Q>
  static constexpr bool passed_as_is =
      transparent && !detail::is_instance<Hash, KeyHash> && !detail::LookupFor<Q, key_type> &&
      std::is_invocable_v<const Hash&, const Q&>;
  template <class Q>
  static constexpr bool accepts = detail::LookupFor<Q, key_type> || passed_as_is<Q>;

 public:
  using iterator = detail::MapIterator<Table, false>;
  using const_iterator = detail::MapIterator<Table, true>;

  AppendOnlyMap() : AppendOnlyMap(0) {}
  explicit AppendOnlyMap(const Allocator& allocator)
      : AppendOnlyMap(0, Hash(), Equal(), allocator) {}

  explicit AppendOnlyMap(size_type expected_size, const Hash& hash = Hash(),
                         const Equal& equal = Equal(), const Allocator& allocator = Allocator())
      : table_(expected_size == 0 ? 0 : Table::capacity_for(expected_size),
               EntryAllocator(allocator)),
        hash_(hash),
        equal_(equal) {
    if constexpr (detail::is_instance<Hash, KeyHash>) salt_.value = detail::Salt(hash).value;
  }

  template <std::input_iterator Iterator>
  AppendOnlyMap(Iterator first, Iterator last) : AppendOnlyMap() {
    for (; first != last; ++first) {
      auto&& entry = *first;
      using Entry = decltype(entry);
      // NOLINTNEXTLINE(bugprone-use-after-move): each member is forwarded once.
      try_emplace(std::forward<Entry>(entry).first, std::forward<Entry>(entry).second);
    }
  }

  AppendOnlyMap(std::initializer_list<value_type> entries)
      : AppendOnlyMap(entries.begin(), entries.end()) {}

  AppendOnlyMap(const AppendOnlyMap& other)
    requires copyable
      : AppendOnlyMap(
            other,
            Allocator(Traits::select_on_container_copy_construction(other.table_.allocator()))) {}

  AppendOnlyMap(const AppendOnlyMap& other, const Allocator& allocator)
    requires copyable
      : AppendOnlyMap(other.size(), other.hash_, other.equal_, allocator) {
    salt_ = other.salt_;
    for (const value_type& entry : other) add(entry.first, entry);
  }

  // The source is left empty and usable.
  AppendOnlyMap(AppendOnlyMap&& other) noexcept(nothrow_functors)
      : table_(std::move(other.table_)),
        salt_(other.salt_),
        hash_(other.hash_),
        equal_(other.equal_) {}

  AppendOnlyMap(AppendOnlyMap&& other, const Allocator& allocator)
      : AppendOnlyMap(0, other.hash_, other.equal_, allocator) {
    salt_ = other.salt_;
    if constexpr (!Traits::is_always_equal::value) {
      if (table_.allocator() != other.table_.allocator()) {
        reserve(other.size());
        const detail::OnExit empty_source([&] { other.clear(); });
        for (value_type& entry : other)
          add(entry.first, detail::take_key(entry), std::move(entry.second));
        return;
      }
    }
    table_.swap_storage(other.table_);
  }

  AppendOnlyMap& operator=(const AppendOnlyMap& other)
    requires copyable
  {
    constexpr bool propagate = Traits::propagate_on_container_copy_assignment::value;
    AppendOnlyMap copy(other, propagate ? other.get_allocator() : get_allocator());
    exchange_with<propagate>(copy);
    return *this;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): if the storage moves, no entry does.
  AppendOnlyMap& operator=(AppendOnlyMap&& other) noexcept(nothrow_functors && moves_storage) {
    constexpr bool propagate = Traits::propagate_on_container_move_assignment::value;
    const Allocator allocator = propagate ? other.get_allocator() : get_allocator();
    AppendOnlyMap taken(std::move(other), allocator);
    exchange_with<propagate>(taken);
    return *this;
  }

  ~AppendOnlyMap() = default;

  void swap(AppendOnlyMap& other) noexcept {
    exchange_with<Traits::propagate_on_container_swap::value>(other);
  }
  friend void swap(AppendOnlyMap& a, AppendOnlyMap& b) noexcept { a.swap(b); }

  [[nodiscard]] iterator begin() noexcept { return iterator::first(table_); }
  [[nodiscard]] const_iterator begin() const noexcept { return const_iterator::first(table_); }
  [[nodiscard]] const_iterator cbegin() const noexcept { return begin(); }
  [[nodiscard]] iterator end() noexcept { return {}; }
  [[nodiscard]] const_iterator end() const noexcept { return {}; }
  [[nodiscard]] const_iterator cend() const noexcept { return {}; }

  [[nodiscard]] size_type size() const noexcept { return table_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  // Slots, of which at most seven eighths are used: zero or a power of two.
  [[nodiscard]] size_type capacity() const noexcept { return table_.capacity(); }
  [[nodiscard]] size_type max_size() const noexcept {
    return detail::Tags::room_in(Table::max_capacity);
  }
  [[nodiscard]] Allocator get_allocator() const { return Allocator(table_.allocator()); }
  [[nodiscard]] Hash hash_function() const { return hash_; }
  [[nodiscard]] Equal key_eq() const { return equal_; }

  void clear() noexcept { table_.clear(); }

  void reserve(size_type expected_size) {
    if (expected_size <= detail::Tags::room_in(capacity())) return;
    rebuild(Table::capacity_for(expected_size), salt_, [](Table& /*next*/) {});
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] iterator find(const Q& key) {
    return {table_.index(), locate(key)};
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] const_iterator find(const Q& key) const {
    return {table_.index(), locate(key)};
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] bool contains(const Q& key) const {
    return locate(key) != nullptr;
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] size_type count(const Q& key) const {
    return contains(key) ? 1 : 0;
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] const V& at(const Q& key) const {
    Slot* const slot = locate(key);
    if (slot == nullptr) detail::fail<std::out_of_range>("mapside: AppendOnlyMap::at: no such key");
    return Table::entry_in(*slot).second;
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  [[nodiscard]] V& at(const Q& key) {
    return const_cast<V&>(std::as_const(*this).at(key));
  }

  // Constructs the value from `args` if the key is new; otherwise leaves `args` untouched.
  template <class Q = detail::Braced<key_type>, class... Args>
    requires accepts<Q>
  MAPSIDE_ALWAYS_INLINE std::pair<iterator, bool> try_emplace(Q&& key, Args&&... args) {
    auto&& query = query_for(std::forward<Q>(key));
    const std::uint64_t hash = hash_of(query, salt_.value);
    if (Slot* const slot = search(hash, query)) return {{table_.index(), slot}, false};
    Slot* const slot =
        insert_new(hash, std::forward<decltype(query)>(query), std::forward<Args>(args)...);
    return {{table_.index(), slot}, true};
  }

  std::pair<iterator, bool> insert(const value_type& entry) {
    return try_emplace(entry.first, entry.second);
  }
  std::pair<iterator, bool> insert(value_type&& entry) {
    return try_emplace(entry.first, std::move(entry.second));
  }

  template <class Q = detail::Braced<key_type>>
    requires accepts<Q>
  MAPSIDE_ALWAYS_INLINE V& operator[](Q&& key) {
    return try_emplace(std::forward<Q>(key)).first->second;
  }

  // Inserts or overwrites. Of equal keys, the first stays.
  template <class Q = detail::Braced<key_type>, class Value = V>
    requires accepts<Q> && std::is_assignable_v<V&, Value>
  V& update(Q&& key, Value&& value) {
    const auto [position, inserted] = try_emplace(std::forward<Q>(key), std::forward<Value>(value));
    // NOLINTNEXTLINE(bugprone-use-after-move): try_emplace only consumes what it inserts.
    if (!inserted) position->second = std::forward<Value>(value);
    return position->second;
  }

  // Inserts `create()` if the key is new, else calls `modify(value)`. Neither may insert.
  template <class Q = detail::Braced<key_type>, std::invocable Create, std::invocable<V&> Modify>
    requires accepts<Q>
  MAPSIDE_ALWAYS_INLINE V& change_value(Q&& key, Create&& create, Modify&& modify) {
    static_assert(!std::is_object_v<std::invoke_result_t<Modify, V&>>,
                  "change_value would discard what modify returns: take V&, change it in place "
                  "and return void");
    auto&& query = query_for(std::forward<Q>(key));
    const std::uint64_t hash = hash_of(query, salt_.value);
    Slot* slot = search(hash, query);
    const auto check_unchanged = [this, entries = size(), slots = capacity()] {
      detail::debug_check(
          size() == entries && capacity() == slots,
          "a callback of change_value inserted into the map, or cleared or grew it");
    };
    if (slot != nullptr) {
      std::invoke(std::forward<Modify>(modify), Table::entry_in(*slot).second);
      check_unchanged();
    } else {
      decltype(auto) value = std::invoke(std::forward<Create>(create));
      check_unchanged();
      slot = insert_new(hash, std::forward<decltype(query)>(query),
                        std::forward<decltype(value)>(value));
    }
    return Table::entry_in(*slot).second;
  }

  // Moves the entries out, ordered by key with the null key first, and leaves the map empty.
  template <class Less = std::less<>>
  [[nodiscard]] std::vector<std::pair<key_type, V>> sorted(const Less& less = {}) && {
    // Sorting pointers keeps the map whole if `less` throws, and needs no assignable entries.
    std::vector<value_type*> order;
    order.reserve(size());
    for (value_type& entry : *this) order.push_back(detail::address_of(entry));
    std::sort(order.begin(), order.end(), [&](const value_type* a, const value_type* b) {
      return detail::key_before(less, a->first, b->first);
    });
    std::vector<std::pair<key_type, V>> entries;
    entries.reserve(size());
    const AppendOnlyMap emptied(std::move(*this));
    for (value_type* entry : order)
      entries.emplace_back(detail::take_key(*entry), std::move(entry->second));
    return entries;
  }

  friend bool operator==(const AppendOnlyMap& a, const AppendOnlyMap& b)
    requires std::equality_comparable<V>
  {
    return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const value_type& entry) {
             const const_iterator match = b.find(entry.first);
             return match != b.end() && match->second == entry.second;
           });
  }

 private:
  template <class Q>
  MAPSIDE_ALWAYS_INLINE static decltype(auto) query_for(Q&& key) {
    if constexpr (detail::is_instance<std::remove_cvref_t<Q>, detail::Spelled>) {
      return detail::unbraced(std::forward<Q>(key));
    } else if constexpr (passed_as_is<Q> ||
                         (std::same_as<std::remove_cvref_t<Q>, K> && !detail::CString<K>) ||
                         std::same_as<std::remove_cvref_t<Q>, key_type>) {
      return std::forward<Q>(key);
    } else if constexpr (transparent && (detail::is_string<key_type> ||
                                         std::same_as<detail::Owned<Q>, key_type>)) {
      return detail::lookup_form<key_type>(std::forward<Q>(key));
    } else {
      return detail::own<key_type>(std::forward<Q>(key));
    }
  }

  // A user's hash may be the identity, so it is mixed. Null is not hashed.
  template <class Q>
  MAPSIDE_ALWAYS_INLINE std::uint64_t hash_of(const Q& key, std::uint64_t salt) const {
    if (detail::is_null_key<key_type>(key)) return 0;
    if constexpr (detail::is_instance<Hash, KeyHash>) {
      return Hash(detail::Salt{salt})(key);
    } else {
      return detail::hash_word(static_cast<std::uint64_t>(hash_(key)), salt);
    }
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE Slot* search(std::uint64_t hash, const Q& key) const {
    return table_.index().template find<true>(hash, key, equal_);
  }

  template <class Q>
  MAPSIDE_ALWAYS_INLINE Slot* locate(const Q& key) const {
    if constexpr (!passed_as_is<Q>) {
      if (!detail::fits<key_type>(key)) return nullptr;
    }
    const auto& query = query_for(key);
    return search(hash_of(query, salt_.value), query);
  }

  // For a key known to be absent, with room for it.
  template <class... Args>
  void add(const key_type& key, Args&&... args) {
    table_.emplace(hash_of(key, salt_.value), detail::is_null_key<key_type>(key),
                   std::forward<Args>(args)...);
  }

  template <class Q, class... Args>
  MAPSIDE_ALWAYS_INLINE static Slot* place(Table& table, std::uint64_t hash, Q&& key,
                                           Args&&... args) {
    const bool is_null = detail::is_null_key<key_type>(key);
    const auto emplace = [&](auto&& key_argument) {
      return table.emplace(
          hash, is_null, std::piecewise_construct,
          std::forward_as_tuple(std::forward<decltype(key_argument)>(key_argument)),
          std::forward_as_tuple(std::forward<Args>(args)...));
    };
    if constexpr (std::same_as<std::remove_cvref_t<Q>, key_type> ||
                  (detail::is_string<key_type> && std::is_constructible_v<key_type, Q>)) {
      return emplace(std::forward<Q>(key));
    } else {
      return emplace(detail::own<key_type>(std::forward<Q>(key)));
    }
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool is_crowded(std::uint64_t hash) const noexcept {
    return salt_.moves_left != 0 && table_.index().is_crowded(hash);
  }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE Slot* insert_new(std::uint64_t hash, Args&&... args) {
    if (table_.full() || is_crowded(hash)) [[unlikely]]
      return rebuild_and_insert(hash, std::forward<Args>(args)...);
    return place(table_, hash, std::forward<Args>(args)...);
  }

  template <class Q, class... Args>
  MAPSIDE_NOINLINE Slot* rebuild_and_insert(std::uint64_t hash, Q&& key, Args&&... args) {
    const detail::TableSalt salt = is_crowded(hash) ? salt_against(hash) : salt_;
    if (salt.value != salt_.value) hash = hash_of(key, salt.value);
    Slot* slot = nullptr;
    rebuild(detail::larger(Table::capacity_for(size() + 1), capacity()), salt, [&](Table& next) {
      slot = place(next, hash, std::forward<Q>(key), std::forward<Args>(args)...);
    });
    return slot;
  }

  // If most of the crowd collides under a secret salt too, the user's hash is weak, and no salt
  // would help. Such a table keeps its salt for good, and with it a repeatable order.
  [[nodiscard]] MAPSIDE_NOINLINE detail::TableSalt salt_against(std::uint64_t crowded) const {
    Slot* const crowd = table_.index().slots + table_.index().home(crowded);
    const std::uint64_t secret = detail::secret_salt(crowd);
    std::uint64_t hashes[detail::group_size];
    std::size_t repeats = 0;
    for (std::size_t i = 0; i < detail::group_size; ++i) {
      hashes[i] = hash_of(Table::entry_in(crowd[i]).first, secret);
      if (std::find(hashes, hashes + i, hashes[i]) != hashes + i) ++repeats;
    }
    if (2 * repeats >= detail::group_size) return {salt_.value, 0};
    return salt_.moved(crowded + size(), secret);
  }

  // Whatever can throw happens before the first entry moves, and `prepare` runs while arguments
  // that refer into the old table are still good.
  template <class Prepare>
  void rebuild(size_type new_capacity, detail::TableSalt salt, const Prepare& prepare) {
    Table next(new_capacity, table_.allocator());
    const auto salted = [this, salt](const key_type& key) { return hash_of(key, salt.value); };
    if constexpr (std::is_nothrow_invocable_v<const Hash&, const key_type&> &&
                  !detail::CustomNull<key_type>) {
      prepare(next);
      next.relocate_from(table_, salted);
    } else {
      using HashAllocator = typename Traits::template rebind_alloc<std::uint64_t>;
      std::vector<std::uint64_t, HashAllocator> hashes{HashAllocator(table_.allocator())};
      hashes.reserve(size());
      table_.for_each_hashed(
          [&](Slot& slot) { hashes.push_back(salted(Table::entry_in(slot).first)); });
      prepare(next);
      next.relocate_from(table_, [at = hashes.begin()](const key_type&) mutable { return *at++; });
    }
    table_.swap_storage(next);
    salt_ = salt;
  }

  template <bool WithAllocator>
  void exchange_with(AppendOnlyMap& other) {
    using std::swap;
    swap(salt_, other.salt_);
    swap(hash_, other.hash_);
    swap(equal_, other.equal_);
    if constexpr (WithAllocator) swap(table_.allocator(), other.table_.allocator());
    table_.swap_storage(other.table_);
  }

  Table table_;
  detail::TableSalt salt_;
  MAPSIDE_NO_UNIQUE_ADDRESS Hash hash_;
  MAPSIDE_NO_UNIQUE_ADDRESS Equal equal_;
};

}  // namespace mapside
