// write_rows: all threads print slices of the rows, and pass their text on in order.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../in_memory.hpp"
#include "../base/sizes.hpp"
#include "../input/elements.hpp"
#include "../io/write_path.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/parallel_for.hpp"
#include "format.hpp"
#include "printer.hpp"

namespace mapside::detail::csv {

// print_next(printer, lock) takes a slice, unlocks, and prints it. It returns false at the end.
// Each worker waits for its turn, even to fail, so the error is the earliest row's.
inline void write_in_turns(const Printer& model, std::size_t slices, Write write,
                           FunctionRef<bool(Printer&, std::unique_lock<std::mutex>&)> print_next) {
  std::mutex taking;
  std::size_t taken = 0;
  std::mutex writing;
  std::condition_variable turned;
  std::size_t written = 0;
  bool ended = false;

  const InMemory place;
  const std::size_t workers = Control(place).threads_for(slices);
  detail::parallel_for(place, workers, workers, [&](std::size_t /*worker*/) {
    for (Printer printer = model;; printer.clear()) {
      std::unique_lock take_lock(taking);
      const std::size_t turn = taken++;
      if (turn != 0) printer.leave_start();
      bool printed = false;
      std::exception_ptr failure;
      try {
        printed = print_next(printer, take_lock);
      } catch (...) {
        failure = std::current_exception();
      }
      if (take_lock.owns_lock()) take_lock.unlock();

      std::unique_lock write_lock(writing);
      turned.wait(write_lock, [&] { return written == turn; });
      ++written;
      turned.notify_all();
      if (std::exchange(ended, true)) return;
      if (failure) std::rethrow_exception(failure);
      if (!printed) return;
      write(printer.text());
      ended = false;
    }
  });
}

template <class Rows>
void write_rows(Rows& rows, const std::vector<std::string>& names, const CsvFormat& format,
                Write write) {
  const auto add = []<class Element>(Printer& printer, const Element& element) {
    // A proxy stands for the range's value type.
    if constexpr (PrintableRow<Element>) {
      printer.add_row(element);
    } else {
      printer.add_row<std::ranges::range_value_t<Rows>>(element);
    }
  };
  auto elements = detail::elements_of(rows);
  using Elements = decltype(elements);

  Printer first(format, cell::ColumnsOf<std::ranges::range_value_t<Rows>>::count);
  if (format.header) first.add_header(names);
  if constexpr (Elements::serial) {
    auto slice = elements.take(unbounded);
    elements.read_each(slice, [&](const auto& element) {
      add(first, element);
      if (first.text().size() < 256 * kibibyte) return;
      write(first.text());
      first.clear();
    });
    write(first.text());
  } else {
    write(first.text());
    first.clear();
    constexpr std::size_t items = Elements::counts_elements ? 8192 : 8;
    csv::write_in_turns(first, elements.size() / items + 1, write,
                        [&](Printer& printer, std::unique_lock<std::mutex>& lock) {
                          auto slice = elements.take(items);
                          lock.unlock();
                          if (slice.items == 0) return false;
                          detail::read_slice(elements, slice, [&](auto at, std::size_t count) {
                            for (; count != 0; --count, ++at) add(printer, *at);
                            return at;
                          });
                          return true;
                        });
  }
}

}  // namespace mapside::detail::csv
