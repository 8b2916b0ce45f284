// SortedRuns: sorted stretches of a lane on disk, and their merge.
//
// Runs are merged with their neighbours and ties go to the earlier run, so it is stable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/function_ref.hpp"
#include "../workers/crew.hpp"
#include "chains.hpp"

namespace mapside::detail {

template <class Record>
class SortedRuns {
 public:
  template <class B>
  SortedRuns(B& backend, Worker worker)
      : worker_(worker),
        files_(backend.scratch_files),
        writer_(files_, backend.budget.block_bytes()),
        limit_(backend.budget.table_bytes()),
        block_bytes_(backend.budget.block_bytes()) {}

  [[nodiscard]] bool empty() const noexcept { return runs_.empty(); }

  // Counts a record that is waiting to be sorted. Returns whether those must now become a run.
  bool is_full_with(const Record& record) {
    // The vector's growth and the sort's buffer each take room beside the record.
    const std::size_t cost = 3 * sizeof(Record) + 32 + Scale::weigh(record);
    largest_record_ = larger(largest_record_, cost);
    return (waiting_bytes_ += cost) > limit_;
  }

  void none_waiting() noexcept { waiting_bytes_ = 0; }
  void add(const Record& record) { writer_.add(record); }

  void end_run() {
    note(RarePath::sorted_runs);
    runs_.push_back(writer_.finish());
  }

  // Moves all records to `take`, in the order of before(a, b).
  template <class Before>
  void merge(const Before& before, FunctionRef<void(Record&)> take) {
    const std::size_t fan_in = larger(limit_ / (3 * (block_bytes_ + largest_record_)), 2);
    while (runs_.size() > fan_in) {
      const std::vector<Chain> shorter = std::exchange(runs_, {});
      for (std::size_t first = 0; first < shorter.size(); first += fan_in) {
        merge(shorter.data() + first, smaller(fan_in, shorter.size() - first), before,
              [&](const Record& record) { add(record); });
        end_run();
      }
    }
    merge(runs_.data(), runs_.size(), before, take);
    runs_.clear();
    largest_record_ = 0;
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

  template <class Before>
  void merge(const Chain* chains, std::size_t count, const Before& before,
             FunctionRef<void(Record&)> take) {
    Array<Run> runs(count);
    std::vector<Run*> heap;
    for (std::size_t i = 0; i < count; ++i) {
      if (Run& run = runs.emplace_back(Run{ChainReader(files_, chains[i])}); run.load())
        heap.push_back(&run);
    }

    const auto later = [&](const Run* a, const Run* b) {
      return a < b ? before(b->head(), a->head()) : a != b && !before(a->head(), b->head());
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

  Worker worker_;
  SpillFiles& files_;
  ChainWriter writer_;
  std::size_t limit_;
  std::size_t block_bytes_;
  std::vector<Chain> runs_;
  std::size_t waiting_bytes_ = 0;
  std::size_t largest_record_ = 0;
};

}  // namespace mapside::detail
