// Copies a table for peers.py: from Parquet, to Parquet and to both kinds of compressed CSV.
#include <mapside/compressed.hpp>
#include <mapside/csv.hpp>
#include <mapside/parquet.hpp>

#include "../../examples/support/program.hpp"

namespace {

struct Row {
  int year;
  std::optional<std::string_view> city;
  std::optional<double> amount;
  std::optional<bool> paid;
  mapside::Decimal<2> price;
  std::chrono::sys_days day;
  std::chrono::sys_time<std::chrono::microseconds> at;
  std::optional<std::string> name;
};

void copy(const Arguments& given) {
  const auto rows =
      mapside::from_parquet<Row>(mapside::files_matching(given.at(0)), "year", "city", "amount",
                                 "paid", "price", "day", "at", "buyer.name");
  const Arguments names{"year", "city", "amount", "paid", "price", "day", "at", "name"};
  mapside::to_parquet(rows, names, given.at(1) + ".parquet");
  for (const char* const extension : {".csv.gz", ".csv.zst"})
    mapside::to_csv(rows, names, mapside::compressed(given.at(1) + extension));
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, copy); }
