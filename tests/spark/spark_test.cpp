// Every operation against what Spark gave, partition by partition.
#include <algorithm>
#include <bit>
#include <mapside/mapside.hpp>
#include <ranges>
#include <set>

#include "support/catch.hpp"
#include "support/spark_tables.hpp"

using mapside::NullKeys;
using mapside::SparkHashPartitioner;

namespace {

using SparkInput = std::vector<std::pair<Text, std::int64_t>>;

SparkInput read_input(const std::string& name) {
  SparkInput records;
  for (const Fields& row : spark_table(name))
    records.emplace_back(text_of(row[0]), std::stoll(row[1]));
  return records;
}

// The rows that start with `prefix`, without it.
Fields recorded(const std::string& table, const Fields& prefix) {
  Fields lines;
  for (const Fields& row : spark_table(table)) {
    if (!std::equal(prefix.begin(), prefix.end(), row.begin())) continue;
    std::string line = row[prefix.size()];
    for (std::size_t i = prefix.size() + 1; i < row.size(); ++i) line += "\t" + row[i];
    lines.push_back(line);
  }
  return lines;
}

template <class Result>
Fields lines_of(const Result& result) {
  Fields lines;
  for (std::size_t i = 0; i < result.num_partitions(); ++i) {
    for (const auto& row : result.partition(i)) lines.push_back(show(i) + "\t" + show(row));
  }
  return lines;
}

Fields sorted(Fields lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

// Orders by partition and key alone, so that the order of one key's rows is compared too.
Fields by_key(Fields lines) {
  const auto key_of = [](const std::string& line) {
    return line.substr(0, line.find('\t', line.find('\t') + 1));
  };
  std::stable_sort(lines.begin(), lines.end(),
                   [&](const auto& a, const auto& b) { return key_of(a) < key_of(b); });
  return lines;
}

struct Case {
  template <class Result>
  void check(const std::string& table, const Result& result) const {
    CAPTURE(table, name);
    CHECK(by_key(lines_of(result)) == by_key(recorded(table, {name})));
  }

  std::string name;
  mapside::InMemory place;
  SparkHashPartitioner partitioner;
};

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const Fields& row : spark_table("cases")) {
    const mapside::InMemory place{.slices = size_of(row[1])};
    all.push_back({row[0], place, SparkHashPartitioner(size_of(row[3]))});
  }
  return all;
}

// Spark's combineByKey with a trace of the merges, and the counts that its tables record.
struct Traced {
  template <class In, class P>
  auto run(const In& records, P partitioner, bool combine, const mapside::InMemory& place) {
    auto result = mapside::combine_by_key(
        records, [this](std::int64_t value) { return ++creates, show(value); },
        [this](std::string& trace, std::int64_t value) {
          ++merges, trace.append(",").append(show(value));
        },
        [this](std::string& trace, const std::string& later) { ++combines, trace += "|" + later; },
        partitioner, combine, place);
    const std::size_t shuffled = result.stats().shuffled_records;
    counts = {show(creates), show(merges), show(combines), shuffled == 0 ? "0" : "1",
              show(shuffled)};
    return result;
  }

  int creates = 0;
  int merges = 0;
  int combines = 0;
  Fields counts;
};

struct Student {
  std::string school;
  std::string name;
  friend bool operator==(const Student& a, const Student& b) { return a.school == b.school; }
};

struct SchoolPartitioner {
  [[nodiscard]] std::size_t num_partitions() const { return by_school.num_partitions(); }
  [[nodiscard]] std::size_t partition(const Student& student) const {
    return by_school.partition(student.school);
  }
  SparkHashPartitioner by_school{3};
};

struct ComparableSchoolPartitioner : SchoolPartitioner {
  bool operator==(const ComparableSchoolPartitioner& other) const {
    return by_school == other.by_school;
  }
};

// UTF-16 differs from UTF-8 order only in putting four-byte characters before U+E000 to U+FFFF.
struct Utf16Order {
  bool operator()(const std::string& a, const std::string& b) const {
    const auto rank = [](char unit) {
      const int byte = static_cast<unsigned char>(unit);
      return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
    };
    return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
  }
};

}  // namespace

template <>
struct std::hash<Student> {
  std::size_t operator()(const Student& student) const {
    return std::hash<std::string>{}(student.school);
  }
};

TEST_CASE("one-input operations match Spark", "[spark]") {
  const SparkInput left = read_input("input_left");
  using CountAndMax = std::pair<int, std::int64_t>;
  const auto merge = [](CountAndMax a, CountAndMax b) {
    return CountAndMax(a.first + b.first, std::max(a.second, b.second));
  };
  const auto add = [merge](CountAndMax state, std::int64_t value) {
    return merge(state, {1, value});
  };
  for (const Case& with : cases()) {
    with.check("reduce_by_key", reduce_by_key(left, std::plus<>{}, with.partitioner, with.place));
    with.check("group_by_key", group_by_key(left, with.partitioner, with.place));
    with.check("fold_by_key",
               fold_by_key(left, 1000000, std::plus<>{}, with.partitioner, with.place));
    with.check("aggregate_by_key", aggregate_by_key(left, CountAndMax(0, INT64_MIN), add, merge,
                                                    with.partitioner, with.place));
    with.check("combine_order", Traced().run(left, with.partitioner, true, with.place));
  }
  Fields counts;
  for (const auto& row : mapside::count_by_key(left)) counts.push_back(show(row));
  CHECK(sorted(counts) == sorted(recorded("count_by_key", {})));
}

