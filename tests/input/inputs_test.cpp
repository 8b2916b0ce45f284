#include <forward_list>
#include <mapside/by_key.hpp>
#include <ranges>
#include <span>
#include <sstream>

#include "support/catch.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace {

using Texts = std::vector<std::pair<std::string, std::string>>;
using TextMap = std::map<std::string, std::string>;

// Long enough that a move leaves the source empty.
std::string long_text(char letter) { return std::string(40, letter); }

// A view that does not say so.
struct Borrowed {
  Texts* texts;
  auto begin() { return texts->begin(); }
  auto end() { return texts->end(); }
  [[nodiscard]] auto begin() const { return texts->cbegin(); }
  [[nodiscard]] auto end() const { return texts->cend(); }
};

struct Order {
  std::string customer;
  std::unique_ptr<int> total;
};

}  // namespace

static_assert(mapside::detail::MovesElements<Texts>);
static_assert(
    mapside::detail::MovesElements<std::ranges::subrange<std::move_iterator<Texts::iterator>>>);
static_assert(!mapside::detail::MovesElements<Texts&>);
static_assert(!mapside::detail::MovesElements<std::span<Texts::value_type>>);
#if __cpp_lib_ranges >= 202110L
static_assert(!mapside::detail::MovesElements<std::ranges::owning_view<Texts>>);
#endif
static_assert(!mapside::detail::MovesElements<Borrowed>);

TEST_CASE("nothing is moved through a view or a tuple of references", "[inputs]") {
  const Texts original{{long_text('k'), long_text('a')}, {long_text('k'), long_text('b')}};
  Texts texts = original;
  const TextMap expected{{long_text('k'), long_text('a') + long_text('b')}};
  CHECK(as_map(mapside::reduce_by_key(Borrowed{&texts}, std::plus<>{})) == expected);
  CHECK(as_map(mapside::reduce_by_key(texts | std::views::transform([](auto& text) {
                                        return std::tie(text.first, text.second);
                                      }),
                                      std::plus<>{})) == expected);
  CHECK(texts == original);
}

TEST_CASE("a forward range with no size is sliced in order", "[inputs]") {
  const auto records = make_records(Shape::uniform, 60000, 20000);
  const std::forward_list list(records.begin(), records.end());
  CHECK(digest_of(mapside::reduce_by_key(list, std::plus<>{}, {.threads = 3})) ==
        digest_of(joined_by_key(records)));
}

TEST_CASE("views into a reused buffer are owned before the range advances", "[inputs]") {
  Texts texts;
  TextMap expected;
  for (std::uint64_t i = 0; i < 60000; ++i) {
    texts.emplace_back(text_key(i * 7919 % 40000), text_key(i));
    expected[texts.back().first] += texts.back().second;
  }
  const auto as_views = [](const auto& text) {
    return std::pair<std::string_view, std::string_view>(text.first, text.second);
  };
  SinglePass once(texts);
  const auto groups =
      mapside::group_by_key(once | std::views::transform(as_views),
                            {.threads = 2, .slices = GENERATE(as<std::size_t>(), 0, 3)});
  TextMap joined;
  for (const auto& [key, values] : groups) {
    for (const std::string& value : values) joined[key] += value;
  }
  CHECK((joined == expected));
}

TEST_CASE("keyed projects records, and may take its key from the value that it moves", "[inputs]") {
  std::vector<Order> orders;
  orders.reserve(50000);
  for (int i = 0; i < 50000; ++i)
    orders.push_back({long_text('c') + std::to_string(i % 25000), std::make_unique<int>(i)});
  const auto by_name = [](const Order& order) { return std::string_view(order.customer); };
  const auto groups = mapside::group_by_key(mapside::keyed(std::move(orders), by_name),
                                            {.threads = GENERATE(as<std::size_t>(), 1, 2)});
  CHECK(groups.size() == 25000);
  CHECK(std::ranges::all_of(groups, [](const auto& row) {
    const auto& [customer, pair] = row;
    return pair.size() == 2 && pair[0].customer == customer &&
           *pair[1].total == *pair[0].total + 25000;
  }));
}

TEST_CASE("emit_from keeps the order of chunks, and of records within them", "[inputs]") {
  const auto records = make_records<std::string>(Shape::zipf, 90000, 1U << 20);
  const auto chunk_size = GENERATE(as<std::size_t>(), 1, 7000, 90000);
  const auto emit_chunk = [&](std::size_t chunk, auto& emit) {
    std::string buffer;
    for (std::size_t i = chunk * chunk_size; i < std::min(records.size(), (chunk + 1) * chunk_size);
         ++i)
      emit(buffer = records[i].first, records[i].second);
  };
  const auto chunks = std::views::iota(std::size_t{0}, records.size() / chunk_size + 1);
  const auto result =
      mapside::reduce_by_key(mapside::emit_from<std::string_view, Trace>(chunks, emit_chunk),
                             std::plus<>{}, {.threads = 3});
  CHECK(digest_of(result) == digest_of(joined_by_key(records)));
}

TEST_CASE("emit_from reads chunks from a stream", "[inputs]") {
  std::istringstream stream("ab ba\nabc");
  const auto letters = [](const std::string& word, auto& emit) {
    for (const char letter : word) emit(letter, 1);
  };
  const auto counts = mapside::count_by_key(
      mapside::emit_from<char, int>(std::ranges::istream_view<std::string>(stream), letters),
      {.slices = GENERATE(as<std::size_t>(), 0, 2)});
  CHECK(as_map(counts) == std::map<char, std::size_t>{{'a', 3}, {'b', 3}, {'c', 1}});
}

TEST_CASE("pushed records give the same result, once", "[inputs]") {
  const auto records = make_records<std::string>(Shape::uniform, 60000, 40000);
  const auto start = [](const mapside::InMemory& place) {
    return mapside::reduce_by_key(mapside::pushed<std::string_view, Trace>, std::plus<>{}, place);
  };
  auto first = start({.threads = 2});
  auto pusher = std::move(first);
  for (const auto& [key, value] : records) pusher.push(key, value);
  CHECK(digest_of(pusher.finish()) == digest_of(joined_by_key(records)));
  CHECK(error_of<std::logic_error>([&] { pusher.push("late", {}); }) ==
        Mentioning{"already finished"});
  CHECK(start({}).finish().empty());

  auto failed = start({});
  CHECK_THROWS_AS(failed.push(static_cast<const char*>(nullptr), {}), std::invalid_argument);
  CHECK(error_of<std::logic_error>([&] { return failed.finish(); }) ==
        Mentioning{"earlier exception"});
  CHECK(error_of([&] { return start({.slices = 2}); }) == Mentioning{"slices"});
}

TEST_CASE("a long stream over many keys is compacted as it arrives", "[inputs]") {
  const ShrunkEngine shrunk;
  constexpr std::size_t keys = 7000;
  auto pusher = mapside::reduce_by_key(mapside::pushed<std::uint64_t, Trace>, std::plus<>{});
  std::vector<Trace> expected(keys);
  for (std::size_t i = 0; i < 5 * keys; ++i) {
    pusher.push(i % keys, Trace::of(i));
    expected[i % keys] = expected[i % keys] + Trace::of(i);
  }
  CHECK(ShrunkEngine::took(ShrunkEngine::Path::compact));
  const auto result = pusher.finish();
  CHECK(result.size() == keys);
  CHECK(std::ranges::all_of(result, [&](const auto& row) {
    return row.second == expected[static_cast<std::size_t>(row.first)];
  }));
}
