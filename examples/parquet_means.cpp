// Counts the rows of a Parquet file, and averages a column of numbers, for each value of a text
// column. Arrow C++ reads the file; mapside sees only the C stream.
//
//   parquet_means sales.parquet city amount
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include <iostream>
#include <map>
#include <mapside/arrow.hpp>
#include <mapside/mapside.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/program.hpp"

namespace {

void print_means(const Arguments& arguments) {
  if (arguments.size() != 3)
    throw std::invalid_argument("usage: parquet_means FILE TEXT_COLUMN NUMBER_COLUMN");
  const std::string& key = arguments[1];
  const std::string& number = arguments[2];

  PARQUET_ASSIGN_OR_THROW(const auto file, arrow::io::ReadableFile::Open(arguments[0]))
  PARQUET_ASSIGN_OR_THROW(const auto reader,
                          parquet::arrow::OpenFile(file, arrow::default_memory_pool()))
  std::vector<int> row_groups(static_cast<std::size_t>(reader->num_row_groups()));
  std::iota(row_groups.begin(), row_groups.end(), 0);
  const auto index_of = [&](const std::string& name) {
    const int index = reader->parquet_reader()->metadata()->schema()->ColumnIndex(name);
    if (index < 0) throw std::invalid_argument(arguments[0] + " has no column named " + name);
    return index;
  };
  PARQUET_ASSIGN_OR_THROW(
      auto batches, reader->GetRecordBatchReader(row_groups, {index_of(key), index_of(number)}))
  ArrowArrayStream stream;
  PARQUET_THROW_NOT_OK(arrow::ExportRecordBatchReader(std::move(batches), &stream));

  namespace agg = mapside::agg;
  auto rows = mapside::from_arrow<std::optional<std::string_view>, std::optional<double>>(
      &stream, key, number);
  auto means = mapside::aggregate_by_key(std::move(rows), agg::all(agg::count(), agg::mean()));

  for (const auto& [name, summary] : std::move(means).to<std::map>()) {
    const auto& [count, mean] = summary;
    std::cout << name.value_or("(null)") << '\t' << count << '\t';
    (mean ? std::cout << *mean : std::cout << "(null)") << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, print_means); }
