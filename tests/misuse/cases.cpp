// Programs that must not compile. Each case's comment is a regular expression that the compiler's
// output must match; CMake reads them from here. With no case defined, the file must compile.
#include <mapside/mapside.hpp>
#include <memory>
#include <string>
#include <vector>

using namespace mapside;

struct Opaque {
  Opaque() = default;
  std::string text;
};
struct HoldsPointer {
  int length;
  const char* text;
};
struct NoEquality {};
template <>
struct std::hash<NoEquality> {
  std::size_t operator()(NoEquality /*key*/) const { return 0; }
};

struct Plain {
  int number;
};
struct HoldsOpaque {
  Opaque member;
};
template <>
struct mapside::KeyTraits<HoldsOpaque> : ByMembers<HoldsOpaque> {};
struct Derived : Plain {
  int more;
};
template <>
struct mapside::KeyTraits<Derived> : ByMembers<Derived> {};

template <class K, class V>
std::vector<std::pair<K, V>> records;

void misuse() {
  [[maybe_unused]] auto& numbers = records<int, int>;
#if defined(merge_drops_result)  // must return it: add the return
  (void)reduce_by_key(numbers, [](auto a, auto b) { a += b; });
#elif defined(merge_in_place_returns)  // as C& must return void
  (void)reduce_by_key(numbers, [](auto& a, auto) { return a++; });
#elif defined(merge_is_mutable)        // const-callable .not mutable.
  (void)reduce_by_key(numbers, [calls = 0](int a, int b) mutable { return ++calls, a + b; });
#elif defined(merge_narrows)           // would narrow into the combiner
  (void)reduce_by_key(records<int, short>, std::plus<>{});
#elif defined(zero_narrows)            // would narrow into the combiner
  (void)aggregate_by_key(records<int, double>, 0, std::plus<>{}, std::plus<>{});
#elif defined(flag_from_number)        // map_side_combine must be true or false
  (void)combine_by_key(numbers, std::identity{}, std::plus<>{}, std::plus<>{}, HashPartitioner{2},
                       8);
#elif defined(count_as_partitioner)    // pass mapside::HashPartitioner
  (void)group_by_key(numbers, 8);
#elif defined(two_places)              // in this order, each at most once
  (void)count_by_key(numbers, OnDisk{}, InMemory{});
#elif defined(place_before_count)      // in this order
  (void)sort_by_key(numbers, InMemory{}, 4);
#elif defined(make_row_for_semi_join)  // take no make_row
  (void)semi_join(numbers, numbers, std::plus<>{});
#elif defined(not_pairs)               // wrap other records in mapside::keyed
  (void)count_by_key(std::vector<Opaque>());
#elif defined(key_has_no_hash)         // specialise std::hash
  (void)count_by_key(records<Opaque, int>);
#elif defined(key_has_no_equality)     // give it operator==
  (void)count_by_key(records<NoEquality, int>);
#elif defined(move_only_lvalue)        // pass the container with std::move
  (void)group_by_key(records<int, std::unique_ptr<int>>);
#elif defined(combiner_would_dangle)   // make it own std::string
  (void)combine_by_key(
      records<int, std::string>, [](std::string_view text) { return text; }, [](auto&, auto) {},
      [](auto&, auto) {});
#elif defined(join_key_types_differ)   // must have the same key type
  (void)join(numbers, records<long, int>);
#elif defined(sort_by_hash)            // pass a RangePartitioner
  (void)sort_by_key(numbers, HashPartitioner{2});
#elif defined(view_on_disk)            // pointer or view.*cannot leave memory
  (void)partition_by(records<int, std::string_view>, OnDisk{});
#elif defined(pointer_member_on_disk)  // pointer or view.*cannot leave memory
  (void)partition_by(records<int, HoldsPointer>, OnDisk{});
#elif defined(no_serializer)           // specialise mapside::Serializer<T> with write and read
  (void)partition_by(records<int, Opaque>, OnDisk{});
#elif defined(not_pairs_aggregated)    // wrap other records in mapside::keyed
  (void)aggregate_by_key(std::vector<Plain>(), agg::sum(&Plain::number));
#elif defined(not_pairs_joined)        // wrap other records in mapside::keyed
  (void)join(records<std::string, int>, std::vector<Plain>());
#elif defined(lines_without_keys)      // wrap other records in mapside::keyed
  (void)reduce_by_key(lines("file"), [](std::string a, const std::string& b) { return a + b; });
#elif defined(key_projection_of_other_type)      // keyed cannot get a key
  (void)group_by_key(keyed(std::vector<Plain>(), members(&Plain::number, &Opaque::text)));
#elif defined(value_projection_returns_nothing)  // keyed cannot get a value
  (void)sort_by_key(keyed(std::vector<Plain>(), &Plain::number, [](const Plain&) {}));
#elif defined(emit_function_lacks_emit)          // emit_from needs a const-callable
  (void)count_by_key(emit_from<int, int>(lines("file"), [](std::string_view) {}));
#elif defined(emit_wrong_key)                    // does not convert to the key type
  (void)count_by_key(emit_from<int, int>(numbers, [](const auto&, auto& emit) { emit("a", 1); }));
#elif defined(emit_wrong_value)                  // does not convert to the key type, value type
  (void)count_by_key(emit_from<int, int>(numbers, [](const auto&, auto& emit) { emit(1, "a"); }));
#elif defined(push_truncates_key)                // would be truncated
  count_by_key(pushed<int, int>).push(1.5, 1);
#elif defined(pushed_into_join)                  // cannot take mapside::pushed
  (void)join(pushed<int, int>, numbers);
#elif defined(concat_types_differ)               // one key type and one value type
  (void)group_by_key(concat(numbers, records<int, double>));
#elif defined(struct_key_has_no_hash)            // from mapside::ByMembers
  (void)join(records<std::pair<int, Plain>, int>, records<std::pair<int, Plain>, int>);
#elif defined(item_has_no_hash)                  // from mapside::ByMembers
  (void)distinct(std::vector<Plain>());
#elif defined(member_has_no_hash)                // or a part of it, has no hash
  (void)aggregate_by_key(records<HoldsOpaque, int>, agg::mean());
#elif defined(members_are_hidden)                // ByMembers needs a plain struct
  (void)partition_by(records<Derived, int>);
#elif defined(key_has_no_order)                  // has no operator<
  (void)sort_by_key(records<std::pair<int, Plain>, int>);
#elif defined(order_of_other_type)               // an order must be const-callable
  (void)top_by_value(numbers, 3,
                     [](const Plain& a, const Plain& b) { return a.number < b.number; });
#elif defined(no_serializer_in_join)     // specialise mapside::Serializer<T> with write and read
  (void)cogroup(numbers, records<int, std::vector<Opaque>>, OnDisk{});
#elif defined(fold_narrows_and_is_used)  // would narrow into the combiner
  const auto folded = fold_by_key(numbers, 0, [](int a, int b) { return a + b * 0.5; }, OnDisk{});
  for (const auto& [key, total] : folded) (void)(key + total);
#elif defined(bad_value_projection_aggregated)  // keyed cannot get a value
  (void)aggregate_by_key(keyed(std::vector<Plain>(), &Plain::number, &Opaque::text), agg::max());
#elif defined(filter_takes_value_alone)         // filter needs a const-callable
  (void)count_by_key(numbers).filter([](std::size_t count) { return count > 1; });
#elif defined(map_values_of_other_type)         // map_values needs a const-callable
  (void)count_by_key(numbers).map_values([](const Plain& plain) { return plain.number; });
#elif defined(map_values_returns_nothing)       // returns the new value
  (void)count_by_key(numbers).map_values([](std::size_t) {});
#elif defined(modify_returns)                   // would discard what modify returns
  AppendOnlyMap<int, int>().change_value(1, [] { return 0; }, [](int old) { return old + 1; });
#endif
}
