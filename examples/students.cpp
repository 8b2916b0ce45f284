// A key that is equal by one field, and a partitioner of one's own. Once the records are
// partitioned, combining them with an equal partitioner shuffles nothing.
#include <mapside/mapside.hpp>

#include "support/program.hpp"

namespace {

struct Student {
  std::string school;
  std::string name;
  int age;
};

struct SchoolPartitioner {
  [[nodiscard]] std::size_t num_partitions() const { return partitions; }
  [[nodiscard]] std::size_t partition(const Student& student) const {
    return mapside::SparkHashPartitioner{partitions}.partition(student.school);
  }
  // Without ==, every step would shuffle.
  bool operator==(const SchoolPartitioner&) const = default;

  std::size_t partitions;
};

}  // namespace

template <>
struct mapside::KeyTraits<Student> {
  static std::uint64_t hash(const Student& student) {
    return KeyHash<std::string>()(student.school);
  }
  static bool equal(const Student& a, const Student& b) { return a.school == b.school; }
};

namespace {

void students(const Arguments& /*arguments*/) {
  const std::vector<std::pair<Student, int>> credits{{{"North", "A", 19}, 30},
                                                     {{"South", "B", 22}, 25},
                                                     {{"North", "C", 20}, 15},
                                                     {{"Harbour", "D", 21}, 40},
                                                     {{"South", "E", 19}, 10}};

  const auto placed = mapside::partition_by(credits, SchoolPartitioner{3});
  const auto totals = mapside::reduce_by_key(placed, std::plus<>{}, SchoolPartitioner{3});

  std::cout << "partition_by shuffled " << placed.stats().shuffled_records << " records\n"
            << "reduce_by_key shuffled " << totals.stats().shuffled_records << " records\n";
  for (std::size_t i = 0; i < totals.num_partitions(); ++i) {
    for (const auto& [student, total] : totals.partition(i)) {
      std::cout << "partition " << i << ": " << student.school << " has " << total
                << " credits (key: its first student, " << student.name << ", " << student.age
                << ")\n";
    }
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, students); }
