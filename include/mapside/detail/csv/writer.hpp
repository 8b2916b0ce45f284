// write_rows: all threads print slices of the rows, and pass their text on in order.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/attributes.hpp"
#include "../base/lifetime.hpp"
#include "../base/sizes.hpp"
#include "../cells/written.hpp"
#include "../engine/reading.hpp"
#include "../io/write_path.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/crew.hpp"
#include "format.hpp"
#include "printer.hpp"

namespace mapside::detail::csv {

// What the workers share. Each slice has a turn.
struct Turns : Pinned {
  Turns(const Control& control, const SourceSize& rows, Write to)
      : crew(control, Progress::Phase::map, rows.known_items()), write(to) {}

  Crew crew;
  Write write;
  std::size_t dealt = 0;  // This and the rest are under the crew's lock.
  std::size_t turn = 0;
  bool taking = false;
  bool ended = false;
  bool begun = false;  // Some text has been written.
};

// One worker. It sizes each slice by the text of its last, and if that misleads it, waits for its
// turn and writes as it goes.
class Scribe : Pinned {
 public:
  Scribe(Turns& turns, Printer model, Worker worker, bool counts_rows)
      : printer(std::move(model)), pace(worker), turns_(turns), counts_rows_(counts_rows) {}

  // A worker waits for its turn even to fail, so the error is the earliest row's.
  void run(ReadSlice print) {
    for (std::size_t wanted = 1, items = 0; begin_taking(); wanted = next_size(items)) {
      try {
        print(wanted, [&](std::size_t taken) { end_taking(items = taken); });
      } catch (...) {
        wait_for_turn();
        throw;
      }
      flush();
      pace.advance();
      const Crew::Lock held = turns_.crew.lock();
      ++turns_.turn;
      turns_.crew.notify();
    }
  }

  MAPSIDE_ALWAYS_INLINE void end_row() {
    if (printer.text().size() >= flush_at_) [[unlikely]]
      flush();
    pace.step(counts_rows_ ? 1 : 0);
  }

  Printer printer;
  Pace pace;

 private:
  static constexpr std::size_t most_text = mebibyte;

  bool begin_taking() {
    Crew::Lock held = turns_.crew.lock();
    // The first row is printed with more care, so until there is one, slices go one at a time.
    while (!turns_.ended && (turns_.taking || (!turns_.begun && turns_.turn != turns_.dealt)))
      turns_.crew.wait(held);
    if (turns_.ended) return false;
    if (turns_.begun) leave_start();
    turns_.taking = true;
    mine_ = turns_.dealt++;
    return true;
  }

  void end_taking(std::size_t items) {
    const Crew::Lock held = turns_.crew.lock();
    turns_.taking = false;
    turns_.ended = items == 0;
    turns_.crew.notify();
  }

  std::size_t next_size(std::size_t items) noexcept {
    const std::size_t bytes_each = std::exchange(written_, 0) / larger(items, 1) + 1;
    return bounded(most_text / 4 / bytes_each, 1,
                   smaller(8 * items + 1, counts_rows_ ? 16384 : 16));
  }

  void leave_start() noexcept {
    printer.leave_start();
    flush_at_ = most_text;
  }

  void wait_for_turn() {
    Crew::Lock held = turns_.crew.lock();
    while (turns_.turn != mine_) turns_.crew.wait(held);
  }

  MAPSIDE_NOINLINE void flush() {
    wait_for_turn();
    if (printer.text().empty()) return;
    turns_.write(printer.text());
    written_ += printer.text().size();
    printer.clear();
    leave_start();
    pace.advance();
    const Crew::Lock held = turns_.crew.lock();
    turns_.begun = true;
  }

  Turns& turns_;
  bool counts_rows_;  // Or else blocks of them.
  std::size_t mine_ = 0;
  std::size_t flush_at_ = 1;
  std::size_t written_ = 0;  // Of this slice.
};

template <class In>
void write_rows(In& rows, const std::vector<std::string>& names, const CsvFormat& format,
                const Control& control, Write write) {
  using Written = cell::Written<In>;
  auto source = Written::source(rows, {.cancel = control.cancel});
  const SourceSize size = SourceSize::of(source);
  Turns turns(control, size, write);

  const Printer model(format, Spreads<typename Written::Row>
                                  ? names.size()
                                  : cell::ColumnsOf<typename Written::Row>::count);
  Printer header = model;
  if (format.header) header.add_header(names);
  write(header.text());  // Even if there is no text at all, a stream is flushed and checked.
  turns.begun = format.header;

  const std::size_t threads = control.threads_for(size.serial ? 1 : smaller(size.items, 1024));
  turns.crew.run(threads, 0, size.useful_threads() >= threads, [&](Worker worker) {
    Scribe scribe(turns, model, worker, size.counts_records);
    EachRecord sink{Written::taker([&](const auto& row) {
                      scribe.printer.add_row(row);
                      scribe.end_row();
                    }),
                    [&](std::size_t items) { scribe.pace.advance(items); }};
    scribe.run(detail::slice_reader(source, sink));
  });
}

}  // namespace mapside::detail::csv