TEST_CASE("distinct matches Spark", "[spark]") {
  const SparkInput left = read_input("input_left");
  std::vector<std::pair<Text, int>> parities;
  for (const auto& [key, value] : left) parities.emplace_back(key, value & 1);
  for (const Case& with : cases()) {
    CHECK(sorted(lines_of(distinct(parities, with.partitioner, with.place))) ==
          sorted(recorded("distinct_pairs", {with.name})));
    Fields expected;
    for (const Fields& row : spark_table("distinct_keys")) {
      if (row[0] == with.name) expected.push_back(row[2] + "\t" + row[1]);
    }
    CHECK(sorted(lines_of(distinct(left | std::views::keys, with.partitioner, with.place))) ==
          sorted(expected));
  }
}

TEST_CASE("two-input operations match Spark", "[spark]") {
  const SparkInput left = read_input("input_left");
  const SparkInput right = read_input("input_right");
  for (const Case& with : cases()) {
    with.check("cogroup", cogroup(left, right, with.partitioner, with.place));
    with.check("join", join(left, right, NullKeys::match, with.partitioner, with.place));
    with.check("left_outer_join",
               left_outer_join(left, right, NullKeys::match, with.partitioner, with.place));
    with.check("right_outer_join",
               right_outer_join(left, right, NullKeys::match, with.partitioner, with.place));
    with.check("full_outer_join",
               full_outer_join(left, right, NullKeys::match, with.partitioner, with.place));
    with.check("subtract_by_key",
               subtract_by_key(left, right, NullKeys::match, with.partitioner, with.place));
  }
  CHECK(join(left, SparkInput(), NullKeys::match, SparkHashPartitioner(3)).num_partitions() == 3);
}

TEST_CASE("sort_by_key matches Spark row for row", "[spark]") {
  SparkInput left = read_input("input_left");
  std::erase_if(left, [](const auto& record) { return !record.first; });
  for (const Case& with : {cases()[1], cases()[2]}) {
    const std::size_t partitions = with.partitioner.num_partitions();
    CHECK(lines_of(sort_by_key(left, Utf16Order{}, partitions, with.place)) ==
          recorded("sort_by_key", {with.name, "1"}));
    CHECK(lines_of(sort_by_key(left, mapside::Descending{Utf16Order{}}, partitions, with.place)) ==
          recorded("sort_by_key", {with.name, "0"}));
  }
}

TEST_CASE("the three functions are called as often as in Spark", "[spark]") {
  const SparkInput left = read_input("input_left");
  for (const Fields& row : spark_table("call_counts")) {
    CAPTURE(row);
    const Case with = cases().at(static_cast<std::size_t>(row[0][0] - 'a'));
    Traced traced;
    if (text_of(row[1])) {
      traced.run(partition_by(left, SparkHashPartitioner(size_of(row[1]))), with.partitioner,
                 row[2] == "1", {});
    } else {
      traced.run(left, with.partitioner, row[2] == "1", with.place);
    }
    CHECK(traced.counts == Fields(row.begin() + 3, row.end()));
  }
}

TEST_CASE("slices are cut as in Spark", "[spark]") {
  for (const Fields& row : spark_table("slices")) {
    Fields expected = list_of(row[2]);
    std::erase(expected, "0");
    const SparkInput ones(size_of(row[0]), {"key", 1});
    Fields sizes;
    for (const auto& [key, trace] : Traced().run(ones, SparkHashPartitioner(1), true,
                                                 {.threads = 1, .slices = size_of(row[1])})) {
      for (const std::string& slice : split(trace, '|'))
        sizes.push_back(show(split(slice, ',').size()));
    }
    CHECK(sizes == expected);
  }
}

