// Every kind of input against every awkward type, asked of the traits that all operations and
// aggregates go through. tests/misuse/keep.cpp shows that each of them does.
#include <chrono>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <mapside/saved.hpp>
#include <queue>
#include <regex>
#include <set>
#include <span>
#include <variant>

#include "support/catch.hpp"

namespace keep_table {

struct Named {
  std::string_view name;
};
struct Labelled {
  const char* label;
};
struct Vouched {
  std::string_view name;
};
struct Extended : Named {
  int more;
};
struct Bound {
  const int& number;
};
struct Owner {
  std::string name;
  std::vector<Owner> parts;
};

class Hidden {
 public:
  Hidden(int number, std::string_view name) : number_(number), name_(name) {}
  [[nodiscard]] bool empty() const { return number_ == 0 && name_.empty(); }

 private:
  int number_;
  std::string_view name_;
};

class Parsed {
 public:
  explicit Parsed(std::string_view text) : size_(text.size()) {}
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_;
};

// It has a constructor, and so hides its text.
class Row {
 public:
  explicit Row(std::string text) : text_(std::move(text)) {}
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace keep_table

template <>
inline constexpr bool mapside::views_stay<keep_table::Vouched> = true;

namespace keep_table {

using namespace mapside;
using detail::Loss;
using detail::TypeList;
using std::declval;
using View = std::string_view;
namespace views = std::views;

// The types.

using Owners = TypeList<int, std::string, Owner, Row, Parsed, Vouched, Decimal<0>, Decimal<2>,
                        std::chrono::sys_days, std::shared_ptr<Owner>, std::map<int, std::string>,
                        int (*)(), std::vector<Vouched>>;
using Ownable = TypeList<View, const char*, std::optional<View>, std::pair<int, View>,
                         std::tuple<std::vector<View>>, std::array<View, 2>>;
using Viewing = TypeList<Named, Labelled, Extended, Bound, Hidden, std::span<const char>,
                         std::string::const_iterator, std::set<View>, std::variant<int, View>,
                         std::priority_queue<View>, std::unique_ptr<Named>, const Row*,
                         std::reference_wrapper<const Row>, std::optional<std::vector<Named>>>;

enum class Fate { as_it_is, owned, refused };

template <class In, class T>
consteval Fate fate_of_value() {
  if (detail::ValuesDangle<In>) return Fate::refused;
  return std::same_as<detail::ValueOf<In>, T> ? Fate::as_it_is : Fate::owned;
}

template <class T>
struct Make {
  T operator()(const auto& element) const;
};

// A T is made from each element: as a value, as a key, and by a projection in an aggregate.
template <class Range, class T>
consteval bool meets(Fate fate) {
  using AsValue = detail::Keyed<Range, Make<int>, Make<T>>;
  using AsKey = detail::Keyed<Range, Make<T>, Make<int>>;
  using AsItem = detail::Taken<detail::Keyed<Range, Make<int>, detail::Identity>,
                               detail::TakeProjected<Make<T>>>;
  const bool refused = fate == Fate::refused;
  return fate_of_value<AsValue, T>() == fate && detail::ValuesDangle<AsItem> == refused &&
         detail::leads_into<detail::KeyOf<AsKey>,
                            typename detail::InputTraits<AsKey>::Keys::Ending> == refused;
}

template <class Range, class... Ts>
consteval bool all_meet(TypeList<Ts...> /*types*/, Fate fate) {
  return (meets<Range, Ts>(fate) && ...);
}

template <class Range>
constexpr bool lends =
    all_meet<Range>(Owners{}, Fate::as_it_is) && all_meet<Range>(Ownable{}, Fate::as_it_is) &&
    all_meet<Range>(Viewing{}, Fate::as_it_is);
template <class Range>
constexpr bool ends =
    all_meet<Range>(Owners{}, Fate::as_it_is) && all_meet<Range>(Ownable{}, Fate::owned) &&
    all_meet<Range>(Viewing{}, Fate::refused);

// The inputs.

template <class T>
struct SinglePass {
  struct Iterator {
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    const T& operator*() const;
    Iterator& operator++();
    void operator++(int);
    bool operator==(std::default_sentinel_t) const;
  };

