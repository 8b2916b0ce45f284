// The paths that are chosen by type and data give what the general ones would.
#include <mapside/mapside.hpp>
#include <ranges>

#include "support/catch.hpp"
#include "support/oracle.hpp"

TEST_CASE("keys may leave a dense range at any time, and come back", "[shortcuts]") {
  // Ranges that touch both ends of the type.
  const auto base = GENERATE(as<std::uint64_t>(), 0, ~std::uint64_t{0} - 299);
  const auto stray_every = GENERATE(as<std::size_t>(), 2, 1000);
  auto records = make_records(Shape::uniform, 120000, 300);
  for (std::size_t i = 0; i < records.size(); ++i)
    records[i].first += i / 30000 == 2 && i % stray_every == 0 ? i * 977 : base;
  for (const std::size_t threads : {1U, 3U}) {
    CHECK(digest_of(mapside::reduce_by_key(records, std::plus<>{}, {.threads = threads})) ==
          digest_of(joined_by_key(records)));
  }
}

TEST_CASE("small tuples with nulls and negative numbers are numbered apart", "[shortcuts]") {
  using Key = std::tuple<std::optional<std::int8_t>, bool, int>;
  Records<Key> records;
  for (const auto& [number, trace] : make_records(Shape::uniform, 40000, 1U << 30)) {
    const auto first =
        number % 7 == 0 ? std::nullopt : std::optional(static_cast<std::int8_t>(number % 11 - 5));
    const int spread = records.size() < 30000 ? 13 : 400;
    records.emplace_back(Key(first, number % 2 == 0, static_cast<int>(number) / 77 % spread - 6),
                         trace);
  }
  const auto sums = mapside::reduce_by_key(records, std::plus<>{}, {.threads = 1});
  CHECK(sums.size() == joined_by_key(records).size());
  CHECK((as_map(sums) == joined_by_key(records)));
}

TEST_CASE("partitions may far outnumber the lanes", "[shortcuts]") {
  const auto records = make_records(Shape::uniform, 40000, 30000);
  const mapside::HashPartitioner partitioner(GENERATE(5000, 1 << 24));
  const auto sums = mapside::reduce_by_key(records, std::plus<>{}, partitioner, {.threads = 2});
  CHECK(digest_of(sums) == digest_of(joined_by_key(records)));
  CHECK(std::ranges::is_sorted(sums, {},
                               [&](const auto& row) { return partitioner.partition(row.first); }));
  CHECK(sums.lookup(records[0].first).size() == 1);
  const auto again = mapside::reduce_by_key(sums, std::plus<>{}, {.threads = 2});
  CHECK(again.stats().shuffled_records == 0);
  CHECK(digest_of(again) == digest_of(sums));
}

TEST_CASE("sorting by radix is stable for clustered numbers and for long common prefixes",
          "[shortcuts]") {
  const auto by_key = [](const auto& record) -> const auto& { return record.first; };
  auto numbers = make_records(Shape::zipf, 70000, 1U << 30);
  for (auto& [key, value] : numbers) key = key % 3 == 0 ? ~key : key << key % 30;
  const auto sorted_numbers = mapside::sort_by_key(numbers, mapside::Descending{}, {.threads = 2});
  std::ranges::stable_sort(numbers, std::greater<>{}, by_key);
  CHECK((sorted_numbers.to<std::vector>() == numbers));

  auto texts = make_records<std::string>(Shape::uniform, 20000, 9000);
  for (auto& [key, value] : texts)
    key = (key.size() % 2 == 0 ? "https://example.org/" : "\xe9") + key +
          std::string(value.hash % 2, '\0');
  const auto sorted_texts = mapside::sort_by_key(texts, std::greater<>{}, {.threads = 2});
  std::ranges::stable_sort(texts, std::greater<>{}, by_key);
  CHECK((sorted_texts.to<std::vector>() == texts));
}

TEST_CASE("a temporary's partition, and a result's columns, hold its rows", "[shortcuts]") {
  const auto records = make_records(Shape::uniform, 3000, 500);
  Records<std::uint64_t> rows;
  for (auto& row : mapside::reduce_by_key(records, std::plus<>{}).partition(0))
    rows.emplace_back(row);
  CHECK(digest_of(rows) == digest_of(joined_by_key(records)));
  const auto [keys, values] = mapside::reduce_by_key(records, std::plus<>{}).to_columns();
  CHECK(std::ranges::equal(keys, rows | std::views::keys));
  CHECK(std::ranges::equal(values, rows | std::views::values));
}
