// find_evidence: what the rows at the start of a file show about one column.
//
// The answer depends on those bytes alone, whichever worker or rank asks and however they arrive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cells.hpp"
#include "column_reading.hpp"
#include "format.hpp"
#include "row_reader.hpp"
#include "table.hpp"

namespace mapside::detail::csv {

// A bad row is no evidence, and its own reader reports it.
inline Evidence evidence_in(const TablePart& part, const Request& request, std::size_t column,
                            Examine examine) {
  std::string_view fields[batch_rows];
  const Batch batch{{convert<std::string_view>, cell::Target::of(fields), column}};
  try {
    RowReader reader(part, request, nullptr);
    while (!reader.is_done()) {
      const std::size_t count = reader.next(batch, [](const RowError& /*error*/) {});
      for (const std::string_view field : std::span(fields, count)) {
        const Evidence shown = examine(trimmed(field), request.format);
        if (shown.decides() && !is_null(field, request.format)) return shown;
      }
    }
  } catch (const RowError&) {
    return {};
  }
  return {};
}

inline Evidence find_evidence(const TablePart& asking, const Request& request, std::size_t column,
                              Examine examine) {
  const std::shared_ptr<CsvFile>& file = asking.table->file;
  const std::lock_guard lock(file->mutex);
  std::optional<Evidence>& known = file->evidence[column];
  if (known) return *known;

  Evidence found;
  if (file->stream) {
    std::string_view rows;
    for (std::size_t at = 0; !found.decides() && at < request.sizes.start &&
                             !(rows = file->stream->start_from(at)).empty();
         at += rows.size()) {
      const TablePart part{std::make_shared<Table>(file, std::string(rows)), 0,
                           smaller(rows.size(), request.sizes.start - at)};
      found = evidence_in(part, request, column, examine);
    }
  } else {
    const std::uint64_t end = std::uint64_t{file->layout.first_row} + request.sizes.start;
    found = evidence_in(
        {asking.table, 0, end < file->listed.size ? end : file->listed.size, asking.open}, request,
        column, examine);
  }
  return known.emplace(found);
}

}  // namespace mapside::detail::csv
