// RowOutput: where one worker writes rows, and how it gets idle workers to write some for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "backend.hpp"
#include "rows.hpp"

namespace mapside::detail {

template <class Sink>
class RowOutput {
 public:
  // `team` has a sink for each worker. If it is null, all rows go to `sink`.
  RowOutput(Sink& sink, Array<Sink>* team, Worker worker) noexcept
      : sink_(&sink), team_(team), worker_(worker) {}

  [[nodiscard]] Worker worker() const noexcept { return worker_; }

  // The next rows belong to `lane`, after those of the lower-numbered tasks.
  void begin(std::size_t lane, std::size_t task = 0) {
    lane_ = lane;
    order_ = std::uint64_t{task} << 32;
    sink_->begin(lane_, order_);
  }

  // Whether a lane's tasks may be begun in any order.
  [[nodiscard]] bool orders_tasks() const noexcept { return team_ != nullptr; }

  void expect(std::size_t rows) noexcept { sink_->expect(rows); }

  template <class... Args>
  MAPSIDE_ALWAYS_INLINE void emplace(Args&&... args) {
    sink_->emplace(std::forward<Args>(args)...);
  }

  // Calls write(first, last, output) for runs that cover [0, count), with the same rows in the same
  // order however they are cut and whoever writes them. Their cost may be anything.
  MAPSIDE_NOINLINE void spread(std::size_t count,
                               FunctionRef<void(std::size_t, std::size_t, RowOutput&)> write) {
    for (std::size_t done = 0, step = 1; done < count;
         step = smaller(4 * step, smaller(count / 16 + 1, longest_run))) {
      if (team_ != nullptr && count - done > 1 && worker_.crew().has_idle_workers()) {
        share(done, count - done, write);
        return;
      }
      const std::size_t last = smaller(done + step, count);
      write(std::exchange(done, last), last, *this);
      worker_.advance();
    }
  }

 private:
  static constexpr std::size_t longest_run = 4096;

  MAPSIDE_NOINLINE void share(std::size_t first, std::size_t count,
                              FunctionRef<void(std::size_t, std::size_t, RowOutput&)> write) {
    const std::size_t parts = detail::smaller(count, 32 * team_->size());
    worker_.crew().share(worker_, parts, [&](std::size_t part, Worker helper) {
      RowOutput output((*team_)[helper.index()], nullptr, helper);
      output.sink_->begin(lane_, order_ + 1 + part);
      const std::size_t end = first + cut_point(part + 1, count, parts);
      for (std::size_t at = first + cut_point(part, count, parts); at < end;
           at += smaller(longest_run, end - at)) {
        write(at, at + smaller(longest_run, end - at), output);
        helper.advance();
      }
    });
    order_ += parts + 1;
    sink_->begin(lane_, order_);
  }

  Sink* sink_;
  Array<Sink>* team_;
  Worker worker_;
  std::size_t lane_ = 0;
  std::uint64_t order_ = 0;
};

struct RowWork {
  std::size_t tasks = 0;           // For Worker::claim.
  std::size_t useful_threads = 1;  // If each row is cheap.
  bool may_be_costly = false;      // Then more threads join if the work turns out to be long.
  std::size_t resident_bytes = 0;
  Progress::Phase phase = Progress::Phase::reduce;
};

// Runs work(output) on each worker, and collects the rows.
template <class Row, Backend B>
auto write_rows(B& backend, const RowWork& size,
                FunctionRef<void(RowOutput<typename B::template RowSink<Row>>&)> work) {
  using Sink = typename B::template RowSink<Row>;
  const Control& control = backend.control();
  const std::size_t threads = control.threads_for(
      size.may_be_costly ? larger(size.useful_threads, 256) : size.useful_threads);
  backend.begin_reduce({threads, size.resident_bytes, !std::is_trivially_destructible_v<Row>});
  Array<Sink> sinks(threads);
  while (sinks.size() < threads) sinks.emplace_back(backend);
  Crew(control, size.phase, size.tasks)
      .run(threads, size.tasks, size.useful_threads >= threads, [&](Worker worker) {
        RowOutput<Sink> output(sinks[worker.index()], &sinks, worker);
        work(output);
      });
  return typename B::template Storage<Row>(sinks, backend);
}

}  // namespace mapside::detail
