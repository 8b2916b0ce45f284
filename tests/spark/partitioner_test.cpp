// Spark's hashes, range bounds and map order.
#include <bit>
#include <mapside/append_only_map.hpp>
#include <mapside/range_partitioner.hpp>
#include <mapside/spark_partitioner.hpp>
#include <ranges>

#include "support/catch.hpp"
#include "support/spark_tables.hpp"

using mapside::SparkHashPartitioner;

namespace {

template <class K>
void check_hash(const K& key, const Fields& row) {
  CAPTURE(row);
  if (text_of(row[3]))
    CHECK(static_cast<std::int32_t>(mapside::detail::jvm_hash<false>(key)) == std::stoi(row[3]));
  Fields partitions;
  for (const int count : {1, 3, 7, 200})
    partitions.push_back(show(SparkHashPartitioner(count).partition(key)));
  CHECK(partitions == Fields(row.begin() + 4, row.end()));
}

}  // namespace

TEST_CASE("SparkHashPartitioner puts keys where the JVM does", "[spark]") {
  for (const Fields& row : spark_table("hashes")) {
    const std::string& type = row[0];
    const auto bits = [&] { return static_cast<std::uint64_t>(std::stoull(row[1], nullptr, 16)); };
    if (type == "null" || type == "string") {
      check_hash(text_of(row[1]), row);
    } else if (type == "int") {
      check_hash(std::stoi(row[1]), row);
    } else if (type == "long") {
      check_hash(std::stoll(row[1]), row);
    } else if (type == "bool") {
      check_hash(row[1] == "1", row);
    } else if (type == "float") {
      if (bits() != 1ULL << 31)
        check_hash(std::bit_cast<float>(static_cast<std::uint32_t>(bits())), row);
    } else if (type == "double") {
      if (bits() != 1ULL << 63) check_hash(std::bit_cast<double>(bits()), row);
    } else if (type == "tuple_long_long") {
      check_hash(std::pair(std::stoll(row[1]), std::stoll(row[2])), row);
    } else {
      REQUIRE(type == "tuple_string_int");
      check_hash(std::tuple(text_of(row[1]), std::stoi(row[2])), row);
    }
  }
}

TEST_CASE("SparkHashPartitioner keeps the two zeros together and refuses bad UTF-8", "[spark]") {
  const SparkHashPartitioner partitioner(7);
  CHECK(partitioner.partition(-0.0) == partitioner.partition(0.0));
  CHECK(partitioner.partition(-0.0F) == partitioner.partition(0.0F));
  CHECK(partitioner.partition(std::pair(-0.0, 2.0F)) == partitioner.partition(std::pair(0, 2)));
  for (const char* text :
       {"a\x80", "a\xc3", "a\xc0\x80", "a\xed\xa0\x80", "a\xf4\x90\x80\x80", "a\xff\xff"}) {
    CHECK(error_of<std::invalid_argument>([&] { return partitioner.partition(text); }) ==
          Mentioning{"malformed at byte 1"});
  }
  CHECK_THROWS_AS(SparkHashPartitioner(0), std::invalid_argument);
}

TEST_CASE("range bounds match Spark's", "[spark]") {
  for (const Fields& row : spark_table("range_bounds")) {
    CAPTURE(row);
    std::vector<std::pair<std::int64_t, int>> records;
    for (const std::string& key : list_of(row[0])) records.emplace_back(std::stoll(key), 0);
    if (row[1] == "0") {
      CHECK_THROWS_AS(mapside::RangePartitioner(0, records), std::invalid_argument);
      continue;
    }
    const mapside::RangePartitioner partitioner(size_of(row[1]), records);
    CHECK(partitioner.num_partitions() == size_of(row[2]));
    CHECK(show(partitioner.bounds()) == row[3]);
  }
}

TEST_CASE("sorted iteration matches Spark's", "[spark]") {
  for (const Fields& row : spark_table("map_order")) {
    mapside::AppendOnlyMap<std::optional<int>, int> map(size_of(row[0]));
    for (const std::string& key : list_of(row[1]))
      map.update(text_of(key) ? std::optional(std::stoi(key)) : std::nullopt, 0);
    const auto entries = std::move(map).sorted([](int a, int b) { return a > b; });
    CHECK(show(entries | std::views::keys) == row[3]);
  }
}
