// SpillingSorter: sorts a lane that may not fit, by merging sorted runs from the disk.
// Runs are merged with their neighbours and ties go to the earlier run, so it is stable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "../base/function_ref.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/reducers.hpp"
#include "chains.hpp"

namespace mapside::detail {

template <class Plan, class B>
class SpillingSorter {
  using K = typename Plan::Key;
  using Record = typename Plan::Record;

 public:
  SpillingSorter(B& backend, const Plan& plan, Worker worker)
      : plan_(detail::address_of(plan)),
        worker_(worker),
        files_(&backend.scratch_files()),
        writer_(*files_, backend.budget().block_bytes()),
        limit_(backend.budget().table_bytes()),
        block_bytes_(backend.budget().block_bytes()) {}

  template <class Output, class Mapped>
  void reduce(std::size_t lane, Output& out, Mapped& input) {
    std::vector<Chain> runs;
    std::size_t bytes = 0;
    std::size_t largest_record = 0;
    const auto write_run = [&] {
      plan_->drain_sorted(buffers_, worker_, [&](const Record& record) { writer_.add(record); });
      runs.push_back(writer_.finish());
      bytes = 0;
    };
    detail::take_records<K>(input, lane, worker_, [&](K&& key, auto&& value) {
      // The vector's growth and the sort's buffer each take room beside the record.
      const std::size_t cost = 3 * sizeof(Record) + 32 +
                               Codec::heap_bytes(buffers_.records.emplace_back(
                                   std::move(key), std::forward<decltype(value)>(value)));
      largest_record = larger(largest_record, cost);
      bytes += cost;
      if (bytes > limit_) write_run();
    });
    if (runs.empty()) {
      out.expect(buffers_.records.size());
      plan_->drain_sorted(buffers_, worker_, [&](Record& record) {
        out.emplace(std::move(record.first), std::move(record.second));
      });
      return;
    }
    write_run();
    buffers_ = {};

    const std::size_t fan_in = larger(limit_ / (3 * (block_bytes_ + largest_record)), 2);
    while (runs.size() > fan_in) {
      std::vector<Chain> merged;
      for (std::size_t first = 0; first < runs.size(); first += fan_in) {
        merge(runs.data() + first, smaller(fan_in, runs.size() - first),
              [&](const Record& record) { writer_.add(record); });
        merged.push_back(writer_.finish());
      }
      runs = std::move(merged);
    }
    merge(runs.data(), runs.size(),
          [&](Record& record) { out.emplace(std::move(record.first), std::move(record.second)); });
  }

 private:
  struct Run {
    bool load() {
      if (!reader.next()) return false;
      reader.decode(block);
      position = 0;
      return true;
    }
    [[nodiscard]] Record& head() const noexcept { return block[position]; }

    ChainReader reader;
    Array<Record> block = {};
    std::size_t position = 0;
  };

  void merge(const Chain* chains, std::size_t count, FunctionRef<void(Record&)> take) {
    Array<Run> runs(count);
    std::vector<Run*> heap;
    for (std::size_t i = 0; i < count; ++i) {
      if (Run& run = runs.emplace_back(Run{ChainReader(*files_, chains[i])}); run.load())
        heap.push_back(&run);
    }
    const auto later = [&](const Run* a, const Run* b) {
      return a < b ? plan_->before(b->head().first, a->head().first)
                   : !plan_->before(a->head().first, b->head().first);
    };
    std::make_heap(heap.begin(), heap.end(), later);
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), later);
      Run& run = *heap.back();
      take(run.head());
      if (++run.position == run.block.size()) {
        worker_.advance();
        if (!run.load()) {
          heap.pop_back();
          continue;
        }
      }
      std::push_heap(heap.begin(), heap.end(), later);
    }
  }

  const Plan* plan_;
  Worker worker_;
  SpillFiles* files_;
  ChainWriter writer_;
  std::size_t limit_;
  std::size_t block_bytes_;
  typename Plan::Buffers buffers_;
};

}  // namespace mapside::detail
