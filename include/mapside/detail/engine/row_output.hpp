// Writing a result's rows on all workers.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../meta/function_ref.hpp"
#include "../rows/row_writer.hpp"
#include "../rows/rows.hpp"
#include "../workers/crew.hpp"
#include "backend.hpp"

namespace mapside::detail {

// A RowWriter of backend B, with its type of row.
template <class B, class Row>
struct RowOutput {
  template <class... Args>
  MAPSIDE_ALWAYS_INLINE void emplace(Args&&... args) const {
    B::template write_row<Row>(writer, std::forward<Args>(args)...);
  }

  // As RowWriter::spread, for write(first, last, a RowOutput).
  template <class Write>
  void spread(std::size_t count, const Write& write) const {
    writer.spread(count, [&](std::size_t first, std::size_t last, RowWriter& helper) {
      RowOutput output{helper};
      write(first, last, output);
    });
  }

  RowWriter& writer;
};

struct RowWork {
  std::size_t tasks = 0;           // For Worker::claim.
  std::size_t useful_threads = 1;  // If each row is cheap.
  bool may_be_costly = false;      // Then more threads join if the work turns out to be long.
  const Shuffle* shuffle = nullptr;
  Progress::Phase phase = Progress::Phase::reduce;
};

// Runs work(writer) on each worker, and collects the rows.
MAPSIDE_UNTYPED PieceList write_rows(Backend& backend, const ObjectType& row, const RowWork& size,
                                     FunctionRef<void(RowWriter&)> work) {
  const std::size_t threads = backend.control.threads_for(
      size.may_be_costly ? larger(size.useful_threads, 256) : size.useful_threads);
  backend.begin_rows(threads, size.shuffle, row);

  auto team = RowWriter::Team::zeroed(threads);
  Crew(backend.control, size.phase, size.tasks)
      .run(threads, size.tasks, size.useful_threads >= threads, [&](Worker worker) {
        RowWriter& writer = *(team[worker.index()] = backend.new_row_writer(worker, row));
        writer.team = &team;
        work(writer);
      });

  PieceList rows(row.destroy);
  for (const std::unique_ptr<RowWriter>& writer : team) {
    if (writer) rows.adopt(writer->close());
  }
  rows.put_in_order();
  return rows;
}

}  // namespace mapside::detail