  Iterator begin();
  std::default_sentinel_t end();
};

using Rows = std::vector<Row>;
constexpr auto any = [](const auto& /*element*/) { return true; };

static_assert(lends<Rows&> && ends<Rows>);

struct Sale {
  View item;
  Row row;
};
static_assert(ends<SinglePass<Sale>&>);

using detail::Stays;
using detail::stays;

template <class... Ranges>
constexpr bool elements_stay = ((stays<Ranges> == Stays::elements) && ...);
template <class... Ranges>
constexpr bool only_views_stay = ((stays<Ranges> == Stays::views) && ...);
template <class... Ranges>
constexpr bool nothing_stays = ((stays<Ranges> == Stays::nothing) && ...);

extern Rows rows;
extern std::vector<Rows> shelves;
extern std::vector<detail::Lines<>> logs;
extern std::map<int, Row> numbered;
extern detail::csv::Rows<Named> sales;

static_assert(elements_stay<const Rows&, std::span<Row>, Row (&)[3], std::array<Row, 3>&,
                            std::deque<Row>&, std::forward_list<int>&, Partitioned<int, Row>&,
                            decltype(rows | views::filter(any) | views::take(2)),
                            decltype(rows | views::reverse | views::drop(1)),
                            decltype(numbered | views::values), decltype(shelves | views::join),
                            decltype(filtered(rows, any)), decltype(filtered(Rows(), any))&>);

static_assert(only_views_stay<Rows, std::list<View>, Partitioned<int, View>,
                              decltype(Rows() | views::take(2)), decltype(filtered(Rows(), any)),
                              decltype(rows | views::transform(&Row::text)),
                              decltype(rows | views::transform(Make<const Row&>{})),
                              decltype(views::iota(0, 9) | views::transform(Make<View>{})),
                              decltype(zip(rows, std::vector<int>()))>);

struct OwnsNames {
  View operator()(int index) const;
  std::vector<std::string> names;
};

static_assert(
    nothing_stays<
        detail::Lines<>, const detail::Lines<>&, detail::csv::Rows<Named>&, Streamed<int, int>&,
        Loaded<int>&, SinglePass<View>&, std::ranges::single_view<Row>,
        std::ranges::subrange<std::sregex_iterator>, decltype(sales | views::filter(any)),
        decltype(sales | views::take(2))&, decltype(lines("log") | views::drop(1)),
        decltype(filtered(sales, any)), decltype(sales | views::transform(&Named::name)),
        decltype(logs | views::join), decltype(Rows() | views::transform(&Row::text)),
        decltype(views::iota(0, 9) | views::transform(OwnsNames{})), decltype(zip(Rows(), rows))>);

// Records that come whole: as pairs, as columns, and from the user's hand.

template <class T>
using Pairs = std::vector<std::pair<int, T>>;
struct Emits {
  void operator()(int, auto&) const;
};

template <class T>
consteval bool whole_meets(Fate handed_over) {
  using Emitted = decltype(emit_from<int, T>(declval<std::vector<int>&>(), Emits{}));
  using Columns = decltype(columns(std::vector<int>(), declval<std::vector<T>>()));
  return fate_of_value<Pairs<T>&, T>() == Fate::as_it_is &&
         fate_of_value<Pairs<T>, T>() == Fate::as_it_is &&
         fate_of_value<Columns, T>() == Fate::as_it_is &&
         fate_of_value<detail::Broadcast<Pairs<T>>, T>() == Fate::as_it_is &&
         fate_of_value<SinglePass<std::pair<int, T>>&, T>() == handed_over &&
         fate_of_value<Emitted, T>() == handed_over &&
         fate_of_value<detail::Broadcast<Emitted>, T>() == handed_over &&
         fate_of_value<detail::Concatenated<Pairs<T>&, Emitted>, T>() == handed_over &&
         fate_of_value<detail::Pushed<int, T>, T>() == handed_over;
}

template <class... Ts>
consteval bool all_whole_meet(TypeList<Ts...> /*types*/, Fate fate) {
  return (whole_meets<Ts>(fate) && ...);
}
static_assert(all_whole_meet(Owners{}, Fate::as_it_is) && all_whole_meet(Ownable{}, Fate::owned) &&
              all_whole_meet(TypeList<Named, Hidden, std::span<const int>, const Row*>{},
                             Fate::refused));

// An address as a key is doubted only if it may be that of the input.
static_assert(!detail::key_leads_into<std::pair<const Row*, int>, detail::HandedOver::Ending> &&
              detail::key_leads_into<const Row*, detail::EndingOf<Rows>> &&
              detail::key_leads_into<Labelled, detail::HandedOver::Ending>);

// A view leads only into what could hold its elements.
template <class T, class Object>
constexpr bool may_view = detail::leads_into<T, TypeList<Object>>;
static_assert(may_view<Named, Row> && may_view<Named, std::vector<std::byte>> &&
              may_view<Named, std::shared_ptr<int>> && may_view<const int*, std::pair<int, char>> &&
              may_view<std::span<const std::byte>, double>);
static_assert(!may_view<Named, std::pair<int, CompactBuffer<double>>> && !may_view<Named, View> &&
              !may_view<std::vector<Sale>, Sale> && !may_view<const Row*, Owner> &&
              !may_view<Named, std::tuple<Decimal<0>, std::chrono::seconds>>);

// The aggregates, over rows that cannot be kept.

struct Hit {
  View page;
  double seconds;
};

template <class Aggregate>
constexpr bool keeps_row(const Aggregate& /*aggregate*/) {
  using Hits = detail::Keyed<detail::csv::Rows<Hit>&, View Hit::*, detail::Identity>;
  return detail::ValuesDangle<detail::Taken<Hits, detail::TakeOf<Aggregate>>>;
}

TEST_CASE("an aggregate is refused only if it keeps a view", "[keep]") {
  const auto page = &Hit::page;
  const auto time = &Hit::seconds;
  const auto named = [](const Hit& hit) { return Named{hit.page}; };
  const auto all_keep = [](const auto&... each) { return (keeps_row(each) && ...); };
  CHECK(all_keep(agg::first(), agg::last(named), agg::collect(), agg::min_by(time),
                 agg::max_by(time, named), agg::sorted_by(time), agg::top_k(2, named), agg::mode(),
                 agg::distinct_count(), agg::where(any, agg::first()), agg::partial(agg::last()),
                 agg::all(agg::count(), agg::first()), agg::into<Named>(agg::first(named))));
  CHECK_FALSE(keeps_row(
      agg::all(agg::count(), agg::count(named), agg::sum(time), agg::exact_sum(time),
               agg::mean(time), agg::stddev(time), agg::correlation(time, time), (agg::min)(page),
               agg::first(page), agg::max_by(time, page), agg::mode(page), agg::top_k(2, page),
               agg::collect(page), agg::sorted_by(time, page), agg::median(time),
               agg::distinct_count(page), agg::approx_distinct_count(page),
               agg::approx_quantile(0.5, time), agg::where(any, agg::last(page)))));
}

// The conversions, each also at some depth.

template <class From, class To>
consteval bool loses(Loss loss) {
  using std::array, std::optional, std::pair, std::tuple, std::vector;
  return detail::MisfitOf<From, To>::loss == loss &&
         detail::MisfitOf<From, optional<To>>::loss == loss &&
         detail::MisfitOf<pair<int, optional<From>>, tuple<long long, optional<To>>>::loss ==
             loss &&
         detail::MisfitOf<tuple<array<From, 2>>, tuple<vector<To>>>::loss == loss;
}

struct Cents {
  Cents(int number) : cents(number) {}
  int cents;
};
using Ticks32 = std::chrono::duration<std::int32_t>;
using Ticks64 = std::chrono::duration<std::int64_t>;

static_assert(loses<int, double>(Loss::none) && loses<float, double>(Loss::none) &&
              loses<std::uint32_t, std::int64_t>(Loss::none) &&
              loses<View, std::string>(Loss::none) && loses<const char*, View>(Loss::none) &&
              loses<int, Cents>(Loss::none) && loses<char, unsigned char>(Loss::none) &&
              loses<Ticks32, Ticks64>(Loss::none));
static_assert(loses<std::string, View>(Loss::borrows) &&
              loses<std::vector<int>, std::span<const int>>(Loss::borrows));
static_assert(loses<long long, int>(Loss::range) && loses<int, unsigned>(Loss::range) &&
              loses<long long, double>(Loss::range) && loses<int, float>(Loss::range) &&
              loses<int, bool>(Loss::range) && loses<Ticks64, Ticks32>(Loss::range));
static_assert(loses<double, int>(Loss::fraction) && loses<double, float>(Loss::fraction) &&
              loses<float, long long>(Loss::fraction));
static_assert(loses<double, Cents>(Loss::unseen) && loses<long long, Cents>(Loss::unseen) &&
              loses<Extended, Named>(Loss::unseen));
static_assert(loses<std::tuple<int, int, int>, std::pair<int, int>>(Loss::arity) &&
              loses<std::array<int, 3>, std::array<int, 2>>(Loss::arity));
static_assert(loses<int, Decimal<2>>(Loss::unrelated) && loses<int, Ticks64>(Loss::unrelated) &&
              loses<Decimal<4>, Decimal<2>>(Loss::unrelated));

struct Figures {
  std::optional<int> mean;
  View name;
};
class Made {
 public:
  Made(std::optional<int> /*mean*/, const std::string& /*name*/) {}
};
template <class T, class... Arguments>
constexpr bool made_whole = !detail::construction_loses<T, Loss::none, Arguments...>();
static_assert(made_whole<Figures, short, const char*> && made_whole<Made, int, std::string>);
static_assert(!made_whole<Figures, double, View> && !made_whole<Figures, int, std::string> &&
              !made_whole<Made, std::optional<double>, std::string> &&
              !made_whole<Hidden, int, std::string>);

}  // namespace keep_table
