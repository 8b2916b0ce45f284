// from_parquet and to_parquet. This header needs Arrow C++ with its Parquet library (in CMake,
// mapside::parquet), and is not part of mapside.hpp.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "decimal.hpp"
#include "detail/arrow/batch_builder.hpp"
#include "detail/input/rank_share.hpp"
#include "detail/parquet/format.hpp"
#include "detail/parquet/writer.hpp"
#include "in_memory.hpp"

namespace mapside {

// Some columns of a file, or of a range of them, as from_csv takes and gives them. A name may have
// dots, for a field of a struct. The types are those of from_arrow.
//
// Reading throws RowError for the first value that does not fit, std::invalid_argument for a column
// that is missing or of another kind, and std::runtime_error for a file that is damaged.
template <class... Ts, detail::PathOrPaths Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Columns>
[[nodiscard]] auto from_parquet(Paths&& paths, ParquetFormat format, const Columns&... columns) {
  using Row = detail::cell::RowOf<detail::TypeList<Ts...>, Columns...>;
  if constexpr (detail::arrow::check_columns<typename Row::Members, Columns...>()) {
    return detail::parquet::Rows<typename Row::type>(
        {detail::list_files(paths), std::move(format),
         detail::cell::select(typename Row::Members{}, columns...)});
  }
}

template <class... Ts, detail::PathOrPaths Paths = std::initializer_list<detail::PathName>,
          detail::cell::Choice... Columns>
[[nodiscard]] auto from_parquet(Paths&& paths, const Columns&... columns) {
  return mapside::from_parquet<Ts...>(paths, ParquetFormat{}, columns...);
}

// Writes what to_arrow takes, with its columns, on the calling thread. The path is treated as by
// to_csv: a file is replaced all at once, or is left as it was.
template <detail::cell::Writable Rows, detail::PathLike Path>
void to_parquet(Rows&& rows, const std::vector<std::string>& names, const Path& path,
                const InMemory& place = {}) {
  if constexpr (detail::arrow::check_writable<Rows>()) {
    using Written = detail::cell::Written<Rows>;
    const detail::Control control(place);
    detail::check_cancelled(place.cancel);
    detail::arrow::BatchBuilder<Rows> builder(rows, names);
    const std::string name = detail::PathName(path).text;
    detail::write_path(name, [&](detail::Write write, bool replaces) {
      if (replaces) detail::refuse_rank_share(rows);
      auto source = Written::source(rows, {.cancel = place.cancel});
      detail::arrow::Held<ArrowSchema> schema;
      builder.export_schema(*schema.get());
      detail::parquet::Writer writer(name, write, *schema.get());
      detail::read_alone(source, control, Written::taker([&](const auto& row) {
                           if (builder.add(row)) writer.add(builder.take());
                         }));
      writer.add(builder.take());
      writer.finish();
    });
  }
}

}  // namespace mapside
