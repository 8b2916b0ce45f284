// Counts the rows of Parquet files, and averages a column of numbers, for each value of a text
// column.
//
//   parquet_means sales.parquet city amount
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <mapside/parquet.hpp>

#include "support/program.hpp"

int main(int argc, char** argv) {
  return run_program(argc, argv, [](const Arguments& given) {
    using namespace mapside;
    if (given.size() != 3)
      throw std::invalid_argument("usage: parquet_means FILE TEXT_COLUMN NUMBER_COLUMN");
    const auto rows = from_parquet<std::optional<std::string_view>, std::optional<double>>(
        files_matching(given[0]), given[1], given[2]);
    to_csv(sort_by_key(aggregate_by_key(rows, agg::all(agg::count(), agg::mean()))),
           {given[1], "rows", "mean"}, std::cout);
  });
}
