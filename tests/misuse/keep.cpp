// What would not be kept whole or owned, at each operation, in the form of cases.cpp.
#include <map>
#include <mapside/csv.hpp>
#include <mapside/live.hpp>
#include <mapside/mapside.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

using namespace mapside;

struct Sale {
  std::string_view item;
  double amount;
};
template <>
struct mapside::KeyTraits<Sale> : ByMembers<Sale> {};

template <class T>
struct Holds {
  T member;
};

class Customer {
 public:
  explicit Customer(std::string name);
  [[nodiscard]] std::string_view name() const;

 private:
  std::string name_;
};

class Label {
 public:
  explicit Label(const Customer& customer);

 private:
  std::string_view name_;
};

struct Refers {
  const int& key;
  int value;
};

struct Id {
  int number;
  bool operator==(const Id& other) const;
};
template <>
struct std::hash<Id> {
  std::size_t operator()(Id id) const;
};
bool operator==(const std::pair<Id, Id>& a, const std::pair<Id, Id>& b);

struct Word {
  std::string text;
  bool operator==(const Word& other) const;
};
template <>
struct mapside::KeyTraits<Holds<Word>> : ByMembers<Holds<Word>> {};

template <class K, class V>
std::vector<std::pair<K, V>> records;

void misuse([[maybe_unused]] const detail::csv::Rows<Sale>& sales) {
  using std::pair, std::tuple;
  [[maybe_unused]] auto& numbers = records<int, int>;
  [[maybe_unused]] const auto by_item = keyed(sales, &Sale::item);
  [[maybe_unused]] const auto any = [](const Sale& /*sale*/) { return true; };
  [[maybe_unused]] const auto keep = [](auto& /*kept*/, const auto& /*later*/) {};
  [[maybe_unused]] const auto emitting = [&](auto... parts) {
    return emit_from<tuple<int, int>, int>(numbers,
                                           [=](const auto&, auto& emit) { emit(parts...); });
  };
#if defined(merge_narrows_a_part)  // would narrow into the combiner
  (void)aggregate_by_key(
      records<int, double>, pair(0, 0),
      [](pair<int, int> a, double v) { return pair(a.first + v, a.second + 1); }, keep);
#elif defined(merge_returns_owner)            // would be a view of the part Given
  (void)reduce_by_key(records<int, std::string_view>,
                      [](std::string_view a, std::string_view b) { return std::string(a) += b; });
#elif defined(named_key_narrows)              // would narrow
  (void)combine_by_key<pair<int, int>>(records<pair<int, double>, int>, std::identity{}, keep,
                                       keep);
#elif defined(emit_too_many_parts)            // different numbers of elements
  (void)count_by_key(emitting(tuple(7, 8, 9), 1));
#elif defined(emit_fraction_in_key)           // would be truncated
  (void)count_by_key(emitting(tuple(7, 0.25), 1));
#elif defined(emit_fraction_as_value)         // would be truncated
  (void)count_by_key(emitting(tuple(7, 8), 0.25));
#elif defined(emit_three_arguments)           // one key and one value
  (void)count_by_key(emit_from<int, int>(numbers, [](const auto&, auto& emit) { emit(7, 8, 1); }));
#elif defined(push_fraction_in_braces)        // would be truncated
  count_by_key(pushed<pair<int, int>, int>).push({7, 0.25}, 1);
#elif defined(live_records_narrow)            // would narrow
  live<int, int>(agg::count()).add(records<int, double>);
#elif defined(into_optional)                  // cannot put this Answer in this Member
  (void)aggregate_by_key(numbers, agg::into<Holds<std::optional<int>>>(agg::mean()));
#elif defined(into_view)                      // cannot put this Answer in this Member
  (void)aggregate_by_key(records<int, std::string>, agg::into<Holds<std::string_view>>(agg::max()));
#elif defined(into_pair)                      // would narrow
  (void)aggregate_by_key(numbers, agg::into<pair<int, int>>(agg::max(), agg::mean()));
#elif defined(into_decimal)                   // .units = 1999.*rounded
  (void)aggregate_by_key(numbers, agg::into<Holds<Decimal<2>>>(agg::sum()));
#elif defined(to_narrower)                    // would narrow
  (void)partition_by(records<int, double>).to<std::map<int, int>>();
#elif defined(to_views)                       // would be a view of the part Given
  (void)partition_by(records<std::string, int>).to<std::map<std::string_view, int>>();
#elif defined(to_struct_of_views)             // no view of a row that ends
  (void)partition_by(records<std::string, double>).to<std::vector<Sale>>();
#elif defined(sorted_rows)                    // not known to stay
  (void)sort_by_key(by_item);
#elif defined(cogrouped_rows)                 // not known to stay
  (void)cogroup(records<std::string, int>, by_item);
#elif defined(selected_rows)                  // not known to stay
  (void)semi_join(by_item, records<std::string, int>);
#elif defined(distinct_rows_of_file)          // not known to stay
  (void)distinct(sales);
#elif defined(numbered_rows_of_file)          // not known to stay
  (void)group_ids(sales);
#elif defined(sampled_rows)                   // not known to stay
  (void)RangePartitioner(
      2, keyed(std::vector<Customer>(), [](const Customer& who) { return Sale{who.name(), 0}; }));
#elif defined(transformed_rows)               // not known to stay
  (void)transform_by_key(by_item, agg::first());
#elif defined(scanned_rows)                   // not known to stay
  (void)scan_by_key(by_item, agg::max_by(&Sale::amount));
#elif defined(top_through_view)               // not known to stay
  (void)top_by(sales | std::views::filter(any), 1, &Sale::amount);
#elif defined(emitted_struct)                 // mapside::views_stay
  (void)group_by_key(emit_from<int, Sale>(numbers, [](const auto&, auto&) {}));
#elif defined(pushed_struct)                  // mapside::views_stay
  (void)aggregate_by_key(pushed<int, Sale>, agg::first());
#elif defined(live_struct)                    // mapside::views_stay
  (void)live<std::string, Sale>(agg::max_by(&Sale::amount));
#elif defined(live_struct_as_key)             // mapside::views_stay
  (void)live<Sale, int>(agg::count());
#elif defined(live_shared_state)              // must not share what they change
  (void)live<int, int>(agg::Aggregate{[](int n) { return std::make_shared<int>(n); }, keep, keep});
#elif defined(row_views_a_class)              // make_row would keep a view
  (void)join(std::vector<pair<int, Customer>>(), numbers,
             [](const Customer& who, int) { return Sale{who.name(), 0}; });
#elif defined(mapped_views_a_class)           // map_values would keep views
  (void)partition_by(records<int, Customer>).map_values([](const Customer& who) {
    return Sale{who.name(), 0};
  });
#elif defined(class_views_its_element)        // make_row would keep a view
  (void)join(std::vector<pair<int, Customer>>(), numbers,
             [](const Customer& who, int) { return Label(who); });
#elif defined(combiner_views_a_capture)       // of a callback's captures
  (void)combine_by_key(
      numbers, [text = std::string()](int) { return std::string_view(text); }, keep, keep);
#elif defined(element_refers_to_a_row)        // no view of a row that ends
  (void)reduce_by_key(numbers, std::plus<>{}).to<std::vector<Refers>>();
#elif defined(row_as_size_and_filler)         // must make each element
  (void)reduce_by_key(numbers, std::plus<>{}).to<std::vector<std::vector<int>>>();
#elif defined(braced_vector_narrows)          // would narrow
  group_by_key(pushed<int, std::vector<pair<int, int>>>).push(1, {{1.5, 2}});
#elif defined(pair_with_own_equality)         // no hash to match
  (void)count_by_key(records<pair<Id, Id>, int>);
#elif defined(pair_with_own_equality_in_map)  // no hash to match
  (void)KeyHash<pair<Id, Id>>()(pair<Id, Id>());
#elif defined(member_with_own_equality)       // no hash to match
  (void)count_by_key(records<Holds<Word>, int>);
#elif defined(nulls_undecided)                // NullKeys::differ
  (void)join(records<std::optional<int>, int>, records<std::optional<int>, int>);
#elif defined(null_parts_undecided)           // NullKeys::differ
  (void)subtract_by_key(records<pair<int, int*>, int>, records<pair<int, int*>, int>);
#elif defined(nulls_after_partitioner)        // in this order
  (void)join(numbers, numbers, HashPartitioner{2}, NullKeys::match);
#elif defined(decimal_from_integer)           // .units = 1999.*rounded
  (void)Decimal<2>{100};
#elif defined(decimal_from_cast)              // .units = 1999.*rounded
  (void)static_cast<Decimal<2>>(19.99);
#endif
}