TEST_CASE("the Student scenarios match Spark", "[spark]") {
  std::vector<std::pair<Student, std::int64_t>> students;
  for (const Fields& row : spark_table("student_input"))
    students.emplace_back(Student{row[0], row[1] + "\t" + row[2]}, std::stoll(row[3]));
  for (const Fields& row : spark_table("student_counts")) {
    CAPTURE(row);
    Traced traced;
    Fields lines;
    const auto run = [&](const auto& records, auto partitioner, std::size_t slices) {
      const auto result = traced.run(records, partitioner, true, {.slices = slices});
      for (std::size_t i = 0; i < result.num_partitions(); ++i) {
        for (const auto& [student, trace] : result.partition(i)) {
          lines.push_back(show(i) + "\t" + student.school + "\t" + student.name + "\t" +
                          show(std::ranges::count(trace, '1')));
        }
      }
    };
    Fields counts(row.begin() + 3, row.end());
    if (row[0] == "not_partitioned") {
      run(students, SchoolPartitioner{}, size_of(row[1]));
    } else if (row[0].starts_with("no_equals")) {
      // An intended difference: with no ==, even the same object shuffles.
      run(mapside::partition_by(students, SchoolPartitioner{}), SchoolPartitioner{}, 0);
      counts =
          split(recorded("student_counts", {"no_equals_new_instance", row[1], row[2]}).at(0), '\t');
    } else {
      run(mapside::partition_by(students, ComparableSchoolPartitioner{}),
          ComparableSchoolPartitioner{}, 0);
    }
    CHECK(traced.counts == counts);
    CHECK(sorted(lines) == sorted(recorded("student_results", {row[0], row[1]})));
  }
}

TEST_CASE("double keys match Spark, except that the two zeros are one key", "[spark]") {
  const auto number = [](const std::string& hex) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(std::stoull(hex, nullptr, 16)));
  };
  std::vector<std::pair<double, int>> records;
  for (const Fields& row : spark_table("double_keys_input"))
    records.emplace_back(number(row[0]), std::stoi(row[1]));
  for (const Fields& row : spark_table("double_keys")) {
    if (row[4] == "8000000000000000") continue;
    int expected = std::stoi(row[5]);
    for (const Fields& other : spark_table("double_keys")) {
      const bool same_run = std::equal(row.begin(), row.begin() + 3, other.begin());
      if (same_run && number(row[4]) == 0 && other[4] == "8000000000000000")
        expected += std::stoi(other[5]);
    }
    const auto sums = combine_by_key(records, std::identity{}, std::plus<>{}, std::plus<>{},
                                     SparkHashPartitioner(size_of(row[1])), row[2] == "1",
                                     {.slices = size_of(row[0])});
    CHECK(sums.size() == 3);
    CHECK(sums.lookup(number(row[4])) == std::vector{expected});
    CHECK(sums.partitioner().partition(number(row[4])) == size_of(row[3]));
  }
}

TEST_CASE("partitioners are kept and chosen as in Spark", "[spark]") {
  const SparkInput left = read_input("input_left");
  const auto hashed = [&](std::size_t count) {
    return partition_by(left, SparkHashPartitioner(count));
  };
  const auto three = hashed(3);
  std::map<std::string, Fields> observed;
  const auto note = [&](const std::string& operation, const auto& result,
                        std::size_t records_per_shuffle) {
    observed[operation] = {
        show(result.num_partitions()),
        show((result.stats().shuffled_records + records_per_shuffle - 1) / records_per_shuffle)};
  };
  const std::size_t all = left.size();
  note("filter \\N", three.filter([](const auto& row) { return row.second > 0; }), all);
  note("mapValues \\N", three.map_values(std::negate<>{}), all);
  note("distinct \\N", distinct(three), all);
  note("partitionBy(n) \\N", partition_by(three, SparkHashPartitioner(3)), all);
  note("partitionBy(m) \\N", partition_by(three, SparkHashPartitioner(5)), all);
  note("reduceByKey \\N", reduce_by_key(three, std::plus<>{}), all);
  note("reduceByKey(m) \\N", reduce_by_key(three, std::plus<>{}, SparkHashPartitioner(5)), all);
  note("join none:4", join(three, left, NullKeys::match), all);
  note("join hash:3", join(three, three, NullKeys::match), all);
  note("join(m) hash:3", join(three, three, NullKeys::match, SparkHashPartitioner(5)), all);
  std::size_t compared = 0;
  for (const Fields& row : spark_table("partitioner_propagation")) {
    const auto match = observed.find(row[0] + " " + row[4]);
    if (row[3] != "hash:3" || match == observed.end()) continue;
    CAPTURE(row);
    CHECK(match->second == Fields{row[6], row[7]});
    ++compared;
  }
  CHECK(compared == observed.size());
  CHECK(distinct(three).size() == std::set(left.begin(), left.end()).size());

  for (const Fields& row : spark_table("default_partitioner")) {
    const Fields inputs = list_of(row[1]);
    if (inputs.size() != 2 || !std::ranges::all_of(inputs, [](const auto& input) {
          return !input.starts_with("none") && !input.ends_with(":0");
        }))
      continue;
    const auto first = hashed(size_of(split(inputs[0], ':')[1]));
    const auto second = hashed(size_of(split(inputs[1], ':')[1]));
    CHECK(join(first, second, NullKeys::match).num_partitions() == size_of(row[3]));
  }
  CHECK(mapside::detail::default_partitioner<Text>(mapside::InMemory{}, left, three) ==
        three.partitioner());
}
