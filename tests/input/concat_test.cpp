#include <mapside/by_key.hpp>
#include <ranges>

#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

// Emits the records, a fixed number for each chunk.
auto in_chunks(const Records<std::string>& records, std::size_t chunk_size) {
  return mapside::emit_from<std::string_view, Trace>(
      std::views::iota(std::size_t{0}, (records.size() + chunk_size - 1) / chunk_size),
      [&records, chunk_size](std::size_t chunk, auto& emit) {
        const std::size_t end = std::min(records.size(), (chunk + 1) * chunk_size);
        for (std::size_t i = chunk * chunk_size; i < end; ++i)
          emit(records[i].first, records[i].second);
      });
}

Records<std::string> repeated(const Records<std::string>& records, int times) {
  Records<std::string> all;
  for (int i = 0; i < times; ++i) all.insert(all.end(), records.begin(), records.end());
  return all;
}

struct ShopSale {
  std::string region;
  std::vector<int> route;
  int day;
};

}  // namespace

TEST_CASE("concat reads inputs of every kind in turn", "[concat]") {
  const auto size = GENERATE(as<std::size_t>(), 0, 5, 30000);
  const auto records = make_records<std::string>(Shape::uniform, size, 2000);
  const auto earlier = mapside::reduce_by_key(records, std::plus<>{});
  const auto all = mapside::concat(earlier, in_chunks(records, GENERATE(as<std::size_t>(), 1, 700)),
                                   mapside::concat(Records<std::string>(), records));
  const auto result = mapside::reduce_by_key(
      all, std::plus<>{}, {.threads = 3, .slices = GENERATE(as<std::size_t>(), 0, 7)});
  CHECK(digest_of(result) == digest_of(joined_by_key(repeated(records, 3))));
}

TEST_CASE("concat gives a few chunks their weight beside many records", "[concat]") {
  const auto records = make_records<std::string>(Shape::uniform, 40000, 10);
  auto both = mapside::concat(records, in_chunks(records, 4000));
  CHECK(mapside::detail::source_of<decltype(both)&, std::string, Trace>(both, {}).size() == 20);
}

TEST_CASE("concat takes a single-pass input, and moves only from what it owns", "[concat]") {
  const auto records = make_records<std::string>(Shape::uniform, 9000, 2000);
  auto kept = records;
  SinglePass once(records);
  const auto result = mapside::reduce_by_key(
      mapside::concat(kept, once, in_chunks(records, 100), Records<std::string>(records)),
      std::plus<>{}, {.slices = GENERATE(as<std::size_t>(), 0, 3)});
  CHECK(digest_of(result) == digest_of(joined_by_key(repeated(records, 4))));
  CHECK((kept == records));
}

TEST_CASE("an engine's failure that emit's caller swallows still fails the operation", "[inputs]") {
  int merges = 0;
  int swallowed = 0;
  const auto emit_all = [&](int /*chunk*/, auto emit) {
    for (int i = 0; i < 10; ++i) {
      try {
        auto copy = emit;
        copy(1, i);
      } catch (...) {
        ++swallowed;
      }
    }
  };
  const auto merge = [&](int a, int b) {
    return ++merges == 3 ? throw std::range_error("merge") : a + b;
  };
  CHECK(error_of<std::range_error>([&] {
          return mapside::reduce_by_key(mapside::emit_from<long, int>(std::vector{0}, emit_all),
                                        merge);
        }) == "merge");
  CHECK(merges == 3);
  CHECK(swallowed == 7);
}

TEST_CASE("members makes a tuple that outlives the records", "[inputs]") {
  std::vector<ShopSale> sales;
  std::map<std::tuple<std::string, std::vector<int>, int>, std::tuple<std::string, int>> expected;
  for (int i = 0; i < 40000; ++i) {
    sales.push_back({std::string(30, 'r') + std::to_string(i % 7), {i % 3, i % 5}, i % 211});
    const auto& [region, route, day] = sales.back();
    expected[{region, route, day / 7}] = {region, day};
  }
  const auto key_of = mapside::members(&ShopSale::region, &ShopSale::route,
                                       [](const ShopSale& sale) { return sale.day / 7; });
  CHECK(std::get<0>(key_of(sales[0])).data() == sales[0].region.data());
  const auto latest = mapside::reduce_by_key(
      mapside::keyed(std::move(sales), key_of, mapside::members(&ShopSale::region, &ShopSale::day)),
      [](auto& kept, const auto& later) { kept = later; }, {.threads = 2});
  CHECK((as_map(latest) == expected));
}
