// Uses each optional library once.
#include <fstream>
#include <mapside/compressed.hpp>
#include <mapside/csv.hpp>
#include <mapside/json.hpp>
#include <mapside/parquet.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the check, as it should.
int main() {
  using namespace mapside;
  std::ofstream("in.jsonl") << R"({"n": 17})";
  to_parquet(from_json_lines<int>("in.jsonl", "n"), {"n"}, "in.parquet");
  to_csv(from_parquet<int>("in.parquet", "n"), {"n"}, compressed("in.csv.gz"));
  to_csv(from_csv<int>(decompressed("in.csv.gz"), "n"), {"n"}, compressed("in.csv.zst"));
  return std::get<0>(*from_csv<int>(decompressed("in.csv.zst"), "n").begin()) == 17 ? 0 : 1;
}
